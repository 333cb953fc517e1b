//! "Backend configuration changed": what `.terraform` remembers is not what the code and the flags say now.

use std::collections::BTreeSet;

use serde_json::Value;

use super::context::CheckContext;
use crate::base::paths::relative;
use crate::base::shell::quote;
use crate::hcl::Expr;
use crate::model::{Finding, Kind};
use crate::rehearse::{Launcher, cached_working_dirs};
use crate::secrets::holds_secret;
use crate::terraform::Initialised;

pub fn check(context: &CheckContext) -> Vec<Finding> {
    let CheckContext { project, target, .. } = context;
    let cached = |launcher: &Launcher| cached_working_dirs(&launcher.dir, &launcher.download_dirs).into_iter().next();
    let data_dir = target.options.data_dir(&target.launcher.as_deref().and_then(cached).unwrap_or(target.dir.clone()));
    let Some((backend, stored)) = target.backend.as_ref().zip(Initialised::read(&data_dir)) else { return Vec::new() };
    let (declared, directory) = (&backend.declaration, project.relative(&data_dir));
    let finding = |kind, message| vec![context.finding("backend", kind, context.at_backend(), message)];

    let keys: BTreeSet<&String> = stored.config.keys().chain(backend.given.keys()).collect();
    let differs = |key: &&String| match (stored.config.get(*key).unwrap_or(&Value::Null), backend.given.get(*key)) {
        (old, None) => !is_unset(old),
        (old, Some(new)) => !is_same(old, new),
    };
    let keys: Vec<&str> = keys.into_iter().filter(differs).map(String::as_str).collect();
    let given = target.options.all_backend_config();
    let cause = if !declared.is_explicit() {
        format!("`{directory}` was initialised for the {} backend, and the code now declares none", stored.kind)
    } else if stored.kind != declared.kind {
        format!(
            "`{directory}` was initialised for the {} backend, and the code declares {}",
            stored.kind, declared.kind
        )
    } else if keys.is_empty() {
        return Vec::new();
    } else if given.is_empty() && keys.iter().all(|key| !backend.given.contains_key(*key)) {
        let message = format!(
            "These backend settings come only from an earlier `init` in `{directory}`: {}. While the block is \
             unchanged, Terraform keeps them without a word; otherwise it says \"Backend configuration changed\". \
             Repeat them with --backend-config. If another job left the directory, delete it: `rm -rf {}`.",
            keys.join(", "),
            quote(&directory)
        );
        return finding(Kind::Review, message);
    } else {
        format!("these settings differ from those that `{directory}` was initialised with: {}", keys.join(", "))
    };

    let flag = |entry: &String| match entry.split_once('=') {
        Some((key, _)) => format!(" -backend-config={key}=..."),
        None => format!(" -backend-config={}", quote(&relative(&target.dir, &target.dir.join(entry)))),
    };
    let init = |mode: &str| context.command(&format!("init {mode}{}", given.iter().map(flag).collect::<String>()));
    let (reconfigure, migrate) = (init("-reconfigure"), init("-migrate-state"));
    let only_credentials = stored.kind == declared.kind && keys.iter().all(|key| holds_secret(key));
    let fix = match &target.pulled {
        _ if only_credentials && !keys.is_empty() => format!("Only credentials differ, so run {reconfigure}."),
        Ok(Some(state)) if !state.is_empty() => format!(
            "The new settings lead to a state with objects in it, so the directory is stale. On a CI agent delete it \
             before `init` (`rm -rf {}`); elsewhere run {reconfigure}. Migrating would overwrite that state.",
            quote(&directory)
        ),
        Ok(_) => format!(
            "The new settings lead to no state. If one is mistyped or left out, correct it: reconfiguring would \
             succeed, and the next plan would create everything. If the state is meant to move, run {migrate}."
        ),
        Err(_) => format!(
            "If the state is already where the new settings lead, delete the directory or run {reconfigure}. If it is \
             meant to move there, run {migrate}."
        ),
    };
    finding(Kind::Manual, format!("\"Backend configuration changed\": {cause}. {fix}"))
}

fn is_unset(value: &Value) -> bool {
    value.is_null() || value.as_array().is_some_and(Vec::is_empty)
}

/// Whether a stored setting equals a new one. `new` is as the code or a flag spells it: untyped, without unset keys,
/// and null where it is no literal.
fn is_same(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (_, Value::Null) => true,
        (Value::Object(old), Value::Object(new)) => {
            old.iter().all(|(key, old)| new.get(key).map_or(is_unset(old), |new| is_same(old, new)))
        }
        (Value::Array(blocks), Value::Object(_)) => blocks.iter().any(|old| is_same(old, new)),
        (Value::Array(old), Value::Array(new)) => old.len() == new.len() && new.iter().all(|item| old.contains(item)),
        (Value::String(old), Value::String(new)) => old.split_whitespace().eq(new.split_whitespace()),
        (Value::String(text), other) | (other, Value::String(text)) => {
            let parsed = Expr::parse(text).ok().and_then(|expr| expr.value());
            parsed.is_some_and(|parsed| !other.is_null() && is_same(other, &parsed))
        }
        _ => old == new,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_stored_setting_equals_its_untyped_spelling() {
        assert!(is_same(&json!(true), &json!("true")));
        assert!(is_same(&json!(["a", "b"]), &json!(["b", "a"])));
        assert!(is_same(&json!([{"role": "r", "tags": null}]), &json!({"role": "r"})));
        assert!(is_same(&json!("bucket"), &Value::Null));
    }

    #[test]
    fn a_changed_or_dropped_setting_differs() {
        assert!(!is_same(&json!(true), &json!("false")));
        assert!(!is_same(&json!("blue"), &json!("red")));
        assert!(!is_same(&json!({"role": "r", "session": "s"}), &json!({"role": "r"})));
        assert!(!is_same(&Value::Null, &json!("new")));
    }
}
