//! A rule's `import_id`, on users' own `import` blocks.

use crate::rules_format::with_rules;

const RULE: &str = "[[rule]]\nresource = 'cloud_a'\nconvert = 'id'\nimport_id = '\"/a/${old}\"'\n";
const CODE: &str = r#"provider "cloud" {}

import {
  to = cloud_a.x
  id = "one" # made long ago
}

import {
  for_each = var.ids
  to       = module.m["k"].cloud_a.y[each.key]
  id       = each.value
}

import {
  to = cloud_b.cloud_a
  id = "other"
}

# tfhop:ignore cloud/v2/cloud_a.id
import {
  to = cloud_a.z
  id = "kept"
}
"#;

#[test]
fn the_ids_of_the_rules_type_are_converted_once() {
    let sandbox = with_rules(RULE);
    sandbox.write("code/main.tf", CODE);
    let expected = CODE.replace("\"one\"", "\"/a/one\"").replace("each.value", "\"/a/${each.value}\"");
    for _ in 0..2 {
        let command = "upgrade code -p cloud@2.0.0 --from 1.0.0 --no-verify --rules rules";
        sandbox.tfhop(&command.split(' ').collect::<Vec<_>>()).exits(0);
        assert_eq!(sandbox.read("code/main.tf"), expected);
    }
}

#[test]
fn only_the_id_of_a_resource_can_be_imported() {
    for rule in [RULE.replace("'id'", "'name'"), RULE.replace("resource", "data")] {
        with_rules(&rule).tfhop(&["rules", "check", "--rules", "rules"]).exits(1).says("converts the ids in `import`");
    }
}
