//! A made-up provider with a small pack, for tests that are not about any real provider's rules.

use super::{Run, Sandbox};

pub const LOCK: &str = ".terraform.lock.hcl";

const V2: &str = r##"
[[rule]]
resource = "acme_box"
move = "colour"
to = "color"
note = "The spelling changed."
guide = "#color"

[[rule]]
resource = "acme_disk"
set = "size"
value = "1"
note = "The default became 10."

[[rule]]
resource = "acme_disk"
set = "tls"
value = "false"
security = true
note = "The default became true."

[[rule]]
resource = "acme_tape"
flag = true
manual = "Tapes are retired."

[[rule]]
resource = "acme_box"
move = "label"
to = "title"
removed = "never"
deprecated = "2.0.0"
"##;

const V3: &str = "[[rule]]\nresource = \"acme_box\"\nmove = \"color\"\nto = \"paint\"\n";

pub const BOX: &str = "resource \"acme_box\" \"a\" {\n  colour = \"red\"\n}\n";

/// A `terraform` block that requires acme.
pub fn requires(constraint: &str) -> String {
    let provider = format!("acme = {{ source = \"hashicorp/acme\", version = \"{constraint}\" }}");
    format!("terraform {{\n  required_providers {{\n    {provider}\n  }}\n}}\n")
}

/// The same with a provider block, which makes a root.
pub fn root(constraint: &str) -> String {
    requires(constraint) + "provider \"acme\" {}\n"
}

pub fn locked(name: &str, version: &str) -> String {
    format!(
        "provider \"registry.terraform.io/hashicorp/{name}\" {{\n  version = \"{version}\"\n  hashes = [\n    \"h1:old\",\n  ]\n}}\n"
    )
}

pub fn calls(source: &str) -> String {
    format!("module \"m\" {{\n  source = \"{source}\"\n}}\n")
}

impl Sandbox {
    /// With packs for acme 1 → 2 (checked against 2.5.0) and 2 → 3, which `tfhop.toml` names.
    pub fn acme(files: &[(&str, &str)]) -> Self {
        let sandbox = Self::with_files(files);
        sandbox.write_pack("acme", 2, "2.5.0", V2);
        sandbox.write_pack("acme", 3, "3.1.0", V3);
        sandbox.settings("");
        sandbox
    }

    pub fn write_pack(&self, name: &str, major: u64, checked: &str, rules: &str) {
        let header =
            format!("format = 1\nprovider = \"{name}\"\naddresses = [\"hashicorp/{name}\"]\nto = \"{checked}\"\n");
        self.write(&format!("../packs/{name}/v{major}/pack.toml"), header + "guide = \"https://example.com/guide\"\n");
        self.write(&format!("../packs/{name}/v{major}/rules.toml"), rules);
    }

    pub fn settings(&self, more: &str) {
        self.write("tfhop.toml", format!("rules = [\"../packs\"]\n{more}"));
    }

    /// Upgrades acme offline.
    pub fn hop(&self, args: &[&str]) -> Run {
        self.tfhop(&[&["upgrade", "--provider", "acme", "--no-verify"], args].concat())
    }

    /// Makes the directory a repository if it is none, commits everything, and gives the commit.
    pub fn commit(&self) -> String {
        let git = |args: &[&str]| {
            let identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"];
            Run::of(self.command("git").args(identity).args(args)).exits(0).stdout
        };
        git(&["init", "--quiet"]);
        git(&["add", "--all"]);
        git(&["commit", "--quiet", "--allow-empty", "--message", "test"]);
        git(&["rev-parse", "HEAD"]).trim().to_owned()
    }
}
