//! The GitHub action's steps, run as a runner would, with real git and Terraform and a scripted GitHub on loopback.

use std::fs;

use serde_json::{Value, json};
use yaml_rust2::{Yaml, YamlLoader};

use crate::monorepo::{NEEDS, ROOTS, deployed};
use crate::pipelines::put_tfhop_on_path;
use crate::support::server::Server;
use crate::support::{Lab, Run, repository};

/// A shell that read this as code would leave a file behind.
const BRANCH: &str = "renovate/$(touch${IFS}pwned);helm-3";
const COMMENTS: &str = "/repos/acme/infra/issues/7/comments";

struct Job {
    lab: Lab,
    github: Server,
}

fn git(lab: &Lab, arguments: &[&str]) -> String {
    let identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
    Run::of(lab.command("git").args(identity).args(arguments)).exits(0).stdout.trim().to_owned()
}

impl Job {
    fn new() -> Option<Self> {
        let mut lab = Lab::with(&[&NEEDS[..], &["jq", "curl"]].concat())?;
        let (github, temp) = (Server::start(), lab.outside("runner"));
        fs::create_dir(&temp).unwrap();
        for name in ["GITHUB_EVENT_PATH", "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY"] {
            lab.set_env(name, temp.join(name));
        }
        let url = format!("http://{}", github.host);
        lab.set_env("GITHUB_API_URL", &url).set_env("GITHUB_SERVER_URL", &url).set_env("GITHUB_RUN_ID", "1");
        lab.set_env("GITHUB_REPOSITORY", "acme/infra").set_env("GITHUB_ACTION_PATH", repository());
        lab.set_env("RUNNER_TEMP", temp).set_env("RUNNER_OS", "Linux").set_env("RUNNER_ARCH", "X64");
        Some(Self { lab, github })
    }

    /// Pushes a branch that raises helm, and a later commit to main.
    fn open_pull_request(&mut self) {
        let lab = &mut self.lab;
        put_tfhop_on_path(lab);
        deployed(lab, &ROOTS[..1]);
        git(lab, &["branch", "--move", "main"]);
        git(lab, &["switch", "--create", BRANCH]);
        lab.replace("envs/a/main.tf", "~> 2.17", "~> 3.1");
        lab.replace("modules/app/main.tf", "< 3", "< 4");
        lab.commit();
        git(lab, &["switch", "main"]);
        lab.write("later.txt", "");
        lab.commit();
        git(lab, &["clone", "--bare", ".", "../origin"]);
    }

    /// Checks the pull request out as `actions/checkout` does: the merge with its base, and no history.
    fn check_out(&self, author: &str) {
        let (lab, origin) = (&self.lab, format!("file://{}", self.lab.outside("origin").display()));
        let in_origin = |arguments: &[&str]| git(lab, &[&["-C", "../origin"], arguments].concat());
        let (head, tree) =
            (in_origin(&["rev-parse", BRANCH]), in_origin(&["merge-tree", "--write-tree", "main", BRANCH]));
        let merge = in_origin(&["commit-tree", &tree, "-p", "main", "-p", &head, "-m", "Merge"]);
        in_origin(&["update-ref", "refs/pull/7/merge", &merge]);
        fs::remove_dir_all(lab.path(".git")).unwrap();
        _ = fs::remove_dir_all(lab.path(".tfhop"));
        git(lab, &["init"]);
        git(lab, &["remote", "add", "origin", &origin]);
        git(lab, &["fetch", "--depth=1", "origin", "refs/pull/7/merge"]);
        git(lab, &["checkout", "--force", "--detach", "FETCH_HEAD"]);
        let repo = json!({ "full_name": "acme/infra" });
        let (head, base) =
            (json!({ "ref": BRANCH, "sha": head, "repo": repo }), json!({ "ref": "main", "repo": repo }));
        let event = json!({ "pull_request": { "number": 7, "user": { "login": author }, "head": head, "base": base } });
        lab.write("../runner/GITHUB_EVENT_PATH", event.to_string());
    }

    /// Runs each step of `action.yml`, and returns their runs.
    fn run(&self, inputs: &[(&str, &str)], steps: std::ops::Range<usize>) -> Vec<Run> {
        let text = fs::read_to_string(repository().join("action.yml")).unwrap();
        let action = &YamlLoader::load_from_str(&text).unwrap()[0];
        self.lab.write("../runner/GITHUB_OUTPUT", "");
        self.lab.write("../runner/GITHUB_STEP_SUMMARY", "");
        let value = |expression: &Yaml| -> String {
            match Vec::from_iter(expression.as_str().unwrap().trim_matches(['$', '{', '}', ' ']).split('.'))[..] {
                ["github", "action_repository"] => "acme/tfhop".into(),
                ["inputs", "token"] => "made-up-token".into(),
                ["inputs", name] => {
                    let given = inputs.iter().find(|input| input.0 == name).map(|input| input.1);
                    given.or(action["inputs"][name]["default"].as_str()).unwrap().into()
                }
                ["steps", "run", "outputs", name] => self.output(name),
                ref other => panic!("{other:?}"),
            }
        };
        let run = |step: &Yaml| {
            let env = step["env"].as_hash().unwrap().iter().map(|(name, text)| (name.as_str().unwrap(), value(text)));
            Run::of(self.lab.command("bash").args(["-ec", step["run"].as_str().unwrap()]).envs(env))
        };
        action["runs"]["steps"].as_vec().unwrap()[steps].iter().map(run).collect()
    }

