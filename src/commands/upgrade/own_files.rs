//! Reports each `fileset` in the user's code that would pick up a file of tfhop's.

use std::path::{Path, PathBuf};

use globset::GlobBuilder;

use crate::analysis::{Position, Resolver};
use crate::base::text::decode_lossy;
use crate::eval::instantiate;
use crate::hcl::Expr;
use crate::model::{BlockAddress, FileChange, Finding, Kind};
use crate::project::{ModuleId, Project, SourceFile, record};
use crate::store;

const RULE: &str = "tfhop/own-file";

pub fn findings(project: &Project, changes: &[FileChange]) -> Vec<Finding> {
    let lists_files = |file: &SourceFile| decode_lossy(&file.bytes).contains("fileset");
    let mut groups = project.groups();
    groups.retain(|group| group.iter().any(|&id| project.modules[id].files.iter().any(lists_files)));
    if groups.is_empty() {
        return Vec::new();
    }
    let created = changes.iter().filter(|change| change.before.is_none()).map(|change| change.path.clone());
    let dirs = project.modules.iter().map(|module| &module.dir).chain([&project.dir]);
    let records = dirs.map(|dir| dir.join(record::FILE_NAME)).filter(|path| path.is_file());
    let own = Vec::from_iter(created.chain(records).chain([store::report_path(&project.dir)]));

    let mut found = Vec::new();
    for group in groups {
        let resolver = Resolver::new(project, &group);
        for &id in &group {
            let starts = group.iter().filter(|&&start| resolver.is_open(start) && project.below(start).contains(&id));
            let lister = Lister { resolver: &resolver, module: id, roots: starts.copied().collect(), own: &own };
            found.extend(
                project.modules[id]
                    .files
                    .iter()
                    .filter(|file| lists_files(file))
                    .flat_map(|file| lister.check(file, changes)),
            );
        }
    }
    found
}

struct Lister<'l, 'a> {
    resolver: &'l Resolver<'a>,
    module: ModuleId,
    /// The modules that Terraform may run this one from.
    roots: Vec<ModuleId>,
    own: &'l [PathBuf],
}

impl<'a> Lister<'_, 'a> {
    fn check(&self, file: &SourceFile, changes: &[FileChange]) -> Vec<Finding> {
        // Findings are located in the rewritten file.
        let rewritten =
            changes.iter().find(|change| change.path == file.path).and_then(|change| change.after.as_deref());
        let text = decode_lossy(rewritten.unwrap_or(&file.bytes));
        let mut found = Vec::new();
        for (_, item, block) in file.blocks() {
            // Code that names tfhop's files is taken to leave them out.
            for call in item.values().filter(|value| !value.text().contains("tfhop")).flat_map(Expr::nodes) {
                let Some(name) = self.matched(call, &Position::block(self.module, block)) else { continue };
                let line = text.find(call.text()).map_or(file.line(item), |start| text[..=start].lines().count());
                let message = format!(
                    "This `fileset` also matches `{name}`, which tfhop writes, so the next plan would take that file for one of yours. Narrow the pattern, or leave out the names that hold \"tfhop\"."
                );
                found.push(Finding::new(
                    RULE,
                    Kind::Manual,
                    &file.name,
                    line,
                    BlockAddress::of(block).as_str(),
                    message,
                ));
            }
        }
        found
    }

    /// The first of tfhop's files that the call lists.
    fn matched(&self, call: &Expr, at: &Position<'a>) -> Option<String> {
        let [dir, pattern] = call.arguments_of("fileset")?[..] else { return None };
        let project = self.resolver.project;
        let in_root = |root: &Path| {
            let glob = |pattern: String| {
                GlobBuilder::new(pattern.trim_start_matches("./")).literal_separator(true).build().ok()
            };
            let globs = self.strings(pattern, at, root).into_iter().filter_map(glob);
            let matchers = Vec::from_iter(globs.map(|glob| glob.compile_matcher()));
            self.strings(dir, at, root).into_iter().find_map(|dir| {
                let dir = dunce::canonicalize(root.join(dir)).ok()?;
                let is_match = |name: &Path| matchers.iter().any(|matcher| matcher.is_match(name));
                let listed = self.own.iter().find(|path| path.strip_prefix(&dir).is_ok_and(is_match));
                listed.map(|path| project.relative(path))
            })
        };
        self.roots.iter().find_map(|&root| in_root(&project.modules[root].dir))
    }

    /// The strings that an argument is seen to be when Terraform runs in `root`.
    fn strings(&self, argument: &Expr, at: &Position<'a>, root: &Path) -> Vec<String> {
        let module = &self.resolver.project.modules[self.module].dir;
        let located = |value: &Expr| {
            instantiate(value, &mut |node: &Expr| match node.dotted().as_deref() {
                Some(["path", "module"]) => Some(Expr::string(&module.to_string_lossy())),
                Some(["path", "root" | "cwd"]) => Some(Expr::string(&root.to_string_lossy())),
                _ => None,
            })
        };
        let plain = argument.arguments_of("abspath").and_then(|inner| inner.first().copied()).unwrap_or(argument);
        let seen = self.resolver.values(plain, at).seen;
        seen.iter().chain([plain]).filter_map(|value| located(value).as_string()).collect()
    }
}
