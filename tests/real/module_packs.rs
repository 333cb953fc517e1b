//! The pack that a module ships, on a real state, with inputs in every form.

use crate::support::toy::fleet_repository;
use crate::support::{Lab, Run, actions};

const VALUES: &str = r#"
variable "untyped" {
  type = any
  default = {
    full  = { cores = 1, conditions = [{ test = "up" }], disk = [{ volume_size = 5 }], placement = { zone = "a" }, classic = true }
    plain = {}
    off   = { disk = [], monitoring = false }
  }
}

variable "typed" {
  type    = map(object({ cores = number, conditions = optional(list(object({ test = string })), []) }))
  default = { a = { cores = 3, conditions = [{ test = "typed" }] }, b = { cores = 5 } }
}

variable "ports" {
  default = [{ number = 80 }, { number = 443 }]
}

locals {
  server = { conditions = [{ test = "local" }], disk = [{ volume_size = 7 }] }
}
"#;

const SERVERS: [&str; 5] = [
    "{ a = { conditions = [{ test = \"x\" }], disk = [{ volume_size = 1 }], placement = { zone = \"z\" } }, b = {} }",
    "var.untyped",
    "var.typed",
    "{ a = local.server, b = merge(local.server, { cores = 9, conditions = [] }) }",
    "merge({ for name in [\"a\", \"b\"] : name => { conditions = [{ test = name }] } }, length(var.ports) > 1 ? { c = local.server } : {})",
];

/// Returns the module's source without its `ref`.
fn deploy(lab: &Lab) -> String {
    let source = format!("git::file://{}", fleet_repository(lab, true).display());
    let call = |name: &str, submodule: &str, body: &str| {
        format!("module \"{name}\" {{\n  source = \"{source}{submodule}?ref=v1.0.0\"\n  {body}\n}}\n")
    };
    let of_servers = |(at, servers)| {
        call(&format!("servers{at}"), "", &format!("fleet_name = \"f\"\n  monitoring = true\n  servers = {servers}"))
    };
    let repeated = "for_each = toset([\"a\", \"b\"])\n  fleet_name = each.key\n  ports = var.ports\n  seeded = true\n  \
        delete_timeout = \"1m\"\n  firewall = { ssh = { direction = \"in\" } }";
    let calls = [
        SERVERS.into_iter().enumerate().map(of_servers).collect(),
        call("repeated", "", repeated),
        call("single", "", "fleet_name = \"s\"\n  ports = [{ number = 22 }]"),
        call("zones", "//modules/zones", "zones = { shop = { domain = \"shop.test\" }, mail = {} }"),
    ];
    let reads = "[module.zones.domains, module.zones.domains[\"shop\"], module.single.fleet_name, module.repeated[\"a\"].port_numbers[1]]";
    lab.write("main.tf", format!("{VALUES}{}output \"all\" {{\n  value = {reads}\n}}\n", calls.concat()));
    lab.deploy(&[]);
    source
}

fn upgrade(lab: &Lab, source: &str) -> Run {
    lab.tfhop(&["upgrade", "--module", &format!("{source}@2.0.0"), "--terraform", &lab.binary])
}

#[test]
#[ignore = "needs the lab"]
fn a_shipped_pack_keeps_every_object_and_value() {
    for binary in ["terraform", "tofu"] {
        let Some(lab) = Lab::with(&[binary, "null@3.2.4"]) else { return };
        let source = deploy(&lab);
        upgrade(&lab, &source).exits(0).says("Each statement gets a name").never_says("tfhop/repair");
        let files = lab.files();
        upgrade(&lab, &source).exits(0);
        assert_eq!(lab.files(), files);

        lab.terraform(&["init"]);
        let planned = actions(&lab.plan(&[]));
        let is_declared = |action: &&String| action.ends_with(".policy") || action.ends_with(".pause");
        let (words, count) =
            (["move", "import", "forget"], |word| planned.iter().filter(|it| it.starts_with(word)).count());
        assert_eq!(words.map(count), [7, 2, 4], "{binary}: {planned:#?}");
        assert_eq!(planned.len(), 13 + planned.iter().filter(is_declared).count(), "{binary}: {planned:#?}");

        lab.deploy(&[]);
        lab.tfhop(&["clean", "--terraform", binary]).exits(0);
        assert_eq!((lab.exists("tfhop-steps.tf"), actions(&lab.plan(&[]))), (false, Vec::new()));
    }
}

#[test]
#[ignore = "needs the lab"]
fn a_declared_key_excuses_no_other_change_to_its_document() {
    let Some(lab) = Lab::with(&["terraform", "null@3.2.4"]) else { return };
    let source = deploy(&lab);
    lab.replace("../fleet/main.tf", "Action = \"read\"", "Action = \"write\"");
    for arguments in [&["commit", "--all", "--message", "Widen the policy"][..], &["tag", "--force", "v2.0.0"]] {
        Run::of(lab.command("git").args(["-C", "../fleet"]).args(arguments)).exits(0);
    }
    upgrade(&lab, &source).exits(2).says("write").never_says("Each statement gets a name");
}
