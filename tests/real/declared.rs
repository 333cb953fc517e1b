//! A difference that is harmless has its reason, and the reason covers no other.

use crate::rehearsal::{commit, judged, verify};
use crate::support::{Kubernetes, Lab, Moto, Run};

const RELEASES: &str = r#"terraform {
  required_providers {
    helm = { source = "hashicorp/helm", version = "2.17.0" }
  }
}
provider "helm" {
  kubernetes {
    host = "URL"
  }
}
resource "helm_release" "bare" {
  name  = "bare"
  chart = "./chart"
}
resource "helm_release" "full" {
  name  = "full"
  chart = "./chart"
  set {
    name  = "z"
    value = "first"
  }
  set {
    name  = "a"
    value = true
    type  = "string"
  }
  set_sensitive {
    name  = "y"
    value = "Canary-1"
  }
  set_sensitive {
    name  = "b"
    value = "Canary-2"
  }
  set_list {
    name  = "l"
    value = ["b", "a"]
  }
  postrender {
    binary_path = "/bin/cat"
  }
}
"#;

/// The top-level arguments whose differences count against the upgrade.
fn counted(run: &Run) -> Vec<String> {
    let argument = |line: &String| {
        let path = line.strip_prefix("upgrade update helm_release.full ")?;
        Some(path.split(['[', '.']).next()?.to_owned())
    };
    let mut found: Vec<_> = judged(run).1.iter().filter_map(argument).collect();
    found.dedup();
    found
}

#[test]
#[ignore = "needs the lab"]
fn helm_3_may_reorder_the_values_of_a_release_but_not_change_them() {
    let Some(lab) = Lab::with(&["terraform", "helm@2.17.0", "helm@3.1.2"]) else { return };
    let cluster = Kubernetes::start(&lab);
    lab.write("chart/Chart.yaml", "apiVersion: v2\nname: c\nversion: 1.0.0\n");
    lab.write("main.tf", RELEASES.replace("URL", &cluster.url));
    lab.deploy(&[]);
    let run = lab.tfhop(&["upgrade", "--provider", "helm@3.1.2", "--format", "json"]).exits(0);
    assert!(judged(&run).1.contains(&"declared update helm_release.full set[0].name".to_owned()), "{}", run.stdout);

    for (old, new) in
        [("first", "other"), ("Canary-2", "Canary-3"), ("\"b\", \"a\"", "\"a\", \"b\""), ("/bin/cat", "/bin/tac")]
    {
        lab.replace("main.tf", old, new);
    }
    let run = verify(&lab, &[]).exits(2).never_says("Canary");
    assert_eq!(counted(&run), ["postrender", "set", "set_list", "set_sensitive"]);
}

#[test]
#[ignore = "needs the lab"]
fn a_dynamic_block_that_leaves_the_code_is_reported_although_the_plan_is_empty() {
    let Some(mut lab) = Lab::with(&["terraform", "git", "moto_server", "aws@3.74.1"]) else { return };
    let moto = Moto::start(&mut lab);
    let provider = format!(
        r#"terraform {{
  required_providers {{
    aws = {{ source = "hashicorp/aws", version = "3.74.1" }}
  }}
}}
provider "aws" {{
  s3_force_path_style         = true
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
  endpoints {{
    s3 = "{}"
  }}
}}
"#,
        moto.url
    );
    let bucket =
        |settings| format!("{provider}resource \"aws_s3_bucket\" \"b\" {{\n  bucket = \"kept\"\n{settings}}}\n");
    lab.write("main.tf", bucket("dynamic \"versioning\" {\nfor_each = [1]\ncontent {\nenabled = true\n}\n}\n"));
    lab.deploy(&[]);
    commit(&lab, lab.dir());
    lab.write("main.tf", bucket(""));
    let run = verify(&lab, &["--base", "HEAD"]).exits(0).says("aws_s3_bucket.b no longer sets `versioning`");
    assert_eq!(run.json()["findings"][0]["kind"], "review");
}
