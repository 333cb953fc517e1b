//! Generates a project: a root, perhaps a module that it calls, and the sets of inputs to plan it with.

use std::cell::RefCell;

use super::dice::{Choice, Dice, Recipe};
use super::flow::Flow;
use super::input::Variable;
use super::module::{Files, Module, block};
use super::resource::{self, Repetition, Resource};
use super::subject::Suite;

pub struct Project {
    pub recipe: Recipe,
    /// The choices that could still be muted.
    pub choices: Vec<Choice>,
    pub files: Files,
    /// The directory of the root, with a final `/` unless it is empty.
    pub root: &'static str,
    pub resources: Vec<Resource>,
    pub outputs: Vec<Output>,
    pub scenarios: Vec<Scenario>,
}

/// An output of the root.
pub struct Output {
    pub name: String,
    /// The name of the resource that it reads.
    pub resource: String,
    pub attribute: &'static str,
}

/// The inputs of one plan. tfhop sees only those of the first scenario.
#[derive(Default)]
pub struct Scenario {
    /// The root's variables, as in a variable file.
    pub variables: String,
    /// An override file that gives the root's module calls other arguments.
    pub calls: String,
    /// Null may go to variables whose declaration does not invite it.
    pub is_careless: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Root,
    RootAndModule,
    /// A reusable module, whose only caller is an example.
    Example,
}

impl Project {
    pub fn generate(suite: &Suite, recipe: Recipe) -> Self {
        let taken = RefCell::default();
        let mut dice = Dice::new(&recipe, &taken);
        let layout = dice.pick(&[Layout::Root, Layout::RootAndModule, Layout::RootAndModule, Layout::Example]);
        let (mut home, mut resources, mut flows) = (Module::default(), Vec::new(), Vec::new());
        let first = dice.fork();
        for mut dice in std::iter::once(first).chain(dice.some(1, 40)) {
            let (name, subject) = (format!("item{}", resources.len()), dice.pick(suite.subjects));
            let resource = resource::write(&mut home, &resources, name, subject, dice.fork());
            let mut reads = subject.reads.to_vec();
            reads.retain(|read| !suite.computes_absent_blocks || resource.body.contains(read.attribute));
            for mut dice in dice.some(3, 55) {
                let (name, read) = (format!("read{}", flows.len()), dice.pick(&reads));
                let mut flow = Flow::start(&name, &resource, read, dice.percent(25));
                flow.wander(&mut home, dice.fork());
                let is_whole = dice.percent(50) && layout != Layout::Root;
                if !is_whole {
                    flow.finish(&mut home, dice.fork());
                }
                flow.output(&mut home);
                flows.push((
                    flow,
                    is_whole,
                    Output { name, resource: resource.name.clone(), attribute: read.attribute },
                ));
            }
            resources.push(resource);
        }

        let (root_dir, home_dir, source) = match layout {
            Layout::Root => ("", "", ""),
            Layout::RootAndModule => ("", "modules/app/", "./modules/app"),
            Layout::Example => ("examples/basic/", "", "../.."),
        };
        let (mut root, mut calls, mut outputs) = (Module::default(), Vec::new(), Vec::new());
        if layout == Layout::Root {
            root = std::mem::take(&mut home);
            outputs.extend(flows.drain(..).map(|(_, _, output)| output));
        } else {
            home.add("versions.tf", &versions(suite, ""));
            let first = dice.fork();
            for (mut dice, name) in std::iter::once(first).chain(dice.some(1, 30)).zip(["one", "two"]) {
                let repetition = call(&mut root, name, source, &home.variables, dice.fork());
                for (flow, is_whole, output) in &flows {
                    let (mut dice, output_name) = (dice.fork(), format!("{}_{name}", output.name));
                    let mut flow = flow.in_caller(output_name.clone(), name, repetition);
                    if *is_whole {
                        flow.wander(&mut root, dice.fork());
                    }
                    flow.finish(&mut root, dice);
                    flow.output(&mut root);
                    outputs.push(Output { name: output_name, resource: output.resource.clone(), ..*output });
                }
                calls.push(name);
            }
        }
        let is_deployed = layout != Layout::Example;
        root.add("versions.tf", &versions(suite, if is_deployed { "backend \"local\" {}" } else { "" }));
        let scenarios = scenarios(&mut root, &home.variables, &calls, is_deployed, dice.fork());

        let within =
            |dir, module: Module| module.files.into_iter().map(move |(file, text)| (format!("{dir}{file}"), text));
        let files = within(root_dir, root).chain(within(home_dir, home)).collect();
        Self { choices: taken.take(), recipe, files, root: root_dir, resources, outputs, scenarios }
    }

