//! The packs and the tools for them, against real providers.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::support::{Azure, Lab, Run, repository};

/// Dumping a schema takes seconds, and a version's never changes.
const SCHEMAS: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/schemas");

fn tfhop(lab: &Lab, command: &str) -> Run {
    lab.tfhop(&command.split(' ').chain(["--schemas", SCHEMAS]).collect::<Vec<_>>())
}

#[test]
#[ignore = "needs the lab"]
fn every_pack_fits_its_real_providers() {
    let Some(mut lab) = Lab::with(&["terraform", "azurerm@4.74.0", "aws@6.46.0", "google@7.33.0"]) else { return };
    let _azure = Azure::start(&mut lab);
    tfhop(&lab, "rules check --real").exits(0);
    // No build of cloudflare is installed, and the packs of modules have nothing to plan.
    let names = std::fs::read_dir(repository().join("rules")).unwrap().map(|entry| entry.unwrap());
    let names = names.filter(|entry| entry.path().is_dir()).map(|entry| entry.file_name().into_string().unwrap());
    let providers = Vec::from_iter(names.filter(|name| !["cloudflare", "modules"].contains(&name.as_str())));
    let run = tfhop(&lab, &format!("rules test --real {}", providers.join(" "))).exits(0);
    let incomplete = run.stdout.lines().filter(|line| line.contains("could not install"));
    let incomplete: Vec<_> = incomplete.filter_map(|line| line.split(':').next()).collect();
    assert_eq!(incomplete, ["azurerm/v5", "google/v8"], "{}", run.stdout);
    let is_compared = |line: &&str| line.contains("plans compared") && !line.contains("plans compared: 0");
    let others: Vec<_> =
        run.stdout.lines().filter(|line| !is_compared(line)).filter_map(|l| l.split(':').next()).collect();
    assert_eq!(others, incomplete, "{}", run.stdout);
}

#[test]
#[ignore = "needs the lab"]
fn comparing_plans_catches_an_undeclared_default_and_a_wrong_pin() {
    let Some(lab) = Lab::with(&["terraform", "google@4.84.0", "google@5.42.0"]) else { return };
    lab.write(
        "v5/pack.toml",
        "format = 1\nprovider = 'old-google'\naddresses = ['hashicorp/google']\nfrom = '4.84.0'\nto = '5.42.0'\n",
    );
    let code = "resource \"google_logging_project_sink\" \"x\" {\n  name = \"x\"\n  destination = \"y\"\n}\n";
    lab.write("v5/tests/sink/before/main.tf", code);
    lab.write("probe.toml", "format = 1\nconfig = 'access_token = \"probe\"'\n");
    let test = |keys: &str, more: &str| {
        lab.write("v5/main.toml", format!("rule = [{{ resource = 'google_logging_project_sink', {keys} }}]\n{more}"));
        tfhop(&lab, "rules test --rules v5 --real --update --probe probe.toml")
    };
    let (other, drift) =
        ("flag = 'name', review = 'x'", "drift = [{ resource = '*', path = 'unique_writer_identity', reason = 'x' }]");
    let difference = "`unique_writer_identity`: 4.84.0 planned what amounts to false, and 5.42.0 plans true";
    test(other, "").exits(1).says(difference);
    test("set = 'unique_writer_identity', value = true", drift).exits(1).says(&format!("the pin of {difference}"));
    test("set = 'unique_writer_identity', value = false", "").exits(0).says("plans compared: 1");
}

#[test]
#[ignore = "needs the lab"]
fn a_probe_goes_on_after_a_crash_and_fails_if_it_plans_too_little() {
    let Some(lab) = Lab::with(&["terraform", "aws@3.74.1", "aws@4.67.0"]) else { return };
    let draft = |types: Value| {
        lab.write("schema.json", json!({ "provider_schemas": { "aws": { "resource_schemas": types } } }).to_string());
        tfhop(&lab, "rules draft -p aws --from 3.74.1 --to 4.67.0 --from-schema schema.json --to-schema schema.json")
    };
    // An empty `ebs_block_device` makes the provider panic.
    let text = json!({ "type": "string", "required": true });
    let device = json!({ "attributes": { "device_name": { "type": "string", "optional": true } } });
    let blocks = json!({ "ebs_block_device": { "nesting_mode": "set", "block": device } });
    let image = json!({ "attributes": { "name": text, "source_instance_id": text }, "block_types": blocks });
    let mut types = json!({ "aws_ami_from_instance": { "block": image } });
    let plain = "vpc sns_topic sqs_queue kms_key s3_bucket eip internet_gateway security_group guardduty_detector \
        cloudwatch_log_group secretsmanager_secret ec2_transit_gateway vpn_gateway launch_template iam_account_password_policy \
        ebs_encryption_by_default api_gateway_client_certificate cloudfront_origin_access_identity route53_delegation_set \
        ec2_traffic_mirror_filter efs_file_system securityhub_account macie2_account detective_graph";
    plain.split_whitespace().for_each(|name| types[format!("aws_{name}")] = json!({}));
    draft(types).exits(0).says("of 25 resource types could be probed");
    // This lacks its required arguments.
    draft(json!({ "aws_subnet": {} })).exits(1).says("only 0 of 1 resource types could be planned");
}

