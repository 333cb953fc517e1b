//! A plan is only as good as the outputs that went into it.

use super::{NEW, UNITS, commit, deploy, json, lab, shell, verdicts};

#[test]
#[ignore = "needs the lab"]
fn a_plan_on_mocks_is_not_a_verification() {
    let Some(lab) = lab(NEW, &[]) else { return };
    // The mock has the real value, so a plan on it would be empty.
    lab.replace("live/app/terragrunt.hcl", "not-created-yet", "db.internal");
    deploy(&lab, &UNITS);
    commit(&lab);
    let verify = || json(&lab, &["verify", "live/app", "--base", "HEAD"]);
    assert_eq!(verdicts(&verify().exits(0).json()), [". clean"]);

    // A merge fills in for a single output, and Terragrunt does not even warn of that.
    lab.replace(
        "live/app/terragrunt.hcl",
        "\"../db\"\n",
        "\"../db\"\n  mock_outputs_merge_strategy_with_state = \"shallow\"\n",
    );
    lab.replace("states/db.tfstate", "\"host\": {", "\"address\": {");
    let run = verify().exits(2).says("`mock_outputs` stand in for outputs of `../db`");
    assert_eq!(verdicts(&run.json()), [". not-run"]);

    shell(&lab, "git checkout live && rm states/db.tfstate*");
    assert_eq!(verdicts(&verify().exits(2).says("proves nothing").json()), [". not-run"]);
    lab.tfhop(&["doctor", "live/app"]).exits(2).says("gets `mock_outputs` in place of outputs of `../db`");
}

#[test]
#[ignore = "needs the lab"]
fn a_changed_output_leaves_its_readers_unverified_across_shards() {
    let Some(lab) = lab(NEW, &[]) else { return };
    deploy(&lab, &UNITS);
    let accept = |name| format!("[[accept]]\naddress = \"output.{name}\"\npath = \"\"\nreason = \"wanted\"\n");
    lab.write("tfhop.toml", accept("id") + &accept("host"));
    commit(&lab);

    lab.replace("modules/db/main.tf", "= random_uuid4.db.id", "= upper(random_uuid4.db.id)");
    let unread = json(&lab, &["verify", "--base", "HEAD"]).exits(0).json();
    assert_eq!(verdicts(&unread), ["live/app clean", "live/db expected"]);

    lab.replace("live/db/terragrunt.hcl", "db.internal", "db.example.com");
    for shard in ["1", "2"] {
        let run = json(&lab, &["verify", "--base", "HEAD", "--shard", &format!("{shard}/2")]).exits(0);
        lab.write(&format!("../{shard}.json"), run.stdout);
    }
    let merged =
        json(&lab, &["report", "../1.json", "../2.json"]).says("the output `host` of `live/db`, which changes");
    assert_eq!(verdicts(&merged.exits(2).json()), ["live/app not-run", "live/db expected"]);
}

#[test]
#[ignore = "needs the lab"]
fn a_mock_in_a_file_that_the_unit_reads_is_no_verification_either() {
    let Some(lab) = lab(NEW, &[]) else { return };
    deploy(&lab, &["live/db"]);
    let unit = "locals {\n  needs = read_terragrunt_config(\"../needs/db.hcl\")\n}\n\
                inputs = { size = local.needs.dependency.db.outputs.size }\n";
    lab.write("live/web/terragrunt.hcl", unit);
    lab.write("live/web/main.tf", "variable \"size\" {}\n");
    for setting in ["mock_outputs_merge_strategy_with_state = \"shallow\"", "skip_outputs = true"] {
        let block = format!("config_path = \"../db\"\n  mock_outputs = {{ size = 2 }}\n  {setting}");
        lab.write("live/needs/db.hcl", format!("dependency \"db\" {{\n  {block}\n}}\n"));
        lab.tfhop(&["doctor", "live/web"]).exits(2).says("gets `mock_outputs` in place of outputs of `../db`");
    }
}
