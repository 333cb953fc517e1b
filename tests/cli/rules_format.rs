//! Loading rule files: what is refused, and how `--rules` combines with the embedded packs.

use crate::support::Sandbox;

pub const PACK: &str =
    "format = 1\nprovider = \"cloud\"\naddresses = [\"hashicorp/cloud\"]\nfrom = \"1.0.0\"\nto = \"2.0.0\"\n";

pub fn with_rules(rules: &str) -> Sandbox {
    Sandbox::with_files(&[("rules/cloud/v2/pack.toml", PACK), ("rules/cloud/v2/main.toml", rules)])
}

fn refuses(keys: &str, line: usize, message: &str, suggestion: &str) {
    let sandbox = with_rules(&format!("[[rule]]\nresource = \"cloud_a\"\n{keys}\n"));
    let run = sandbox.tfhop(&["rules", "check", "--rules", "rules"]);
    run.exits(1).says(&format!("main.toml:{line}: {message}")).says(suggestion);
}

#[test]
fn mistakes_have_a_line_and_a_suggestion() {
    let twice = "remove = 'a'\nnote = 'x'\n[[rule]]\nresource = 'cloud_a'\nmove = 'a'\nto = 'b'";
    for (keys, line, message, suggestion) in [
        ("mvoe = 'a'\nto = 'b'", 3, "unknown key `mvoe`", "did you mean `move`?"),
        ("move = 'a'\nto = 'b'\nvalue = 'old'", 5, "`value` is not a key of `move`", "use `convert`"),
        ("move = 'a'\nremove = 'b'", 4, "the rule has two operations", "a rule of its own"),
        ("note = 'x'", 1, "the rule has no operation", "add one of: move"),
        ("move = 'a'", 3, "`move` needs `to`", "name the new path"),
        ("move = 'a[0].b'\nto = 'c'", 3, "`a[0].b` is not a path", "without indexes"),
        ("remove = 'a'", 3, "`remove` needs `note` or `review`", "what is"),
        ("remove = []\nnote = 'x'", 3, "the list is empty", "at least one"),
        ("extract = []\nto = 'cloud_b'", 3, "the list is empty", "at least one"),
        ("flag = true", 3, "`flag` needs `review` or `manual`", "say what the user should do"),
        ("convert = 'a'\nvalue = 'old +'", 4, "`value` is not an expression", "one HCL expression"),
        ("convert = 'a'\nvalue = '!new'", 4, "`new` is not defined in `value`", "here the value is `old`"),
        ("convert = 'a'\nvalue = 'lowr(old)'", 4, "unknown function `lowr`", "did you mean `lower`?"),
        ("convert = 'a'\nvalue = 'old'\ncases = ['A']", 5, "`value` and `cases` exclude each other", "keep one"),
        ("set = 'a'\nvalue = 'Basic'", 4, "`Basic` is not defined", "its own quotes"),
        ("set = 'a'\nvalue = 'var.x'", 4, "`var` is not defined", "only the block"),
        ("reshape = 'a'\nas = 'tuple'", 4, "unknown value `tuple`", "object, list, elements"),
        ("move = 'a'\nto = 'b'\nsince = '1.2'", 5, "`1.2` is not a version", "all three parts"),
        ("move = 'a'\nto = 'b'\ndeprecated = '2.1.0'", 5, "`deprecated` (2.1.0) is later than `removed`", "never"),
        ("retype = 'cloud_b'\nuse = 'nope'", 4, "there is no group `nope`", "[[group]]"),
        ("retype = 'cloud_b'\nthen = [\n{ move = 'a', too = 'b' },\n]", 5, "unknown key `too`", "`to`"),
        ("retype = 'cloud_b'\nthen = [{ retype = 'cloud_c' }]", 4, "a nested rule cannot have `retype`", "remove it"),
        ("move = a", 3, "this is not valid TOML", "quote"),
        (twice, 5, "duplicate id `cloud/v2/cloud_a.a`", "name = "),
        (&format!("{twice}\nname = 'second'"), 5, "conflict: the rule at", "change the order"),
    ] {
        refuses(keys, line, message, suggestion);
    }
}

