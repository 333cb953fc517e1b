//! The parts of the registry protocols that need TLS or Terraform.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use crate::support::acme::{requires, root};
use crate::support::server::Server;
use crate::support::{Lab, Run};

#[test]
#[ignore = "needs the lab"]
fn a_private_host_is_discovered_over_tls_that_the_system_trusts() {
    let Some(mut lab) = Lab::with(&["openssl"]) else { return };
    let certificate = "req -x509 -newkey rsa:2048 -nodes -keyout ../key -out ../cert -subj /CN=test \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    Run::of(lab.command("openssl").args(certificate.split_whitespace())).exits(0);
    lab.write(".well-known/terraform.json", r#"{"providers.v1": "../api/"}"#);
    lab.write("api/team/acme/versions", r#"{"versions": [{"version": "1.7.0"}]}"#);
    let serve = "s_server -WWW -accept 127.0.0.1:0 -key ../key -cert ../cert";
    let mut server =
        lab.command("openssl").args(serve.split(' ')).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines().map_while(Result::ok);
    let host = lines.find_map(|line| line.strip_prefix("ACCEPT ").map(str::to_owned)).unwrap_or_default();

    lab.write("main.tf", root("~> 1.0").replace("hashicorp", &format!("{host}/team")));
    lab.write("../terraformrc", "");
    let untrusted = lab.tfhop(&["status"]);
    let certificate = lab.outside("cert");
    let trusted = lab.set_env("SSL_CERT_FILE", certificate).tfhop(&["status"]);
    server.kill().and_then(|()| server.wait()).unwrap();
    untrusted.exits(0).says("certificate").never_says("1.7.0");
    trusted.exits(0).says("acme ~> 1.0 none 1.7.0");
}

#[test]
#[ignore = "needs the lab"]
fn releases_are_downloaded_where_the_registry_does_not_say_what_they_need() {
    let Some(lab) = Lab::with(&["terraform", "helm@3.1.2"]) else { return };
    let server = Server::start();
    let releases = [("1.0.0", "~> 2.0"), ("1.1.0", "~> 2.9"), ("2.0.0", ">= 2.9"), ("3.0.0", ">= 3.0")];
    for (version, needs) in releases {
        lab.write(&format!("../{version}/main.tf"), requires(needs).replace("acme", "helm"));
        let location = format!("204 No Content\r\nX-Terraform-Get: file://{}", lab.outside(version).display());
        server.answer(&format!("/team/app/helm/{version}/download"), &location, "");
    }
    let versions = json!({"modules": [{"versions": releases.map(|(version, _)| json!({"version": version}))}]});
    server.answer("/team/app/helm/versions", "200 OK", versions.to_string());
    let host =
        format!("host \"modules.test\" {{\n  services = {{ \"modules.v1\" = \"http://{}/\" }}\n}}\n", server.host);
    lab.write("../terraformrc", lab.read("../terraformrc") + &host);
    let call = "module \"app\" {\n  source  = \"modules.test/team/app/helm\"\n  version = \"~> 1.0\"\n}\n";
    lab.write("main.tf", root("~> 2.17").replace("acme", "helm") + call);
    lab.tfhop(&["status"]).exits(0).says("which needs ~> 2.9; its version 2.0.0 is the first to allow this");
}
