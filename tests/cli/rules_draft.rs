//! `tfhop rules draft`, from files.

use serde_json::{Value, json};

use crate::rules_check::schema;
use crate::support::{Run, Sandbox};

fn draft(sandbox: &Sandbox) -> Run {
    let command = "rules draft -p cloud --from 1.0.0 --to 2.0.0 --from-schema old.json --to-schema new.json --no-probe";
    sandbox.tfhop(&command.split(' ').collect::<Vec<_>>())
}

fn drafted(old: &str, new: &str) -> Sandbox {
    let sandbox = Sandbox::with_files(&[("old.json", old), ("new.json", new)]);
    draft(&sandbox).exits(0);
    sandbox
}

fn rows(sandbox: &Sandbox) -> Vec<String> {
    sandbox.read("rules/cloud/v2/changes.tsv").lines().skip(2).map(|row| row.replace('\t', " ")).collect()
}

fn published(fields: Value) -> String {
    let resources = json!({ "cloud_a": { "schema": fields } });
    json!({ "providerName": "cloud", "schemaVersion": "1", "providerSchema": { "resources": resources } }).to_string()
}

#[test]
fn proposes_successors_from_names_and_types() {
    let old = schema(&[
        "cloud_a: enable_logs:bool disable_cache:bool zone bucket_name cores fax_number",
        "cloud_bucket: name",
        "cloud_sql_server: name size region",
    ]);
    let new = schema(&[
        "cloud_a: logs_enabled:bool cache_enabled:bool zones:list bucket_id! cpu.cores colour",
        "cloud_bucket: name",
        "cloud_sql_flexible_server: name size region",
    ]);
    let sandbox = drafted(&old, &new);
    assert_eq!(
        sandbox.tfhop(&["rules", "list", "--rules", "rules"]).exits(0).stdout,
        "relink   cloud/v2/cloud_a.bucket_name -> bucket_id (draft)
move     cloud/v2/cloud_a.cores -> cpu.cores (draft)
convert  cloud/v2/cloud_a.disable_cache -> cache_enabled (draft)
move     cloud/v2/cloud_a.enable_logs -> logs_enabled (draft)
remove   cloud/v2/cloud_a.fax_number (draft)
convert  cloud/v2/cloud_a.zone -> zones (draft)
retype   cloud/v2/cloud_sql_server -> cloud_sql_flexible_server (draft)
"
    );
    let text = sandbox.read("rules/cloud/v2/drafts.toml");
    assert!(["\"!old\"", "\"[old]\"", "\"cloud_bucket.name\""].iter().all(|part| text.contains(part)), "{text}");
}

#[test]
fn follows_a_deprecation_message() {
    let mut old: Value = serde_json::from_str(&schema(&["cloud_a: sku"])).unwrap();
    let types = &mut old["provider_schemas"]["registry.terraform.io/hashicorp/cloud"]["resource_schemas"];
    types["cloud_a"]["block"]["attributes"]["sku"]["deprecation_message"] = json!("Use `price_class` instead.");
    let sandbox = drafted(&old.to_string(), &schema(&["cloud_a: price_class sku_note"]));
    sandbox.tfhop(&["rules", "list", "--rules", "rules"]).says("cloud_a.sku -> price_class");
}

#[test]
fn a_draft_only_yields_findings_and_edits_survive() {
    let sandbox = drafted(&schema(&["cloud_a: enable_a:bool"]), &schema(&["cloud_a: a_enabled:bool"]));
    sandbox.write("code/main.tf", "resource \"cloud_a\" \"x\" {\n  enable_a = true\n}\n");
    let upgrade = ["upgrade", "code", "-p", "cloud@2.0.0", "--from", "1.0.0", "--no-verify", "--rules", "rules"];
    sandbox.tfhop(&upgrade).exits(2).says("enable_a");
    assert!(sandbox.read("code/main.tf").contains("enable_a = true"));
    sandbox.tfhop(&["rules", "check", "--rules", "rules"]).exits(1);

    sandbox.replace("rules/cloud/v2/drafts.toml", "draft = true", "note = \"Confirmed.\"");
    sandbox.tfhop(&["rules", "check", "--rules", "rules"]).exits(0);
    let edited = sandbox.read("rules/cloud/v2/drafts.toml");
    sandbox.write("old.json", schema(&["cloud_a: enable_a:bool fax"]));
    draft(&sandbox).exits(0).says("New drafts: 1");
    draft(&sandbox).exits(0).says("New drafts: 0");
    let added = sandbox.read("rules/cloud/v2/drafts.toml").strip_prefix(&edited).unwrap().to_owned();
    assert!(added.contains("remove = \"fax\"") && !added.contains("enable_a"), "{added}");
}