#[test]
fn a_rule_file_is_only_data() {
    for (keys, line, message) in [
        ("set = 'a'\nvalue = 'file(\"secret\")'", 4, "a rule may not call `file`"),
        ("set = 'a'\nvalue = '\"${templatefile(b, {})}\"'", 4, "a rule may not call `templatefile`"),
        ("set = 'a'\nvalue = 'provider::local::direxists(b)'", 4, "unknown function `provider::local::direxists`"),
        (
            "set = 'a'\nvalue = 'data(\"external\", {}).result'",
            4,
            "`data` may only add a data source of the pack's own",
        ),
        ("set = 'provisioner.command'\nvalue = 'b'", 3, "`provisioner` belongs to Terraform itself"),
        ("extract = 'a'\nto = 'local_file'", 4, "`local_file` is not a type of cloud"),
        ("flag = true\nreview = 'x'\nguide = 'javascript:x'", 5, "`javascript:x` is not a link"),
    ] {
        refuses(keys, line, message, "help:");
    }
}

#[test]
fn an_unknown_format_is_refused_before_its_keys() {
    for (file, text) in [
        ("pack.toml", "format = 2\nnovelty = true\n"),
        ("main.toml", "format = 2\n[[novelty]]\n"),
        ("changes.tsv", "# tfhop changes, format 2: cloud\nnovelty\n"),
    ] {
        let sandbox = with_rules("");
        sandbox.write(&format!("rules/cloud/v2/{file}"), text);
        let run = sandbox.tfhop(&["rules", "list", "--rules", "rules"]).exits(1);
        run.says(&format!("{file}:1: this file is in format 2")).says("newer tfhop").never_says("novelty");
    }
}

#[test]
fn files_as_people_save_them_load_alike() {
    let rules = "[[rule]]\nresource = 'cloud_a'\nflag = true\nmanual = '''\nOne.\nTwo.'''\n";
    let show = |bytes: Vec<u8>| {
        let sandbox = with_rules("");
        sandbox.write("rules/cloud/v2/main.toml", bytes);
        sandbox.tfhop(&["rules", "show", "cloud/v2/cloud_a", "--rules", "rules"]).exits(0).stdout
    };
    let windows = format!("\u{feff}{}", rules.replace('\n', "\r\n"));
    let plain = show(rules.into());
    assert_eq!(show(windows.encode_utf16().flat_map(u16::to_le_bytes).collect()), plain);
    assert_eq!(show(windows.into()), plain);
}

#[test]
fn a_directory_may_be_a_root_a_provider_or_a_pack() {
    let sandbox = with_rules("[[rule]]\nresource = ['cloud_a', 'cloud_b']\ndata = 'cloud_a'\nmove = 'x.y'\nto = 'z'\n");
    for dir in ["rules", "rules/cloud", "rules/cloud/v2/"] {
        assert_eq!(
            sandbox.tfhop(&["rules", "list", "--rules", dir]).exits(0).stdout,
            "move     cloud/v2/cloud_a.x.y -> z\nmove     cloud/v2/cloud_b.x.y -> z\nmove     cloud/v2/data.cloud_a.x.y -> z\n"
        );
    }
    sandbox.write("empty/notes.txt", "");
    sandbox.tfhop(&["rules", "list", "--rules", "empty"]).exits(1).says("there is no rule pack here");
    sandbox.tfhop(&["rules", "list", "clod", "--rules", "rules"]).exits(1).says("did you mean `cloud`?");
}

#[test]
fn rules_replace_embedded_ones_by_id_and_files_by_name() {
    let rule = "[[rule]]\nresource = 'helm_release'\nmove = 'set'\nto = 'mine'\n";
    let sandbox = Sandbox::with_files(&[("v3/pack.toml", "format = 1\nprovider = 'helm'\n"), ("v3/mine.toml", rule)]);
    let list = || sandbox.tfhop(&["rules", "list", "--rules", "v3"]).exits(0);
    list().says("helm_release.set -> mine").never_says("helm_release.set\n").says("helm_release.postrender");
    sandbox.write("v3/release.toml", "");
    list().says("provider.helm.kubernetes").never_says("helm_release.postrender");
}
