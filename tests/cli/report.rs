//! What reports say, in every format, and how they merge.

mod first_screen;
mod secrets;

use serde_json::json;

use crate::support::acme::{BOX, root};
use crate::support::reports::{SECRET, awkward, full, shard};
use crate::support::{Sandbox, repository};

const FORMATS: [&str; 5] = ["text", "markdown", "html", "sarif", "json"];

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| {
        rest.split_once(part).unwrap_or_else(|| panic!("{part:?} is out of place:\n{text}")).1
    });
}

#[test]
fn opens_with_the_verdict_and_goes_on_by_importance() {
    let sandbox = awkward();
    let mut report = full(&sandbox);
    report["dry_run"] = false.into();
    sandbox.write("../full.json", report.to_string());
    for format in ["text", "markdown", "html"] {
        let run = sandbox.tfhop(&["report", "../full.json", "../full.json", "--full", "--format", format]).exits(3);
        #[rustfmt::skip]
        assert_in_order(&run.stdout, &[
            "Do not apply: the plan destroys or replaces 1 object", "0 to import, 1 to add, 1 to change, 1 to destroy",
            "Decide first", "Replacement or loss", "forced by", "zone", "acme_disk.d", "disk.tf:3",
            "Exposure", "weaker security setting", "Blocks the upgrade", "Tapes are retired",
            "What to do", "Do not apply yet", "tfhop verify",
            "Notes", "baseline plan",
            "Plan differences", "acme_box.drifted",
            "Pinned defaults", "acme_disk.size",
            "State steps", "acme_old.a",
            "Edits", "The spelling changed", "acme_box.colour",
        ]);
        // A comment on a pull request leaves the roll-out to a verification that passes.
        if format != "markdown" {
            #[rustfmt::skip]
            assert_in_order(&run.stdout, &[
                "Freeze", "tfhop state backup", "tfhop state apply", "terraform init", "terraform apply", "tfhop clean",
                "tfhop state restore", "tfhop undo",
            ]);
        }
    }
}

#[test]
fn the_terminal_gets_compiler_style_diagnostics() {
    let sandbox = Sandbox::acme(&[("main.tf", &(root("~> 1.2") + "resource \"acme_tape\" \"t\" {}\n"))]);
    let run = sandbox.hop(&["--to", "2", "--full"]).exits(2);
    assert_in_order(
        &run.stdout,
        &["manual[acme/v2/acme_tape]: ", "--> main.tf:7", "7 | resource \"acme_tape\"", "^^^ acme_tape.t"],
    );
}

#[test]
fn no_format_shows_a_secret_and_each_is_reproducible() {
    let (first, second) = (awkward(), awkward());
    for format in FORMATS {
        let run = |sandbox: &Sandbox| {
            sandbox.hop(&["--to", "2", "-n", "--format", format]).exits(2).never_says(SECRET).stdout
        };
        assert_eq!(run(&first), run(&second));
    }
    first.hop(&["--to", "2", "-n", "--var", "a=Canary"]).exits(2).never_says("Canary");
    first.hop(&["--to", "2", "--full"]).says("password = \"(sensitive)\"");
    assert!(!first.read(".tfhop/report.json").contains(SECRET));
}

#[test]
fn a_secret_is_masked_whichever_kind_of_file_spells_it_out() {
    let utf16 = |text: &str| Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
    let main = root("~> 1.2") + "resource \"acme_box\" \"a\" {\n  colour = \"Canary-4711\"\n}\n";
    for (name, content) in [
        ("prod.tfvars", "db_password = \"Canary-4711\"\n".into()),
        ("env/prod.tfvars", utf16("db_password = \"Canary-4711\"\n")),
        ("a.auto.tfvars.json", "{\"db_password\": \"Canary-4711\"}".into()),
        ("a.tftest.hcl", "variables {\n  db_password = \"Canary-4711\"\n}\n".into()),
    ] {
        let sandbox = Sandbox::acme(&[("main.tf", &main)]);
        sandbox.write(name, content);
        sandbox.hop(&["--to", "2", "-n"]).says("colour = \"(sensitive)\"").never_says("Canary");
    }

    let sandbox = Sandbox::acme(&[("main.tf", &root("~> 1.2"))]);
    sandbox.write("wide.tf", utf16("locals { db_password = \"Canary-4711\" }\n"));
    sandbox.hop(&["--to", "2", "-n"]).exits(2).says("UTF-16").says("locals { db_password = \"(sensitive)\" }");
}

