//! Input that is beyond a limit, or would take for ever. `tests/run` caps the memory and time of these.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::Sandbox;
use crate::support::acme::calls;
use crate::support::toy::upgrade;

const OLD: &str = "resource \"toy_box\" \"a\" {\n  colour = \"red\"\n}\n";

#[test]
fn module_cycles_and_endless_nesting_are_refused() {
    let sandbox = Sandbox::with_files(&[("a/main.tf", &(calls("../b") + OLD)), ("b/main.tf", &calls("../a"))]);
    upgrade(&sandbox, &[]).exits(1).says("b/main.tf:1").says("cycle of calls: a → b → a");

    let sandbox = Sandbox::new();
    (0..70).for_each(|n| sandbox.write(&format!("m{n:02}/main.tf"), calls(&format!("../m{:02}", n + 1)) + OLD));
    upgrade(&sandbox, &[]).exits(1).says("more than 64 deep");

    let sandbox = Sandbox::new();
    for n in 0..30 {
        let next = calls(&format!("../m{:02}", n + 1));
        sandbox.write(&format!("m{n:02}/main.tf"), next.replace("\"m\"", "\"twin\"") + &next + OLD);
    }
    upgrade(&sandbox, &[]).exits(1).says("over 100000");
}

#[test]
fn a_file_beyond_the_limits_leaves_its_module_alone() {
    let exponential = format!("a = {}\"%{{x}}\"{}\n", "(1+1+".repeat(40), ")".repeat(40));
    let in_json = json!({"locals": {"a": format!("${{{}}}", &exponential[4..])}}).to_string();
    let keys: String = (0..12_000).map(|n| format!("k{} = 1,", n % 11_501)).collect();
    let keys = format!("a = {{ {keys} z = 1e3 }}\n");
    let deep_json = "[".repeat(10_000);
    let cases: [(&str, &[u8], &str); 6] = [
        ("slow.tf.json", in_json.as_bytes(), "took over"),
        ("keys.tf", keys.as_bytes(), "took over"),
        ("slow.tf", exponential.as_bytes(), "took over"),
        ("image.tf", b"\x89PNG\0\0", "binary file"),
        ("cut.tf.json", b"{\"resource\": {", "invalid JSON"),
        ("deep.tf.json", deep_json.as_bytes(), "invalid JSON"),
    ];
    for (name, bytes, cause) in cases {
        let (sandbox, started) = (Sandbox::with_files(&[("main.tf", OLD)]), Instant::now());
        sandbox.write(name, bytes);
        upgrade(&sandbox, &[]).exits(2).says(name).says(cause);
        assert_eq!(sandbox.read("main.tf"), OLD);
        assert!(started.elapsed() < Duration::from_secs(60), "{name} was not refused in time");
    }

    let sandbox = Sandbox::with_files(&[("main.tf", OLD)]);
    std::fs::File::create(sandbox.path("huge.tf")).unwrap().set_len(65 << 20).unwrap();
    upgrade(&sandbox, &[]).exits(2).says("limit of 64 MiB");
}

#[test]
fn long_and_branching_chains_of_locals_end() {
    let link = |n| format!("  l{n} = var.c ? local.l{0} : [local.l{0}][0]\n", n + 1);
    let chain = |length: usize| {
        format!("locals {{\n{}  l{length} = toy_box.a\n}}\n", (0..length).map(link).collect::<String>())
    };
    let read = "output \"c\" {\n  value = local.l0.colour\n}\n";
    let project =
        |length| Sandbox::with_files(&[("main.tf", OLD), ("locals.tf", &chain(length)), ("outputs.tf", read)]);
    let sandbox = project(60);
    upgrade(&sandbox, &[]).exits(0);
    assert!(sandbox.read("outputs.tf").contains("local.l0.paint"));

    let sandbox = project(3000);
    sandbox.write("second.tf", read.replace("\"c\"", "\"d\""));
    let report = upgrade(&sandbox, &[]).exits(0).json();
    let warned = report["findings"].as_array().unwrap().iter().filter(|finding| finding["rule"] == "tfhop/limit");
    let warned: Vec<_> = warned.map(|finding| finding["address"].as_str().unwrap()).collect();
    assert!(warned.contains(&"output.c") && warned.contains(&"output.d"), "{warned:?}");
}

