//! Reads one `terragrunt.hcl` with its includes.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::evaluate::{Evaluator, Scope, Value};
use super::generate::{self, Generated};
use super::inputs::{Inputs, Layer};
use super::neighbours::Neighbours;
use super::source;
use crate::base::paths::{relative, resolved};
use crate::base::text::decode_lossy;
use crate::hcl::{Block, Document, Expr, Item, quote};
use crate::model::{Finding, Kind};
use crate::project::call_graph::SourceFile;
use crate::project::embedded::{Form, SpelledText};
use crate::project::lockfile::LOCK_FILE;
use crate::project::template::{PLACEHOLDER, Span};
use crate::project::unit::{Concern, Doubt, DownloadDir, SOURCE_CALL, Unit, UnitSource, source_call};
use crate::project::walk::{FileRole, list, role_of};

pub const RULE: &str = "tfhop/terragrunt";
const VALUES_FILE: &str = "terragrunt.values.hcl";

/// One use of a directory with a `terragrunt.hcl`.
pub struct Config {
    pub file: Arc<SourceFile>,
    pub unit: Unit,
    pub includes: Vec<Arc<SourceFile>>,
    pub reads: Vec<Arc<SourceFile>>,
    pub generated: Vec<Generated>,
    /// The file that `remote_state` generates.
    pub backend_file: Option<PathBuf>,
    pub has_backend: bool,
    /// The `module` block that stands for its source and inputs.
    call: SourceFile,
    /// The directories of this repository that its other sources seem to name.
    pub other_sources: Vec<PathBuf>,
    /// Whether it needs the `values` of a stack, and has none.
    pub lacks_values: bool,
    /// Whether it and all its includes could be read.
    pub is_whole: bool,
    pub doubts: Vec<Doubt>,
}

struct Reading<'e> {
    evaluator: &'e Evaluator<'e>,
    /// The includes that are merged, and then the unit's own file.
    layers: Vec<Layer>,
    doubts: Vec<Doubt>,
}

/// What the `source` comes to.
#[derive(Default)]
struct Source {
    kind: UnitSource,
    remote: Option<SpelledText>,
    others: Vec<PathBuf>,
    line: usize,
}

/// The `values` that an earlier `stack generate` has left in `dir`.
pub fn stored_values(evaluator: &Evaluator, dir: &Path) -> Option<Value> {
    let scope = Rc::new(Scope::new(evaluator.read(&dir.join(VALUES_FILE))?, dir, None));
    Some(Value::of(scope.body(), &scope))
}

/// Whether the file fails without a stack's `values`.
pub fn needs_values(file: &SourceFile) -> bool {
    fn fails(expr: &Expr) -> bool {
        match (expr.function_name(), expr.branches()) {
            _ if !expr.mentions("values") => false,
            (Some("can"), _) => false,
            (Some("try"), _) => expr.children().all(fails),
            (_, Some((guard, then, otherwise))) if guard.mentions("values") => {
                fails(guard) || (fails(then) && fails(otherwise))
            }
            _ => expr.as_name().is_some() || expr.children().any(fails),
        }
    }
    file.document().into_iter().flat_map(|document| &document.body.items).flat_map(Item::values).any(fails)
}

pub fn doubt(file: &SourceFile, at: &Span, address: &str, kind: Kind, concern: Concern, message: &str) -> Doubt {
    let line = file.document().map_or(1, |document| document.line_at(at.range.start));
    Doubt { finding: Finding::new(RULE, kind, &file.name, line, address, message), concern, module: None }
}

