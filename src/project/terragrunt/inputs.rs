//! Writes a unit's `source` and `inputs` as the `module` block that they amount to.

use std::fmt::Write;
use std::rc::Rc;

use super::evaluate::{Evaluator, Scope};
use super::functions::variables;
use crate::eval::{Property, properties};
use crate::hcl::{self, Document, Entry, Expr, Item, Kind, is_identifier, substitute, to_text};
use crate::project::call_graph::SourceFile;
use crate::project::embedded::{Input, META_ARGUMENTS, OwnInputs, Reference, SpelledText, UnitCall};
use crate::project::template::{Span, placeholder};
use crate::project::unit::SOURCE_CALL;

/// The names that only Terragrunt knows. `dependency` is not among them, since the analysis follows it.
const SCOPED_NAMES: &[&str] = &["feature", "include", "local", "values"];

/// How a file's inputs reach the unit.
pub struct Layer {
    pub scope: Rc<Scope>,
    /// How the unit's own file can name this one, such as `include.root`.
    pub exposed_as: Option<String>,
    /// Whether later maps and lists are added to this file's.
    pub is_deep: bool,
}

struct Written {
    input: Input,
    comments: Vec<String>,
    value: Expr,
    is_deep: bool,
}

/// The inputs of one unit, from the weakest to the strongest.
pub struct Inputs<'e> {
    evaluator: &'e Evaluator<'e>,
    written: Vec<Written>,
    replaced: Vec<Input>,
    references: Vec<(Reference, Expr)>,
    reads: Vec<(Span, Expr)>,
    mocks: Vec<((String, String), Span)>,
    pub unseen: Option<Span>,
}

impl<'e> Inputs<'e> {
    pub fn read(evaluator: &'e Evaluator<'e>, layers: &[Layer]) -> Self {
        let (written, replaced, references, reads, mocks, unseen) = Default::default();
        let mut inputs = Self { evaluator, written, replaced, references, reads, mocks, unseen };
        for layer in layers {
            layer.scope.body().and_then(|body| body.value("inputs")).inspect(|all| inputs.add_all(all, layer));
        }
        layers.iter().for_each(|layer| inputs.add_dependencies(&layer.scope));
        inputs
    }

    /// Notes the file's mocks, and its reads of dependencies that no input's value covers.
    fn add_dependencies(&mut self, scope: &Scope) {
        let inputs = self.written.iter().map(|written| &written.input).filter(|input| input.at.host == scope.file.path);
        let covered = Vec::from_iter(inputs.filter_map(|input| input.value.clone()));
        let is_plain = |node: &Expr| !node.any(&mut |inner| inner.as_name().is_some() && !inner.is(node.root()));
        let values = scope.body().into_iter().flat_map(|body| &body.items).flat_map(Item::values);
        let (mut end, nodes) = (0, values.flat_map(Expr::nodes));
        for node in nodes.filter(|node| node.is_step() && node.root().as_name() == Some("dependency") && is_plain(node))
        {
            let at = scope.span(node.text());
            // A traversal comes before its own beginnings.
            if at.range.start >= end && !covered.iter().any(|value| value.contains(&at.range.start)) {
                end = at.range.end;
                self.reads.extend(scope.file.editable.then(|| (at, node.clone())));
            }
        }
        let is_ours = scope.file.editable && scope.file.path.starts_with(self.evaluator.files.reader.dir);
        for block in scope.blocks("dependency") {
            for (key, _) in block.body.value("mock_outputs").and_then(Expr::entries).into_iter().flatten() {
                let mut at = scope.span(key.text());
                at.range.end = if is_ours { at.range.end } else { at.range.start };
                self.mocks.extend(key.as_string().map(|name| ((block.label(0).to_owned(), name), at)));
            }
        }
    }

