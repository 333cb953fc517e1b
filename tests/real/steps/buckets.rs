//! The aws pack's splits and type edit, with the real providers on moto.

use super::*;
use crate::support::Moto;

const BUCKET: &str = r#"variable "name" {}
variable "expire" {}

resource "aws_s3_bucket" "this" {
  bucket = var.name

  versioning {
    enabled = true
  }

  dynamic "lifecycle_rule" {
    for_each = var.expire ? [7] : []

    content {
      id      = "scratch"
      enabled = true
      prefix  = "scratch/"

      expiration {
        days = lifecycle_rule.value
      }
    }
  }
}

resource "aws_s3_bucket_object" "readme" {
  bucket  = aws_s3_bucket.this.id
  key     = "docs/read me.txt"
  content = "Files under scratch/ may be deleted."
}
"#;

const ROOT: &str = r#"module "team" {
  source   = "./bucket"
  for_each = { billing = true, search = false }

  name   = "team-${each.key}"
  expire = each.value
}
"#;

#[test]
#[ignore = "needs the lab"]
fn buckets_are_split_by_imports_and_objects_keep_their_content() {
    let Some(mut lab) = Lab::with(&["terraform", "moto_server", "aws@3.74.1", "aws@4.67.0"]) else { return };
    let moto = Moto::start(&mut lab);
    lab.set_env("TF_VAR_endpoint", &moto.url);
    lab.copy_in("fixtures/moves/ecr/before", ".");
    lab.replace("provider.tf", "ecr =", "s3  =");
    lab.replace("provider.tf", "  endpoints", "  s3_force_path_style = true\n\n  endpoints");
    lab.write("main.tf", ROOT);
    lab.write("bucket/main.tf", BUCKET);
    lab.deploy(&[]);

    lab.tfhop(&["upgrade", "--provider", "aws", "--to", "4.67.0"]).exits(0).says("Verified");
    lab.terraform(&["init"]);
    let unedited = verbs(&lab.plan(&[]));
    assert!(unedited.iter().all(|verb| ["forget", "import", "update"].contains(&verb.as_str())), "{unedited:?}");

    lab.tfhop(&["state", "apply", "--yes"]).exits(0);
    let expected = [
        "import module.team[\"billing\"].aws_s3_bucket_lifecycle_configuration.this[0]",
        "import module.team[\"billing\"].aws_s3_bucket_versioning.this",
        "import module.team[\"search\"].aws_s3_bucket_versioning.this",
    ];
    assert_eq!(actions(&lab.plan(&[])), expected);
}
