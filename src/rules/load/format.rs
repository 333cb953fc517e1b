//! Rule files as they are written. The comments become the descriptions in the JSON Schema.

use std::collections::BTreeMap;
use std::ops::Deref;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::Spanned;

use crate::model::{Expect, Handover, Risk};
use crate::rules::Collection;
use crate::rules::Each;

/// `pack.toml`: what a pack's rules are for.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PackFile {
    /// The version of the rule format: 1.
    #[serde(rename = "format")]
    _format: i64,
    /// The name that users give to `--provider`.
    pub provider: Option<String>,
    /// In place of `provider`: the address that users give to `--module`.
    pub module: Option<String>,
    /// `namespace/type` on either public registry, or `host/namespace/type`. For a module, its other addresses, such as
    /// `host/path` of its git repository.
    #[serde(default)]
    pub addresses: Vec<String>,
    /// The URL of the upgrade guide.
    pub guide: Option<String>,
    /// The old version that the pack was checked against.
    pub from: Option<String>,
    /// The new version that the pack was checked against.
    pub to: Option<String>,
    /// How the pack was checked, for the coverage page.
    pub checked: Option<String>,
    /// Variables that switch side effects of planning off. Honoured in embedded packs only.
    #[serde(default)]
    pub rehearsal_env: BTreeMap<String, String>,
    /// Releases of a module that fail although their constraints allow it.
    #[serde(default)]
    pub broken: Vec<BrokenEntry>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BrokenEntry {
    /// A version constraint.
    pub releases: String,
    /// The versions of each provider on which they fail. Omit it if they fail on all.
    #[serde(default)]
    pub providers: BTreeMap<String, String>,
    /// The submodules that fail. Omit it for all.
    #[serde(default)]
    pub module: Names,
    pub reason: String,
}

/// The rules of one service.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RuleFile {
    /// The version of the rule format, where it is not the pack's.
    #[serde(rename = "format")]
    _format: Option<i64>,
    #[serde(default, rename = "rule")]
    #[schemars(with = "Vec<RuleEntry>")]
    _rules: IgnoredAny,
    #[serde(default, rename = "group")]
    #[schemars(with = "Vec<GroupEntry>")]
    _groups: IgnoredAny,
    /// Changes that break no configuration.
    #[serde(default, rename = "harmless")]
    #[schemars(with = "Vec<ReasonEntry>")]
    _harmless: IgnoredAny,
    /// Changes that matter only where the value was set outside Terraform.
    #[serde(default, rename = "drift")]
    #[schemars(with = "Vec<ReasonEntry>")]
    _drift: IgnoredAny,
}

/// Nested rules that several `retype` or `extract` rules share.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GroupEntry {
    /// What `use` calls the group.
    pub name: String,
    #[serde(default, rename = "then")]
    #[schemars(with = "Vec<RuleEntry>")]
    _then: IgnoredAny,
}

/// Why a change needs no rule.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReasonEntry {
    #[serde(default)]
    pub resource: Names,
    #[serde(default)]
    pub data: Names,
    #[serde(default)]
    pub provider: Names,
    #[serde(default)]
    pub module: Names,
    /// Omit it for the whole type.
    #[serde(default)]
    pub path: Names,
    /// The kinds of row in `changes.tsv` that the entry is about, such as `not-computed`.
    #[serde(default)]
    pub change: Names,
    /// In `[[harmless]]`: the literal, or `unknown`, that the new version plans where the state has null.
    pub fills: Option<String>,
    /// In `[[harmless]]`: an output that holds the whole object may differ at the path, as `when` says.
    #[serde(default)]
    pub outputs: bool,
    /// With `fills` or `outputs`: what must hold for `old`, `new` and the planned values beside the path.
    pub when: Option<Code>,
    /// Why nothing breaks, or why a plan may differ.
    pub reason: String,
}

