//! `tfhop status`, against registries on loopback.

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::acme::{BOX, LOCK, locked, root};
use crate::support::server::Server;

const OK: &str = "200 OK";
const ACME: &str = "/providers/hashicorp/acme/versions";
const RELEASES: &str = r#"{"versions": [{"version": "1.2.0"}, {"version": "2.10.0"}, {"version": "2.9.0"},
    {"version": "3.4.0"}, {"version": "4.0.0"}, {"version": "5.0.0-beta1"}]}"#;

fn project(cli_config: &str) -> Sandbox {
    let code = root("~> 1.2") + BOX + "resource \"acme_tape\" \"t\" {}\n";
    let mut sandbox = Sandbox::acme(&[("main.tf", &code), (LOCK, &locked("acme", "1.2.0")), ("../rc", cli_config)]);
    let config = sandbox.outside("rc");
    sandbox.set_env("TF_CLI_CONFIG_FILE", config);
    sandbox
}

/// A CLI configuration that puts the public registry's services at `host`.
fn services_at(host: &str) -> String {
    let services = format!(r#""providers.v1" = "http://{host}/providers/", "modules.v1" = "http://{host}/modules""#);
    format!("host \"registry.terraform.io\" {{\n  services = {{ {services} }}\n}}\n")
}

fn acme(sandbox: &Sandbox) -> Value {
    sandbox.tfhop(&["status", "--format", "json"]).exits(0).json()["roots"][0]["providers"][0].clone()
}

#[test]
fn shows_versions_and_what_each_hop_would_bring() {
    let server = Server::start();
    server.answer(ACME, OK, RELEASES);
    let sandbox = project(&services_at(&server.host));
    let files = sandbox.files();
    let status = acme(&sandbox);
    assert_eq!([&status["constraint"], &status["locked"], &status["newest"]], ["~> 1.2", "1.2.0", "4.0.0"]);
    let hops: Vec<_> = status["hops"].as_array().unwrap().iter().map(|hop| (&hop["to"], &hop["effort"])).collect();
    let effort = |edits, manual| json!({"edits": edits, "review": 0, "manual": manual});
    assert_eq!(json!(hops), json!([["2.10.0", effort(2, 1)], ["3.4.0", effort(1, 0)], ["4.0.0", null]]));
    sandbox
        .tfhop(&["status"])
        .says("acme ~> 1.2 1.2.0 4.0.0")
        .says("1 → 2 (2.10.0): 2 edits, 0 to review, 1 manual item");
    assert_eq!(sandbox.files(), files);
}

#[test]
fn offline_is_said_once_and_the_rest_still_shown() {
    let sandbox = project("");
    sandbox.write("other/main.tf", root("~> 1.0") + "provider \"bolt\" {}\n");
    for args in [&["status"][..], &["status", "--offline"]] {
        let run = sandbox.tfhop(args).exits(0).says("2 → 3 (3.1.0): 1 edit");
        assert_eq!(run.said().matches("Offline").count(), 1);
    }
    let matrix = sandbox.tfhop(&["status", "--offline", "--format", "json"]).json()["matrix"].clone();
    assert_eq!(matrix, json!({"include": [{"name": ".", "shard": "1/2"}, {"name": "other", "shard": "2/2"}]}));
}

#[test]
fn no_verify_and_offline_use_no_network() {
    let server = Server::start();
    let sandbox = project(&services_at(&server.host));
    sandbox.tfhop(&["status", "--offline"]).exits(0);
    sandbox.hop(&["--to", "2"]).exits(2);
    assert_eq!(server.requests(), [""; 0]);
}

#[test]
fn a_broken_cli_configuration_stops_only_the_registry_requests() {
    let sandbox = project("credentials \"a.io\" {\n  token = unquoted token\n}\n");
    sandbox.tfhop(&["status"]).exits(0).says("rc:2").never_says("unquoted").says("2 → 3");
    sandbox.hop(&["--to", "2"]).exits(2).says("rc:2").says("1.2.0 → 2.5.0");
}

#[test]
fn retries_are_bounded() {
    let (busy, broken) = (Server::start(), Server::start());
    busy.answer(ACME, "429 Slow Down\r\nRetry-After: 0", "").answer(ACME, "503 Busy", "").answer(ACME, OK, RELEASES);
    assert_eq!(acme(&project(&services_at(&busy.host)))["newest"], "4.0.0");
    broken.answer(ACME, "500 Oops\r\nRetry-After: 0", "");
    project(&services_at(&broken.host)).tfhop(&["status"]).exits(0).says("answers 500");
    assert_eq!(broken.requests().len(), 3);
}

#[test]
fn a_silent_or_confused_host_is_given_up_on() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut sandbox = project(&services_at(&silent.local_addr().unwrap().to_string()));
    sandbox.set_env("TF_REGISTRY_CLIENT_TIMEOUT", "1").tfhop(&["status"]).exits(0).says("timed out");
    let server = Server::start();
    server.answer(ACME, OK, "<html>Sign in</html>").answer(ACME, "401 No", "");
    let sandbox = project(&services_at(&server.host));
    sandbox.tfhop(&["status"]).exits(0).says("other than JSON");
    sandbox.tfhop(&["status"]).exits(0).says("terraform login");
}

