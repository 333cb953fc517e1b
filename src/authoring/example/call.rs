//! Writes one example of a rule of a module's pack.

use super::writer::{Example, Form};
use crate::hcl::{self, Entry, Expr};
use crate::model::ELEMENT;
use crate::rules::{Conversion, Operation, Rule};
use crate::schema::interface::ROOT;

/// A call that uses what the rule is about. `None` if the rule has no example in this form.
pub fn example<'r>(module: &str, rule: &'r Rule, form: Form, name: &str) -> Option<Example<'r>> {
    let operation = &rule.operation;
    let (leaf, path) = match (form, operation) {
        _ if rule.type_name.contains('*') || rule.when.is_some() => return None,
        (Form::Reference, _) if operation.is_about_output() => (Expr::null(), &[][..]),
        (Form::Reference | Form::Dynamic, _) => return None,
        _ if operation.is_about_output() => return None,
        (_, Operation::Moved(_) | Operation::Expect | Operation::Retype(_)) => (Expr::null(), &[][..]),
        (Form::Literal, Operation::Set(_)) => (Expr::object(&[], true), operation.parent()),
        // No made-up value would fit every expression.
        (Form::Literal, Operation::Convert(convert)) if matches!(convert.value, Conversion::Value(_)) => {
            (Expr::path("var.other"), operation.path())
        }
        (Form::Literal, _) => (Expr::string("example"), operation.path()),
        (Form::Variable, _) => (Expr::path("var.other"), operation.parent().get(..1).unwrap_or(operation.path())),
    };
    let nest = |inner, name: &String| {
        Expr::object(&[Entry::keyed(Expr::key(if name == ELEMENT { "example" } else { name }), inner)], false)
    };
    let input = path.split_first().map(|(first, rest)| format!("\n{first} = {}\n", rest.iter().rev().fold(leaf, nest)));
    let source = if module.split('/').count() == 3 && !module.contains('.') {
        module.to_owned()
    } else {
        format!("git::https://{module}")
    };
    let source = if rule.type_name == ROOT { source } else { format!("{source}//{}", rule.type_name) };
    let mut text = format!("module \"{name}\" {{\nsource = {}\n{}}}\n", hcl::quote(&source), input.unwrap_or_default());
    if form == Form::Reference {
        text += &format!("\noutput \"{name}\" {{\nvalue = module.{name}.{}\n}}\n", operation.path()[1]);
    }
    Some(Example {
        rule,
        focus: rule,
        form,
        text: hcl::format(&text),
        must_fire: false,
        is_complete: false,
        guessed: true,
    })
}
