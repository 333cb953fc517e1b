//! Reports to render: a real run on awkward code, and the JSON of verifications.

use serde_json::{Value, json};

use super::Sandbox;
use super::acme::root;

pub const MARKUP: &str = "</pre></td><script>document.title='ran'</script><img src=x> ``` | [a](b) @team \u{1b}[2J";
pub const SECRET: &str = "Hunter2-Secret";

/// With markup in a name, a comment and a value, and a secret beside an edit.
pub fn awkward() -> Sandbox {
    let code = format!(
        "resource \"acme_box\" \"a\" {{\n  password = \"{SECRET}\"\n  # {MARKUP}\n  colour = \"{MARKUP}\"\n  motd = \"use {SECRET}\"\n}}\n\n\
         resource \"acme_disk\" \"d\" {{\n}}\n\nresource \"acme_tape\" \"t\" {{ token = \"{SECRET}\" }} # {MARKUP}\n"
    );
    let name = if cfg!(windows) { "m/a [b].tf" } else { "m/<img src=x>|`[a](b).tf" };
    Sandbox::acme(&[("main.tf", &(root("~> 1.2") + &super::acme::calls("./m"))), (name, &code)])
}

/// The report of a shard that verified `root` out of `a` and `b`.
pub fn shard(root: &str, verdict: &str, differences: Value) -> Value {
    let roots = ["a", "b"].map(|path| json!({"path": path, "label": path, "program": "terraform"}));
    let result = json!({
        "root": root, "label": root, "level": "plan", "verdict": verdict, "baseline": true,
        "terraform": "Terraform 1.15.5", "differences": differences,
    });
    json!({
        "format_version": 1, "command": "verify", "commit": "c0ffee", "roots": roots, "findings": [], "steps": [],
        "actions": [{"text": "stale"}],
        "verification": {"level": "plan", "verdict": verdict, "roots": [result]},
    })
}

/// A report with something in every section.
pub fn full(sandbox: &Sandbox) -> Value {
    let mut report = sandbox.hop(&["--to", "2", "--dry-run", "--format", "json"]).exits(2).json();
    let differences = json!([
        {"address": "acme_box.drifted", "action": "update", "attribution": "baseline", "path": "tags", "before": MARKUP},
        {"address": "acme_disk.d", "action": "replace", "attribution": "upgrade", "path": "zone", "before": "1", "after": "2",
         "forces_replacement": true, "rule": "acme/v2/acme_disk.zone", "file": "m/disk.tf", "line": 3},
    ]);
    report["verification"] = shard(".", "destructive", differences)["verification"].take();
    report["steps"] = json!([
        {"root": ".", "kind": "state-rm", "from": "acme_old.a", "rule": "acme/v2/acme_old"},
        {"root": ".", "kind": "import", "to": "acme_new.a", "id": MARKUP, "rule": "acme/v2/acme_old"},
    ]);
    report
}