    fn output(&self, name: &str) -> String {
        let outputs = self.lab.read("../runner/GITHUB_OUTPUT");
        outputs.lines().find_map(|line| line.strip_prefix(&format!("{name}="))).unwrap().to_owned()
    }

    /// The first line of the last request, and the comment in it.
    fn last_comment(&self) -> (String, String) {
        let request = self.github.requests().pop().unwrap();
        assert!(request.contains("Authorization: Bearer made-up-token"));
        let body: Value = serde_json::from_str(request.split_once("\n\n").unwrap().1).unwrap();
        (request.split(" HTTP").next().unwrap().to_owned(), body["body"].as_str().unwrap().to_owned())
    }
}

#[test]
#[ignore = "needs the lab"]
fn a_bots_pull_request_is_completed_and_one_comment_is_kept_up_to_date() {
    let Some(mut job) = Job::new() else { return };
    job.open_pull_request();
    let (lab, github, inputs) = (&job.lab, &job.github, [("arguments", "--var\nname=n\n")]);
    let page = |number| format!("{COMMENTS}?per_page=100&page={number}");
    let status =
        |runs: Vec<Run>, codes: [i32; 3]| Vec::from_iter(runs.into_iter().zip(codes).map(|(run, c)| run.exits(c)));
    let in_origin = |arguments: &[&str]| git(lab, &[&["-C", "../origin"], arguments].concat());
    let raised = in_origin(&["rev-parse", BRANCH]);

    // A person's pull request is only verified, and this one leaves the code broken.
    job.check_out("someone");
    github.answer(&page(1), "200 OK", "[]").answer(COMMENTS, "201 Created", "{}");
    status(job.run(&inputs, 0..3), [0, 2, 0]);
    let (request, first) = job.last_comment();
    assert_eq!((request, in_origin(&["rev-parse", BRANCH])), (format!("POST {COMMENTS}"), raised.clone()));
    assert!(first.ends_with(&lab.read("../runner/GITHUB_STEP_SUMMARY")) && !first.contains("## Verified"), "{first}");

    // The first page is full of copies of the comment, which people have posted.
    let comment = |id, kind| json!({ "id": id, "body": first, "user": { "login": "x", "type": kind } });
    github.answer(&page(1), "200 OK", Value::from(vec![comment(1, "User"); 100]).to_string());
    github.answer(&page(2), "200 OK", json!([comment(2, "Bot")]).to_string());
    github.answer("/repos/acme/infra/issues/comments/2", "200 OK", "{}");
    Run::of(lab.command("curl").args(["--silent", &format!("http://{}{}", github.host, page(1))])).exits(0);
    job.check_out("renovate[bot]");
    lab.write("credentials.json", "{}");
    let runs = status(job.run(&inputs, 0..3), [0, 0, 0]);
    assert!(runs[1].stdout.starts_with("::stop-commands::") && runs[2].said().is_empty(), "{runs:?}");
    let (request, second) = job.last_comment();
    assert!(request == "PATCH /repos/acme/infra/issues/comments/2" && second.contains("## Verified"), "{second}");
    assert_eq!(in_origin(&["rev-parse", &format!("{BRANCH}^@")]), raised);
    let pushed = in_origin(&["diff", "--name-only", &raised, BRANCH]);
    assert!(pushed.contains("envs/a/main.tf") && !pushed.contains("credentials") && !lab.exists("pwned"), "{pushed}");

    // The run that the push starts changes nothing.
    let completed = in_origin(&["rev-parse", BRANCH]);
    job.check_out("renovate[bot]");
    status(job.run(&inputs, 0..3), [0, 0, 0]);
    assert_eq!((in_origin(&["rev-parse", BRANCH]), job.output("status")), (completed, "0".to_owned()));

    status(job.run(&[("arguments", "--no-such-flag")], 0..3), [0, 1, 0]);
    assert!(job.last_comment().1.contains("## Not verified"));
}

#[test]
#[ignore = "needs the lab"]
fn the_release_of_the_actions_own_version_is_installed() {
    let Some(mut job) = Job::new() else { return };
    job.lab.write("tfhop", "a release");
    Run::of(job.lab.command("tar").args(["-czf", "../release", "tfhop"])).exits(0);
    let path = concat!("/acme/tfhop/releases/download/v", env!("CARGO_PKG_VERSION"), "/tfhop-Linux-X64.tar.gz");
    job.github.answer(path, "200 OK", fs::read(job.lab.outside("release")).unwrap());
    let dirs = std::env::split_paths(&std::env::var_os("PATH").unwrap())
        .filter(|dir| !dir.join("tfhop").exists())
        .collect::<Vec<_>>();
    job.lab.set_env("PATH", std::env::join_paths(dirs).unwrap());
    job.run(&[], 0..1).remove(0).exits(0);
    assert_eq!(job.lab.read(&format!("{}/tfhop", job.lab.read("../runner/GITHUB_PATH").trim())), "a release");
}
