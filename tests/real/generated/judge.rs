//! The oracle: every difference between two plans needs a finding that concerns it. It uses no code of tfhop's.

use std::fmt::{self, Display};

use serde_json::Value;

use super::plan::{Instance, Outcome, Plan, Refusal, UNKNOWN, text};
use super::project::{Project, Scenario};
use super::subject::Suite;

/// A difference or an error that no finding accounts for.
pub struct Fault {
    /// What differs, in words that stay the same while the project is shrunk.
    pub kind: String,
    pub details: String,
}

#[derive(Default)]
pub struct Tally {
    pub projects: usize,
    /// Projects that were edited, planned the same, and got no finding but pins and routine advice.
    pub clean: usize,
    pub faulty: usize,
    /// Sets of inputs with which the old code planned, and with which it did not.
    pub scenarios: usize,
    pub invalid: usize,
    pub equal_values: usize,
    pub reported_differences: usize,
    pub reported_errors: usize,
    /// Plans that failed on a null for a variable whose declaration did not invite one, as the manual says they do.
    pub refused_nulls: usize,
}

impl Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { projects, clean, faulty, scenarios, invalid, equal_values, .. } = self;
        let Self { reported_differences, reported_errors, refused_nulls, .. } = self;
        write!(
            f,
            "{projects} projects, {clean} rewritten without a finding, {faulty} with a fault; {scenarios} sets of \
             inputs and {invalid} invalid ones; {equal_values} equal values, {reported_differences} reported \
             differences, {reported_errors} reported errors, {refused_nulls} refused nulls"
        )
    }
}

/// A `review` or `manual` finding that says that something may differ.
pub struct Warning {
    /// It is `manual`, or says that a resource goes where tfhop cannot see what is read of it.
    explains_an_error: bool,
    /// The file, block and line of code.
    place: String,
    /// The path in the old code that its rule is about. It is empty for a rule on the whole block.
    path: String,
}

impl Warning {
    pub fn of(finding: &Value, suite: &Suite) -> Option<Self> {
        let (rule, is_manual) = (text(&finding["rule"]), finding["kind"] == "manual");
        // A pin claims that nothing changes, and `ignore_changes` has no effect on a plan of creation.
        let is_routine = finding["pinned"] == true || rule == "tfhop/ignore-changes" || suite.routine.contains(&&*rule);
        // Nor has the advice to complete a state step, which names the option or the record that does it.
        let is_step = ["--state FILE", "tfhop-upgrade.json"].iter().any(|it| text(&finding["message"]).contains(it));
        let path = rule.split(':').next()?.split_once('.').map_or("", |(_, path)| path).to_owned();
        let place = ["file", "address", "code"].map(|key| text(&finding[key])).join(" ");
        (is_manual || finding["kind"] == "review" && !is_routine && !is_step).then_some(Self {
            explains_an_error: is_manual || rule == "tfhop/escaping-resource",
            place,
            path,
        })
    }

    /// Whether it stands in the resource or read with this name, or in a block that was made for it.
    fn is_at(&self, name: &str) -> bool {
        self.place.contains(owner(name))
    }

    fn is_about(&self, resource: &str, path: &str) -> bool {
        let one_holds_the_other = self.path.split('.').zip(path.split('.')).all(|(ours, theirs)| ours == theirs);
        self.is_at(resource) && (self.path.is_empty() || path.is_empty() || one_holds_the_other)
    }
}

/// `read1` for `read1_two`.
fn owner(name: &str) -> &str {
    name.split('_').next().unwrap()
}

pub struct Judge<'a> {
    pub project: &'a Project,
    pub warnings: &'a [Warning],
    pub tally: &'a mut Tally,
    pub faults: Vec<Fault>,
}

