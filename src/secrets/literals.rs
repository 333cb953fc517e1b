//! Finds the secrets that are written out in code, where no state or plan marks them.

use std::borrow::Cow;
use std::ops::Range;

use super::Secrets;
use super::forms::{Suspicion, by_form, is_secret_name, settings};
use crate::hcl::is_word_byte;

/// Attributes that hold a secret where their block says that it is about one.
const PAYLOADS: [&str; 8] = ["value", "default", "data", "binary_data", "data_json", "content", "plaintext", "text"];
const DEEPEST_TEMPLATE: usize = 32;

/// The secrets of one HCL or JSON text.
pub struct Literals<'a> {
    text: &'a str,
    /// Sorted, and apart from each other.
    spans: Vec<Range<usize>>,
}

/// The inside of one pair of brackets. Its ranges are of [`Scanner::literals`].
#[derive(Default)]
struct Frame<'a> {
    closer: u8,
    /// The block or object is about a secret.
    marked: bool,
    /// It is an index, or an argument list other than of `sensitive`.
    is_operand: bool,
    payloads: Vec<Range<usize>>,
    /// The attribute that is being read, and its first literal.
    attribute: Option<(&'a str, usize)>,
    /// The words and strings since the line began.
    header: Vec<&'a str>,
}

struct Scanner<'a> {
    text: &'a str,
    at: usize,
    /// The pieces of text in strings and heredocs, and long numbers.
    literals: Vec<Range<usize>>,
    found: Vec<Range<usize>>,
}

impl<'a> Literals<'a> {
    pub fn find(text: &'a str) -> Self {
        let suspicion = Suspicion::of(text);
        let mut found = if suspicion.of_name { Scanner::scan(text, 0) } else { Vec::new() };
        found.extend(suspicion.of_form.then(|| by_form(text)).into_iter().flatten());
        Self::of(text, found)
    }

    /// For a message or a value, which may or may not be code.
    pub fn find_in_prose(text: &'a str) -> Self {
        Self::of(text, settings(text).chain(Self::find(text).spans).collect())
    }

    fn of(text: &'a str, mut found: Vec<Range<usize>>) -> Self {
        found.sort_by_key(|span| span.start);
        let mut spans: Vec<Range<usize>> = Vec::new();
        for span in found {
            match spans.last_mut() {
                Some(last) if span.start <= last.end => last.end = last.end.max(span.end),
                _ => spans.push(span),
            }
        }
        Self { text, spans }
    }

    /// Those that are worth hiding wherever else they occur. A plain word would blank half the report.
    pub fn distinctive(&self) -> impl Iterator<Item = &'a str> {
        let is_word = |text: &str| text.len() < 16 && text.chars().skip(1).all(|c| c.is_ascii_lowercase() || c == '_');
        self.spans.iter().map(|span| self.text[span.clone()].trim()).filter(move |s| s.len() >= 6 && !is_word(s))
    }

    /// The text without them, line for line.
    pub fn masked(&self) -> Cow<'a, str> {
        if self.spans.is_empty() {
            return Cow::Borrowed(self.text);
        }
        let (mut masked, mut done) = (String::with_capacity(self.text.len()), 0);
        for span in &self.spans {
            masked.push_str(&self.text[done..span.start]);
            for line in self.text[span.clone()].split_inclusive('\n') {
                match line.trim() {
                    "" => masked.push_str(line),
                    secret => masked.push_str(&line.replacen(secret, Secrets::MASK, 1)),
                }
            }
            done = span.end;
        }
        Cow::Owned(masked + &self.text[done..])
    }
}

impl<'a> Scanner<'a> {
    fn scan(text: &'a str, depth: usize) -> Vec<Range<usize>> {
        let mut scanner = Self { text, at: 0, literals: Vec::new(), found: Vec::new() };
        scanner.code(0, depth);
        std::mem::take(&mut scanner.literals).into_iter().for_each(|literal| scanner.settings(literal));
        scanner.found
    }

    fn settings(&mut self, span: Range<usize>) {
        let found = settings(self.text.get(span.clone()).unwrap_or_default());
        self.found.extend(found.map(|value| value.start + span.start..value.end + span.start));
    }