/// One operation, and what it applies to.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RuleEntry {
    /// Resource types; `*` is a wildcard.
    pub resource: Names,
    /// Data source types; `*` is a wildcard.
    pub data: Names,
    /// The provider whose block the rule applies to.
    pub provider: Names,
    /// Submodules: `.` is the root module, and `*` a wildcard. A path after a colon goes before the rule's paths.
    pub module: Names,

    /// Rename, nest or hoist this path.
    pub r#move: Option<String>,
    /// Compute a new value from this path.
    pub convert: Option<String>,
    /// Drop these paths, which have no successor.
    pub remove: Names,
    /// Write this path where it is absent.
    pub set: Option<String>,
    /// Report these paths, or with `true` the whole block.
    pub flag: Option<Flagged>,
    /// Take another attribute of the resource that this path's value comes from.
    pub relink: Option<String>,
    /// Turn the blocks at these paths into values, or back.
    pub reshape: Names,
    /// The type that replaces this one.
    pub retype: Option<String>,
    /// Top-level names that move into a new resource.
    pub extract: Names,
    /// Make several resources of this top-level name, or with `true` of the whole resource, which is forgotten.
    pub dissolve: Option<Flagged>,
    /// Make the resource a part of its host, which has one of these types.
    pub fold: Names,
    /// A resource inside the module whose objects get another address.
    pub moved: Option<String>,
    /// A resource inside the module whose objects leave the state, and are not destroyed.
    pub forget: Option<String>,

    /// The rule fires only where this holds.
    pub when: Option<Code>,
    /// The version from which the new form works.
    pub since: Option<String>,
    /// The version from which the old form warns.
    pub deprecated: Option<String>,
    /// The version from which the old form fails or changes meaning, or `never`.
    pub removed: Option<String>,
    /// The reason, shown with the edit.
    pub note: Option<String>,
    /// The text of a `review` finding.
    pub review: Option<String>,
    /// The text of a `manual` finding; on a rule that edits, given only where the edit cannot be made.
    pub manual: Option<String>,
    /// `#anchor` in the pack's guide, or a whole URL.
    pub guide: Option<String>,
    /// A pin keeps a weaker security setting.
    pub security: bool,
    /// What is at stake where the rule reports. It is `behaviour` by default, and `exposure` with `security`.
    pub risk: Option<Risk>,
    /// A plan that leaves the object alone answers the `review`. True by default for a `set` without a value.
    pub plan_shows: Option<bool>,
    /// Differences that the first plan is bound to show.
    pub expect: Vec<Expect>,
    /// Tells apart two rules on the same type and path.
    pub name: Option<String>,
    /// The rule only yields findings.
    pub draft: bool,
    /// Why the pack's schemas do not show this rule's paths, such as a beta-only argument.
    pub unchecked: Option<String>,

    /// The new path; for `extract`, the new type.
    pub to: Option<String>,
    /// The new value.
    pub value: Option<Code>,
    /// Old strings and their replacements. Others pass through.
    pub values: Option<BTreeMap<String, String>>,
    /// The spellings of a value that became case-sensitive.
    pub cases: Option<Vec<String>>,
    /// How a reference gets the old value back.
    pub read: Option<Code>,
    /// How a reference gets the element `key` of an output's old value.
    pub element: Option<Code>,
    /// A result of null is written, because the input's default is something else.
    pub nullable: bool,
    /// The old default, where the new one differs.
    pub default: Option<Code>,
    /// A list became a set, or the reverse.
    pub becomes: Option<Collection>,
    /// Siblings that are consumed too.
    pub with: Names,
    /// Leave the source in place for later rules.
    pub keep: bool,
    /// Which argument wins if both are set.
    pub prefer: Option<Prefer>,
    /// Joins the converted `old` and the existing `new`.
    pub combine: Option<Code>,
    /// Other values that repair may try.
    pub alternatives: Vec<Code>,
    /// `false` for a value that the new version needs.
    pub pin: Option<bool>,
    /// Create missing parent blocks.
    pub create: bool,
    /// The resulting shape.
    pub r#as: Option<As>,
    /// The `type.attribute` that the value comes from.
    pub from: Names,
    /// The attribute to take in its place.
    pub take: Option<String>,
    /// The value where no link is found. For `set` on an input: the value where `when` does not hold.
    pub otherwise: Option<Code>,
    /// The key of each element of the map. For `moved`: an instance's new key.
    pub key: Option<Code>,
    /// The old instance keys, from the call's inputs.
    pub keys: Option<Code>,
    /// The key of the call's instance that an object moves into.
    pub call_key: Option<Code>,
    /// For `retype`: the call gets this `for_each`. For `moved`: one import for each element, from the state.
    pub for_each: Option<Code>,
    /// The arguments of each new block, from `item` and `key`.
    #[schemars(with = "BTreeMap<String, Code>")]
    pub fields: Table<Code>,
    /// Rules that turn the old body into the new.
    #[serde(rename = "then")]
    #[schemars(with = "Vec<RuleEntry>")]
    _then: IgnoredAny,
    /// Groups that run before `then`.
    pub r#use: Names,
    /// How the object in state gets to the new type.
    pub state: Option<Handover>,
    /// The version from which the provider can move the state. For an earlier target, the object is imported.
    pub moved_since: Option<String>,
    /// The id to import, from attributes in state. For `convert = "id"`: the new id of an `import` block, from `old`.
    pub import_id: Option<Code>,
    /// The id from the new block's arguments, for when no state is at hand.
    pub config_id: Option<Code>,
    /// Arguments of the new resource, and the parent's attributes that fill them.
    #[schemars(with = "BTreeMap<String, String>")]
    pub link: Table<String>,
    /// Whether there is anything to import, from the parent's attributes in state.
    pub exists: Option<Code>,
    /// Attributes of the parent that references should take from the new resource.
    pub reads: Names,
    /// `extract`: types extracted from the same parent that the new resource depends on.
    pub after: Names,
    /// `dissolve`: the kinds of resource to make.
    pub part: Vec<PartEntry>,
    /// `fold`: arguments of the resource, and the host's attributes that they name.
    #[schemars(with = "BTreeMap<String, String>")]
    pub by: Table<String>,
    /// `fold`: what must hold for the host's arguments.
    pub r#where: Option<Code>,
    /// `fold`: a number that sorts the resources which one host takes.
    pub order: Option<Code>,
}

