//! Roots side by side: one download of each provider, no command twice, and no more at once than `--jobs`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::monorepo::{NEEDS, ROOTS, deployed};
use crate::support::{Lab, Run, repository};

const UPGRADE: [&str; 8] = ["upgrade", "--provider", "helm", "--to", "3", "--var", "name=n", "--dry-run"];

/// Logs each command with its root, and holds a plan until `$TOGETHER` have started, or for half a minute.
const WRAPPER: &str = r#"
echo "start $3 $ROOT" >>"$LOG"
waited=0
while [ "$3" = plan ] && [ "$(grep -c 'start plan' "$LOG")" -lt "$TOGETHER" ] && [ $((waited += 1)) -lt 300 ]; do
  sleep 0.1
done
"$@"
status=$?
echo "end $3 $ROOT" >>"$LOG"
exit $status
"#;

#[test]
#[ignore = "needs the lab"]
fn plans_overlap_as_far_as_jobs_allows_and_no_command_is_repeated() {
    let Some(mut lab) = Lab::with(&NEEDS) else { return };
    deployed(&lab, &ROOTS);
    lab.write("../wrapper", WRAPPER);
    let (wrapper, log) = (lab.outside("wrapper"), lab.outside("log"));
    let entry =
        |root| format!("[[root]]\npath = {root:?}\nwrapper = [\"sh\", {wrapper:?}]\nenv = {{ ROOT = {root:?} }}\n");
    lab.write("tfhop.toml", ROOTS.map(entry).concat());
    lab.set_env("LOG", log);
    let mut reports = Vec::new();
    for (jobs, together) in [("1", 2), ("3", 6)] {
        lab.write("../log", "");
        lab.set_env("TOGETHER", together.to_string());
        reports.push(lab.tfhop(&[&UPGRADE[..], &["--jobs", jobs, "--format", "json"]].concat()).exits(0).stdout);
        let log = lab.read("../log");
        let running = log.lines().filter(|line| line.contains(" plan ")).scan(0, |running, line| {
            *running += if line.starts_with("start") { 1 } else { -1 };
            Some(*running)
        });
        assert_eq!(running.max(), Some(together), "{log}");
        for root in ROOTS {
            let mut commands: Vec<_> =
                log.lines().filter_map(|line| line.strip_prefix("start ")?.strip_suffix(root)).map(str::trim).collect();
            commands.sort_unstable();
            assert_eq!(commands, ["init", "init", "plan", "plan", "show", "show"], "{log}");
        }
    }
    assert_eq!(reports[0], reports[1]);
}

#[test]
#[ignore = "needs the lab"]
fn roots_and_runs_that_start_together_download_each_provider_once() {
    let Some(mut lab) = Lab::with(&[&NEEDS[..], &["openssl", "python3"]].concat()) else { return };
    deployed(&lab, &ROOTS);
    ROOTS.iter().for_each(|root| std::fs::remove_dir_all(lab.path(root).join(".terraform")).unwrap());
    let certificate = "req -x509 -newkey rsa:2048 -nodes -keyout ../key -out ../cert -subj /CN=test \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    Run::of(lab.command("openssl").args(certificate.split_whitespace())).exits(0);
    let builds = std::env::var("TFHOP_TEST_MIRROR").unwrap() + "/registry.terraform.io/hashicorp/helm";
    let mut mirror = lab.command("python3");
    mirror.arg("-B").arg(repository().join("tests/lab/mirror.py")).args(["../cert", "../key", &builds]);
    let mut mirror = mirror.stdout(Stdio::piped()).spawn().unwrap();
    let mut requests = BufReader::new(mirror.stdout.take().unwrap()).lines().map_while(Result::ok);
    let port = requests.next().unwrap();
    let source = format!("network_mirror {{ url = \"https://127.0.0.1:{port}/\" }}");
    lab.write("../terraformrc", format!("provider_installation {{\n  {source}\n}}\n"));
    let certificate = lab.outside("cert");
    lab.set_env("SSL_CERT_FILE", certificate);

    let upgrade = || lab.tfhop(&[&UPGRADE[..], &["--jobs", "3"]].concat());
    let runs = std::thread::scope(|scope| [scope.spawn(upgrade), scope.spawn(upgrade)].map(|run| run.join().unwrap()));
    mirror.kill().and_then(|()| mirror.wait()).unwrap();
    for run in runs {
        run.exits(0).says("Verified: the plan changes nothing").says("helm 2.17.0 → 3.1.2");
    }
    let mut downloads: Vec<_> = requests.filter(|name| name.ends_with(".zip")).collect();
    downloads.sort();
    assert_eq!(downloads, ["2.17.0.zip", "3.1.2.zip"]);
}