impl Config {
    /// Reads `file` as the unit in `dir`.
    pub fn read(evaluator: &Evaluator, file: Arc<SourceFile>, dir: &Path, values: Option<Value>) -> Self {
        let lacks_values = values.is_none() && needs_values(&file);
        let own = Rc::new(Scope::new(file.clone(), dir, values.map(|values| Value::map([("values", values)]))));
        let mut reading = Reading { evaluator, layers: Vec::new(), doubts: Vec::new() };
        let is_whole = reading.add_layers(&own);
        let source = reading.source(&own, is_whole);
        let generated = generate::read(evaluator, &Vec::from_iter(reading.scopes().cloned()));
        generated.iter().for_each(|block| reading.note_unseen(block));

        let mut inputs = Inputs::read(evaluator, &reading.layers);
        reading.add_variable_files(&own, &mut inputs);
        if !is_whole || generated.iter().any(|block| role_of(&block.path) == Some(FileRole::Variables)) {
            inputs.unseen.get_or_insert(own.span(""));
        }
        let remote_state = reading.last(|config| evaluator.select(config, "remote_state"));
        let setting = |path: &[&str]| {
            evaluator.setting(&path.iter().fold(remote_state.clone()?, |value, key| evaluator.select(&value, key)))
        };
        let state_file = setting(&["config", "path"]).filter(|_| setting(&["backend"]).as_deref() == Some("local"));
        // A relative path starts in Terragrunt's cache.
        let state_file = state_file.filter(|path| Path::new(path).is_absolute()).map(|path| resolved(dir, &path));
        let binary = reading.last(|config| evaluator.select(config, "terraform_binary"));
        let download_dir = reading.last(|config| evaluator.select(config, "download_dir"));
        let download_dir = match download_dir.map(|path| evaluator.setting(&path)) {
            Some(Some(path)) if !path.is_empty() => DownloadDir::At(resolved(dir, &path)),
            Some(None) => DownloadDir::Unknown,
            _ => DownloadDir::Unset,
        };
        let neighbours = Neighbours::find(evaluator, &own);
        let mut unit = Unit {
            dir: dir.to_owned(),
            source: source.kind.clone(),
            dependencies: neighbours.dependencies(reading.scopes(), dir),
            borrowed_dependencies: neighbours.borrowed_dependencies(),
            download_dir,
            binary: binary.and_then(|binary| evaluator.setting(&binary)),
            state_file,
            inputs: inputs.plain(),
            has_unseen_inputs: inputs.unseen.is_some(),
            ..Unit::default()
        };

        let head = source.head(&own, &evaluator.real(dir));
        let (code, document, mut call) = inputs.into_call(&head, &own, source.remote);
        call.borrowed = neighbours.borrowed_inputs();
        let call = file.holding(file.inner_path(SOURCE_CALL), Form::Call(call), code, document);
        let backend_file = setting(&["generate", "path"]).map(PathBuf::from);
        let reads = evaluator.reads.take();
        unit.reads = reads.keys().cloned().chain([file.path.clone()]).collect();
        Self {
            includes: evaluator
                .includes(&own)
                .iter()
                .filter_map(|one| Some(one.scope.as_ref()?.file.clone()))
                .collect(),
            reads: reads.into_values().collect(),
            has_backend: remote_state.is_some(),
            call,
            other_sources: source.others,
            doubts: reading.doubts,
            file,
            unit,
            generated,
            backend_file,
            lacks_values,
            is_whole,
        }
    }

    pub fn generated_files(&self) -> impl Iterator<Item = &SourceFile> {
        self.generated.iter().flat_map(|block| &block.files)
    }

    /// The call, with names that no other use of the directory has.
    pub fn numbered_call(&self, number: usize) -> SourceFile {
        if number == 0 {
            return self.call.clone();
        }
        let name = source_call(number);
        let code = String::from_utf8_lossy(&self.call.bytes)
            .replace(&format!("module \"{SOURCE_CALL}"), &format!("module \"{name}"));
        let code = PLACEHOLDER.replace_all(&code, format!("${{0}}{number}")).into_owned();
        let (path, document) = (self.file.inner_path(&name), Document::parse(code.as_bytes()));
        SourceFile { path, document, bytes: code.into_bytes().into(), ..self.call.clone() }
    }
}

impl Source {
    /// The start of the `module` block, on the line where the unit's file has its source.
    fn head(&self, own: &Scope, dir: &Path) -> String {
        let comments = own.body().into_iter().flat_map(|body| &body.items).flat_map(|item| item.comments_above());
        let ignores = Vec::from_iter(comments.filter(|line| line.starts_with('#') && line.contains("tfhop:ignore")));
        let mut head = "\n".repeat(self.line.saturating_sub(1));
        _ = writeln!(head, "module \"{SOURCE_CALL}\" {{");
        let (source, version) = match (&self.kind, &self.remote) {
            (UnitSource::Local { dir: source, .. }, _) => (Some(format!("./{}", relative(dir, source))), None),
            (_, Some(remote)) => {
                let (source, version) = source::as_call(&remote.text());
                (Some(source), version)
            }
            _ => (None, None),
        };
        ignores.iter().for_each(|line| _ = writeln!(head, "  {}", line.trim_end()));
        source.inspect(|source| _ = writeln!(head, "  source = {}", quote(source)));
        version.inspect(|version| _ = writeln!(head, "  version = {}", quote(version)));
        head + "\n"
    }
}

