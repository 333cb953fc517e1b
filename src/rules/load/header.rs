//! Reads what a `pack.toml` says of its provider or module.

use super::format::{BrokenEntry, PackFile};
use super::read::Located;
use crate::model::provider_address::short;
use crate::model::{Constraint, is_plain_name};
use crate::rules::{Broken, Problem};

/// The name of the pack's provider or module, and its addresses.
pub fn names(entry: &Located<PackFile>) -> Result<(String, Vec<String>), Problem> {
    let written = &entry.value;
    let address = |key: &str, text: &String| {
        let address = short(&text.to_lowercase()).to_owned();
        let (most, advice) = match written.module {
            Some(_) => (7, "write `namespace/name/system`, or `host/path` for a private registry or git"),
            None => (3, "write `namespace/type` or `host/namespace/type`"),
        };
        let is_part = |part: &str| !part.is_empty() && !part.starts_with('.');
        match (2..=most).contains(&address.split('/').count()) && address.split('/').all(is_part) {
            true => Ok(address),
            false => Err(entry.at(key).problem(format!("`{address}` is not an address"), advice)),
        }
    };
    let others = written.addresses.iter().map(|text| address("addresses", text)).collect::<Result<Vec<_>, _>>();
    match (&written.provider, &written.module) {
        (Some(name), None) if is_plain_name(name) && !name.contains(char::is_uppercase) => Ok((name.clone(), others?)),
        (Some(_), None) => {
            Err(entry.at("provider").problem("this is not a provider's name", "write its type, in lower case"))
        }
        (None, Some(text)) => {
            let name = address("module", text)?;
            Ok((name.clone(), [vec![name], others?].concat()))
        }
        (None, None) => Err(entry.origin.problem("`provider` is missing", "add it, or `module` for a module's pack")),
        (Some(_), Some(_)) => Err(entry.at("module").problem("`provider` and `module` exclude each other", "keep one")),
    }
}

pub fn broken(entry: &Located<PackFile>) -> Result<Vec<Broken>, Problem> {
    let at = entry.at("broken");
    if entry.value.module.is_none() {
        return Err(at.problem("only a module's pack lists broken releases", "remove the entry"));
    }
    let constraint = |text: &String| {
        Constraint::parse(text).map_err(|error| at.problem(error.to_string(), "write it as in `version`: \"< 2.0.0\""))
    };
    let read = |written: &BrokenEntry| {
        let provider =
            |(address, text): (&String, _)| Ok((short(&address.to_lowercase()).to_owned(), constraint(text)?));
        Ok(Broken {
            releases: constraint(&written.releases)?,
            providers: written.providers.iter().map(provider).collect::<Result<_, Problem>>()?,
            submodules: if written.module.is_empty() { vec!["*".to_owned()] } else { written.module.to_vec() },
            reason: written.reason.trim().to_owned(),
        })
    };
    entry.value.broken.iter().map(read).collect()
}
