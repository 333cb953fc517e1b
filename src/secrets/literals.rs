//! The secrets that are written out in a text, where no state or plan marks them.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use super::forms::{by_form, settings};
use super::names::Certainty;
use super::scanner::{SHORTEST_NUMBER, scan};
use super::spans;
use super::values::Secrets;
use super::words::{is_ordinary, is_word};
use crate::base::text::decode_lossy;
use crate::hcl::{Expr, Lexer, Token};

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

    /// The text without its secrets, and without `literals`, which lead to a secret elsewhere. Those are found by their
    /// spelling, because the text may have been rewritten since they were read.
    pub fn masked(&self, literals: &[&Expr]) -> Cow<'_, str> {
        let mut secrets = self.secrets.clone();
        if !literals.is_empty() {
            let wanted: HashSet<_> = literals.iter().flat_map(|literal| own_text(literal)).collect();
            let is_wanted =
                |span: &Range<usize>| self.text.get(span.clone()).is_some_and(|t| wanted.contains(t.trim()));
            secrets.extend(value_tokens(&self.text).filter(is_wanted));
        }
        mask(&self.text, secrets)
    }

    /// Adds its secrets, except plain words, which would blank half the report.
    pub fn add_to(&self, secrets: &mut Secrets) {
        let found = self.secrets.iter().map(|span| self.text[span.clone()].trim());
        let is_distinct = |secret: &&str| secret.len() >= 6 && !is_word(secret) && !is_ordinary(secret);
        found.filter(is_distinct).for_each(|secret| secrets.add(secret));
    }
}

impl Secrets {
    /// Adds a string, a number or the text of a template that leads to a secret.
    pub fn add_literal(&mut self, literal: &Expr, certainty: Certainty) {
        literal.as_str().iter().for_each(|text| self.add_guess(text, certainty));
        own_text(literal).for_each(|text| self.add_guess(text, certainty));
    }
}

/// The pieces of text in a literal as they are spelled, without those of the expressions in it.
fn own_text(literal: &Expr) -> impl Iterator<Item = &str> {
    let (text, mut lexer) = (literal.text(), Lexer::new(literal.text()));
    let tokens = std::iter::from_fn(move || lexer.next().map(|(token, span)| (token, span, lexer.depth())));
    let pieces = tokens.filter(|(token, span, depth)| match token {
        Token::Other | Token::HeredocText => *depth == 1,
        Token::Word => *depth == 0 && span.len() >= SHORTEST_NUMBER,
        _ => false,
    });
    pieces.map(|(_, span, _)| text[span].trim()).filter(|piece| piece.contains(char::is_alphanumeric))
}

/// The tokens of `code` that may be text or numbers in a value. The labels of top-level blocks are left out.
fn value_tokens(code: &str) -> impl Iterator<Item = Range<usize>> {
    let (mut lexer, mut is_header) = (Lexer::new(code), true);
    let tokens = std::iter::from_fn(move || lexer.next().map(|(token, span)| (token, span, lexer.depth())));
    tokens.filter_map(move |(token, span, depth)| {
        match token {
            Token::Newline if depth == 0 => is_header = true,
            Token::Equal | Token::Open(_) => is_header = false,
            _ => {}
        }
        let is_number = token == Token::Word && code.as_bytes()[span.start].is_ascii_digit();
        (!is_header && (is_number || matches!(token, Token::Other | Token::HeredocText))).then_some(span)
    })
}

/// A value or a message, which may or may not be code, with whatever reads as a secret masked.
pub fn without_written_secrets(text: &str) -> Cow<'_, str> {
    mask(text, [settings(text), find(text)].concat())
}

fn find(code: &str) -> Vec<Range<usize>> {
    by_form(code).chain(scan(code)).filter(|span| !matches!(&code[span.clone()], "true" | "false")).collect()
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
            r#"password = "${x ? "S3CRET" : "b"}""#,
            r#"password = "a${x == "y" ? "S3CRET" : z ? "S3CRET" : "b"}""#,
            r#"password = var.old_password == "S3CRET" ? "a" : "b""#,
            r#"passwords = x == "y" ? ["S3CRET"] : [for p in ["S3CRET"] : p]"#,
            r#"key_material = "S3CRET""#,
            r#"client_certificate = "S3CRET""#,
            r#"http_password = "S3CRET""#,
            r#"mail_key = "aB3dS3CRETx9Yz1q""#,
            r#"a = "curl -u me:S3CRET x && curl -sSu 'me:S3CRET' x && curl --user=${var.me}:S3CRET x""#,
            r#"a = "mysql -h db -P 3306 --password=S3CRET && mysql -pS3CRET && sshpass -p 'S3CRET' ssh x""#,
            r#"a = "helm install --set db.pass=S3CRET --from-literal=account_key=S3CRET""#,
            r#"a = "curl -H 'Authorization: token S3CRET' https://aB3dS3CRETx9Yz1q@host/?code=S3CRETS3CRETS3CRET""#,
            r#"a = "CREATE USER a WITH PASSWORD 'S3CRET'; <AdminPassword>S3CRET</AdminPassword>""#,
            r#"a = "https://hooks.slack.com/services/T0/B0/S3CRET https://x.webhook.office.com/webhookb2/S3CRET""#,
            r#"a = "https://discord.com/api/webhooks/1/S3CRET https://chat.example.com/hooks/aB3dS3CRETx9Yz1q""#,
            r#"a = ["glpat-S3CRETS3CRETS3CRET", "github_pat_S3CRETS3CRET_S3CRET", "sk_live_S3CRETS3CRETS3CRET"]"#,
            r#"a = ["AIzaS3CRETS3CRETS3CRET", "hvs.S3CRETS3CRETS3CRET", "eyJS3CRETS3CRET.eyJS3CRET.S3CRET"]"#,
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
            let masked = ScannedCode::new(code.as_bytes()).masked(&[]).into_owned();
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
        assert_eq!(ScannedCode::new(code.as_bytes()).masked(&[]).into_owned(), code);
    }

    #[test]
    fn masks_the_secret_and_not_what_selects_it() {
        for (code, expected) in [
            (r#"password = var.env == "eu-1" ? "a" : "b""#, r#"password = var.env == "eu-1" ? "*" : "*""#),
            (r#"token = lookup(var.all["eu-1"], "db", "my_token")"#, r#"token = lookup(var.all["eu-1"], "db", "*")"#),
            (r#"token = coalesce(file("a/b.txt"), "my_token")"#, r#"token = coalesce(file("a/b.txt"), "*")"#),
            (r#"a = "docker run -u 1000:1000 --token abcd""#, r#"a = "docker run -u 1000:1000 --token *""#),
        ] {
            assert_eq!(ScannedCode::new(code.as_bytes()).masked(&[]).replace(Secrets::MASK, "*"), expected);
        }
        let error = "attribute \"password\": string required, and token: value must be known.";
        assert_eq!(without_written_secrets(error), error);
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn keeps_every_line_of_any_text(code in r#"(password|sensitive| = |"| == |\?|value|\$\{|[{}()\[\]#\\é,:]|<<E|\nE\n|\n|/\*|\*/){0,40}"#) {
            prop_assert_eq!(ScannedCode::new(code.as_bytes()).masked(&[]).into_owned().matches('\n').count(), code.matches('\n').count());
        }
    }
}
