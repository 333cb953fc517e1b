//! Tests of the command line that need nothing installed. One module for each topic.

mod calls;
mod deployments;
mod engine;
mod habits;
mod layers;
mod limits;
mod monorepo;
mod properties;
mod report;
mod reruns;
mod rules_check;
mod rules_defaults;
mod rules_draft;
mod rules_format;
mod rules_imports;
mod rules_packs;
mod rules_test;
mod sources;
mod status;
mod steps;
mod support;
mod tested_modules;
mod undo;
mod units;
mod upgrade;
mod verify;
