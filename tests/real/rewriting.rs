//! Terraform itself judges what the rewriter writes: its values, its syntax and its layout.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::support::samples::write_samples;
use crate::support::{Lab, toy};

const VARIABLES: &str = r#"
variable "flag" {
  type    = bool
  default = null
}
variable "on" {
  type     = bool
  nullable = false
}
variable "text" {
  type    = string
  default = null
}
variable "settings" {
  type = object({ flag = optional(bool), text = optional(string) })
}
variable "list" {
  type     = list(object({ on = bool }))
  nullable = false
}
variable "loose" {}
"#;

const BOOLEANS: &[&str] = &[
    "var.flag",
    "var.on",
    "!var.on",
    "\"${var.flag}\"",
    "\"true\"",
    "null",
    "var.on && length(var.list) > 0",
    "var.on || var.text == \"\"",
    "var.on ? var.flag : false",
    "var.on ? null : true",
    "var.flag != null ? var.flag : var.on",
    "var.settings.flag",
    "lookup(var.loose, \"flag\", null)",
    "try(var.loose.flag, true)",
    "one(var.list[*].on)",
];

const STRINGS: &[&str] = &[
    "var.text",
    "\"Paid\"",
    "\"\"",
    "var.on ? \"Paid\" : var.text",
    "var.on ? var.text : null",
    "var.settings.text",
    "lookup(var.loose, \"text\", null)",
    "\"${var.on ? \"Pa\" : \"\"}id\"",
];

struct Conversion {
    type_name: &'static str,
    /// The old code, with `VALUE` for the expression.
    old: &'static str,
    new: &'static str,
    values: &'static [&'static str],
    /// What the new argument must be, given what the old provider saw.
    meaning: fn(&Value) -> Value,
}

fn truth(value: &Value) -> Option<bool> {
    value.as_bool().or(value.as_str().map(|text| text == "true"))
}

const CONVERSIONS: &[Conversion] = &[
    Conversion {
        type_name: "toy_box",
        old: "disabled = VALUE",
        new: "enabled",
        values: BOOLEANS,
        meaning: |old| json!(truth(old).map(|on| !on)),
    },
    Conversion {
        type_name: "toy_box",
        old: "versioned = VALUE",
        new: "status",
        values: BOOLEANS,
        meaning: |old| json!(truth(old).map(|on| if on { "Enabled" } else { "Suspended" })),
    },
    Conversion {
        type_name: "toy_store",
        old: "private = VALUE",
        new: "public",
        values: BOOLEANS,
        meaning: |old| json!(!truth(old).unwrap_or(true)),
    },
    Conversion {
        type_name: "toy_box",
        old: "prefix = VALUE",
        new: "prefixes",
        values: STRINGS,
        meaning: |old| json!(old.as_str().map(|text| [text])),
    },
    Conversion {
        type_name: "toy_box",
        old: "tier = VALUE",
        new: "tier",
        values: STRINGS,
        meaning: |old| if old == "Paid" { json!("Standard") } else { old.clone() },
    },
    Conversion {
        type_name: "toy_box",
        old: "dynamic \"addons\" {\nfor_each = VALUE\ncontent {\npolicy {\nenabled = addons.value.on\n}\n}\n}",
        new: "policy_enabled",
        values: &["var.list", "var.flag == null ? [] : [{ on = var.flag }]", "[for x in var.list : x if var.on]"],
        meaning: |blocks| blocks[0]["on"].clone(),
    },
    Conversion {
        type_name: "toy_chart",
        old: "dynamic \"debug\" {\nfor_each = VALUE\ncontent {}\n}",
        new: "debug_enabled",
        values: &[
            "var.list",
            "var.on ? [1] : []",
            "var.text == null ? [] : (var.text == \"\" ? [] : [1])",
            "var.flag[*]",
        ],
        meaning: |blocks| json!(!blocks.as_array().unwrap().is_empty()),
    },
];