    fn add_all(&mut self, inputs: &Expr, layer: &Layer) {
        let (inputs, scope, evaluator) = (inputs.bare(), &layer.scope, self.evaluator);
        if let Some(parts) = inputs.arguments_of("merge") {
            return parts.into_iter().for_each(|part| self.add_all(part, layer));
        }
        let Some(entries) = inputs.entries() else {
            let (whole, at) = (evaluator.follow(inputs, scope), scope.span(inputs.text()));
            let (names, is_whole) = evaluator.keys(&whole);
            self.unseen = self.unseen.take().or((!is_whole).then(|| at.clone()));
            for name in names.into_iter().filter(|name| is_identifier(name)) {
                let value = evaluator.force(&evaluator.select(&whole, &name));
                let value = self.refer(&inputs.attribute(&name), value, Some(layer));
                let input = Input { name, at: at.clone(), value: None, can_be_replaced: true };
                self.add(Written { input, comments: Vec::new(), value, is_deep: layer.is_deep });
            }
            return;
        };
        for (index, (key, value)) in entries.into_iter().enumerate() {
            let at = scope.span(key.text());
            let Some(name) = evaluator.evaluate(key, scope).value().as_ref().and_then(to_text) else {
                self.unseen.get_or_insert(at);
                continue;
            };
            let place = (key.is_literal() && scope.file.editable).then(|| scope.span(value.text()).range);
            let above = inputs.gap(2 * index).split_once('\n').map_or("", |(_, above)| above);
            let comments = hcl::comments(above).into_iter().map(str::to_owned).collect();
            let value = self.masked(value, layer);
            let input = Input { name, at, value: place, can_be_replaced: true };
            self.add(Written { input, comments, value, is_deep: layer.is_deep });
        }
    }

    /// Adds the values of a variable file, which win over all inputs.
    pub fn add_file(&mut self, file: &SourceFile) {
        let at = |range| Span { host: file.path.clone(), range };
        let Some(document) = variables(file) else {
            self.unseen.get_or_insert(at(0..0));
            return;
        };
        for (item, value) in document.body.items.iter().filter_map(|item| Some((item, item.value()?))) {
            let (name, start) = (item.name().to_owned(), item.id.offset().unwrap_or_default());
            let value = self.refer(&Expr::name(&name), value.clone(), None);
            let input = Input { name, at: at(start..start), value: None, can_be_replaced: false };
            self.add(Written { input, comments: Vec::new(), value, is_deep: false });
        }
    }

    fn add(&mut self, mut new: Written) {
        let name = new.input.name.clone();
        if !is_identifier(&name) || META_ARGUMENTS.contains(&&*name) {
            return;
        }
        if let Some(index) = self.written.iter().position(|old| old.input.name == name) {
            let old = self.written.remove(index);
            let [before, after] = [&old.value, &new.value].map(|value| self.outline_of(value));
            let is_collection = |value: &Expr| !value.is_literal() || value.has_elements();
            let is_merged = old.is_deep && old.input.at.host != new.input.at.host && new.input.can_be_replaced;
            if is_merged && is_collection(&before) && is_collection(&after) {
                new.value = self.refer(&Expr::name(&name), deep_merge(&before, &after), None);
                (new.input.value, new.input.can_be_replaced) = (None, false);
            }
            self.replaced.push(old.input);
        }
        self.written.push(new);
    }

    /// The inputs that are certain to be one string, each as `NAME=VALUE`.
    pub fn plain(&self) -> Vec<String> {
        let written = self.written.iter().filter(|written| self.unseen.is_none() && written.input.can_be_replaced);
        written.filter_map(|it| Some(format!("{}={}", it.input.name, self.outline_of(&it.value).as_str()?))).collect()
    }

    /// What is known of a value that has placeholders in it.
    fn outline_of(&self, value: &Expr) -> Expr {
        let mut known = |node: &Expr| {
            let index = node.text().strip_prefix("local.tfhop_")?.strip_suffix('_')?.parse::<usize>().ok()?;
            Some(self.references.get(index)?.1.clone())
        };
        outline(&crate::eval::instantiate(value, &mut known))
    }

    /// The value with a placeholder for everything that only Terragrunt can evaluate.
    fn masked(&mut self, value: &Expr, layer: &Layer) -> Expr {
        let is_scoped = |node: &Expr| node.as_name().is_some_and(|name| SCOPED_NAMES.contains(&name));
        let mut mask = |node: &Expr| {
            let is_foreign = |name| properties(name).is_none_or(|known| known.contains(&Property::ReadsFiles));
            let is_ours = is_scoped(node.root()) || node.root().function_name().is_some_and(is_foreign);
            let is_closed = !node.any(&mut |inner| inner.as_name().is_some() && !is_scoped(inner));
            (is_ours && is_closed && !node.is_in_splat())
                .then(|| self.refer(node, self.evaluator.evaluate(node, &layer.scope), Some(layer)))
        };
        substitute(value, &mut mask).unwrap_or_else(|| value.clone())
    }

