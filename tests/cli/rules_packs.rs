//! The embedded packs, and the pages that are generated from them.

use std::collections::BTreeSet;
use std::fs;

use crate::support::{Sandbox, files_under, repository};

#[test]
fn every_pack_is_sound_and_accounts_for_every_change() {
    let report = Sandbox::new().tfhop(&["rules", "check", "--format", "json"]).exits(0).json();
    let embedded: Vec<_> = report["packs"].as_array().unwrap().iter().map(|pack| &pack["pack"]).collect();
    let on_disk = files_under(&repository().join("rules")).into_keys().filter(|name| name.ends_with("/pack.toml"));
    assert_eq!(embedded.len(), on_disk.count(), "{embedded:?}");
}

#[test]
fn every_fixture_and_example_passes() {
    // One process for all packs would pass the limit on processor time that `tests/run` sets.
    let files = files_under(&repository().join("rules"));
    let packs = files.keys().filter_map(|name| name.strip_suffix("/pack.toml")?.rsplit_once('/'));
    let dependencies = BTreeSet::from_iter(packs.map(|(dir, _)| dir.trim_start_matches("modules/")));
    assert!(dependencies.contains("aws") && dependencies.contains("terraform-aws-modules/vpc/aws"));
    for dependency in dependencies {
        Sandbox::new().tfhop(&["rules", "test", dependency]).exits(0);
    }
}

#[test]
fn deleting_a_rule_fails_the_check_and_names_the_change() {
    let sandbox = Sandbox::new();
    sandbox.copy_in("rules/azurerm/v4", "v4");
    let (file, line) = ("v4/network.toml", "convert = \"disable_bgp_route_propagation\"");
    let text = sandbox.read(file);
    sandbox
        .write(file, text.split("[[rule]]").filter(|rule| !rule.contains(line)).collect::<Vec<_>>().join("[[rule]]"));
    let run = sandbox.tfhop(&["rules", "check", "--rules", "v4"]).exits(1);
    run.says("unaccounted: azurerm/v4 azurerm_route_table.disable_bgp_route_propagation (removed)");
}

#[test]
fn generated_pages_are_current() {
    for (command, page) in [("coverage", "docs/coverage.md"), ("schema", "docs/rule.schema.json")] {
        let written = fs::read_to_string(repository().join(page)).unwrap().replace("\r\n", "\n");
        let wanted = Sandbox::new().tfhop(&["rules", command]).exits(0).stdout;
        assert!(written == wanted, "{page} is out of date: run `cargo run -- rules {command} > {page}`");
    }
}