#[test]
fn the_users_text_stays_text() {
    let mut sandbox = awkward();
    sandbox.write("../full.json", full(&sandbox).to_string());
    sandbox.set_env("NO_COLOR", "").set_env("CLICOLOR_FORCE", "1");
    let render = |format| {
        sandbox.tfhop(&["report", "../full.json", "--full", "--format", format]).never_says("\u{1b}[2J").stdout
    };
    assert!(render("text").contains("\\u{1b}[2J"));
    let page = render("html");
    assert_eq!((page.matches("<script").count(), page.matches("<img").count()), (1, 0));

    let markdown = render("markdown");
    assert!(markdown.contains("\n````diff\n") && markdown.contains("<code>m/&lt;img src=x>"));
    for row in markdown.lines().filter(|line| line.starts_with("| ")) {
        assert_eq!(row.replace("\\|", "").matches('|').count(), 4, "{row}");
    }
    let mut report = shard("a", "clean", json!([]));
    report["roots"] = json!([]);
    report["notes"] = json!(["<b> *x* [a](b) @team #1 `\n# h"]);
    sandbox.write("../note.json", report.to_string());
    assert!(
        (sandbox.tfhop(&["report", "../note.json", "--format", "markdown"]).stdout)
            .contains(r"- &lt;b&gt; \*x\* \[a\](b) @&#8203;team \#&#8203;1 \`<br>\#&#8203; h")
    );
}

#[test]
fn five_hundred_renames_take_one_row() {
    let boxes: String = (0..500).map(|n| BOX.replace("\"a\"", &format!("\"a{n}\""))).collect();
    let sandbox = Sandbox::acme(&[("main.tf", &(root("~> 1.2") + &boxes))]);
    let markdown = sandbox.hop(&["--to", "2", "--format", "markdown"]).exits(0).says("and 497 more").stdout;
    assert_eq!(markdown.matches("acme_box.colour").count(), 1);
}

#[test]
fn markdown_is_cut_at_the_least_important_end() {
    let sandbox = awkward();
    let mut report = full(&sandbox);
    let finding = |n| json!({"rule": format!("r{n}"), "kind": "review", "file": "f.tf", "line": 1, "address": "a", "message": format!("é{n:0>200}")});
    report["findings"].as_array_mut().unwrap().extend((0..1000).map(finding));
    sandbox.write("../large.json", report.to_string());
    let run = sandbox.tfhop(&["report", "../large.json", "--format", "markdown"]).exits(3).never_says("### Edits");
    assert!((60_000..=65_536).contains(&run.stdout.len()));
    assert_in_order(
        &run.stdout,
        &["Do not apply", "### Plan differences", "Cut to fit", "of “To review”", "of “Changed files”"],
    );
}

#[test]
fn report_files_go_by_extension_and_the_last_run_can_be_shown_again() {
    let sandbox = awkward();
    sandbox.tfhop(&["report"]).exits(1).says("no run has left a report");
    let files = ["txt", "md", "html", "sarif", "json"].map(|extension| format!("../out/report.{extension}"));
    let options: Vec<_> = files.iter().flat_map(|file| ["--report", file]).collect();
    sandbox.hop(&[&["--to", "2"], &options[..]].concat()).exits(2);
    for (format, file) in FORMATS.iter().zip(&files) {
        assert_eq!(
            sandbox.tfhop(&["report", "--full", "--format", format]).exits(2).stdout,
            sandbox.read(file),
            "{format}"
        );
    }
}

