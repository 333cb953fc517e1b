//! One job's share of a repository's roots.

use std::collections::BTreeSet;
use std::str::FromStr;

use super::{ModuleId, Project};

#[derive(Clone, Copy, Debug)]
pub struct Shard {
    /// From 0.
    index: usize,
    count: usize,
}

impl Shard {
    /// The roots are dealt out in the order of their paths, and then the reusable modules that nothing calls.
    pub fn of(self, project: &Project) -> BTreeSet<ModuleId> {
        let modules = project.modules.iter().enumerate();
        let mut entry_modules: Vec<_> = modules.filter(|(_, module)| module.is_entry()).collect();
        entry_modules.sort_by_cached_key(|(_, module)| (!module.is_root, project.relative(&module.dir)));
        entry_modules.into_iter().skip(self.index).step_by(self.count).map(|(id, _)| id).collect()
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(i, n)| i.trim().parse::<usize>().ok().zip(n.trim().parse().ok()));
        let valid = numbers.filter(|&(number, count)| (1..=count).contains(&number));
        valid
            .map(|(number, count)| Self { index: number - 1, count })
            .ok_or("write I/N with I from 1 to N, such as 1/4")
    }
}
