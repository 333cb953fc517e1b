//! Suites for the made-up upgrades in `fixtures/generated`, which use every operation on providers that start fast.

use serde_json::{Value, json};

use super::input::Domain;
use super::subject::Item::{Block, Key, Optional, Rare, Required, Text};
use super::subject::Occurs::{AtMostOnce, Freely, Once};
use super::subject::{Item, Provider, Subject, Suite, as_set, at, kept, read, rows};

pub const ARGUMENTS: Suite = Suite {
    name: "arguments",
    providers: &[
        Provider { name: "random", from: "3.9.0", to: "4.0.0", planned_with: "3.9.0" },
        Provider { name: "tls", from: "4.3.0", to: "5.0.0", planned_with: "4.3.0" },
    ],
    subjects: &[&STRING, &STRING, &INTEGER, &ID, &CERTIFICATE, &REQUEST],
    root_files: &[],
    routine: &[],
    computes_absent_blocks: false,
    projects: 24,
};

pub const BLOCKS: Suite = Suite {
    name: "blocks",
    providers: &[Provider { name: "kubernetes", from: "3.1.0", to: "4.0.0", planned_with: "3.1.0" }],
    subjects: &[&PRIORITY_CLASS, &STORAGE_CLASS, &SERVICE_V1, &SERVICE, &SERVICE_ACCOUNT, &INGRESS],
    root_files: &[],
    routine: &[],
    computes_absent_blocks: false,
    projects: 16,
};

pub const WORD: Domain = Domain::of("string", &["\"red\"", "\"green\"", "\"blue\""]);
pub const WORDS: Domain = Domain::of("list(string)", &["[\"red\"]", "[\"green\", \"blue\"]"]);
const LABELS: Domain = Domain::of("map(string)", &["{ team = \"red\" }", "{ team = \"blue\", tier = \"web\" }"]);
/// Neither the provider's default, 0, nor the made-up old one, 2, so a plan shows whether the argument was set.
const MINIMUM: Domain = Domain::of("number", &["1", "3"]);
const METADATA: Item = Block("metadata", Once, &[Required("name", WORD)]);

pub const STRING: Subject = Subject {
    type_name: "random_string",
    body: &[
        Required("length", Domain::of("number", &["16", "32"])),
        Optional("upper", Domain::BOOL),
        Optional("min_upper", MINIMUM),
        Optional("min_special", MINIMUM),
        Optional("min_numeric", MINIMUM),
        Optional("override_special", WORD),
        Rare("special", Domain::BOOL),
    ],
    beside: "",
    reads: &[
        read("upper", "bool", "@"),
        read("upper", "bool", "(@ ? \"loud\" : \"quiet\")"),
        read("min_upper", "number", "@"),
        read("override_special", "string", "@"),
        read("length", "number", "@"),
    ],
    settings: |old, new| {
        let string = &new["random_string"];
        let pinned = |name, applies: bool| {
            (name, if applies && old[name] == 0 { json!(2) } else { at(old, name) }, at(string, name))
        };
        vec![
            kept(old, "length", string, "length"),
            ("upper", json!([old["upper"] == false, true]), json!([string["lower"], string["upper"]])),
            ("min_upper", json!([old["min_upper"], 0]), json!([string["min_lower"], string["min_upper"]])),
            kept(old, "special", string, "special"),
            pinned("min_special", true),
            pinned("min_numeric", old["length"] == 32),
            kept(old, "override_special", new, "random_pet.prefix"),
            ("override_special", json!(old["override_special"].is_null()), json!(new["random_pet"].is_null())),
            ("override_special", Value::Null, at(string, "override_special")),
        ]
    },
};

const INTEGER: Subject = Subject {
    type_name: "random_integer",
    body: &[
        Text("min = 0"),
        Required("max", Domain::of("number", &["5", "7"])),
        Optional(
            "seed",
            Domain {
                refers: true,
                ..Domain::of(
                    "string",
                    &[
                        "random_pet.NAME_one.prefix",
                        "\"one\"",
                        "\"${random_pet.NAME_one.prefix}-x\"",
                        "lookup(random_pet.NAME_one, \"prefix\")",
                        "random_pet.NAME_many[1].prefix",
                        "element(random_pet.NAME_many[*].prefix, 1)",
                        "try(random_pet.NAME_many[2].prefix, random_pet.NAME_one.prefix)",
                        "try(random_pet.NAME_many[2].prefix, \"other\")",
                        "[for pet in random_pet.NAME_many : pet.prefix][0]",
                        "one([for pet in random_pet.NAME_many : pet.prefix if pet.prefix == \"n1\"])",
                        "sort(random_pet.NAME_many[*].prefix)[0]",
                        "join(\"\", random_pet.NAME_one[*].prefix)",
                    ],
                )
            },
        ),
    ],
    beside: r#"resource "random_pet" "NAME_one" {
  prefix    = "one"
  separator = "id-one"
}