#[test]
fn merging_needs_every_root_from_one_commit() {
    let sandbox = Sandbox::new();
    let change = json!([{"address": "x.y", "action": "update", "attribution": "upgrade"}]);
    let (a, mut b) = (shard("a", "clean", json!([])), shard("b", "changed", change));
    sandbox.write("a.json", a.to_string());
    sandbox.write("b.json", format!("\u{feff}{b}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let merged = sandbox.tfhop(&["report", "a.json", "b.json", "--format", "json"]).exits(2).never_says("stale");
    assert_eq!(merged.json()["verification"]["verdict"], "changed");
    assert_eq!(sandbox.tfhop(&["report", "b.json", "a.json", "--format", "json"]).stdout, merged.stdout);

    sandbox.tfhop(&["report", "a.json"]).exits(1).says("no report covers b");
    b["commit"] = "decade".into();
    sandbox.write("b.json", b.to_string());
    sandbox.tfhop(&["report", "a.json", "b.json"]).exits(1).says("a.json comes from c0ffee, but b.json from decade");
    for (text, complaint) in
        [("{\"format_version\": 9}", "format 9"), ("{\"format", "ends early"), ("[]", "not a tfhop report")]
    {
        sandbox.write("b.json", text);
        sandbox.tfhop(&["report", "b.json"]).exits(1).says(complaint);
    }
}

#[test]
fn merging_needs_the_reusable_modules_too_and_the_same_uncommitted_code() {
    let sandbox = Sandbox::new();
    let merge = |key: &str, value| {
        let mut b = shard("b", "clean", json!([]));
        b[key] = value;
        sandbox.write("a.json", shard("a", "clean", json!([])).to_string());
        sandbox.write("b.json", b.to_string());
        sandbox.tfhop(&["report", "a.json", "b.json"])
    };
    merge("modules", json!([])).exits(0);
    merge("modules", json!(["lib"])).exits(1).says("no report covers lib");
    merge("uncommitted", json!("1234")).exits(1).says("different uncommitted changes");
}

#[test]
fn every_destroyed_object_is_named_and_the_page_lists_every_member_of_a_row() {
    let sandbox = Sandbox::new();
    let six = |action| {
        (0..6).map(move |n| json!({"address": format!("t.{action}{n}"), "action": action, "attribution": "upgrade"}))
    };
    let mut report = shard("a", "destructive", six("replace").chain(six("update")).collect());
    report["roots"] = json!([]);
    sandbox.write("a.json", report.to_string());
    let render = |format| sandbox.tfhop(&["report", "a.json", "--format", format]).exits(3).says("t.replace5");
    render("text").never_says("t.update5");
    render("markdown");
    render("html").says("t.update5");
}

#[test]
fn the_advice_keeps_each_roots_workspace_variables_and_wrapper() {
    let sandbox = Sandbox::acme(&[]);
    (0..5).for_each(|n| sandbox.write(&format!("r{n}/main.tf"), root("~> 1.2") + BOX));
    let advice = |settings| {
        sandbox.settings(settings);
        sandbox.hop(&["--to", "2", "--dry-run"]).exits(0)
    };
    advice("[[root]]\npath = \"r*\"\nworkspaces = [\"prod\"]")
        .says("TF_WORKSPACE=prod terraform apply # in each of the 5");
    advice("[[root]]\npath = \"r1\"\nworkspaces = [\"prod\"]\nwrapper = [\"env\"]")
        .says("terraform -chdir=r0 apply TF_WORKSPACE=prod terraform -chdir=r1 apply")
        .says("Use each root's wrapper from tfhop.toml");
}

#[test]
fn runs_in_different_directories_merge_under_their_own_paths() {
    let code = root("~> 1.2") + BOX;
    let sandbox = Sandbox::acme(&[("a/main.tf", &code), ("b/main.tf", &code)]);
    sandbox.commit();
    for dir in ["a", "b"] {
        sandbox.hop(&[dir, "--to", "2", "--format", "sarif"]).exits(0).says(&format!("\"uri\": \"{dir}/main.tf\""));
    }
    sandbox
        .tfhop(&["report", "a", "b", "--full"])
        .exits(0)
        .says("a/main.tf:8")
        .says("b/main.tf:8")
        .says("terraform -chdir=b init");
}

#[test]
fn the_published_schema_is_current() {
    let published = std::fs::read_to_string(repository().join("docs/report.schema.json")).unwrap();
    let current = Sandbox::new().tfhop(&["report", "--schema"]).exits(0).stdout;
    assert!(published.replace('\r', "") == current, "run `tfhop report --schema > docs/report.schema.json`");
}