fn inputs() -> Vec<Value> {
    let mut all = Vec::new();
    for flag in [json!(true), json!(false), Value::Null] {
        for text in [json!("Paid"), json!(""), Value::Null] {
            for on in [true, false] {
                let settings = json!({"flag": flag, "text": text});
                let list = if flag.is_null() { json!([]) } else { json!([{"on": flag}]) };
                let loose = if flag.is_null() { json!({}) } else { settings.clone() };
                all.push(
                    json!({"flag": flag, "text": text, "on": on, "settings": settings, "list": list, "loose": loose}),
                );
            }
        }
    }
    all
}

/// With the oldest Terraform too, whose `&&` evaluates both sides.
#[test]
#[ignore = "needs the lab"]
fn converted_expressions_mean_what_the_old_ones_meant() {
    for binary in ["terraform", "terraform-1.3.9"] {
        let Some(lab) = Lab::with(&[binary]) else { return };
        let cases: Vec<(&Conversion, &str)> =
            CONVERSIONS.iter().flat_map(|c| c.values.iter().map(move |value| (c, *value))).collect();
        lab.write("code/variables.tf", VARIABLES);
        for (index, (conversion, value)) in cases.iter().enumerate() {
            let body = conversion.old.replace("VALUE", value);
            lab.write(
                &format!("code/{index}.tf"),
                format!("resource \"{}\" \"r{index}\" {{\n{body}\n}}\n", conversion.type_name),
            );
        }
        toy::upgrade(&lab, &["code"]).exits(0);

        let (mut pairs, mut written) = (String::new(), Vec::new());
        for (index, (conversion, value)) in cases.iter().enumerate() {
            let code = lab.read(&format!("code/{index}.tf"));
            let argument =
                code.lines().filter_map(|line| line.split_once('=')).find(|(name, _)| name.trim() == conversion.new);
            writeln!(pairs, "[{value}, {}],", argument.unwrap_or_else(|| panic!("no {} in {code}", conversion.new)).1)
                .unwrap();
            written.push(code);
        }
        lab.write("pairs/main.tf", format!("{VARIABLES}output \"pairs\" {{\nvalue = [\n{pairs}]\n}}\n"));
        let (mut modules, inputs) = (json!({}), inputs());
        for (index, input) in inputs.iter().enumerate() {
            modules[format!("m{index}")] = input.clone();
            modules[format!("m{index}")]["source"] = json!("./pairs");
        }
        let outputs: Vec<String> = (0..inputs.len()).map(|index| format!("${{module.m{index}.pairs}}")).collect();
        lab.write("main.tf.json", json!({"module": modules, "output": {"all": {"value": outputs}}}).to_string());
        lab.deploy(&[]);

        let all = lab.terraform(&["output", "-json", "all"]).json();
        for (row, input) in inputs.iter().enumerate() {
            for (index, (conversion, _)) in cases.iter().enumerate() {
                let (old, new) = (&all[row][index][0], &all[row][index][1]);
                assert_eq!(
                    *new,
                    (conversion.meaning)(old),
                    "{binary}, given {input}, the old value {old}:\n{}",
                    written[index]
                );
            }
        }
    }
}

#[test]
#[ignore = "needs the lab"]
fn formatted_code_is_still_formatted_afterwards() {
    let Some(lab) = Lab::with(&["terraform"]) else { return };
    write_samples(&lab);
    // The topic `files` is left out, because it holds a syntax error that would stop `terraform fmt`.
    for case in toy::cases().iter().filter(|case| !case.name.starts_with("files/")) {
        case.inputs().iter().for_each(|(file, text)| lab.write(&format!("{}/{file}", case.name), text));
    }
    // Once is not always enough: unwrapping "${…}" can change what lines up.
    lab.terraform(&["fmt", "-recursive"]);
    lab.terraform(&["fmt", "-recursive"]);
    let before = lab.files();
    toy::upgrade(&lab, &[]).exits(2);
    toy::upgrade_calls(&lab, &["calls"]).exits(2);
    assert!(
        lab.files().iter().filter(|(name, bytes)| before.get(*name).is_some_and(|old| old != *bytes)).count() > 100
    );
    lab.terraform(&["fmt", "-check", "-diff", "-recursive"]);
}