resource "random_pet" "NAME_many" {
  count     = 2
  prefix    = "n${count.index}"
  separator = "id-n${count.index}"
}"#,
    reads: &[read("max", "number", "@"), read("max", "number", "(100 / @)"), read("min", "number", "@")],
    settings: |old, new| {
        vec![
            ("max", json!(old["max"].as_u64().map(|minutes| minutes * 60)), at(new, "random_integer.max")),
            ("seed", json!(old["seed"].as_str().map(|name| format!("id-{name}"))), at(new, "random_integer.seed")),
        ]
    },
};

const ID: Subject = Subject {
    type_name: "random_id",
    body: &[
        Required("byte_length", Domain { decides: true, ..Domain::of("number", &["4", "6", "16"]) }),
        Optional("keepers", LABELS),
    ],
    beside: "",
    reads: &[read("byte_length", "number", "@"), read("keepers", "map(string)", "@")],
    settings: |old, new| {
        let successor = &new[if old["byte_length"] == 16 { "random_bytes" } else { "random_pet" }];
        vec![kept(old, "byte_length", successor, "length"), kept(old, "keepers", successor, "keepers")]
    },
};

const SUBJECT: &str = "list(object({ common_name = string, province = string, country = string }))";

const CERTIFICATE: Subject = Subject {
    type_name: "tls_self_signed_cert",
    body: &[
        Text("private_key_pem = \"none\"\nvalidity_period_hours = 1\nallowed_uses = []"),
        Optional("is_ca_certificate", Domain::BOOL),
        Block(
            "subject",
            AtMostOnce,
            &[Optional("common_name", WORD), Optional("province", WORD), Optional("country", WORD)],
        ),
    ],
    beside: "",
    reads: &[
        read("is_ca_certificate", "bool", "@"),
        read("subject", SUBJECT, "@[*].province"),
        read("subject", SUBJECT, "@[*].common_name"),
        read("subject", SUBJECT, "[for s in @ : [s.province, s.country]]"),
        read("subject", SUBJECT, "try(@[0].common_name, \"none\")"),
        read("subject", SUBJECT, "one(@[*].province)"),
    ],
    settings: |old, new| {
        let new = &new["tls_self_signed_cert"];
        let names = at(old, "subject.common_name").as_str().map(|name| json!([name]));
        vec![
            kept(old, "is_ca_certificate", new, "set_subject_key_id"),
            kept(old, "subject.province", new, "subject.locality"),
            kept(old, "subject.country", new, "subject.country"),
            ("subject.common_name", json!(names), at(new, "dns_names")),
            ("subject.common_name", Value::Null, at(new, "subject.common_name")),
        ]
    },
};

const REQUEST: Subject = Subject {
    type_name: "tls_cert_request",
    body: &[
        Text("private_key_pem = \"none\""),
        Optional("dns_names", WORDS),
        Block("subject", AtMostOnce, &[Optional("country", WORD)]),
    ],
    beside: "",
    reads: &[read("dns_names", "list(string)", "@"), read("dns_names", "list(string)", "try(@[1], \"none\")")],
    settings: |old, new| {
        let new = &new["tls_cert_request"];
        vec![
            kept(old, "dns_names", new, "subject.street_address"),
            kept(old, "subject.country", new, "subject.country"),
            ("dns_names", Value::Null, at(new, "dns_names")),
        ]
    },
};

const PRIORITY_CLASS: Subject = Subject {
    type_name: "kubernetes_priority_class_v1",
    body: &[METADATA, Text("value = 1"), Optional("global_default", Domain::BOOL)],
    beside: "",
    reads: &[read("global_default", "bool", "@"), read("global_default", "bool", "!@")],
    settings: |old, new| {
        let policy = if old["global_default"] == true { "Never" } else { "PreemptLowerPriority" };
        vec![("global_default", json!(policy), at(new, "kubernetes_priority_class_v1.preemption_policy"))]
    },
};

const STORAGE_CLASS: Subject = Subject {
    type_name: "kubernetes_storage_class_v1",
    body: &[
        METADATA,
        Text("storage_provisioner = \"disk\""),
        Optional("reclaim_policy", Domain::of("string", &["\"Recycle\"", "\"Delete\"", "\"Retain\""])),
    ],
    beside: "",
    reads: &[read("reclaim_policy", "string", "(@ == \"Recycle\")"), read("storage_provisioner", "string", "@")],
    settings: |old, new| {
        let policy = if old["reclaim_policy"] == "Recycle" { json!("Retain") } else { at(old, "reclaim_policy") };
        vec![("reclaim_policy", policy, at(new, "kubernetes_storage_class_v1.reclaim_policy"))]
    },
};

const PORTS: &str = "list(object({ publish_not_ready_addresses = bool, port = list(object({ name = string })) }))";

