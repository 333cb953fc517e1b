//! The secrets that are written out in a text, where no state or plan marks them.

use std::borrow::Cow;
use std::ops::Range;

use super::forms::{by_form, settings};
use super::scanner::scan;
use super::spans;
use super::values::Secrets;
use crate::base::text::decode_lossy;

/// Adds the secrets that are written out in these files.
pub fn add_written_secrets<'a>(files: impl Iterator<Item = &'a [u8]>, secrets: &mut Secrets) {
    files.for_each(|bytes| ScannedCode::new(bytes).add_to(secrets));
}

/// One HCL or JSON text, valid or not, with the places of its secrets.
#[derive(Clone)]
pub struct ScannedCode<'a> {
    text: Cow<'a, str>,
    secrets: Vec<Range<usize>>,
}

impl<'a> ScannedCode<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let text = decode_lossy(bytes);
        Self { secrets: spans::merged(find(&text)), text }
    }

    pub fn without_secrets(bytes: &'a [u8]) -> Self {
        Self { text: decode_lossy(bytes), secrets: Vec::new() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn masked(&self) -> Cow<'_, str> {
        mask(&self.text, self.secrets.clone())
    }

    /// Adds its secrets, except plain words, which would blank half the report.
    pub fn add_to(&self, secrets: &mut Secrets) {
        let is_word = |text: &str| text.len() < 16 && text.chars().skip(1).all(|c| c.is_ascii_lowercase() || c == '_');
        let found = self.secrets.iter().map(|span| self.text[span.clone()].trim());
        found.filter(|secret| secret.len() >= 6 && !is_word(secret)).for_each(|secret| secrets.add(secret));
    }
}

/// A value or a message, which may or may not be code, with whatever reads as a secret masked.
pub fn without_written_secrets(text: &str) -> Cow<'_, str> {
    mask(text, settings(text).chain(find(text)).collect())
}

fn find(code: &str) -> Vec<Range<usize>> {
    by_form(code).chain(scan(code)).collect()
}

/// Every line keeps its number and its indentation.
fn mask(text: &str, secrets: Vec<Range<usize>>) -> Cow<'_, str> {
    if secrets.is_empty() {
        return text.into();
    }
    let mask_line = |line: &str| match line.trim() {
        "" => line.to_owned(),
        secret => line.replacen(secret, Secrets::MASK, 1),
    };
    spans::replace(text, secrets, |secret| secret.split_inclusive('\n').map(mask_line).collect()).into()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn masks_secrets_however_they_are_written() {
        for code in [
            "administrator_login_password = \"S3CRET\"",
            "r \"a\" { password = var.x != null ? var.x : \"S3CRET\" }",
            "settings = {\n  \"DB_PASSWORD\" = \"S3CRET\", apiKey = \"a${var.b}S3CRET\"\n}",
            "variable \"x\" {\n  default = { a = \"S3CRET\" }\n  sensitive = true\n}",
            "variable \"db_password\" {\r\n  default = \"S3CRET\"\r\n}",
            "set {\n  value = \"S3CRET\"\n  name = \"auth.rootPassword\"\n}",
            "set_sensitive = [{ name = \"x\", value = \"S3CRET\" }]",
            "resource \"vault_secret\" \"a\" {\n  data = { x = \"S3CRET\" }\n}",
            "x = sensitive(\"S3CRET\")",
            "token = lookup(var.a, \"token\", \"S3CRET\")",
            "private_key = <<-EOT\n  S3CRET\n  S3CRET\n  EOT\n",
            "values = [<<EOT\nauth:\n  password: S3CRET\nEOT\n]",
            "url = \"postgres://me:S3CRET@host\"\nx = \"Server=a;Password=S3CRET;\"",
            "# password = \"S3CRET\"\n/* old\n secret = \"S3CRET\" */",
            r#"command = "PGPASSWORD='S3CRET' psql && PGPASSWORD=\"S3CRET\" psql && DB_PASS=S3CRET run --password S3CRET""#,
            r#"body = "{\"user\": \"me\", \"password\": \"a S3CRET\"}""#,
            "x = \"Server = a; Password = S3CRET;\" # password: S3CRET",
            "url = \"amqp://me:S3/CRET@host\"",
            "resource \"parameter\" \"a\" {\n  value = \"S3CRET\"\n  type = \"SecureString\"\n}",
            "a = \"AKIAS3CRETS3CRETS3CR\"",
            "a = \"ghp_S3CRETS3CRETS3CRETS3CRETS3CRET\"",
            "a = \"xoxb-S3CRETS3CRET\"",
            "a = \"Bearer S3CRETS3CRETS3CRET\"",
            "a = \"https://host/?sig=S3CRET\"",
            "a = <<E\n-----BEGIN PRIVATE KEY-----\nS3CRET\n-----END PRIVATE KEY-----\nE\n",
            "variable \"a\" {\n  ephemeral = true\n  default = \"S3CRET\"\n}",
            "dbPwd = \"S3CRET\"",
            "x = (var.password == \"S3CRET\")",
            "x = 1 /* never closed\npassword = \"S3CRET\"",
            "x = <<NEVER_CLOSED\npassword: a S3CRET",
            "x = <<A\n${<<B\npassword: a S3CRET\nB\n}\nA\n",
            "variable \"token\" {\n  default = [\"S3CRET",
            "r { password = var.a ? f(1)) : \"S3CRET\" }",
            "x = { name = \"password\"), value = \"S3CRET\" }",
            "x = <<E\n{ \"name\": \"token\", \"x\": ), \"value\": \"S3CRET\" }\nE\n",
            "x = { \"API-Key\" = \"S3CRET\" }",
            "{\"resource\": {\"a\": {\"b\": {\"password\": \"S3\\\"CRET\"}}}}",
        ] {
            let masked = ScannedCode::new(code.as_bytes()).masked().into_owned();
            assert!(!masked.contains("CRET") && masked.contains(Secrets::MASK), "{masked}");
        }
    }

    #[test]
    fn finds_a_literal_under_each_kind_of_secret_name() {
        let names = "pass pw pwd psk pat sas dsn passwd passphrase secret token credential authorization conn_str \
            ConnectionString webhook apiKey routing-key";
        for name in names.split(' ') {
            assert_eq!(find(&format!("x = 1\n{name} = \"a\"")).len(), 1, "{name}");
        }
    }

    #[test]
    fn leaves_the_rest_readable() {
        let code = "key = \"prod.tfstate\"\npassword = var.all[\"password\"]\nsecret_name = \"db\"\n\
            variable \"password\" {\n  description = \"Of the database\"\n}\nhttp_tokens = \"required\"\nsku = \"Basic\"\n\
            output \"a\" {\n  value = \"open\"\n  sensitive = false\n}\n\
            # password = random_password.main.result\nurl = \"https://host:443/a@b\"\narn = \"arn:x:secret:db-1234\"";
        assert_eq!(ScannedCode::new(code.as_bytes()).masked().into_owned(), code);
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn keeps_every_line_of_any_text(code in r#"(password|sensitive| = |"|\$\{|[{}()\[\]#\\é,:]|<<E|\nE\n|\n|/\*|\*/){0,40}"#) {
            prop_assert_eq!(ScannedCode::new(code.as_bytes()).masked().into_owned().matches('\n').count(), code.matches('\n').count());
        }
    }
}