    /// Reads up to and over `closer`.
    fn code(&mut self, closer: u8, depth: usize) {
        let bytes = self.text.as_bytes();
        let mut frames: Vec<Frame> = Vec::new();
        frames.push(Frame { closer, ..Frame::default() });
        while let (Some(&byte), Some(frame)) = (bytes.get(self.at), frames.last_mut()) {
            let (start, rest) = (self.at, &bytes[self.at..]);
            self.at += 1;
            match byte {
                b'#' | b'/' if byte == b'#' || rest.starts_with(b"//") => self.comment(start + 1, "\n", depth),
                b'/' if rest.starts_with(b"/*") => self.comment(start + 2, "*/", depth),
                b'"' => {
                    let first = self.literals.len();
                    self.template(None, depth);
                    let after = self.text[self.at..].trim_start_matches(' ');
                    let is_key = frame.attribute.is_none() && frame.closer == b'}' && after.starts_with(['=', ':']);
                    if is_key || (frame.is_operand && names_something(&self.text[start + 1..self.at])) {
                        self.literals.truncate(first);
                    }
                    frame.header.push(self.text[start..self.at].trim_matches('"'));
                }
                b'<' if rest.starts_with(b"<<") => {
                    let line = self.text[start + 2..].split_inclusive('\n').next().unwrap_or_default();
                    let tag = line.trim().trim_start_matches('-');
                    if !tag.is_empty() && tag.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-') {
                        self.at = start + 2 + line.len();
                        self.heredoc(tag, depth);
                    }
                }
                b'=' | b':' if frame.attribute.is_none() => {
                    frame.attribute = frame.header.last().map(|&name| (name, self.literals.len()));
                    frame.header.clear();
                }
                b'{' | b'[' | b'(' => {
                    let called = frame.header.last().copied().filter(|_| byte == b'(');
                    let named = frame.header.iter().chain(frame.attribute.as_ref().map(|(name, _)| name));
                    let inner = Frame {
                        closer: if byte == b'(' { b')' } else { byte + 2 },
                        marked: byte == b'{' && named.clone().any(|name| is_secret_name(name)),
                        is_operand: byte != b'{' && !frame.header.is_empty() && called != Some("sensitive"),
                        attribute: called.filter(|name| *name == "sensitive").map(|name| (name, self.literals.len())),
                        ..Frame::default()
                    };
                    frames.push(inner);
                }
                b'\n' | b',' if !matches!(frame.closer, b')' | b']') => self.end_attribute(frame),
                b',' => frame.header.clear(),
                _ if byte == frame.closer => {
                    self.end_frame(frame);
                    frames.pop();
                }
                _ if byte.is_ascii_alphanumeric() || byte == b'_' => {
                    self.at += bytes[self.at..].iter().take_while(|&&byte| is_word_byte(byte)).count();
                    if byte.is_ascii_digit() && self.at - start >= 6 {
                        self.literals.push(start..self.at);
                    }
                    frame.header.push(&self.text[start..self.at]);
                }
                _ => {}
            }
        }
        frames.iter_mut().for_each(|frame| self.end_frame(frame));
    }

    /// Code that was commented out keeps its secrets.
    fn comment(&mut self, start: usize, end: &str, depth: usize) {
        let length = self.text[start..].find(end).unwrap_or(self.text.len() - start);
        self.at = start + length + if end == "\n" { 0 } else { end.len().min(self.text.len() - start - length) };
        self.settings(start..start + length);
        self.inner(start..start + length, depth);
    }

    /// Searches text that may itself be code or JSON.
    fn inner(&mut self, span: Range<usize>, depth: usize) {
        let text = self.text[span.clone()].trim_start_matches(['#', '/']);
        let offset = span.end - text.len();
        if depth < DEEPEST_TEMPLATE && text.contains('"') {
            let inner = Scanner::scan(text, depth + DEEPEST_TEMPLATE / 2);
            self.found.extend(inner.into_iter().map(|found| found.start + offset..found.end + offset));
        }
    }

    fn heredoc(&mut self, tag: &str, depth: usize) {
        let start = self.at;
        let lines = self.text[start..].split_inclusive('\n').take_while(|line| line.trim() != tag);
        let end = start + lines.map(str::len).sum::<usize>();
        self.template(Some(end), depth);
        self.inner(start..end, depth);
        let mut offset = start;
        for line in self.text[start..end].split_inclusive('\n') {
            if let Some((name, value)) = line.split_once([':', '='])
                && !name.trim_start().contains(['{', ','])
                && !value.trim().trim_matches(['"', '\'']).starts_with(['$', '{', '['])
                && is_secret_name(name.trim().trim_matches('"'))
            {
                let value = value.trim_start().trim_start_matches(['"', '\'']);
                let first = offset + line.len() - value.len();
                self.found.push(first..first + value.trim_end().trim_end_matches(['"', '\'', ',']).len());
            }
            offset += line.len();
        }
        self.at = self.at.max(end);
    }

    /// Reads a heredoc up to `end`, or a string up to and over its quote.
    fn template(&mut self, end: Option<usize>, depth: usize) {
        let bytes = &self.text.as_bytes()[..end.unwrap_or(self.text.len())];
        let mut start = self.at;
        while let Some(rest) = bytes.get(self.at..).filter(|rest| !rest.is_empty()) {
            match rest {
                [b'"' | b'\n', ..] if end.is_none() => break,
                [b'\\', b'"' | b'\\', ..] if end.is_none() => self.at += 2,
                [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => self.at += 3,
                [b'$' | b'%', b'{', ..] if depth < DEEPEST_TEMPLATE => {
                    self.literals.push(start..self.at);
                    self.at += 2;
                    self.code(b'}', depth + 1);
                    start = self.at;
                }
                _ => self.at += 1,
            }
        }
        self.literals.push(start..self.at);
        self.at += usize::from(end.is_none() && bytes.get(self.at) == Some(&b'"'));
    }

    fn end_attribute(&mut self, frame: &mut Frame<'a>) {
        if let Some((name, first)) = frame.attribute.take() {
            let literals = first..self.literals.len();
            match name {
                "sensitive" | "ephemeral" if frame.closer == b'}' => frame.marked |= frame.header[..] != ["false"],
                "type" => frame.marked |= frame.header[..] == ["SecureString"],
                "name" | "key" => frame.marked |= frame.header.iter().any(|value| is_secret_name(value)),
                _ if PAYLOADS.contains(&name) => frame.payloads.push(literals),
                _ if !literals.is_empty() && is_secret_name(name) => self.hide(literals),
                _ => {}
            }
        }
        frame.header.clear();
    }

    fn end_frame(&mut self, frame: &mut Frame<'a>) {
        self.end_attribute(frame);
        if frame.marked {
            frame.payloads.drain(..).for_each(|literals| self.hide(literals));
        }
    }

    fn hide(&mut self, literals: Range<usize>) {
        self.found.extend(self.literals[literals].iter().filter(|span| !span.is_empty()).cloned());
    }
}

