//! What a run has to say about one place in the configuration.

use std::cell::RefCell;
use std::cmp::Ordering;

use arcstr::ArcStr;
use foldhash::HashSet;
use serde::{Deserialize, Serialize};

/// Ordered by severity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// The code was replaced by equivalent code.
    Rewritten,
    /// The code works, and a person should know.
    Review,
    /// The code will not work, or will do harm, until a person acts.
    Manual,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Finding {
    /// A rule's id, or `tfhop/<name>` for what no rule file is behind.
    #[schemars(with = "String")]
    pub rule: ArcStr,
    pub kind: Kind,
    /// Relative to the directory of the run, with `/`.
    #[schemars(with = "String")]
    pub file: ArcStr,
    /// In the rewritten file, from 1.
    pub line: usize,
    /// The top-level block, as its module spells it.
    #[schemars(with = "String")]
    pub address: ArcStr,
    #[schemars(with = "String")]
    pub message: ArcStr,
    /// The argument concerned, dotted, under its new name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub path: Option<ArcStr>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub guide: Option<ArcStr>,
    /// An old default was written out.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pinned: bool,
    /// The pinned default is the weaker security setting.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub security: bool,
    /// The line itself, with secrets masked, unless the finding is `rewritten`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub code: Option<ArcStr>,
}

impl Finding {
    /// The code was changed here.
    pub fn is_edit(&self) -> bool {
        self.kind == Kind::Rewritten || self.pinned
    }

    /// An order that is the same for the same input.
    pub fn by_place(&self, other: &Self) -> Ordering {
        let compare = |a: &ArcStr, b| if ArcStr::ptr_eq(a, b) { Ordering::Equal } else { a.cmp(b) };
        let place = compare(&self.file, &other.file).then(self.line.cmp(&other.line));
        place.then_with(|| compare(&self.rule, &other.rule)).then_with(|| compare(&self.message, &other.message))
    }

    pub fn new(rule: &str, kind: Kind, file: &str, line: usize, address: &str, message: impl AsRef<str>) -> Self {
        Self {
            rule: shared(rule),
            kind,
            file: shared(file),
            line,
            address: shared(address),
            message: shared(message.as_ref()),
            path: None,
            guide: None,
            pinned: false,
            security: false,
            code: None,
        }
    }
}

/// A text that is never freed, which spares counting its users.
pub fn lasting(text: &str) -> ArcStr {
    let text = ArcStr::from(text);
    text.leak();
    text
}

/// One copy for the many findings that name the same rule, file or argument, or say the same.
#[inline]
pub fn shared(text: &str) -> ArcStr {
    if text.is_empty() { ArcStr::new() } else { recent(text) }
}

fn recent(text: &str) -> ArcStr {
    const KEPT: usize = 1 << 10;
    thread_local!(static RECENT: RefCell<HashSet<ArcStr>> = RefCell::default());
    RECENT.with_borrow_mut(|recent| {
        recent.get(text).cloned().unwrap_or_else(|| {
            if recent.len() >= KEPT {
                recent.clear();
            }
            let text = lasting(text);
            recent.insert(text.clone());
            text
        })
    })
}
