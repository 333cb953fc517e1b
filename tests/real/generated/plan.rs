//! Plans many projects at once, as sibling modules of one root, because starting a provider costs more than using it.

use std::collections::BTreeMap;
use std::fmt::Write;

use regex::Regex;
use serde_json::{Value, json};

use super::module::{Files, block};
use super::project::Scenario;
use super::subject::{Provider, Suite};
use crate::support::server::Server;
use crate::support::{Lab, Run};

/// Stands for a value that is known only after an apply.
pub const UNKNOWN: &str = "(unknown)";

/// One version of a project's code, with one set of inputs.
pub struct Case<'a> {
    pub files: &'a Files,
    pub root: &'a str,
    pub scenario: &'a Scenario,
}

#[derive(Default)]
pub struct Plan {
    /// The planned values of each instance, by type. An instance and its successors share their module, name and key.
    pub instances: BTreeMap<Instance, Value>,
    pub outputs: Value,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Instance {
    pub module: String,
    pub name: String,
    pub key: String,
}

/// One of Terraform's errors.
pub struct Refusal {
    pub summary: String,
    /// The block, the code and the explanation.
    pub details: String,
}

pub type Outcome = Result<Plan, Vec<Refusal>>;

/// Each case's plan of creation. Cases with errors are taken out and the rest planned again.
pub fn plan_all(suite: &Suite, version: fn(&Provider) -> &str, cases: &[Case]) -> Vec<Outcome> {
    let (lab, server) = prepare(suite, version, cases);
    let mut outcomes: Vec<Outcome> = cases.iter().map(|_| Ok(Plan::default())).collect();
    let case_name = Regex::new(r"\bcase(\d+)\b").unwrap();
    let case_in = |text: &str| case_name.captures(text).map(|found| found[1].parse::<usize>().unwrap());
    let mut is_initialised = false;
    loop {
        let mut calls = String::new();
        for (index, case) in cases.iter().enumerate().filter(|(index, _)| outcomes[*index].is_ok()) {
            let arguments = format!("source = \"./case{index}/{}\"\n{}", case.root, case.scenario.variables);
            let output = format!("value = module.case{index}\nsensitive = true");
            writeln!(calls, "{}", block(&format!("module \"case{index}\""), &arguments)).unwrap();
            writeln!(calls, "{}", block(&format!("output \"case{index}\""), &output)).unwrap();
        }
        lab.write("main.tf", calls);
        let plan = ["plan", "-json", "-out", &lab.saved_plan()];
        let run = lab.try_terraform(if is_initialised { &plan } else { &["init", "-json"] });
        match run.code {
            Some(0) if is_initialised => break,
            Some(0) => is_initialised = true,
            _ => {
                let errors = errors(&run);
                let blamed = errors.iter().filter_map(|error| Some((case_in(&error.to_string())?, error)));
                assert!(blamed.clone().next().is_some(), "no project is to blame for this:\n{}", run.said());
                for (index, error) in blamed {
                    match &mut outcomes[index] {
                        Err(refusals) => refusals.push(refusal(error)),
                        outcome => *outcome = Err(vec![refusal(error)]),
                    }
                }
            }
        }
    }
    assert_eq!(server.requests(), [""; 0], "a plan of creation called the cloud");

    let shown = lab.terraform(&["show", "-json", &lab.saved_plan()]).json();
    for resource in shown["resource_changes"].as_array().into_iter().flatten() {
        let module = text(&resource["module_address"]);
        // A resource that gains `count`, or trades it for `for_each`, is still the same instance.
        let key = if resource["index"].is_null() { "0".to_owned() } else { text(&resource["index"]) };
        let plan = outcomes[case_in(&module).unwrap()].as_mut().ok().unwrap();
        let module = module.splitn(3, '.').nth(2).unwrap_or_default().to_owned();
        let by_type = plan.instances.entry(Instance { module, name: text(&resource["name"]), key }).or_default();
        by_type[text(&resource["type"])] = planned(&resource["change"]);
    }
    for (index, outcome) in outcomes.iter_mut().enumerate() {
        if let Ok(plan) = outcome {
            plan.outputs = planned(&shown["output_changes"][format!("case{index}")]);
        }
    }
    outcomes
}

fn prepare(suite: &Suite, version: fn(&Provider) -> &str, cases: &[Case]) -> (Lab, Server) {
    let (mut lab, server) = (Lab::with(&["terraform"]).unwrap(), Server::start());
    let endpoint = format!("http://{}", server.host);
    lab.set_env("KUBE_HOST", &endpoint);
    for (name, text) in suite.root_files {
        lab.write(name, text.replace("{endpoint}", &endpoint));
    }
    let pin = |provider: &Provider| (provider.name.to_owned(), json!({"version": version(provider)}));
    let pins: serde_json::Map<_, _> = suite.providers.iter().map(pin).collect();
    lab.write("versions.tf.json", json!({"terraform": {"required_providers": pins}}).to_string());
    for (index, case) in cases.iter().enumerate() {
        // The shared root pins the providers, and there is no state for the steps to act on.
        let is_left_out = |name: &str| name.ends_with("versions.tf") || name.ends_with("tfhop-steps.tf");
        for (name, text) in case.files.iter().filter(|(name, _)| !is_left_out(name)) {
            lab.write(&format!("case{index}/{name}"), text);
        }
        lab.write(&format!("case{index}/{}scenario_override.tf", case.root), &case.scenario.calls);
    }
    (lab, server)
}

fn errors(run: &Run) -> Vec<Value> {
    let messages = run.stdout.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    messages.map(|mut message| message["diagnostic"].take()).filter(|found| found["severity"] == "error").collect()
}

fn refusal(error: &Value) -> Refusal {
    let parts = ["/address", "/range/filename", "/snippet/context", "/snippet/code", "/detail"];
    let details: Vec<String> = parts.iter().filter_map(|part| error.pointer(part)).map(text).collect();
    Refusal { summary: text(&error["summary"]), details: details.join(" | ") }
}

pub fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn planned(change: &Value) -> Value {
    with_unknowns(change["after"].clone(), &change["after_unknown"])
}

fn with_unknowns(mut value: Value, unknown: &Value) -> Value {
    match unknown {
        Value::Bool(true) => return UNKNOWN.into(),
        Value::Array(marks) => {
            for (element, mark) in value.as_array_mut().into_iter().flatten().zip(marks) {
                *element = with_unknowns(element.take(), mark);
            }
        }
        Value::Object(marks) => {
            for (name, mark) in marks {
                value[name] = with_unknowns(value[name].take(), mark);
            }
        }
        _ => {}
    }
    value
}
