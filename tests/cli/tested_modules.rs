//! Modules that only a `run` block of a test names.

use crate::support::Sandbox;
use crate::support::acme::root;

#[test]
fn a_tested_module_without_a_version_is_on_that_of_its_tester() {
    let helper = "terraform {\n  required_providers {\n    acme = { source = \"hashicorp/acme\" }\n  }\n}\n\nresource \"acme_box\" \"a\" {\n  colour = 1\n}\n";
    let test = "run \"a\" {\n  module {\n    source = \"./tests/setup\"\n  }\n}\n";
    let sandbox =
        Sandbox::acme(&[("main.tf", &root("~> 1.0")), ("tests/setup/main.tf", helper), ("tests/a.tftest.hcl", test)]);
    sandbox.hop(&["--to", "2"]).exits(0);
    assert!(sandbox.read("tests/setup/main.tf").contains("color = 1"));
}
