//! Finds the code that a unit's `generate` blocks write, wherever it is kept.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::evaluate::{Evaluator, Scope, Value};
use crate::base::paths::resolved;
use crate::hcl::{Document, Expr, Kind, Piece, quote};
use crate::project::call_graph::SourceFile;
use crate::project::embedded::{Embedded, Form, SpelledText};
use crate::project::template::{PLACEHOLDER, Place, Span, Template};
use crate::project::walk::{FileRole, is_json, is_override, role_of};

/// How deep templates may insert one another.
const MAX_NESTING: usize = 8;

/// One `generate` block.
#[derive(Default)]
pub struct Generated {
    pub label: String,
    /// Relative to the directory that Terraform runs in.
    pub path: PathBuf,
    /// Whether a file of that name is left as it is.
    pub keeps_existing: bool,
    /// One for each branch of the contents, and one for each pin that they take from elsewhere.
    pub files: Vec<SourceFile>,
    pub unseen: Vec<Unseen>,
}

/// Generated code that tfhop cannot read.
pub struct Unseen {
    pub at: Span,
    /// Completes "tfhop cannot read this code, because".
    pub reason: String,
    /// The text around it, if that shows which providers it can be about.
    pub context: Option<String>,
}

/// The blocks of `scopes`, where a later one replaces an earlier one of the same name.
pub fn read(evaluator: &Evaluator, scopes: &[Rc<Scope>]) -> Vec<Generated> {
    let (mut blocks, mut found) = (Vec::<(String, Value, Span)>::new(), Vec::new());
    for scope in scopes.iter().filter(|scope| scope.body().is_some()) {
        let all = evaluator.select(&Value::Config(scope.clone()), "generate");
        let (labels, is_whole) = evaluator.keys(&all);
        let attribute = scope.body().and_then(|body| body.value("generate"));
        if let Some(attribute) = attribute.filter(|_| !is_whole) {
            let unseen = computed(attribute, scope.span(attribute.text()));
            found.push(Generated { unseen: vec![unseen], ..Generated::default() });
        }
        for label in labels {
            let block = scope.blocks("generate").find(|block| block.label(0) == label);
            let contents = block.and_then(|block| block.body.value("contents")).or(attribute);
            blocks.retain(|(earlier, ..)| *earlier != label);
            let at = scope.span(contents.map_or("", Expr::text));
            blocks.push((label.clone(), evaluator.select(&all, &label), at));
        }
    }
    for (label, block, at) in blocks {
        let setting = |name| evaluator.setting(&evaluator.select(&block, name));
        // Another environment may enable the block, so only what holds for every one counts.
        if evaluator.force(&evaluator.select(&block, "disable")).as_bool() == Some(true) {
            continue;
        }
        let path =
            setting("path").map_or_else(|| PathBuf::from(format!("{label}.tf")), |path| resolved(Path::new(""), &path));
        let keeps_existing = setting("if_exists").as_deref() == Some("skip");
        let mut generated = Generated { label, path, keeps_existing, ..Generated::default() };
        if role_of(&generated.path) == Some(FileRole::Configuration) {
            generated.add(evaluator, &evaluator.select(&block, "contents"), &at, 0);
        }
        found.push(generated);
    }
    found
}

fn computed(expr: &Expr, at: Span) -> Unseen {
    let reason = match expr.root().function_name() {
        Some(function) => format!("it is the result of `{function}`"),
        None => "only Terragrunt can work it out".to_owned(),
    };
    Unseen { at, reason, context: None }
}

impl Generated {
    fn add(&mut self, evaluator: &Evaluator, contents: &Value, at: &Span, depth: usize) {
        for branch in evaluator.branches(contents) {
            let is_read = match &branch {
                Value::Code(expr, scope) if depth < MAX_NESTING && !is_json(&self.path) => {
                    self.add_code(evaluator, expr, scope, depth).is_some()
                }
                _ => false,
            };
            if !is_read {
                let value = evaluator.force(&branch);
                let expr = if let Value::Code(expr, _) = &branch { expr } else { &value };
                let context = value.is_literal().then(|| value.to_string());
                self.unseen.push(Unseen { context, ..computed(expr, at.clone()) });
            }
        }
    }

    /// `None` if the expression is no template and names no file.
    fn add_code(&mut self, evaluator: &Evaluator, expr: &Expr, scope: &Rc<Scope>, depth: usize) -> Option<()> {
        let named = |path: &Expr| evaluator.read(&resolved(&scope.base, &evaluator.text(path, scope)?));
        match (expr.kind(), expr.function_name(), &Vec::from_iter(expr.children())[..]) {
            (Kind::String, ..) if expr.spells("") => {}
            (Kind::String | Kind::Template { .. }, ..) => {
                let text = expr.text();
                let inner = match text.strip_prefix('"') {
                    Some(rest) => rest.strip_suffix('"')?,
                    None => &text[text.find('\n')? + 1..text.trim_end().rfind('\n')? + 1],
                };
                let span = Some(scope.span(inner)).filter(|span| span.range.len() == inner.len())?;
                self.add_template(evaluator, scope, span, text.starts_with('"'), depth);
            }
            (_, Some("file"), [path]) => {
                let file = named(path)?;
                let editable = evaluator.as_text(&file).is_some_and(|text| text.editable) || file.editable;
                self.files.push(SourceFile { is_override: is_override(&self.path), editable, ..(*file).clone() });
            }
            (_, Some("templatefile"), [path, variables]) => {
                let file = evaluator.as_text(&*named(path)?)?;
                let span = Span { host: file.path.clone(), range: 0..file.document().ok()?.source().len() };
                self.add_template(
                    evaluator,
                    &scope.of_template(file, evaluator.follow(variables, scope)),
                    span,
                    false,
                    depth,
                );
            }
            (_, Some("trimspace" | "chomp"), [inner]) => {
                self.add(evaluator, &evaluator.follow(inner, scope), &scope.span(expr.text()), depth + 1)
            }
            _ => return None,
        }
        Some(())
    }

