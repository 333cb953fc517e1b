//! A unit's configuration as Terragrunt evaluates it, from `render --json`. It holds secrets.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

/// Terragrunt writes null for most of what is not set.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Rendered {
    pub terraform_binary: Option<String>,
    pub terraform: Option<TerraformBlock>,
    pub dependency: Option<BTreeMap<String, DependencyBlock>>,
    pub generate: Option<BTreeMap<String, Generate>>,
    pub inputs: Value,
    pub locals: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TerraformBlock {
    pub source: Option<String>,
    pub extra_arguments: Option<BTreeMap<String, ExtraArguments>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ExtraArguments {
    pub commands: Vec<String>,
    pub env_vars: Option<BTreeMap<String, String>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct DependencyBlock {
    pub config_path: Option<String>,
    pub enabled: Option<bool>,
    /// `skip_outputs`.
    pub skip: Option<bool>,
    pub mock_outputs: Value,
    mock_outputs_merge_with_state: Option<bool>,
    mock_outputs_merge_strategy_with_state: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Generate {
    pub contents: String,
}

/// How far mock outputs fill in for those that a state lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MockMerge {
    None,
    Shallow,
    Deep,
}

impl Rendered {
    /// The `dependency` blocks of the files that `read_terragrunt_config` has read into locals.
    pub fn dependencies_in_locals(&self) -> Vec<(String, DependencyBlock)> {
        let locals = self.locals.as_object().into_iter().flatten();
        let blocks = locals.filter_map(|(_, config)| config.get("dependency")?.as_object()).flatten();
        blocks.filter_map(|(name, block)| Some((name.clone(), DependencyBlock::deserialize(block).ok()?))).collect()
    }

    /// The value that `extra_arguments` gives a variable of the environment in a plan.
    pub fn plan_env_var(&self, name: &str) -> Option<&str> {
        let extras = self.terraform.as_ref()?.extra_arguments.as_ref()?.values();
        let mut for_plan = extras.filter(|extra| extra.commands.iter().any(|command| command == "plan"));
        for_plan.find_map(|extra| Some(extra.env_vars.as_ref()?.get(name)?.as_str()))
    }
}

impl DependencyBlock {
    pub fn mock_merge(&self) -> MockMerge {
        match (self.mock_outputs_merge_strategy_with_state.as_deref(), self.mock_outputs_merge_with_state) {
            (None, Some(true)) | (Some("shallow"), _) => MockMerge::Shallow,
            (None | Some("no_merge"), _) => MockMerge::None,
            (Some(_), _) => MockMerge::Deep,
        }
    }
}