    pub fn size(&self) -> usize {
        let inputs = self.scenarios.iter().map(|scenario| scenario.variables.len() + scenario.calls.len());
        self.files.values().map(String::len).chain(inputs).sum()
    }
}

fn versions(suite: &Suite, backend: &str) -> String {
    let entries = suite.providers.iter().map(|provider| {
        format!("{0} = {{ source = \"hashicorp/{0}\", version = \"{1}\" }}\n", provider.name, provider.from)
    });
    block("terraform", &format!("{}\n{backend}", block("required_providers", &entries.collect::<String>())))
}

/// Writes a module block. Each argument is a literal, a local value or a variable of the root.
fn call(root: &mut Module, name: &str, source: &str, variables: &[Variable], mut dice: Dice) -> Repetition {
    let (repetition, line) = dice.pick(&[
        (Repetition::Single, ""),
        (Repetition::Single, ""),
        (Repetition::Single, ""),
        (Repetition::Count, "count = 2\n"),
        (Repetition::ForEach, "for_each = toset([\"a\"])\n"),
    ]);
    let mut body = format!("source = \"{source}\"\n{line}");
    for Variable { name, type_, default } in variables {
        let mut dice = dice.fork();
        let value = match dice.below(6) {
            0 | 1 if default.is_some() => continue,
            4 => root.local(name, &type_.literal(dice)),
            5 => root.variable(name, type_, dice),
            _ => type_.literal(dice),
        };
        body += &format!("{name} = {value}\n");
    }
    root.add("main.tf", &block(&format!("module \"{name}\""), &body));
    repetition
}

/// Writes the root's variable file, which is the first scenario. The second has other values for every input.
fn scenarios(
    root: &mut Module,
    arguments: &[Variable],
    calls: &[&str],
    is_deployed: bool,
    mut dice: Dice,
) -> Vec<Scenario> {
    let (mut given, mut other) =
        (Scenario::default(), Scenario { is_careless: dice.percent(25), ..Default::default() });
    let is_free = |variable: &Variable| !is_deployed || !variable.type_.decides();
    for variable in &root.variables {
        let mut dice = dice.fork();
        let line = |value: String| format!("{} = {value}\n", variable.name);
        let is_given = dice.percent(40) || variable.default.is_none();
        let own = if is_given { line(variable.type_.literal(dice.fork())) } else { String::new() };
        given.variables += &own;
        other.variables += &if is_free(variable) { line(variable.other_value(other.is_careless, dice)) } else { own };
    }
    for name in calls.iter().filter(|_| arguments.iter().any(is_free)) {
        let mut line = |variable: &Variable| {
            format!("{} = {}\n", variable.name, variable.other_value(other.is_careless, dice.fork()))
        };
        let body: String = arguments.iter().filter(|variable| is_free(variable)).map(&mut line).collect();
        other.calls += &(block(&format!("module \"{name}\""), &body) + "\n");
    }
    if !given.variables.is_empty() {
        root.add(dice.pick(&["terraform.tfvars", "own.auto.tfvars"]), given.variables.trim_end());
    }
    let differs = other.variables != given.variables || !other.calls.is_empty();
    std::iter::once(given).chain(differs.then_some(other)).collect()
}