/// One kind of resource that a `dissolve` makes.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PartEntry {
    /// The path that it is made from. It defaults to the name that is dissolved.
    pub from: Option<String>,
    /// One resource for each argument of that block, or for each of its blocks or list elements.
    pub each: Option<Each>,
    /// The new type.
    pub to: String,
    /// Arguments of the new resource, and the parent's attributes that fill them.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, String>")]
    pub link: Table<String>,
    /// Its other arguments, from `item`, `key`, `parts` and the parent's arguments.
    #[schemars(with = "BTreeMap<String, Code>")]
    pub fields: Table<Code>,
    /// The id to import, from `item`, `key`, `new` and the parent's attributes in state.
    pub import_id: Code,
}

/// The keys keep their positions, so that the order as written can be restored.
pub type Table<T> = BTreeMap<Spanned<String>, T>;

pub fn as_written<T>(table: &Table<T>) -> Vec<(&String, &T)> {
    let mut entries: Vec<_> = table.iter().collect();
    entries.sort_by_key(|(key, _)| key.span().start);
    entries.into_iter().map(|(key, value)| (key.get_ref(), value)).collect()
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a name in quotes, or a list of them")]
pub enum Names {
    One(String),
    Many(Vec<String>),
}

impl Default for Names {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

impl Deref for Names {
    type Target = [String];

    fn deref(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Many(names) => names,
        }
    }
}

/// An HCL expression.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected an HCL expression in quotes")]
pub enum Code {
    Text(String),
    Bool(bool),
    Number(i64),
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected `true`, a path or a list of paths")]
pub enum Flagged {
    Block(bool),
    Paths(Names),
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Prefer {
    New,
    Old,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum As {
    Object,
    List,
    Elements,
    Map,
    Flag,
    Blocks,
    Block,
}

/// The JSON Schema of a service's rule file, or of `pack.toml`.
pub fn json_schema(of_pack: bool) -> Schema {
    // Draft 7 is what TOML editors understand.
    let generator = SchemaSettings::draft07().into_generator();
    match of_pack {
        true => generator.into_root_schema_for::<PackFile>(),
        false => generator.into_root_schema_for::<RuleFile>(),
    }
}