impl Judge<'_> {
    pub fn compare(&mut self, scenario: &Scenario, old: &Plan, new: &Outcome) {
        self.tally.scenarios += 1;
        match new {
            Ok(new) => {
                self.resources(old, new);
                self.outputs(old, new);
            }
            Err(refusals) => refusals.iter().for_each(|refusal| self.refusal(scenario, refusal)),
        }
    }

    fn resources(&mut self, old: &Plan, new: &Plan) {
        let project = self.project;
        for resource in &project.resources {
            let (type_name, is_it) = (resource.subject.type_name, |instance: &Instance| instance.name == resource.name);
            let instances = |plan: &Plan| -> Value {
                plan.instances.keys().filter(|it| is_it(it)).map(|it| format!("{}[{}]", it.module, it.key)).collect()
            };
            let is_reported = self.is_reported(&resource.name, "");
            self.values(
                format!("the instances of {type_name}"),
                &resource.name,
                &instances(old),
                &instances(new),
                is_reported,
            );
            for (instance, values) in old.instances.iter().filter(|(instance, _)| is_it(instance)) {
                let Some(successors) = new.instances.get(instance) else { continue };
                let place = format!("{} {}[{}]", instance.module, instance.name, instance.key);
                for (path, expected, found) in (resource.subject.settings)(&values[type_name], successors) {
                    let is_reported = self.is_reported(&resource.name, path);
                    self.values(
                        format!("{type_name}.{path}"),
                        &place,
                        &settled(expected),
                        &settled(found),
                        is_reported,
                    );
                }
            }
        }
    }

    fn outputs(&mut self, old: &Plan, new: &Plan) {
        for output in &self.project.outputs {
            let is_reported = self.warnings.iter().any(|warning| warning.is_at(&output.name))
                || self.is_reported(&output.resource, output.attribute);
            let (old, new) = (&old.outputs[&output.name], &new.outputs[&output.name]);
            self.values(format!("a read of {}", output.attribute), &output.name, old, new, is_reported);
        }
    }

    /// Whether a finding concerns this path of the resource, or a resource that it takes values from.
    fn is_reported(&self, name: &str, path: &str) -> bool {
        let resource = self.project.resources.iter().find(|resource| resource.name == name).unwrap();
        self.warnings.iter().any(|warning| {
            warning.is_about(name, path) || resource.reads_from.iter().any(|source| warning.is_at(source))
        })
    }

    fn values(&mut self, kind: String, place: &str, expected: &Value, found: &Value, is_reported: bool) {
        if agree(expected, found) {
            self.tally.equal_values += 1;
        } else if is_reported {
            self.tally.reported_differences += 1;
        } else {
            self.faults.push(Fault { kind, details: format!("{place} should be {expected}, and is {found}") });
        }
    }

    /// An error needs a finding that explains it on a block that it names, or on the resource that such a block reads.
    fn refusal(&mut self, scenario: &Scenario, refusal: &Refusal) {
        let Project { resources, outputs, .. } = self.project;
        let is_named = |name: &str| refusal.details.contains(owner(name));
        let named_resources = resources.iter().filter(|resource| is_named(&resource.name));
        let named_outputs = outputs.iter().filter(|output| is_named(&output.name));
        let names: Vec<&String> = named_resources
            .flat_map(|resource| resource.reads_from.iter().chain([&resource.name]))
            .chain(named_outputs.flat_map(|output| [&output.name, &output.resource]))
            .collect();
        let concerns_it = |warning: &Warning| names.is_empty() || names.iter().any(|name| warning.is_at(name));
        let details = format!("{}: {}", refusal.summary, refusal.details);
        if self.warnings.iter().any(|warning| warning.explains_an_error && concerns_it(warning)) {
            self.tally.reported_errors += 1;
        } else if scenario.is_careless && details.contains("null") && !outputs.iter().any(|it| is_named(&it.name)) {
            self.tally.refused_nulls += 1;
        } else {
            self.faults.push(Fault { kind: format!("the plan fails with \"{}\"", refusal.summary), details });
        }
    }
}

/// What was unknown may become anything. What was known must stay known.
fn agree(expected: &Value, found: &Value) -> bool {
    match (expected, found) {
        (Value::Array(old), Value::Array(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| agree(old, new))
        }
        (Value::Object(old), Value::Object(new)) => {
            old.len() == new.len() && old.iter().all(|(name, old)| new.get(name).is_some_and(|new| agree(old, new)))
        }
        _ => expected == found || expected == UNKNOWN,
    }
}

/// A resource's setting as the provider takes it, for which an empty value is an absent one. Outputs are exact.
fn settled(value: Value) -> Value {
    match value {
        Value::String(text) if text.is_empty() => Value::Null,
        Value::Object(fields) if fields.is_empty() => Value::Null,
        Value::Array(elements) if elements.is_empty() => Value::Null,
        Value::Array(elements) => elements.into_iter().map(settled).collect(),
        value => value,
    }
}
