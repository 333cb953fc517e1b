//! The inline settings of S3 buckets become resources of their own, and the buckets stay as they are.

use crate::support::{Lab, Moto, actions};

/// The bucket, and the settings that it has.
const SETTINGS: [(&str, &[&str]); 10] = [
    (
        "data",
        &[
            "accelerate_configuration",
            "acl",
            "lifecycle_configuration",
            "logging",
            "policy",
            "replication_configuration",
            "server_side_encryption_configuration",
            "versioning",
        ],
    ),
    ("logs", &["acl", "lifecycle_configuration"]),
    ("redirect", &["website_configuration"]),
    ("shard[0]", &["lifecycle_configuration"]),
    ("shard[1]", &["lifecycle_configuration"]),
    ("shared[\"backup\"]", &[]),
    ("shared[\"fonts\"]", &["cors_configuration"]),
    ("site", &["acl", "cors_configuration", "versioning", "website_configuration"]),
    ("vault", &["object_lock_configuration", "versioning"]),
    ("this[0]", &["logging", "versioning"]),
];

fn imports() -> Vec<String> {
    let mut imports = Vec::new();
    for (bucket, settings) in SETTINGS {
        let module = if bucket == "this[0]" { "module.team[\"billing\"]." } else { "" };
        imports.extend(settings.iter().map(|setting| format!("import {module}aws_s3_bucket_{setting}.{bucket}")));
    }
    imports.sort();
    imports
}

#[test]
#[ignore = "needs the lab"]
fn every_inline_setting_ends_in_an_import() {
    let Some(mut lab) = Lab::with(&["terraform", "moto_server", "aws@3.74.1", "aws@4.67.0"]) else { return };
    let moto = Moto::start(&mut lab);
    lab.set_env("TF_VAR_endpoint", &moto.url);
    lab.copy_in("fixtures/s3", ".");
    lab.deploy(&[]);

    let report = lab.tfhop(&["upgrade", "--provider", "aws", "--to", "4.67.0", "--format", "json"]).exits(0);
    let report = report.never_says("dropped-setting").json();
    assert_eq!(report["verification"]["verdict"], "clean");

    lab.terraform(&["init"]);
    let plan = lab.plan(&[]);
    assert_eq!(actions(&plan), imports());
    for (name, change) in plan["output_changes"].as_object().unwrap() {
        assert_eq!(change["actions"][0], "no-op", "output {name}");
    }
    lab.terraform(&["apply", &lab.saved_plan()]).never_says("deprecated");
    assert_eq!(actions(&lab.plan(&[])), Vec::<String>::new());
}
