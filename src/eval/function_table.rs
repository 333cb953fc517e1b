//! Terraform's functions, and what tfhop knows of each.

use self::Property::*;
use crate::hcl::Expr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    /// tfhop computes its result where the arguments are literals.
    Folded,
    /// A resource that is handed to it is followed into the result, or the function does not look inside it.
    Traced,
    /// A list and a set are the same to it.
    IgnoresOrder,
    /// Its result can be null even though no argument is.
    MayGiveNull,
    /// Its result is null exactly where its argument is.
    KeepsNull,
    /// Its result is one of its arguments, at most converted.
    GivesAnArgument,
    /// Its result is a collection of its arguments' elements.
    GivesTheElements,
    /// It picks and regroups values without changing one, so a reference in an argument can be swapped for another.
    OnlyRearranges,
    /// Its result is a list or set of all the strings in its arguments, so they can be respelled there.
    KeepsEveryString,
    /// No element of its result is null.
    NoNullElements,
    /// It depends on the file system, so a rule may not call it.
    ReadsFiles,
}

/// Sorted by name. A function whose result differs from run to run, such as `uuid`, is not listed.
const FUNCTIONS: &[(&str, &[Property])] = &[
    ("abs", &[]),
    ("abspath", &[ReadsFiles]),
    ("alltrue", &[IgnoresOrder]),
    ("anytrue", &[IgnoresOrder]),
    ("base64decode", &[]),
    ("base64encode", &[]),
    ("base64gzip", &[]),
    ("base64sha256", &[]),
    ("base64sha512", &[]),
    ("basename", &[Folded]),
    ("can", &[Traced]),
    ("ceil", &[Folded]),
    ("chomp", &[]),
    ("chunklist", &[Traced]),
    ("cidrhost", &[]),
    ("cidrnetmask", &[]),
    ("cidrsubnet", &[]),
    ("cidrsubnets", &[]),
    ("coalesce", &[Traced, OnlyRearranges]),
    ("coalescelist", &[Traced, GivesAnArgument, OnlyRearranges]),
    ("compact", &[Folded, Traced, OnlyRearranges]),
    ("concat", &[Folded, Traced, GivesTheElements, OnlyRearranges, KeepsEveryString]),
    ("contains", &[Folded, Traced, IgnoresOrder]),
    ("csvdecode", &[]),
    ("dirname", &[Folded]),
    ("distinct", &[Folded, Traced, GivesTheElements, KeepsEveryString]),
    ("element", &[Folded, Traced, MayGiveNull]),
    ("endswith", &[Folded]),
    ("file", &[ReadsFiles]),
    ("filebase64", &[ReadsFiles]),
    ("filebase64sha256", &[ReadsFiles]),
    ("filebase64sha512", &[ReadsFiles]),
    ("fileexists", &[ReadsFiles]),
    ("filemd5", &[ReadsFiles]),
    ("fileset", &[NoNullElements, ReadsFiles]),
    ("filesha1", &[ReadsFiles]),
    ("filesha256", &[ReadsFiles]),
    ("filesha512", &[ReadsFiles]),
    ("flatten", &[Folded, Traced, OnlyRearranges, KeepsEveryString]),
    ("floor", &[Folded]),
    ("format", &[Folded]),
    ("formatdate", &[]),
    ("formatlist", &[]),
    ("indent", &[]),
    ("index", &[]),
    ("join", &[Folded]),
    ("jsondecode", &[Folded, MayGiveNull]),
    ("jsonencode", &[]),
    ("keys", &[Folded, Traced, NoNullElements]),
    ("length", &[Folded, Traced, IgnoresOrder]),
    ("log", &[]),
    ("lookup", &[Folded, MayGiveNull]),
    ("lower", &[Folded]),
    ("matchkeys", &[Traced]),
    ("max", &[Folded]),
    ("md5", &[]),
    ("merge", &[Folded, Traced]),
    ("min", &[Folded]),
    ("nonsensitive", &[Traced, KeepsNull, GivesAnArgument]),
    ("one", &[Folded, Traced, IgnoresOrder, MayGiveNull, OnlyRearranges]),
    ("parseint", &[]),
    ("pathexpand", &[ReadsFiles]),
    ("pow", &[]),
    ("range", &[Folded, NoNullElements]),
    ("regex", &[Folded]),
    ("regexall", &[Folded]),
    ("replace", &[Folded]),
    ("reverse", &[Traced, GivesTheElements]),
    ("sensitive", &[Traced, KeepsNull, GivesAnArgument]),
    ("setintersection", &[IgnoresOrder]),
    ("setproduct", &[Traced]),
    ("setsubtract", &[IgnoresOrder]),
    ("setunion", &[Traced, IgnoresOrder, GivesTheElements]),
    ("sha1", &[]),
    ("sha256", &[]),
    ("sha512", &[]),
    ("signum", &[]),
    ("slice", &[Folded, Traced]),
    ("sort", &[IgnoresOrder, GivesTheElements]),
    ("split", &[Folded, NoNullElements]),
    ("startswith", &[Folded]),
    ("strcontains", &[Folded]),
    ("strrev", &[]),
    ("substr", &[Folded]),
    ("sum", &[Folded]),
    ("templatefile", &[ReadsFiles]),
    ("textdecodebase64", &[]),
    ("textencodebase64", &[]),
    ("timeadd", &[]),
    ("timecmp", &[]),
    ("title", &[Folded]),
    ("tobool", &[Folded, KeepsNull, GivesAnArgument]),
    ("tolist", &[Folded, Traced, IgnoresOrder, KeepsNull, GivesAnArgument, OnlyRearranges, KeepsEveryString]),
    ("tomap", &[Folded, Traced, KeepsNull, GivesAnArgument]),
    ("tonumber", &[Folded, KeepsNull]),
    ("toset", &[Traced, IgnoresOrder, KeepsNull, GivesTheElements, OnlyRearranges, KeepsEveryString]),
    ("tostring", &[Folded, KeepsNull, GivesAnArgument]),
    ("transpose", &[]),
    ("trim", &[]),
    ("trimprefix", &[Folded]),
    ("trimspace", &[Folded]),
    ("trimsuffix", &[Folded]),
    ("try", &[Traced, MayGiveNull, GivesAnArgument, OnlyRearranges]),
    ("upper", &[Folded]),
    ("urlencode", &[]),
    ("uuidv5", &[]),
    ("values", &[Folded, Traced, GivesTheElements, OnlyRearranges]),
    ("yamldecode", &[MayGiveNull]),
    ("yamlencode", &[]),
    ("zipmap", &[Traced]),
];

/// `None` for a function that is not listed.
pub fn properties(function: &str) -> Option<&'static [Property]> {
    FUNCTIONS.binary_search_by_key(&function, |(name, _)| name).ok().map(|at| FUNCTIONS[at].1)
}

/// The functions that read nothing but their arguments.
pub fn pure_functions() -> impl Iterator<Item = &'static str> {
    FUNCTIONS.iter().filter(|(_, properties)| !properties.contains(&ReadsFiles)).map(|(name, _)| *name)
}

impl Property {
    pub fn holds_for(self, function: &str) -> bool {
        properties(function).is_some_and(|properties| properties.contains(&self))
    }
}

impl Expr {
    /// Whether this is a call of a function with the property.
    pub fn calls(&self, property: Property) -> bool {
        self.function_name().is_some_and(|function| property.holds_for(function))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_sorted_so_that_every_function_is_found() {
        assert!(FUNCTIONS.is_sorted_by(|a, b| a.0 < b.0));
    }
}