    fn add_template(&mut self, evaluator: &Evaluator, scope: &Rc<Scope>, span: Span, is_quoted: bool, depth: usize) {
        let (host, source) = (&scope.file, scope.file.document().map_or("", Document::source));
        let (path, raw) = (host.inner_path(&span.range.start.to_string()), &source[span.range.clone()]);
        let mut fault = None;
        let read = evaluator.files.once(&path, || {
            let read = Template::read(source, span.clone(), is_quoted);
            let (template, code, document) = read.map_err(|error| fault = Some(error)).ok()?;
            Some(host.holding(path.clone(), Form::Generated(template), code, document))
        });
        let (Some(file), None) = (read, &fault) else {
            let reason = fault.map(|error| format!("line {} does not parse: {}", error.line, error.message));
            let context = Some(raw.to_owned());
            return self.unseen.push(Unseen { at: span, reason: reason.unwrap_or_default(), context });
        };
        let Some(Embedded { form: Form::Generated(template), .. }) = file.embedded.as_deref() else { return };
        self.files.push(SourceFile { is_override: is_override(&self.path), ..(*file).clone() });

        let hole_at = |text: &str| {
            let start = span.range.start + raw.find(text).unwrap_or_default();
            Span { host: span.host.clone(), range: start..start }
        };
        for hole in template.holes.iter().filter(|hole| !hole.is_directive()) {
            let value = hole.expression().map(|expr| evaluator.follow(&expr, scope));
            match (hole.place, value) {
                (Place::Between(0), Some(value)) => self.add(evaluator, &value, &hole_at(&hole.source), depth + 1),
                (Place::Between(_), value) if !value.as_ref().is_some_and(|it| evaluator.force(it).spells("")) => {
                    let reason = match value {
                        Some(_) => "Terragrunt inserts it into a block",
                        None => "another branch sets the same argument",
                    };
                    let context = Some(raw.to_owned());
                    self.unseen.push(Unseen { at: hole_at(&hole.source), reason: reason.to_owned(), context });
                }
                _ => {}
            }
        }
        for (name, provider, version) in pins(&file) {
            let Some(first) = PLACEHOLDER.find(version.text()) else { continue };
            let at = hole_at(template.reword(first.as_str()).trim_matches('"'));
            match spell_pin(evaluator, scope, template, version, &at) {
                Some(pin) => self.files.extend(pin_file(evaluator, host, name, provider, pin)),
                None => {
                    let reason = format!("only Terragrunt can work out its constraint on {name}");
                    self.unseen.push(Unseen {
                        at,
                        reason,
                        context: Some(format!("{name} {}", provider.unwrap_or(""))),
                    });
                }
            }
        }
    }
}

/// The local name, the `source` as it is written, and the version of each constraint in the file.
fn pins(file: &SourceFile) -> Vec<(&str, Option<&str>, &Expr)> {
    let mut found = Vec::new();
    for (.., block) in file.blocks() {
        let version = block.body.value("version").filter(|_| block.ident() == "provider");
        found.extend(version.map(|version| (block.label(0), None, version)));
        let entries = block.body.blocks("required_providers").flat_map(|list| &list.body.items);
        for (name, value) in entries.filter_map(|entry| Some((entry.name(), entry.value()?))) {
            let version = if value.entries().is_some() { value.entry("version") } else { Some(value) };
            found.extend(version.map(|version| (name, value.entry("source").map(Expr::text), version)));
        }
    }
    found
}

fn spell_pin(
    evaluator: &Evaluator,
    scope: &Rc<Scope>,
    template: &Template,
    version: &Expr,
    at: &Span,
) -> Option<SpelledText> {
    let mut pieces = Vec::new();
    for piece in version.pieces()? {
        match piece {
            Piece::Text(text) => pieces.push((text.into_owned(), None)),
            Piece::Value(name) => {
                let hole = template.holes.get(PLACEHOLDER.captures(name.text())?[1].parse::<usize>().ok()?)?;
                pieces.extend(evaluator.spelled(&Value::Code(hole.expression()?, scope.clone()), at.clone())?.pieces);
            }
        }
    }
    let at = pieces.iter().find_map(|(_, span)| span.clone()).unwrap_or_else(|| at.clone());
    Some(SpelledText { at, pieces })
}

/// A file that requires the provider at this version, and stands where the version is written.
fn pin_file(
    evaluator: &Evaluator,
    template: &Arc<SourceFile>,
    name: &str,
    provider: Option<&str>,
    pin: SpelledText,
) -> Option<SourceFile> {
    let host = evaluator.reads.borrow().get(&pin.at.host).unwrap_or(template).clone();
    let padding = "\n".repeat(host.document().ok()?.line_at(pin.at.range.start).saturating_sub(3));
    let source = provider.map(|source| format!("source = {source}, ")).unwrap_or_default();
    let entry = format!("{name} = {{ {source}version = {} }}", quote(&pin.text()));
    let code = format!("{padding}terraform {{\n  required_providers {{\n    {entry}\n  }}\n}}\n");
    let document = Document::parse(code.as_bytes()).ok()?;
    let path = host.inner_path(&format!("{} {entry}", pin.at.range.start).replace('/', " "));
    Some(host.holding(path, Form::Pin(pin), code, document))
}