const SERVICE_V1: Subject = Subject {
    type_name: "kubernetes_service_v1",
    body: &[
        METADATA,
        Block(
            "spec",
            Once,
            &[
                Optional("publish_not_ready_addresses", Domain::BOOL),
                Block("port", Freely, &[Key("name"), Text("port = 80"), Required("app_protocol", WORD)]),
            ],
        ),
    ],
    beside: "",
    reads: &[
        read("spec", PORTS, "@[0].publish_not_ready_addresses"),
        read("spec", PORTS, "@[*].publish_not_ready_addresses"),
        read("spec", PORTS, "one(@).publish_not_ready_addresses"),
        read("spec", PORTS, "try(@[0].port[0].name, \"none\")"),
    ],
    settings: |old, new| {
        let new = &new["kubernetes_service_v1"];
        let waits = at(old, "spec.publish_not_ready_addresses") != true;
        vec![
            ("spec.publish_not_ready_addresses", json!(waits), at(new, "wait_for_load_balancer")),
            (
                "spec.port",
                as_set(rows(old, "spec.port", &["name", "app_protocol"])),
                entries(&at(new, "spec.selector")),
            ),
            ("spec.port", Value::Null, at(new, "spec.port")),
        ]
    },
};

const SERVICE: Subject = Subject {
    type_name: "kubernetes_service",
    body: &[
        METADATA,
        Block(
            "spec",
            Once,
            &[
                Optional("selector", LABELS),
                Optional("external_name", WORD),
                Block("session_affinity_config", AtMostOnce, &[Text("client_ip { timeout_seconds = 5 }")]),
            ],
        ),
    ],
    beside: "",
    reads: &[
        read("spec", "list(object({ external_name = string }))", "@[0].external_name"),
        read("spec", "list(object({ selector = map(string) }))", "try(@[0].selector.team, \"none\")"),
    ],
    settings: |old, new| {
        let new = &new["kubernetes_service"];
        let has_affinity = at(old, "spec.session_affinity_config.client_ip.timeout_seconds") == 5;
        vec![
            (
                "spec.selector",
                entries(&at(old, "spec.selector")),
                as_set(rows(new, "spec.port", &["name", "app_protocol"])),
            ),
            ("spec.session_affinity_config", json!(has_affinity), at(new, "spec.publish_not_ready_addresses")),
            kept(old, "spec.external_name", new, "spec.external_name"),
        ]
    },
};

const SERVICE_ACCOUNT: Subject = Subject {
    type_name: "kubernetes_service_account_v1",
    body: &[
        METADATA,
        Block("secret", Freely, &[Required("name", Domain::of("string", &["\"red\"", "\"none\"", "\"blue\""]))]),
    ],
    beside: "",
    reads: &[read("secret", "set(object({ name = string }))", "[for s in @ : s.name if s.name != \"none\"]")],
    settings: |old, new| {
        let new = &new["kubernetes_service_account_v1"];
        let mut names = rows(old, "secret", &["name"]);
        names.retain(|name| name[0] != "none");
        vec![
            ("secret", as_set(names), as_set(rows(new, "image_pull_secret", &["name"]))),
            ("secret", Value::Null, at(new, "secret")),
        ]
    },
};

const BACKEND: &[Item] = &[Required("service_name", WORD), Required("service_port", WORD)];
const RULES: &str = "list(object({ backend = list(object({ service_name = string, service_port = string })), \
                     rule = list(object({ host = string })) }))";

const INGRESS: Subject = Subject {
    type_name: "kubernetes_ingress",
    body: &[
        METADATA,
        Block(
            "spec",
            Once,
            &[
                Block("backend", AtMostOnce, BACKEND),
                Block(
                    "rule",
                    Freely,
                    &[
                        Optional("host", WORD),
                        Block("http", Once, &[Block("path", Once, &[Block("backend", Once, BACKEND)])]),
                    ],
                ),
            ],
        ),
    ],
    beside: "",
    reads: &[
        read("spec", RULES, "@[0].backend[*].service_name"),
        read("spec", RULES, "try(@[0].backend[0].service_port, \"none\")"),
        read("spec", RULES, "[for rule in @[0].rule : rule.host]"),
        read("metadata", "list(object({ name = string }))", "@[0].name"),
    ],
    settings: |old, new| {
        let new = &new["kubernetes_ingress_v1"];
        let before = ["host", "http.path.backend.service_name", "http.path.backend.service_port"];
        let after = ["host", "http.path.backend.service.name", "http.path.backend.service.port.name"];
        vec![
            kept(old, "metadata.name", new, "metadata.name"),
            kept(old, "spec.backend.service_name", new, "spec.default_backend.service.name"),
            kept(old, "spec.backend.service_port", new, "spec.default_backend.service.port.name"),
            ("spec.rule", rows(old, "spec.rule", &before).into(), rows(new, "spec.rule", &after).into()),
        ]
    },
};

fn entries(map: &Value) -> Value {
    as_set(map.as_object().into_iter().flatten().map(|(key, value)| json!([key, value])).collect())
}