impl Reading<'_> {
    fn scopes(&self) -> impl DoubleEndedIterator<Item = &Rc<Scope>> {
        self.layers.iter().map(|layer| &layer.scope).filter(|scope| scope.body().is_some())
    }

    /// The value in the last file that has it.
    fn last(&self, select: impl Fn(&Value) -> Value) -> Option<Value> {
        let mut values = self.scopes().rev().map(|scope| select(&Value::Config(scope.clone())));
        values.find(|value| !matches!(value, Value::Missing))
    }

    fn doubt(&mut self, at: &Span, address: &str, kind: Kind, concern: Concern, message: &str) {
        let host = self.evaluator.reads.borrow().get(&at.host).cloned();
        self.doubts.extend(host.map(|host| doubt(&host, at, address, kind, concern, message)));
    }

    /// Returns whether every include could be read.
    fn add_layers(&mut self, own: &Rc<Scope>) -> bool {
        let mut is_whole = own.body().is_some();
        for include in self.evaluator.includes(own) {
            let Block { body, .. } = &include.block;
            let setting = |name| self.evaluator.text(body.value(name)?, own);
            let (label, strategy) = (include.block.label(0), setting("merge_strategy"));
            let name = if label.is_empty() { "include".to_owned() } else { format!("include.{label}") };
            is_whole &= include.scope.as_ref().is_some_and(|scope| scope.body().is_some());
            match include.scope.clone() {
                Some(_) if strategy.as_deref() == Some("no_merge") => {}
                Some(scope) => {
                    let exposed_as = (setting("expose").as_deref() == Some("true")).then_some(name);
                    self.layers.push(Layer { scope, exposed_as, is_deep: strategy.as_deref() == Some("deep") });
                }
                None => {
                    let message = "tfhop could not find the file that this includes, so any source, inputs and \
                                   generated code in it were not upgraded for this unit.";
                    let at = own.span(body.value("path").map_or("", Expr::text));
                    self.doubt(&at, &name, Kind::Manual, Concern::Every, message);
                }
            }
        }
        self.layers.push(Layer { scope: own.clone(), exposed_as: None, is_deep: false });
        is_whole
    }

    fn source(&mut self, own: &Rc<Scope>, is_whole: bool) -> Source {
        let evaluator = self.evaluator;
        let written = self.scopes().rev().find_map(|scope| {
            Some((scope.blocks("terraform").find_map(|block| block.body.value("source"))?.clone(), scope.clone()))
        });
        let Some((expr, scope)) = written else { return self.guessed_source(own, is_whole) };
        let at = scope.span(expr.text());
        let line =
            own.file.document().ok().filter(|_| Rc::ptr_eq(&scope, own)).map(|file| file.line_at(at.range.start));
        let branches = evaluator.branches(&Value::Code(expr, scope));
        let texts = Vec::from_iter(branches.iter().map(|branch| evaluator.spelled(branch, at.clone())));
        let boundary = evaluator.files.reader.boundary;
        let local = |text: &SpelledText| {
            let here = source::local(&text.text(), &own.dir)?;
            // A stack may resolve the path before it copies the unit.
            let uncopied = || source::local(&text.text(), &evaluator.real(&own.dir)).filter(|found| found.dir.is_dir());
            let found = if evaluator.real(&here.dir).is_dir() { here } else { uncopied().unwrap_or(here) };
            (!found.is_commit || found.copied == boundary).then_some(found)
        };
        let real = |path: &Path| dunce::canonicalize(evaluator.real(path)).unwrap_or_else(|_| path.to_owned());
        let seems = |text: &SpelledText| match local(text) {
            Some(found) => Some(real(&found.dir)),
            None => Some(resolved(boundary, source::subdirectory(&text.text())?)),
        };
        let others = texts.iter().flatten().filter_map(seems).collect();
        let mut source = Source { others, line: line.unwrap_or(1), ..Source::default() };
        let is_locked = evaluator.real(&own.dir).join(LOCK_FILE).exists();

        if let Some(found) = texts.iter().flatten().find_map(local) {
            let (copied, dir) = (real(&found.copied), real(&found.dir));
            if found.is_commit {
                let message = format!(
                    "This unit runs `{}` as of a commit, and tfhop upgrades the files on the disk. Commit the upgraded \
                     module, and move the `ref` before the unit's next plan.",
                    relative(evaluator.files.reader.dir, &dir)
                );
                self.doubt(&at, "terraform", Kind::Manual, Concern::Taken, &message);
            }
            source.kind = if dir == real(&own.dir) { UnitSource::Own } else { UnitSource::Local { copied, dir } };
        } else if let Some(mut remote) = texts.iter().flatten().next().cloned() {
            // Units outside the run may take their release from the same text, and their inputs would stay behind.
            let is_in_run =
                |span: &Span| span.host == own.file.path || span.host.starts_with(evaluator.files.reader.dir);
            // The inputs serve every choice, so a release can only move where all choices take it from.
            let is_common = |span: &Span| {
                let has_it = |text: &SpelledText| text.pieces.iter().any(|(_, other)| other.as_ref() == Some(span));
                texts.iter().all(|text| text.as_ref().is_some_and(has_it))
            };
            remote.pieces.iter_mut().for_each(|(_, span)| *span = span.take().filter(is_in_run).filter(is_common));
            (source.kind, source.remote) = (UnitSource::Remote, Some(remote));
            if !is_locked {
                let message = "This unit has no lock file and its source is not in the repository, so tfhop cannot tell \
                               which providers it uses. Run `terragrunt init` there, and then the upgrade again.";
                self.doubt(&at, "terraform", Kind::Review, Concern::NotTaken, message);
            }
        } else {
            source.kind = UnitSource::Unknown;
            let message = "tfhop cannot work out this `source` without running Terragrunt, so it did not upgrade the \
                           unit's module, and wrote no state steps for it. Set any environment variable that it reads, \
                           or write the path out, and run the upgrade again.";
            self.doubt(
                &at,
                "terraform",
                Kind::Manual,
                if is_locked { Concern::Source(None) } else { Concern::Every },
                message,
            );
            return source;
        }
        if texts.len() > 1 {
            let message = format!(
                "This `source` depends on where Terragrunt runs, and tfhop followed only {}. Make sure that the other \
                 names code that has been upgraded too.",
                if source.remote.is_some() { "the first choice" } else { "the local path" }
            );
            let choices = texts.iter().map(|text| Some(text.as_ref()?.text() + "\n")).collect();
            self.doubt(&at, "terraform", Kind::Review, Concern::Source(choices), &message);
        }
        source
    }

    /// A file that does not parse still keeps its source from being taken for a root.
    fn guessed_source(&self, own: &Scope, is_whole: bool) -> Source {
        static PATH: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"\bsource\s*=\s*"(\.[^"$\n]*)""#).unwrap());
        let text = decode_lossy(&own.file.bytes);
        let paths = PATH.captures_iter(&text).filter(|_| own.body().is_none());
        let others = paths.filter_map(|found| Some(source::local(&found[1], &own.dir)?.dir)).collect();
        Source { kind: if is_whole { UnitSource::Own } else { UnitSource::Unknown }, others, ..Source::default() }
    }

    fn note_unseen(&mut self, block: &Generated) {
        for unseen in &block.unseen {
            let message = format!(
                "tfhop cannot read this generated code, because {}. Upgrade any constraint and provider setting in it \
                 yourself.",
                unseen.reason.trim_end_matches('.')
            );
            let concern = unseen.context.clone().map_or(Concern::Taken, Concern::NamedIn);
            let address = format!("generate.{}", block.label);
            self.doubt(&unseen.at, address.trim_end_matches('.'), Kind::Review, concern, &message);
        }
    }

    /// Adds the files that Terraform loads by their names, and those of `extra_arguments`.
    fn add_variable_files(&self, own: &Scope, inputs: &mut Inputs) {
        let evaluator = self.evaluator;
        let is_automatic = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let name = name.trim_end_matches(".json");
            name == "terraform.tfvars" || name.ends_with(".auto.tfvars")
        };
        let beside = list(&evaluator.real(&own.dir)).into_iter().flatten().map(|entry| entry.path());
        let mut paths = Vec::from_iter(beside.filter(is_automatic));
        for scope in self.scopes() {
            let blocks = scope.blocks("terraform").flat_map(|block| block.body.blocks("extra_arguments"));
            for (item, value) in
                blocks.flat_map(|block| &block.body.items).filter_map(|item| Some((item, item.value()?)))
            {
                let list = evaluator.evaluate(value, scope);
                let texts = list.elements().into_iter().flatten().map(|(_, element)| element.as_string());
                let texts = texts.collect::<Option<Vec<_>>>().filter(|_| list.has_elements());
                let is_seen = match (item.name(), texts) {
                    ("required_var_files" | "optional_var_files", texts) => {
                        paths.extend(texts.iter().flatten().map(|path| resolved(&own.dir, path)));
                        texts.is_some()
                    }
                    ("arguments", Some(texts)) => {
                        let files = texts.iter().filter_map(|text| text.strip_prefix("-var-file="));
                        paths.extend(files.map(|path| resolved(&own.dir, path)));
                        texts.iter().all(|text| !text.starts_with("-var") || text.starts_with("-var-file="))
                    }
                    ("arguments", None) => *list.kind() == crate::hcl::Kind::Array && !list.text().contains("-var"),
                    ("env_vars", _) => list.entries().is_some() && !list.text().contains("TF_VAR_"),
                    _ => true,
                };
                inputs.unseen = inputs.unseen.take().or((!is_seen).then(|| scope.span(value.text())));
            }
        }
        paths.iter().filter_map(|path| evaluator.read(path)).for_each(|file| inputs.add_file(&file));
    }
}
