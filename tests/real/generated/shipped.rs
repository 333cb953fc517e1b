//! Suites for packs that tfhop ships, planned with the real old and new providers.

use serde_json::{Value, json};

use super::input::Domain;
use super::made_up::{WORD, WORDS};
use super::subject::Item::{Block, Key, Objects, Optional, Required, Text};
use super::subject::Occurs::{AtMostOnce, Freely, Once};
use super::subject::{Provider, Subject, Suite, as_set, at, kept, read, rows};

pub const HELM: Suite = Suite {
    name: "helm",
    providers: &[Provider { name: "helm", from: "2.17.0", to: "3.1.2", planned_with: "3.1.2" }],
    subjects: &[&RELEASE],
    root_files: &[("chart/Chart.yaml", "apiVersion: v2\nname: chart\nversion: 1.0.0\n")],
    routine: &["helm/v3/helm_release"],
    computes_absent_blocks: false,
    projects: 10,
};

pub const AWS: Suite = Suite {
    name: "aws",
    providers: &[Provider { name: "aws", from: "3.74.1", to: "4.67.0", planned_with: "4.67.0" }],
    subjects: &[&BUCKET, &BUCKET, &SECURITY_GROUP],
    root_files: &[(
        "provider.tf",
        r#"provider "aws" {
  region                      = "us-east-1"
  access_key                  = "test"
  secret_key                  = "test"
  skip_credentials_validation = true
  skip_get_ec2_platforms      = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true

  endpoints {
    ec2 = "{endpoint}"
    iam = "{endpoint}"
    s3  = "{endpoint}"
    sts = "{endpoint}"
  }
}
"#,
    )],
    routine: &[],
    computes_absent_blocks: true,
    projects: 4,
};

const DAYS: Domain = Domain::of("number", &["30", "365"]);
const POSTRENDER: &str = "list(object({ binary_path = string }))";

const RELEASE: Subject = Subject {
    type_name: "helm_release",
    body: &[
        Text("name = \"app\"\nchart = \"./chart\""),
        Block(
            "set",
            Freely,
            &[
                Key("name"),
                Required("value", WORD),
                Optional("type", Domain::of("string", &["\"string\"", "\"auto\""])),
            ],
        ),
        Block("set_list", Freely, &[Key("name"), Required("value", WORDS)]),
        Block("postrender", AtMostOnce, &[Required("binary_path", WORD), Optional("args", WORDS)]),
    ],
    beside: "",
    reads: &[
        read("set", "set(object({ name = string, value = string }))", "{ for s in @ : s.name => s.value }"),
        read("set_list", "list(object({ value = list(string) }))", "@[*].value"),
        read("set_list", "list(object({ name = string }))", "length(@)"),
        read("postrender", POSTRENDER, "@[*].binary_path"),
        read("postrender", POSTRENDER, "try(@[0].binary_path, \"none\")"),
        read("postrender", POSTRENDER, "[for p in @ : p.binary_path]"),
        read("postrender", POSTRENDER, "length(@)"),
        read("metadata", "list(object({ revision = number }))", "@[0].revision"),
    ],
    settings: |old, new| {
        let new = &new["helm_release"];
        let set = |release| as_set(rows(release, "set", &["name", "value", "type"]));
        let set_list = |release| rows(release, "set_list", &["name", "value"]).into();
        vec![
            ("set", set(old), set(new)),
            ("set_list", set_list(old), set_list(new)),
            kept(old, "postrender.binary_path", new, "postrender.binary_path"),
            kept(old, "postrender.args", new, "postrender.args"),
        ]
    },
};