#[test]
fn lists_what_breaks_and_nothing_else() {
    let old = schema(&["cloud_a: a b c:list d! e? f.g f.h gone.x", "cloud_b: a"]);
    let new = schema(&["cloud_a: a! b? c:set d e f.g f.i! added fresh.x!", "cloud_c: a!"]);
    assert_eq!(
        rows(&drafted(&old, &new)),
        [
            "resource cloud_a a required",
            "resource cloud_a b read-only",
            "resource cloud_a c type list(string) set(string)",
            "resource cloud_a e not-computed",
            "resource cloud_a f.h removed",
            "resource cloud_a f.i required",
            "resource cloud_a gone removed",
            "resource cloud_b  removed",
        ]
    );
}

#[test]
fn takes_defaults_from_published_schemas() {
    let field = |kind: &str, default: Value| json!({ "type": kind, "optional": true, "default": default });
    let computed = json!({ "type": "TypeString", "optional": true, "computed": true });
    let old =
        json!({ "sku": field("TypeString", json!("Basic")), "flag": field("TypeBool", json!(null)), "c": computed });
    let new = json!({
        "sku": field("TypeString", json!("Standard")),
        "flag": field("TypeBool", json!(false)),
        "c": field("TypeString", json!("x")),
    });
    let sandbox = drafted(&published(old), &published(new));
    assert_eq!(
        rows(&sandbox),
        ["resource cloud_a c not-computed", "resource cloud_a sku default \"Basic\" \"Standard\""]
    );
    assert!(sandbox.read("rules/cloud/v2/drafts.toml").contains("value = '\"Basic\"'"));
}

#[test]
fn lists_new_defaults_and_changes_of_replacement() {
    let text = |replaces: bool| json!({ "type": "TypeString", "optional": true, "forceNew": replaces });
    let switch = |default: bool| json!({ "type": "TypeBool", "optional": true, "default": default });
    let old = json!({ "zone": text(false), "script": text(true), "name": text(true) });
    let new = json!({
        "zone": text(true), "script": text(false), "name": text(true), "open": switch(true), "off": switch(false),
    });
    let sandbox = drafted(&published(old), &published(new));
    assert_eq!(
        rows(&sandbox),
        ["resource cloud_a open new-default true", "resource cloud_a script updates", "resource cloud_a zone replaces"]
    );
    draft(&sandbox).exits(0).says("New drafts: 0");
    let page = sandbox.tfhop(&["rules", "coverage", "--rules", "rules"]).exits(0);
    page.says("| [cloud/v2](#cloudv2) | 0 | 1 | 0 | 2 | 0 | 0 | 0 | 0 |");
}

#[test]
fn terraforms_format_shows_what_is_no_longer_computed() {
    let new = schema(&["cloud_a: size tier"]);
    let old = new.replacen("\"optional\":true", "\"optional\":true,\"computed\":true", 1);
    assert_eq!(rows(&drafted(&old, &new)), ["resource cloud_a size not-computed"]);
}

#[test]
fn rows_that_an_author_added_are_never_lost() {
    let sandbox = drafted(&schema(&["cloud_a: a b c"]), &schema(&["cloud_a: a b"]));
    let file = "rules/cloud/v2/changes.tsv";
    sandbox.write(file, sandbox.read(file) + "resource\tcloud_a\tb\trequired\nresource\tcloud_a\ta\treplaces\n");
    draft(&sandbox).exits(0);
    let all = ["resource cloud_a a replaces", "resource cloud_a b required", "resource cloud_a c removed"];
    assert_eq!(rows(&sandbox), all);

    sandbox.replace(file, "replaces", "replace");
    draft(&sandbox).exits(1).says("changes.tsv:3").says("would be lost");
    sandbox.replace(file, "replace", "replaces");

    // Between other versions, the schemas decide what they can show.
    sandbox.replace(file, "-> 2.0.0", "-> 2.1.0");
    draft(&sandbox).exits(0);
    assert_eq!(rows(&sandbox), [all[0], all[2]]);
}

#[test]
fn the_two_formats_agree() {
    let text = json!({ "type": "TypeString", "optional": true });
    let old = published(json!({
        "zones": { "type": "TypeSet", "optional": true, "elem": { "type": "TypeString" } },
        "disk": { "type": "TypeList", "optional": true, "computed": true, "elem": { "schema": { "size": text } } },
    }));
    assert_eq!(rows(&drafted(&old, &schema(&["cloud_a: zones:set disk.size"]))), [""; 0]);
}

#[test]
fn a_bad_schema_is_named_and_nothing_is_written() {
    let good = schema(&["cloud_a: a"]);
    for (bad, cause) in [
        (&good[..40], "not a schema"),
        (&good.replace("cloud\"", "other\""), "no schema of cloud"),
        (&good.replace("\"1.0\"", "\"2.0\""), "format 2.0"),
    ] {
        let sandbox = Sandbox::with_files(&[("old.json", &good), ("new.json", bad)]);
        draft(&sandbox).exits(1).says("new.json").says(cause);
        assert!(!sandbox.exists("rules"));
    }
}
