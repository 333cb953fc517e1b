//! The tools for writing rule packs. Each public module is one subcommand of `tfhop rules`.

pub mod check;
pub mod coverage;
pub mod draft;
mod example;
mod fixture;
pub mod list;
pub mod new;
mod pack_dir;
mod probe;
mod repository;
mod rule_text;
mod selected;
pub mod show;
mod sketch;
pub mod test;
mod trial;
