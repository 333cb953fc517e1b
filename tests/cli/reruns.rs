//! A second run does what the first had to leave out, although the constraint and the lock file have moved on.

use crate::support::Sandbox;
use crate::support::acme::{BOX, LOCK, calls, locked, requires, root};

/// Its old defaults are pinned, which no run does for code that is upgraded already.
const DISK: &str = "resource \"acme_disk\" \"d\" {\n}\n";
const RECORD: &str = "tfhop-upgrade.json";

/// The second run pins the defaults in `file` and clears the record, and a third changes nothing.
#[track_caller]
fn catches_up(sandbox: &Sandbox, to: &str, file: &str) {
    assert!(!sandbox.read(file).contains("size"));
    sandbox.hop(&["--to", to]).exits(0);
    assert!(sandbox.read(file).contains("size = 1"), "{}", sandbox.read(file));
    let files = sandbox.files();
    let mut records = files.iter().filter(|(name, _)| name.ends_with(RECORD));
    assert!(records.all(|(_, bytes)| !String::from_utf8_lossy(bytes).contains("left_out")));
    sandbox.hop(&["--to", to]).exits(0);
    assert_eq!(sandbox.files(), files);
}

#[test]
fn a_module_that_did_not_parse_is_upgraded_with_those_that_it_calls() {
    let sandbox = Sandbox::acme(&[
        ("main.tf", &(root("1.2.0") + &calls("./m"))),
        ("m/main.tf", &(DISK.to_owned() + BOX)),
        ("m/bad.tf", "locals {\n"),
    ]);
    sandbox.hop(&["--to", "2"]).exits(2).says("m/bad.tf");
    let files = sandbox.files();
    sandbox.hop(&["--to", "2"]).exits(2).says("m/bad.tf");
    assert_eq!(sandbox.files(), files);
    sandbox.write("m/bad.tf", calls("./inner"));
    sandbox.write("m/inner/main.tf", DISK);
    catches_up(&sandbox, "2", "m/inner/main.tf");
    assert!(sandbox.read("m/main.tf").contains("color") && sandbox.read("m/main.tf").contains("size"));
}

#[test]
fn a_root_that_did_not_parse_is_upgraded_although_its_module_raised_the_floor() {
    let sandbox = Sandbox::acme(&[
        ("main.tf", &(calls("./m") + DISK)),
        ("bad.tf", "locals {\n"),
        ("m/main.tf", &(requires("~> 1.2") + BOX)),
    ]);
    sandbox.hop(&["--to", "2"]).exits(2);
    sandbox.write("bad.tf", "");
    catches_up(&sandbox, "2", "main.tf");
}

#[test]
fn what_was_excluded_is_upgraded_later_also_by_a_further_hop() {
    for (excluded, file) in [("m", "m/disk.tf"), ("disk.tf", "m/disk.tf"), ("disk.tf", "disk.tf")] {
        for to in ["2", "3"] {
            let sandbox = Sandbox::acme(&[
                ("main.tf", &(root("~> 1.2") + &calls("./m"))),
                (LOCK, &locked("acme", "1.2.0")),
                ("m/main.tf", "resource \"acme_other\" \"o\" {}\n"),
                (file, DISK),
            ]);
            sandbox.hop(&["--to", "2", "--exclude", excluded]);
            assert!(sandbox.read(LOCK).contains("2.5.0"));
            let files = sandbox.files();
            sandbox.hop(&["--to", "2", "--exclude", excluded]);
            assert_eq!(sandbox.files(), files);
            catches_up(&sandbox, to, file);
        }
    }
}

#[test]
fn code_that_moves_while_it_is_left_out_is_not_forgotten() {
    for (old, new) in [("m", "moved"), ("disk.tf", "moved.tf")] {
        let (is_module, main) = (old == "m", |to: &str| root("~> 1.2") + BOX + &calls(&format!("./{to}")));
        let file = |name: &str| if is_module { format!("{name}/main.tf") } else { name.to_owned() };
        let code = if is_module { main(old) } else { root("~> 1.2") + BOX };
        let sandbox = Sandbox::acme(&[("main.tf", &code), (LOCK, &locked("acme", "1.2.0")), (&file(old), DISK)]);
        sandbox.hop(&["--to", "2", "--exclude", old]);
        std::fs::rename(sandbox.path(old), sandbox.path(new)).unwrap();
        sandbox.write("main.tf", sandbox.read("main.tf").replace("\"./m\"", "\"./moved\""));
        for _ in 0..2 {
            sandbox.hop(&["--to", "2"]).exits(2).says("is no longer there");
        }
        sandbox.write(RECORD, sandbox.read(RECORD).replace(&format!("\"{old}\""), &format!("\"{new}\"")));
        if is_module {
            let mut record: serde_json::Value = serde_json::from_str(&sandbox.read(RECORD)).unwrap();
            record.as_object_mut().unwrap().remove("modules").unwrap();
            sandbox.write(RECORD, record.to_string());
        }
        catches_up(&sandbox, "2", &file(new));
    }
}

