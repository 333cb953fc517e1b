//! A module's step as one root sees it: with whole addresses, and the safest method that the root's Terraform allows.

use crate::model::{Address, Finding, Kind, WantedAction, WantedStep};

/// How an object gets to its new address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// The module's `moved` block does it all.
    Moved,
    /// An extracted resource is imported, and nothing leaves the state.
    Import,
    /// A `removed` block forgets the old resource, and the new one is imported.
    RemoveAndImport,
    /// A state edit that changes the type, or takes the object out for an import.
    Edit { retype: bool, guard: Guard },
}

/// What keeps the new code from destroying the old object while the state is still unedited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guard {
    /// The plan fails, because the provider no longer knows the type.
    NoSchema,
    /// `removed` and `import` blocks, which have nothing left to do after the edit.
    Blocks,
    /// A file that makes every plan fail until it is deleted.
    File,
}

#[derive(Debug)]
pub struct RootStep<'a> {
    pub wanted: &'a WantedStep,
    /// This and `to` have no instance keys.
    pub from: Address,
    pub to: Address,
    pub method: Method,
    /// Its own module has the `removed` block, so the root needs none.
    pub is_removed_in_module: bool,
    /// A later step retypes `to` again.
    pub is_superseded: bool,
    pub file: &'a str,
    pub line: usize,
}

impl RootStep<'_> {
    pub fn is_retype(&self) -> bool {
        self.method != Method::Import
    }

    pub fn imports(&self) -> bool {
        !self.wanted.is_forget()
            && !matches!(
                self.method,
                Method::Moved | Method::Edit { retype: true, guard: Guard::NoSchema | Guard::File }
            )
    }

    /// Whether the root has to write a `removed` block.
    pub fn needs_removed_block(&self) -> bool {
        !self.is_removed_in_module
            && matches!(self.method, Method::RemoveAndImport | Method::Edit { guard: Guard::Blocks, .. })
    }

    /// Whether `--prepare` would spare this step its state edit.
    pub fn is_preparable(&self) -> bool {
        matches!(self.wanted.action, WantedAction::Retype { preparable: true, .. })
            && matches!(self.method, Method::Edit { guard: Guard::NoSchema, .. })
    }

    pub fn finding(&self, kind: Kind, message: String) -> Finding {
        Finding::new(&self.wanted.rule, kind, self.file, self.line, self.wanted.to.as_str(), message)
    }
}