/// Whether a string, given with its closing quote, reads as a key such as that of `lookup(x, "password")`.
fn names_something(string: &str) -> bool {
    let name = string.trim_end_matches('"');
    name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_') && is_secret_name(name)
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
            "x = { \"API-Key\" = \"S3CRET\" }",
            "{\"resource\": {\"a\": {\"b\": {\"password\": \"S3\\\"CRET\"}}}}",
        ] {
            let masked = Literals::find(code).masked();
            assert!(!masked.contains("CRET") && masked.contains(Secrets::MASK), "{masked}");
        }
    }

    #[test]
    fn the_quick_look_misses_no_secret_name() {
        let names = "pass pw pwd psk pat sas dsn passwd passphrase secret token credential authorization conn_str \
            ConnectionString webhook apiKey routing-key";
        for name in names.split(' ') {
            assert_eq!(Literals::find(&format!("x = 1\n{name} = \"a\"")).spans.len(), 1, "{name}");
        }
    }

    #[test]
    fn leaves_the_rest_readable() {
        let code = "key = \"prod.tfstate\"\npassword = var.all[\"password\"]\nsecret_name = \"db\"\n\
            variable \"password\" {\n  description = \"Of the database\"\n}\nhttp_tokens = \"required\"\nsku = \"Basic\"\n\
            output \"a\" {\n  value = \"open\"\n  sensitive = false\n}\n\
            # password = random_password.main.result\nurl = \"https://host:443/a@b\"\narn = \"arn:x:secret:db-1234\"";
        assert_eq!(Literals::find(code).masked(), code);
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn keeps_every_line_of_any_text(code in r#"(password|sensitive| = |"|\$\{|[{}()\[\]#\\é,:]|<<E|\nE\n|\n|/\*|\*/){0,40}"#) {
            prop_assert_eq!(Literals::find(&code).masked().matches('\n').count(), code.matches('\n').count());
        }
    }
}