    fn refer(&mut self, expr: &Expr, value: Expr, layer: Option<&Layer>) -> Expr {
        let local = expr.text().strip_prefix("local.").filter(|_| expr.dotted().is_some());
        let in_unit = layer.and_then(|layer| Some(format!("{}.locals.{}", layer.exposed_as.as_ref()?, local?)));
        let host = layer.map(|layer| layer.scope.file.path.clone());
        self.references.push((Reference { text: expr.to_string(), host, in_unit }, outline(&value)));
        Expr::name("local").attribute(&placeholder(self.references.len() - 1))
    }

    /// The code that stands for the unit, and the way back from it. `head` is what the block starts with.
    pub fn into_call(self, head: &str, own: &Scope, source: Option<SpelledText>) -> (String, Document, UnitCall) {
        let mut code = head.to_owned();
        for Written { input, comments, value, .. } in &self.written {
            comments.iter().for_each(|comment| _ = writeln!(code, "  {comment}"));
            _ = writeln!(code, "  {} = {}", input.name, value.standalone());
        }
        code.push_str("}\n");
        if !self.reads.is_empty() {
            let reads = self
                .reads
                .iter()
                .zip(0..)
                .map(|((_, read), index)| format!("  tfhop_read{index} = {}\n", read.standalone()));
            _ = writeln!(code, "module \"{SOURCE_CALL}-reads\" {{\n{}}}", String::from_iter(reads));
        }
        // Short blocks parse faster than one long one.
        for (index, (_, value)) in self.references.iter().enumerate() {
            _ = writeln!(code, "locals {{\n  {} = {value}\n}}", placeholder(index));
        }
        let whole = own.body().and_then(|body| body.value("inputs")).map(Expr::bare);
        let last = whole.map(|whole| whole.arguments_of("merge").and_then(|mut all| all.pop()).unwrap_or(whole).bare());
        let own_inputs = match whole.zip(last) {
            Some((_, last)) if *last.kind() == Kind::Object => OwnInputs::Object(own.span(last.text()).range),
            Some((whole, _)) => OwnInputs::Computed(own.span(whole.text()).range),
            None => OwnInputs::Absent,
        };
        let mut call = UnitCall {
            source,
            inputs: self.written.into_iter().map(|written| written.input).collect(),
            replaced: self.replaced,
            references: self.references.into_iter().map(|(reference, _)| reference).collect(),
            own_inputs,
            reads: self.reads.into_iter().map(|(at, _)| at).collect(),
            mocks: self.mocks,
            unseen: self.unseen,
            borrowed: Vec::new(),
        };
        let document = Document::parse(code.as_bytes()).or_else(|_| {
            (code, call.inputs, call.unseen) = (format!("{head}}}\n"), Vec::new(), Some(own.span("")));
            Document::parse(code.as_bytes())
        });
        (code, document.expect("the head holds only quoted strings"), call)
    }
}

/// The literal parts of a value, with the rest as code of which nothing is known but whether it can be null.
fn outline(value: &Expr) -> Expr {
    let value = value.bare();
    let entry = |(key, value): (Expr, Expr)| Some(Entry::keyed(Expr::key(&key.as_string()?), outline(&value)));
    let known = match value.kind() {
        Kind::Array => Some(Expr::array(value.children().map(outline))),
        Kind::Object => {
            let entries = value.elements().and_then(|all| all.into_iter().map(entry).collect::<Option<Vec<_>>>());
            entries.map(|entries| Expr::object(&entries, true))
        }
        _ => value.value().as_ref().map(Expr::from_value),
    };
    known.unwrap_or_else(|| match value.as_error().is_none() && value.is_plainly_not_null() {
        true => Expr::call::<Expr>("unknown", []),
        false => Expr::name("unknown"),
    })
}

/// What `merge_strategy = "deep"` makes of two outlines.
fn deep_merge(before: &Expr, after: &Expr) -> Expr {
    match (before.entries(), after.entries()) {
        (Some(old), Some(new)) => {
            let kept = old.iter().filter(|(key, _)| key.as_str().is_none_or(|key| after.entry(&key).is_none()));
            let kept = kept.map(|&(key, value)| Entry::keyed(key.clone(), value.clone()));
            let merged = new.iter().map(|&(key, value)| {
                let earlier = key.as_str().and_then(|key| before.entry(&key));
                Entry::keyed(key.clone(), earlier.map_or_else(|| value.clone(), |old| deep_merge(old, value)))
            });
            Expr::object(&Vec::from_iter(kept.chain(merged)), true)
        }
        _ if [before, after].iter().all(|list| *list.kind() == Kind::Array) => {
            Expr::array(before.children().chain(after.children()).cloned())
        }
        _ if after.is_literal() && !after.has_elements() => after.clone(),
        _ => Expr::name("unknown"),
    }
}