#[test]
fn a_token_goes_only_to_its_own_host() {
    let (own, other) = (Server::start(), Server::start());
    own.answer(ACME, &format!("302 Found\r\nLocation: http://{}/first", other.host), "");
    other.answer("/first", "302 Found\r\nLocation: /second", "").answer("/second", OK, RELEASES);
    let mut sandbox = project(&services_at(&own.host));
    let credentials = json!({"credentials": {&own.host: {"token": "from-file"}}});
    sandbox.write("../home/.terraform.d/credentials.tfrc.json", credentials.to_string());
    sandbox.set_env("TF_TOKEN_registry_terraform_io", "not-yours");
    assert_eq!(acme(&sandbox)["newest"], "4.0.0");
    sandbox
        .set_env(format!("TF_TOKEN_{}", own.host.replace('.', "_")), "from-env")
        .tfhop(&["status", "-v"])
        .never_says("from-env");
    let token =
        |request: &String| request.lines().find_map(|line| line.strip_prefix("authorization: ")).map(str::to_owned);
    assert_eq!(own.requests().iter().filter_map(token).collect::<Vec<_>>(), ["Bearer from-file", "Bearer from-env"]);
    assert_eq!(other.requests().iter().map(token).collect::<Vec<_>>(), [None, None, None, None]);
}

#[test]
fn a_token_from_the_cli_configuration_bypasses_a_proxy_that_could_read_it() {
    let (own, proxy) = (Server::start(), Server::start());
    own.answer(ACME, OK, RELEASES);
    let mut sandbox = project("");
    let credentials = format!("credentials \"{}\" {{\n  token = \"from-rc\"\n}}\n", own.host);
    sandbox.write(if cfg!(windows) { "../rc" } else { "../home/.terraformrc" }, services_at(&own.host) + &credentials);
    if cfg!(unix) {
        sandbox.set_env("TF_CLI_CONFIG_FILE", "");
    }
    sandbox.set_env("NO_PROXY", "").set_env("HTTP_PROXY", format!("http://{}", proxy.host));
    assert_eq!(acme(&sandbox)["newest"], "4.0.0");
    assert!(own.requests()[0].contains("Bearer from-rc") && proxy.requests().is_empty());
}

#[test]
fn each_root_has_its_own_versions_and_the_matrix_stays_within_256_jobs() {
    let sandbox = project("");
    (0..257).for_each(|n| sandbox.write(&format!("r{n:03}/main.tf"), root("~> 2.1")));
    let status = sandbox.tfhop(&["status", "--offline", "--format", "json"]).exits(0).json();
    let hops = |index: usize| status["roots"][index]["providers"][0]["hops"].as_array().unwrap().len();
    assert_eq!((hops(0), hops(1)), (2, 1));
    let jobs = status["matrix"]["include"].as_array().unwrap();
    assert_eq!((jobs.len(), &jobs[1]), (256, &json!({"name": "r000, r256", "shard": "2/256"})));
}

#[test]
fn discovery_goes_through_the_proxy_to_the_registry_of_the_binary() {
    let proxy = Server::start();
    let mut sandbox = project("");
    std::fs::remove_file(sandbox.path(LOCK)).unwrap();
    sandbox.set_env("HTTPS_PROXY", format!("http://{}", proxy.host));
    sandbox.tfhop(&["status", "--terraform", "terraform"]).exits(0);
    sandbox.tfhop(&["status", "--terraform", "tofu"]).exits(0);
    let asked: Vec<_> =
        proxy.requests().iter().map(|request| request.split(' ').take(2).collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(asked, ["CONNECT registry.terraform.io:443", "CONNECT registry.opentofu.org:443"]);
}

#[test]
fn a_network_mirror_stands_in_for_the_registry() {
    let server = Server::start();
    server.answer("/m/registry.terraform.io/hashicorp/acme/index.json", OK, r#"{"versions": {"2.1.0": {}}}"#);
    server.answer(ACME, OK, RELEASES);
    let mirror = format!("network_mirror {{\n url = \"http://{}/m/\"\n include = [\"hashicorp/*\"]\n}}", server.host);
    let methods =
        format!("provider_installation {{\n{mirror}\ndirect {{ exclude = [\"registry.terraform.io/*/acme\"] }}\n}}\n");
    let status = acme(&project(&(methods + &services_at(&server.host))));
    assert_eq!((&status["newest"], status["hops"].as_array().unwrap().len()), (&json!("2.1.0"), 1));
}

#[test]
fn names_the_first_release_of_a_module_that_allows_a_hop() {
    let server = Server::start();
    let needs = [("1.0.0", "~> 1.0"), ("1.1.0", "~> 1.0"), ("2.0.0", ">= 2.0, < 3.0"), ("2.1.0", "~> 2.2")];
    let release =
        |(version, needs)| json!({"version": version, "root": {"providers": [{"name": "acme", "version": needs}]}});
    server.answer(
        "/modules/team/net/acme/versions",
        OK,
        json!({"modules": [{"versions": needs.map(release)}]}).to_string(),
    );
    server.answer(ACME, OK, RELEASES);
    let sandbox = project(&services_at(&server.host));
    sandbox.write("net.tf", "module \"net\" {\n  source  = \"team/net/acme\"\n  version = \"~> 1.0\"\n}\n");
    let run = sandbox.tfhop(&["status"]).exits(0);
    run.says(
        "blocked by module.net (net.tf:1), which needs ~> 1.0; its version 2.0.0 is the first to allow this 2 → 3",
    )
    .says("none of its releases allows this");
}
