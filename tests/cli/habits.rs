//! What any command-line tool is expected to do.

use std::process::Stdio;

use crate::support::acme::{BOX, root};
use crate::support::{Run, Sandbox, repository};

#[test]
fn every_command_has_help_with_examples_a_man_page_and_completions() {
    let sandbox = Sandbox::new();
    let help = sandbox.tfhop(&["--help"]).exits(0).says("Examples:").says("Exit status:").stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
    let commands: Vec<_> = names.filter(|name| *name != "help").collect();
    assert!(commands.contains(&"upgrade"));
    sandbox.tfhop(&["man", "--out", "pages"]).exits(0);
    for command in commands {
        sandbox.tfhop(&[command, "--help"]).exits(0).says("Example");
        assert!(sandbox.read(&format!("pages/tfhop-{command}.1")).contains(".SH SYNOPSIS"));
    }
    sandbox.tfhop(&["man"]).exits(0).says(".TH tfhop 1");
    for shell in ["bash", "zsh", "fish", "powershell"] {
        sandbox.tfhop(&["completions", shell]).exits(0).says("required-only");
    }
}

#[test]
fn a_usage_error_is_status_1() {
    for args in [&[][..], &["upgrade"], &["no-such-command"], &["status", "-q", "-v"]] {
        assert_eq!(Sandbox::new().tfhop(args).exits(1).stdout, "");
    }
}

#[test]
fn colours_and_spinners_stay_off_a_pipe_and_quiet_is_silent() {
    let mut sandbox = Sandbox::acme(&[("main.tf", &(root("~> 1.2") + BOX))]);
    sandbox.set_env("NO_COLOR", "").hop(&["--to", "2", "-n"]).never_says("\u{1b}");
    assert_eq!(sandbox.tfhop(&["status"]).never_says("\u{1b}").stderr, "asking for the newest versions\n");
    assert_eq!(sandbox.tfhop(&["status", "-q"]).stderr, "");
    sandbox.hop(&["--to", "2", "-n", "-v"]).says("found 1 module");
    sandbox.set_env("CLICOLOR_FORCE", "1").hop(&["--to", "2", "-n"]).says("\u{1b}[32m+");
    sandbox.set_env("NO_COLOR", "1").hop(&["--to", "2", "-n"]).never_says("\u{1b}");
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let sandbox = Sandbox::acme(&[("main.tf", &(root("~> 1.2") + BOX))]);
    for args in [&["completions", "bash"][..], &["--help"], &["status"], &["upgrade", "-p", "acme@2", "--no-verify"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let status =
            sandbox.tfhop_command(args).stdout(writer.try_clone().unwrap()).stderr(Stdio::from(writer)).status();
        assert_eq!(status.unwrap().code(), Some(0), "{args:?}");
    }
}

#[test]
fn the_package_holds_what_the_binary_embeds() {
    let mut cargo = std::process::Command::new(env!("CARGO"));
    let listed =
        Run::of(cargo.args(["package", "--list", "--allow-dirty", "--offline"]).current_dir(repository())).exits(0);
    let listed: Vec<_> = listed.stdout.lines().map(|line| repository().join(line)).collect();
    let walk = |dir, depth| ignore::WalkBuilder::new(repository().join(dir)).max_depth(depth).build().flatten();
    for file in walk("rules", Some(3)).chain(walk("src", None)).filter(|entry| entry.path().is_file()) {
        assert!(listed.iter().any(|path| path == file.path()), "{} is not packaged", file.path().display());
    }
}
