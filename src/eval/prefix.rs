//! Folds the string functions whose result a template's literal parts decide.

use super::case;
use crate::hcl::Expr;

pub fn call(name: &str, text: &Expr, rest: &[&Expr]) -> Option<Expr> {
    let (template, recase): (&Expr, fn(&str) -> String) = match text.function_name() {
        Some("upper") => (text.children().next()?.bare(), case::upper),
        Some("lower") => (text.children().next()?.bare(), case::lower),
        _ => (text, str::to_owned),
    };
    let mut parts = template.template_parts()?;
    if let ("trimsuffix", [suffix], Some(last)) = (name, rest, parts.last_mut()) {
        *last = Expr::string(last.as_string()?.strip_suffix(&suffix.as_string()?)?);
        return Some(Expr::template(&parts));
    }
    let start = recase(&parts[0].as_string()?);
    let arguments: Vec<String> = rest.iter().map(|a| a.as_string().unwrap_or_else(|| a.to_string())).collect();
    let decides = |prefix: &str| rest[0].is_literal() && (start.len() >= prefix.len() || !prefix.starts_with(&start));
    let remainder = match (name, arguments.as_slice()) {
        ("startswith", [prefix]) if decides(prefix) => return Some(Expr::bool(start.starts_with(prefix))),
        ("trimprefix", [prefix]) if decides(prefix) => start.strip_prefix(prefix).unwrap_or(&start),
        ("substr", [offset, length]) if length == "-1" && start.is_ascii() => {
            start.get(offset.parse::<usize>().ok()?..)?
        }
        _ => return None,
    };
    parts[0] = Expr::string(remainder);
    Some(Expr::template(&parts))
}

impl Expr {
    /// `[before, after]` the last `separator` that is written out in a string or template; otherwise a `split`.
    pub fn cut(&self, separator: &str) -> Expr {
        let parts = self.template_parts().unwrap_or_else(|| vec![self.clone()]);
        let at_separator = parts.iter().enumerate().rev().find_map(|(index, part)| {
            let text = part.as_string()?;
            let (before, after) = text.rsplit_once(separator)?;
            let halves = [
                [&parts[..index], &[Expr::string(before)]].concat(),
                [&[Expr::string(after)], &parts[index + 1..]].concat(),
            ];
            Some(Expr::array(halves.map(|half| Expr::template(&half))))
        });
        at_separator.unwrap_or_else(|| Expr::call("split", [Expr::string(separator), self.clone()]).simplified())
    }
}
