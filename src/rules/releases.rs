//! `releases.tsv` and `[[broken]]`: what a module's packs know of its releases without a download.

use std::collections::BTreeMap;

use semver::Version;

use super::load::check_format;
use super::{Broken, Origin, Problem};
use crate::model::Constraint;
use crate::schema::type_matches;

pub const FILE: &str = "releases.tsv";
const HEADER: &str = "# tfhop releases, format ";
const COLUMNS: &str = "release\tsubmodules\trequires";
const TERRAFORM: &str = "terraform";
const REMEDY: &str = "delete the file, and write it again with `tfhop rules draft`";

/// What one submodule of one release declares.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Requirements {
    pub terraform: Constraint,
    /// By address, as in `hashicorp/random`.
    pub providers: BTreeMap<String, Constraint>,
}

#[derive(Clone, Debug, Default)]
pub struct Releases {
    /// The first entry that matches a submodule holds for it.
    listed: BTreeMap<Version, Vec<(Vec<String>, Requirements)>>,
    pub(super) broken: Vec<Broken>,
}

impl Releases {
    /// Oldest first.
    pub fn versions(&self) -> impl DoubleEndedIterator<Item = &Version> {
        self.listed.keys()
    }

    pub fn requirements(&self, release: &Version, submodule: &str) -> Option<&Requirements> {
        let mut entries = self.listed.get(release)?.iter();
        entries.find(|(submodules, _)| names(submodules, submodule)).map(|(_, requirements)| requirements)
    }

    pub fn broken(&self, release: &Version, submodule: &str) -> impl Iterator<Item = &Broken> {
        self.broken.iter().filter(move |it| it.releases.allows(release) && names(&it.submodules, submodule))
    }

    /// Adds the rows of a file. They replace what is known of the same releases.
    pub(super) fn read(&mut self, file: &str, text: &str) -> Result<(), Problem> {
        let mut lines = text.lines().zip(1..);
        let format = lines.next().and_then(|(line, _)| line.strip_prefix(HEADER)?.trim().parse().ok());
        let top = Origin::new(file, 1);
        check_format(format.ok_or_else(|| top.problem("the first line does not name the format", REMEDY))?, &top)?;
        let mut listed: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (line, number) in lines.filter(|(line, _)| !(line.trim().is_empty() || *line == COLUMNS)) {
            let bad = || Origin::new(file, number).problem("this is not a row of releases", REMEDY);
            let (release, entry) = parse_row(line).ok_or_else(bad)?;
            listed.entry(release).or_default().push(entry);
        }
        self.listed.extend(listed);
        Ok(())
    }
}

fn names(patterns: &[String], submodule: &str) -> bool {
    patterns.iter().any(|pattern| type_matches(pattern, submodule))
}

fn parse_row(line: &str) -> Option<(Version, (Vec<String>, Requirements))> {
    let mut cells = line.split('\t');
    let (release, submodules) = (Version::parse(cells.next()?).ok()?, cells.next()?);
    let mut requirements = Requirements::default();
    for cell in cells.map(str::trim).filter(|cell| !cell.is_empty()) {
        let (name, constraint) = match cell.split_once(' ') {
            Some((name, text)) => (name, Constraint::parse(text).ok()?),
            None => (cell, Constraint::default()),
        };
        match name {
            TERRAFORM => requirements.terraform = constraint,
            _ => drop(requirements.providers.insert(name.to_owned(), constraint)),
        }
    }
    Some((release, (submodules.split_whitespace().map(str::to_owned).collect(), requirements)))
}

/// The requirements that most submodules of a release share are written once, last, for `*`.
pub fn render(releases: &BTreeMap<Version, BTreeMap<String, Requirements>>) -> String {
    let mut text = format!("{HEADER}1\n{COLUMNS}\n");
    for (release, submodules) in releases {
        let mut groups: BTreeMap<String, Vec<&str>> = BTreeMap::new();
        for (submodule, Requirements { terraform, providers }) in submodules {
            let named = providers.iter().map(|(name, constraint)| (name.as_str(), constraint));
            let cell = |(name, constraint): (&str, &Constraint)| format!("{name} {}", constraint.canonical());
            let cells = [(TERRAFORM, terraform)].into_iter().chain(named).map(|one| cell(one).trim_end().to_owned());
            groups.entry(Vec::from_iter(cells).join("\t")).or_default().push(submodule);
        }
        let mut groups = Vec::from_iter(groups);
        groups.sort_by_key(|(_, submodules)| submodules.len());
        groups.last_mut().into_iter().for_each(|(_, submodules)| *submodules = vec!["*"]);
        text.extend(groups.iter().map(|(cells, submodules)| format!("{release}\t{}\t{cells}\n", submodules.join(" "))));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_submodule_gets_back_the_requirements_that_were_written_for_it() {
        let needs = |floor: &str| Requirements {
            terraform: Constraint::default(),
            providers: [("acme/cloud".to_owned(), Constraint::parse(floor).unwrap())].into(),
        };
        let (release, mut releases) = (Version::new(2, 1, 0), Releases::default());
        let submodules = [(".", ">= 1.0.0"), ("modules/a", ">= 1.0.0"), ("modules/b", ">= 2.0.0, < 3.0.0")];
        let written = [(release.clone(), submodules.iter().map(|&(name, it)| (name.into(), needs(it))).collect())];
        releases.read(FILE, &render(&written.into())).unwrap();
        for (submodule, floor) in submodules {
            assert_eq!(releases.requirements(&release, submodule), Some(&needs(floor)));
        }
        assert_eq!(releases.requirements(&Version::new(2, 0, 0), "."), None);
    }
}