#[test]
fn the_callers_of_a_shared_module_do_not_use_up_the_limit_on_sources() {
    let boxes: String = (0..90).map(|n| format!("resource \"toy_box\" \"b{n}\" {{}}\n")).collect();
    let list: Vec<_> = (0..90).map(|n| format!("toy_box.b{n}")).collect();
    let call = format!("module \"m\" {{\n  source = \"../m\"\n  boxes  = [{}]\n}}\n", list.join(", "));
    let shared = "variable \"boxes\" {}\noutput \"c\" {\n  value = [for box in var.boxes : box.colour]\n}\n";
    let sandbox = Sandbox::with_files(&[("m/main.tf", shared)]);
    (0..60).for_each(|n| sandbox.write(&format!("r{n}/main.tf"), format!("{boxes}{call}")));
    upgrade(&sandbox, &[]).exits(0).never_says("tfhop/limit");
    assert_eq!(sandbox.read("m/main.tf"), shared.replace("colour", "paint"));
}

#[test]
fn values_that_double_or_hold_themselves_end_in_a_review() {
    let chain = |link: &str, first: &str| {
        let link = |n: usize| format!("l{} = {}\n", n + 1, link.replace('@', &format!("local.l{n}")));
        format!("l0 = {first}\n{}", (0..60).map(link).collect::<String>())
    };
    let loops =
        (0..22).fold("[v0, v0]".to_owned(), |inner, n| format!("[for v{n} in (x ? v{0} : v{0}) : {inner}]", n + 1));
    for (locals, read) in [
        ("l60 = [local.l60]\n".to_owned(), "flatten(local.l60)[0]"),
        (chain("[@, @]", "toy_box.a"), "flatten(local.l60)[0]"),
        (chain("try(@.a, @.b, @)", "toy_box.a"), "local.l60"),
        (format!("l60 = {}\n", loops.replace("v22", "toy_box.a")), "flatten(local.l60)[0]"),
    ] {
        let code = format!("locals {{\n{locals}}}\noutput \"c\" {{\n  value = {read}.colour\n}}\n");
        upgrade(&Sandbox::with_files(&[("main.tf", OLD), ("more.tf", &code)]), &[]).exits(0).says("tfhop/limit");
    }
}

#[test]
fn settings_records_lock_files_and_states_have_a_size_limit_too() {
    for (name, mebibytes, options) in [
        ("tfhop.toml", 64, &[][..]),
        ("tfhop-upgrade.json", 64, &[]),
        (".terraform.lock.hcl", 64, &[]),
        ("state.json", 1024, &["--state", "state.json"]),
    ] {
        let sandbox = Sandbox::with_files(&[("main.tf", &format!("provider \"toy\" {{}}\n{OLD}"))]);
        std::fs::File::create(sandbox.path(name)).unwrap().set_len((mebibytes + 1) << 20).unwrap();
        upgrade(&sandbox, options).exits(1).says(name).says(&format!("limit of {mebibytes} MiB"));
    }
}

#[cfg(unix)]
#[test]
fn a_pipe_in_place_of_a_file_is_not_waited_for() {
    for (name, status) in
        [("a/.terraform.lock.hcl", 1), ("a/tfhop-upgrade.json", 1), ("a/pipe.tf", 2), ("b/pipe.tf", 0)]
    {
        let sandbox = Sandbox::with_files(&[("a/main.tf", OLD), ("b/main.tf", ""), (".git/HEAD", "")]);
        crate::support::Run::of(sandbox.command("mkfifo").arg(name)).exits(0);
        let run = upgrade(&sandbox, &["a"]).exits(status);
        assert_eq!(run.said().contains("not a regular file"), status > 0, "{}", run.said());
    }
}