#[test]
#[ignore = "needs the lab"]
fn validation_catches_a_wrong_rule_without_a_fixture() {
    let Some(lab) = Lab::with(&["terraform", "helm@2.17.0", "helm@3.1.2"]) else { return };
    lab.write("v3/pack.toml", "format = 1\nprovider = 'helm'\n");
    let rules = "rule = [
        { resource = 'helm_release', move = 'atomic', to = 'atomik' },
        { data = 'helm_template', set = 'timeout', value = '[1]' },
    ]";
    lab.write("v3/wrong.toml", rules);
    let code = "resource \"helm_release\" \"x\" {\n  name   = \"x\"\n  atomic = true\n}\n";
    lab.write("v3/tests/invalid/before/main.tf", code);
    let run = tfhop(&lab, "rules test --rules v3 --real --update").exits(1);
    let run = run
        .says("helm_release.atomic (v3/wrong.toml:2, literal)")
        .says("helm_release.atomic (v3/wrong.toml:2, variable)");
    let run = run.says("Incorrect attribute value type").never_says("helm_release.postrender");
    run.says("tests/invalid/before/main.tf line 1 is not valid on 2.17.0: Missing required argument");
}

#[test]
#[ignore = "needs the lab"]
fn a_draft_proposes_most_of_the_finished_packs_renames() {
    let Some(lab) = Lab::with(&["terraform", "azurerm@3.62.1", "azurerm@4.74.0"]) else { return };
    tfhop(&lab, "rules draft -p azurerm --from 3.62.1 --to 4.74.0 --no-probe").exits(0);
    let list = lab.read("rules/azurerm/v4/changes.tsv").replace("resource\t", "").replace('\t', ".");
    let removed: BTreeSet<_> = list.lines().filter_map(|row| row.strip_suffix(".removed")).collect();
    let targets = |options: &[&str], draft: bool| {
        let listing = lab.tfhop(&[&["rules", "list", "azurerm/v4", "--format", "json"], options].concat()).json();
        let mut targets: BTreeMap<String, Vec<Value>> = BTreeMap::new();
        for rule in listing["rules"].as_array().unwrap().iter().filter(|rule| rule["draft"] == draft) {
            let address = rule["id"].as_str().unwrap().split(['/', ':']).nth(2).unwrap();
            if removed.contains(address) && rule["to"].is_string() && rule["operation"] != "extract" {
                targets.entry(address.to_owned()).or_default().push(rule["to"].clone());
            }
        }
        targets
    };
    let (renamed, proposed) = (targets(&[], false), targets(&["--rules", "rules"], true));
    let right =
        proposed.iter().filter(|(address, to)| renamed.get(*address).is_some_and(|known| known.contains(&to[0])));
    let right = right.count();
    println!("{right} of {} renames proposed; {} other proposals", renamed.len(), proposed.len() - right);
    assert!(renamed.len() > 50 && right * 100 >= renamed.len() * 70, "{right} of {}", renamed.len());
}

#[test]
#[ignore = "needs the lab"]
fn no_rules_reports_uses_from_real_schemas() {
    let Some(lab) = Lab::with(&["terraform", "azuread@2.53.1", "azuread@3.8.0"]) else { return };
    lab.write("main.tf", "data \"azuread_application\" \"x\" {\n  application_id = var.id\n}\n\nvariable \"id\" {}\n");
    let command = "upgrade -p azuread@3.8.0 --from 2.53.1 --no-rules --validate-only --format json";
    let report = lab.tfhop(&command.split(' ').collect::<Vec<_>>()).exits(2).json();
    let manual = report["findings"].as_array().unwrap().iter().find(|finding| finding["kind"] == "manual").unwrap();
    assert_eq!((&manual["line"], &manual["address"]), (&2.into(), &"data.azuread_application.x".into()));
    assert!(lab.read("main.tf").contains("application_id = var.id"));
}

#[test]
#[ignore = "needs the lab"]
fn probing_finds_a_changed_default() {
    let Some(lab) = Lab::with(&["terraform", "google@4.84.0", "google@5.42.0"]) else { return };
    // Two of the provider's types keep this quick. The second is cut so short that it cannot be planned.
    let (text, switch) = (json!({ "type": "string", "required": true }), json!({ "type": "bool", "optional": true }));
    let sink = json!({ "name": text, "destination": text, "unique_writer_identity": switch, "disabled": switch });
    let types =
        json!({ "google_logging_project_sink": { "block": { "attributes": sink } }, "google_pubsub_topic": {} });
    lab.write("schema.json", json!({ "provider_schemas": { "google": { "resource_schemas": types } } }).to_string());
    let draft = "rules draft -p google --from 4.84.0 --to 5.42.0 --from-schema schema.json --to-schema schema.json";
    let rows = || lab.read("rules/google/v5/changes.tsv").lines().skip(2).map(str::to_owned).collect::<Vec<_>>();
    tfhop(&lab, draft).exits(0).says("1 of 2 resource types could be probed");
    assert_eq!(rows(), ["resource\tgoogle_logging_project_sink\tunique_writer_identity\tdefault\tfalse\ttrue"]);
    tfhop(&lab, &format!("{draft} --no-probe")).exits(0).says("1 of them defaults");
}

#[test]
#[ignore = "needs the lab"]
fn a_draft_reads_the_providers_deprecation_warnings() {
    let Some(mut lab) = Lab::with(&["terraform", "azuread@2.53.1", "azuread@3.8.0"]) else { return };
    let draft = "rules draft -p azuread --from 2.53.1 --to 3.8.0 --rules";
    let rename = "resource = \"azuread_service_principal\"\nmove = \"application_id\"\nto = \"client_id\"";
    tfhop(&lab, &format!("{draft} alone")).exits(0).says("No type was probed").says("standin.py");
    assert!(!lab.read("alone/azuread/v3/drafts.toml").contains(rename));
    let _azure = Azure::start(&mut lab);
    tfhop(&lab, &format!("{draft} probed")).exits(0).says("52 of 52 resource types could be probed");
    assert!(lab.read("probed/azuread/v3/drafts.toml").contains(rename));
}