const BUCKET: Subject = Subject {
    type_name: "aws_s3_bucket",
    body: &[
        Required("bucket", WORD),
        Optional("request_payer", Domain::of("string", &["\"Requester\"", "\"BucketOwner\""])),
        Block("versioning", AtMostOnce, &[Optional("enabled", Domain::BOOL)]),
        Block("logging", AtMostOnce, &[Required("target_bucket", WORD), Optional("target_prefix", WORD)]),
        Block("website", AtMostOnce, &[Required("index_document", WORD), Optional("error_document", WORD)]),
        Block(
            "cors_rule",
            Freely,
            &[
                Text("allowed_methods = [\"GET\"]"),
                Required("allowed_origins", WORDS),
                Optional("max_age_seconds", DAYS),
            ],
        ),
        Block(
            "lifecycle_rule",
            Freely,
            &[
                Key("id"),
                Required("enabled", Domain::BOOL),
                Optional("prefix", WORD),
                Block("noncurrent_version_expiration", AtMostOnce, &[Required("days", DAYS)]),
            ],
        ),
        Block(
            "server_side_encryption_configuration",
            AtMostOnce,
            &[Block("rule", Once, &[Optional("bucket_key_enabled", Domain::BOOL), Text(ALGORITHM)])],
        ),
    ],
    beside: "",
    reads: &[
        read("bucket", "string", "@"),
        read("versioning", "list(object({ enabled = bool }))", "@[*].enabled"),
        read("logging", "set(object({ target_bucket = string }))", "@[*].target_bucket"),
        read("website", "list(object({ index_document = string }))", "try(@[0].index_document, \"none\")"),
        read("lifecycle_rule", "list(object({ id = string, enabled = bool }))", "{ for r in @ : r.id => r.enabled }"),
    ],
    settings: |old, new| {
        let (logging, website) = (&new["aws_s3_bucket_logging"], &new["aws_s3_bucket_website_configuration"]);
        let status = at(new, "aws_s3_bucket_versioning.versioning_configuration.status");
        let cors = |resource| {
            let origins = |mut row: Value| json!([as_set(row[0].as_array().unwrap().clone()), row[1].take()]);
            as_set(
                rows(resource, "cors_rule", &["allowed_origins", "max_age_seconds"]).into_iter().map(origins).collect(),
            )
        };
        let mut before =
            rows(old, "lifecycle_rule", &["enabled", "id", "prefix", "noncurrent_version_expiration.days"]);
        before.iter_mut().for_each(|row| row[0] = json!(if row[0] == true { "Enabled" } else { "Disabled" }));
        let after = ["status", "id", "filter.prefix", "noncurrent_version_expiration.noncurrent_days"];
        let encryption = |configuration: &Value| {
            let rule = at(configuration, "rule");
            json!([
                at(&rule, "apply_server_side_encryption_by_default.sse_algorithm"),
                at(&rule, "bucket_key_enabled") == true
            ])
        };
        vec![
            kept(old, "bucket", new, "aws_s3_bucket.bucket"),
            kept(old, "request_payer", new, "aws_s3_bucket_request_payment_configuration.payer"),
            ("versioning", json!(at(old, "versioning.enabled") == true), json!(status == "Enabled")),
            kept(old, "logging.target_bucket", logging, "target_bucket"),
            kept(old, "logging.target_prefix", logging, "target_prefix"),
            kept(old, "website.index_document", website, "index_document.suffix"),
            kept(old, "website.error_document", website, "error_document.key"),
            ("cors_rule", cors(old), cors(&new["aws_s3_bucket_cors_configuration"])),
            ("lifecycle_rule", before.into(), rows(new, "aws_s3_bucket_lifecycle_configuration.rule", &after).into()),
            (
                "server_side_encryption_configuration",
                encryption(&old["server_side_encryption_configuration"]),
                encryption(&new["aws_s3_bucket_server_side_encryption_configuration"]),
            ),
        ]
    },
};

const SECURITY_GROUP: Subject = Subject {
    type_name: "aws_security_group",
    body: &[
        Required("name", WORD),
        Objects(
            "ingress",
            &[
                Required("to_port", Domain::of("number", &["80", "443"])),
                Required("description", WORD),
                Text("from_port = 0\nprotocol = \"tcp\"\nself = true"),
                Text("cidr_blocks = []\nipv6_cidr_blocks = []\nprefix_list_ids = []\nsecurity_groups = []"),
            ],
        ),
    ],
    beside: "",
    reads: &[
        read("name", "string", "@"),
        read("ingress", "set(object({ to_port = number }))", "toset([for rule in @ : rule.to_port])"),
        read("ingress", "set(object({ to_port = number }))", "toset(@[*].to_port)"),
    ],
    settings: |old, new| {
        let mut before = rows(old, "ingress", &["to_port", "description"]);
        before.iter_mut().for_each(|row| row[0] = json!(row[0].as_u64().map(|port| port + 1)));
        let after = rows(new, "aws_security_group.ingress", &["to_port", "description"]);
        vec![("ingress", as_set(before), as_set(after))]
    },
};

const ALGORITHM: &str = "apply_server_side_encryption_by_default { sse_algorithm = \"aws:kms\" }";
