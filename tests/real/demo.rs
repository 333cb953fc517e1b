//! The demo, and what a user would do after it, with the real azurerm provider against the stand-in.

use crate::support::{Azure, Lab, Run, actions, repository};

#[test]
#[ignore = "needs the lab"]
fn the_demo_ends_in_a_plan_that_only_hands_objects_over() {
    let Some(mut lab) = Lab::with(&["terraform", "python3", "openssl", "azurerm@2.99.0", "azurerm@3.13.0"]) else {
        return;
    };
    let mut demo = lab.command(repository().join("fixtures/demo/run"));
    demo.env("TFHOP", env!("CARGO_BIN_EXE_tfhop"))
        .env("TFHOP_TEST_MIRROR", std::env::var("TFHOP_TEST_MIRROR").unwrap());
    let readme = std::fs::read_to_string(repository().join("README.md")).unwrap();
    let shown = readme.split("```console").nth(1).unwrap().split("```").next().unwrap();
    let shown = shown.lines().skip(2).filter(|line| *line != "…");
    shown.fold(Run::of(demo.arg(".")).exits(0).says("Verified"), Run::says);

    let report: serde_json::Value = serde_json::from_str(&lab.read("report.json")).unwrap();
    assert_eq!(report["verification"]["level"], "plan");
    assert!(lab.read("report.html").contains("azurerm_service_plan"));

    std::fs::rename(lab.path("azure"), lab.outside("azure")).unwrap();
    let _azure = Azure::start(&mut lab);
    let plan = lab.saved_plan();
    lab.terraform(&["-chdir=shop", "init"]);
    lab.terraform(&["-chdir=shop", "plan", "-out", &plan]);
    let plan = lab.terraform(&["-chdir=shop", "show", "-json", &plan]).json();
    // Without the zones that repair found, the public IP would be replaced.
    assert_eq!(actions(&plan), ["forget azurerm_app_service_plan.main", "import azurerm_service_plan.main"]);
}