#[test]
fn a_module_stays_left_out_while_nothing_calls_it() {
    let sandbox = Sandbox::acme(&[
        ("main.tf", &root("~> 1.2")),
        ("call.tf", &calls("./m")),
        (LOCK, &locked("acme", "1.2.0")),
        ("m/main.tf", DISK),
    ]);
    for call in [String::new(), calls("./m")] {
        sandbox.hop(&["--to", "2", "--exclude", "m"]);
        sandbox.write("call.tf", call);
    }
    catches_up(&sandbox, "2", "m/main.tf");
}

#[test]
fn a_directory_that_was_missing_or_empty_is_upgraded_once_it_is_there() {
    for placeholder in ["README.md", "vendor/m/README.md"] {
        // The root itself needs no provider, so only its lock file says what version it is on.
        let sandbox =
            Sandbox::acme(&[("main.tf", &calls("./vendor/m/")), (LOCK, &locked("acme", "1.2.0")), (placeholder, "")]);
        for _ in 0..2 {
            sandbox.hop(&["--to", "2"]).exits(0);
        }
        sandbox.write("vendor/m/main.tf", DISK);
        catches_up(&sandbox, "2", "vendor/m/main.tf");
    }
}

#[test]
fn a_block_that_could_not_be_written_takes_all_of_its_rules_later() {
    // The lists that the first rule puts around this value nest deeper than the parser allows.
    const RULES: &str = "[[rule]]\nresource = 'acme_disk'\nconvert = 'tls'\nto = 'modes'\nvalue = '[[[[[[[[old]]]]]]]]'\n\
        [[rule]]\nresource = 'acme_disk'\nset = 'size'\nvalue = '1'\nnote = 'The default became 10.'\n";
    let deep = format!("{}var.tls{}", "abs(".repeat(60), ")".repeat(60));
    let code = DISK.replace('}', &format!("  tls = {deep}\n}}"));
    let sandbox = Sandbox::acme(&[("main.tf", &root("~> 1.2")), ("disk.tf", &code)]);
    sandbox.write_pack("acme", 2, "2.5.0", RULES);
    for _ in 0..2 {
        sandbox.hop(&["--to", "2"]).exits(2).says("could not produce valid code");
    }
    sandbox.replace("disk.tf", &deep, "true");
    sandbox.hop(&["--to", "2"]).exits(0);
    assert!(sandbox.read("disk.tf").contains("size"));
}

#[test]
fn a_root_that_was_left_for_later_is_not_taken_for_upgraded_because_its_module_is() {
    let code = root("~> 1.2") + &calls("../m") + DISK;
    let sandbox =
        Sandbox::acme(&[("a/main.tf", &code), ("b/main.tf", &code), ("m/main.tf", &(requires(">= 1.0") + BOX))]);
    sandbox.hop(&["--to", "2", "--exclude", "b", "--allow-outside-roots"]).exits(0);
    catches_up(&sandbox, "2", "b/main.tf");
}

#[test]
fn a_module_that_is_written_after_the_upgrade_gets_no_old_default() {
    let sandbox = Sandbox::acme(&[("main.tf", &root("~> 1.2"))]);
    sandbox.hop(&["--to", "2"]).exits(0);
    sandbox.write("call.tf", calls("./m"));
    sandbox.write("m/main.tf", DISK);
    sandbox.hop(&["--to", "2"]).exits(0);
    assert_eq!(sandbox.read("m/main.tf"), DISK);
}

#[test]
fn a_required_argument_is_reported_until_it_is_set_under_its_present_name() {
    for (to, name) in [("2", "zone"), ("3", "region")] {
        let sandbox = Sandbox::acme(&[("main.tf", &root("~> 1.2")), ("disk.tf", DISK)]);
        sandbox.write_pack("acme", 2, "2.5.0", "[[rule]]\nresource = 'acme_disk'\nset = 'zone'\nmanual = 'Set zone.'");
        sandbox.write_pack("acme", 3, "3.1.0", "[[rule]]\nresource = 'acme_disk'\nmove = 'zone'\nto = 'region'");
        sandbox.hop(&["--to", to]).exits(2).says("Set zone.");
        sandbox.hop(&["--to", to]).exits(2).says("Set zone.");
        sandbox.replace("disk.tf", "}", &format!("  {name} = 1\n}}"));
        sandbox.hop(&["--to", to]).exits(0);
    }
}
