//! Runs hcl-edit on the masked copy of a source, and cuts the original text along its spans.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use hcl_edit::expr::{Expression, ObjectKey, TraversalOperator, UnaryOperator};
use hcl_edit::structure::{self, Structure};
use hcl_edit::template::{Directive, Element, Strip, Template};
use hcl_edit::{Decorated, Ident, Span};

use super::body::{Block, Body, Item, ItemId, Node};
use super::expr::{Expr, ForClause, Kind};
use super::lexer::{Lexer, Token, is_identifier};
use super::mask::{Fault, Masked, mask};
use super::text::{Text, count_lines};

/// A syntax error costs hcl-edit twice the time for each level of nesting, and an object costs the square of its keys.
/// Up to these sizes that cannot add up. Larger input is parsed on a thread that can be given up on.
const SAFE_NESTING: usize = 9;
const SAFE_BYTES: usize = 32 << 10;
const SHORTEST_DEADLINE: Duration = Duration::from_secs(3);
const LONGEST_DEADLINE: Duration = Duration::from_secs(30);
const STACK_BYTES: usize = 16 << 20;
const MAX_STEPS: usize = 256;
/// The deepest that an expression's tree may be, since everything walks it by recursion.
const MAX_DEPTH: usize = 512;
const MAX_REPEATED_KEYS: usize = 500;
const TOO_SLOW: &str = "parsing took over";

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ParseError {
    pub line: usize,
    pub column: usize,
    pub message: String,
}

impl ParseError {
    pub fn at(source: &str, offset: usize, message: impl Into<String>) -> Self {
        let before = &source[..source.floor_char_boundary(offset)];
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
        Self { line: count_lines(before) + 1, column, message: message.into() }
    }

    /// Whether the parser gave up, in which case the code may well be valid.
    pub fn is_timeout(&self) -> bool {
        self.message.starts_with(TOO_SLOW)
    }
}

impl Expr {
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        // Parentheses make line ends mere space, as a reader of a rule file expects.
        const OPEN: &str = "x=(";
        let source = Text::from(format!("{OPEN}{text}\n)\n"));
        let body = run_parser(&source, cut);
        let body = body.map_err(|(at, why)| ParseError::at(text, at.saturating_sub(OPEN.len()), why))?;
        match (body.items.as_slice(), body.items.first().and_then(Item::value)) {
            ([_], Some(value)) if *value.kind() == Kind::Parentheses => Ok(value.child(0).clone()),
            _ => Err(ParseError::at(text, 0, "expected one expression")),
        }
    }
}

pub(super) fn parse_body(source: &Text) -> Result<Body, ParseError> {
    run_parser(source, cut).map_err(|(at, why)| ParseError::at(source, at, why))
}

/// Has hcl-edit judge the bytes, and builds no tree. Only comments can hold bytes that are not UTF-8.
pub fn check(bytes: &[u8]) -> Result<(), ParseError> {
    let source = Text::from(String::from_utf8_lossy(bytes));
    let judge = |_: &Text, masked: &Masked, deadline| {
        masked.chunks.iter().try_for_each(|chunk| parse_chunk(masked, chunk, deadline).map(drop))
    };
    run_parser(&source, judge).map_err(|(at, why)| ParseError::at(&source, at, why))
}

/// Masks the source and runs `parse` on it, within a deadline.
fn run_parser<T: Send + 'static>(
    source: &Text,
    parse: fn(&Text, &Masked, Instant) -> Result<T, Fault>,
) -> Result<T, Fault> {
    let masked = mask(source)?;
    // This is hundreds of times what valid code takes, so that a busy machine is not mistaken for bad input.
    let allowed = (SHORTEST_DEADLINE + Duration::from_millis(source.len() as u64 / 32)).min(LONGEST_DEADLINE);
    let deadline = Instant::now() + allowed;
    let parsed = if masked.nesting <= SAFE_NESTING && source.len() <= SAFE_BYTES {
        Some(parse(source, &masked, deadline))
    } else {
        let ((sender, receiver), source) = (mpsc::channel(), source.clone());
        std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn(move || sender.send(parse(&source, &masked, deadline)).is_ok())
            .map_err(|error| (0, format!("cannot start the parser: {error}")))?;
        receiver.recv_timeout(allowed).ok()
    };
    parsed.filter(|parsed| parsed.is_ok() || Instant::now() < deadline).unwrap_or_else(|| {
        let causes = "a syntax error under deep nesting, or an object with tens of thousands of keys";
        Err((0, format!("{TOO_SLOW} {} s; the usual causes are {causes}", allowed.as_secs())))
    })
}

fn cut(source: &Text, masked: &Masked, deadline: Instant) -> Result<Body, Fault> {
    let mut cutter = Cutter { source, masked: &masked.text, base: 0, renamed_keys: Vec::new(), excess: None };
    let (mut items, mut at) = (Vec::new(), 0);
    for chunk in &masked.chunks {
        let (body, renamed_keys) = parse_chunk(masked, chunk, deadline)?;
        (cutter.base, cutter.renamed_keys) = (chunk.start, renamed_keys);
        at = cutter.items(&body, at, source.len(), &mut items);
    }
    cutter.excess.map_or_else(|| Ok(Body { items, tail: source.substr(at..source.len()) }), Err)
}

fn is_deeper_than(expression: &Expr, levels: usize) -> bool {
    levels == 0 || expression.children().any(|child| is_deeper_than(child, levels - 1))
}

/// Terraform lets an object repeat a key. Each repeat is overwritten with a fresh name, and its offset in the chunk is
/// returned.
fn parse_chunk(
    masked: &Masked,
    chunk: &Range<usize>,
    deadline: Instant,
) -> Result<(structure::Body, Vec<usize>), Fault> {
    let (mut text, mut renamed) = (Cow::Borrowed(&masked.text[chunk.clone()]), Vec::new());
    for attempt in 0.. {
        let error = match hcl_edit::parser::parse_body(&text) {
            Ok(body) => return Ok((body, renamed)),
            Err(error) => error,
        };
        let at = text.floor_char_boundary(error.location().offset());
        let at = at + (text[at..].len() - text[at..].trim_start().len()) * usize::from(is_repeated_key(&error));
        let may_retry = is_repeated_key(&error) && attempt < MAX_REPEATED_KEYS && Instant::now() < deadline;
        match key_length(&text[at..]).filter(|_| may_retry) {
            Some(length) => {
                let letter = |place: usize| char::from(b'A' + (attempt / 26usize.pow(place.min(2) as u32) % 26) as u8);
                text.to_mut().replace_range(at..at + length, &(0..length).map(letter).collect::<String>());
                renamed.push(at);
            }
            None => return Err((chunk.start + at, error.message().replace('\n', "; "))),
        }
    }
    unreachable!("the attempts are bounded")
}

fn is_repeated_key(error: &hcl_edit::parser::Error) -> bool {
    error.message().contains("object key") && error.message().contains("redefined")
}

fn key_length(code: &str) -> Option<usize> {
    let (mut lexer, mut end) = (Lexer::new(code), 0);
    while let Some((token, range)) = lexer.next() {
        if lexer.depth() == 0 && (token == Token::Equal || &code[range.clone()] == ":") {
            return (end > 0).then_some(end);
        }
        end = range.end;
    }
    None
}

struct Cutter<'a> {
    source: &'a Text,
    masked: &'a str,
    /// Where the chunk that the spans refer to starts.
    base: usize,
    renamed_keys: Vec<usize>,
    /// The error to report if an expression was too long or too deep.
    excess: Option<Fault>,
}

type Placed = (usize, Expr);

impl Cutter<'_> {
    fn span(&self, node: &impl Span) -> Range<usize> {
        let span = node.span().unwrap_or_default();
        self.base + span.start..self.base + span.end
    }

    /// The offset just past the line end, if only space and comments lie between `from` and it. Otherwise `from`.
    fn past_line_end(&self, from: usize, limit: usize) -> usize {
        let rest = &self.masked[from..limit];
        let code = rest.trim_start_matches([' ', '\t']);
        match code.starts_with('\n') {
            true => limit - code.len() + 1,
            false if code.is_empty() && limit == self.masked.len() => limit,
            false => from,
        }
    }

    fn line_start(&self, from: usize, to: usize) -> usize {
        self.masked[from..to].rfind('\n').map_or(from, |end| from + end + 1)
    }

    /// Cuts the body's items, the first with the text from `at` on. Returns where the last one ends.
    fn items(&mut self, body: &structure::Body, mut at: usize, limit: usize, items: &mut Vec<Item>) -> usize {
        items.reserve_exact(body.len());
        for structure in body.iter() {
            let (span, node) = match structure {
                Structure::Attribute(attribute) => {
                    let name = self.span(&attribute.key);
                    let (start, value) = self.expression(&attribute.value);
                    if is_deeper_than(&value, MAX_DEPTH) {
                        self.excess = Some((
                            start,
                            format!("an expression has more than {MAX_DEPTH} levels of steps, calls and operators"),
                        ));
                    }
                    let span = name.start..start + value.text().len();
                    (
                        span,
                        Node::Attribute {
                            equals: self.source.substr(name.end..start),
                            name: self.source.substr(name),
                            value,
                        },
                    )
                }
                Structure::Block(block) => (self.span(block), Node::Block(self.block(block).into())),
            };
            let (line, end) = (self.line_start(at, span.start), self.past_line_end(span.end, limit));
            items.push(Item {
                id: ItemId::at(span.start),
                lead: self.source.substr(at..line),
                indent: self.source.substr(line..span.start),
                node,
                trail: self.source.substr(span.end..end),
                fresh: false,
            });
            at = end;
        }
        at
    }

    fn block(&mut self, block: &structure::Block) -> Block {
        let (span, ident) = (self.span(block), self.span(&block.ident));
        let labels: Vec<Range<usize>> = block.labels.iter().map(|label| self.span(label)).collect();
        let named = labels.last().unwrap_or(&ident).end;
        let (inside, close) = (named + self.masked[named..].find('{').unwrap_or_default() + 1, span.end - 1);
        let first = self.past_line_end(inside, close);
        let mut items = Vec::new();
        let end = self.items(&block.body, first, close, &mut items);
        let last_line = self.line_start(end, close);
        let unquoted = |label: Range<usize>| match self.source[label.clone()].starts_with('"') {
            true => self.source.substr(label.start + 1..label.end - 1),
            false => self.source.substr(label),
        };
        Block {
            header: self.source.substr(span.start..inside),
            ident: self.source.substr(ident),
            labels: labels.into_iter().map(unquoted).collect(),
            open: self.source.substr(inside..first),
            body: Body { items, tail: self.source.substr(end..last_line) },
            close: self.source.substr(last_line..close),
        }
    }

    fn node(&self, kind: Kind, span: Range<usize>, children: impl IntoIterator<Item = Placed>) -> Placed {
        let children = children.into_iter().map(|(at, child)| ((at - span.start) as u32, child)).collect();
        (span.start, Expr::new(kind, self.source.substr(span), children))
    }

    fn all<'e>(&mut self, expressions: impl IntoIterator<Item = &'e Expression>) -> Vec<Placed> {
        expressions.into_iter().map(|expression| self.expression(expression)).collect()
    }

    fn expression(&mut self, expression: &Expression) -> Placed {
        let span = self.span(expression);
        let (kind, children) = match expression {
            Expression::Null(_) => (Kind::Null, Vec::new()),
            Expression::Bool(value) => (Kind::Bool(*value.value()), Vec::new()),
            Expression::Number(_) => (Kind::Number, Vec::new()),
            Expression::String(_) if self.source[span.clone()].starts_with('"') => (Kind::String, Vec::new()),
            Expression::String(_) => (Kind::Template { plain: false }, Vec::new()),
            Expression::Variable(_) => (Kind::Name, Vec::new()),
            Expression::Array(array) => (Kind::Array, self.all(array.iter())),
            Expression::Object(object) => (
                Kind::Object,
                object.iter().flat_map(|(key, value)| [self.key(key), self.expression(value.expr())]).collect(),
            ),
            Expression::StringTemplate(template) => {
                let plain = template.iter().all(|element| match element {
                    Element::Interpolation(interpolation) => interpolation.strip == Strip::None,
                    other => !matches!(other, Element::Directive(_)),
                });
                (Kind::Template { plain }, self.template(template))
            }
            Expression::HeredocTemplate(heredoc) => (Kind::Template { plain: false }, self.template(&heredoc.template)),
            Expression::Parenthesis(inner) => (Kind::Parentheses, self.all([inner.inner()])),
            Expression::Conditional(c) => (Kind::Conditional, self.all([&c.cond_expr, &c.true_expr, &c.false_expr])),
            Expression::FuncCall(call) => {
                (Kind::Call { expands: call.args.expand_final() }, self.all(call.args.iter()))
            }
            Expression::UnaryOp(op) if *op.operator.value() == UnaryOperator::Not => (Kind::Not, self.all([&op.expr])),
            Expression::UnaryOp(op) => (Kind::Negate, self.all([&op.expr])),
            Expression::BinaryOp(op) => (Kind::Binary(*op.operator.value()), self.all([&op.lhs_expr, &op.rhs_expr])),
            Expression::ForExpr(each) => {
                let clause = ForClause {
                    makes_object: each.key_expr.is_some(),
                    groups: each.grouping,
                    has_condition: each.cond.is_some(),
                    is_directive: false,
                    ..directive_clause(each.intro.key_var.as_ref(), &each.intro.value_var)
                };
                let parts = [Some(&each.intro.collection_expr), each.key_expr.as_ref(), Some(&each.value_expr)];
                let condition = each.cond.as_ref().map(|condition| &condition.expr);
                (Kind::For(Box::new(clause)), self.all(parts.into_iter().flatten().chain(condition)))
            }
            Expression::Traversal(traversal) => return self.traversal(traversal),
        };
        self.node(kind, span, children)
    }

    fn traversal(&mut self, traversal: &hcl_edit::expr::Traversal) -> Placed {
        let mut base = self.expression(&traversal.expr);
        if traversal.operators.len() > MAX_STEPS {
            self.excess = Some((base.0, format!("a reference has more than {MAX_STEPS} steps")));
            return base;
        }
        for operator in &traversal.operators {
            let (kind, key) = match operator.value() {
                TraversalOperator::GetAttr(_) => (Kind::Attribute { tag: 0 }, None),
                TraversalOperator::Index(key) => (Kind::Index, Some(self.expression(key))),
                TraversalOperator::LegacyIndex(_) => (Kind::LegacyIndex, None),
                TraversalOperator::AttrSplat(_) => (Kind::Splat { full: false }, None),
                TraversalOperator::FullSplat(_) => (Kind::Splat { full: true }, None),
            };
            base = self.node(kind, base.0..self.span(operator).end, std::iter::once(base).chain(key));
        }
        base
    }

    fn key(&mut self, key: &ObjectKey) -> Placed {
        let span = self.span(key);
        let original = &self.source[span.clone()];
        match key {
            _ if is_identifier(original) => self.node(Kind::Key, span, []),
            ObjectKey::Expression(expression) => self.expression(expression),
            ObjectKey::Ident(_) => {
                match self.renamed_keys.contains(&(span.start - self.base)).then(|| Expr::parse(original)) {
                    Some(Ok(key)) => (span.start, key),
                    _ => self.node(Kind::Key, span, []),
                }
            }
        }
    }

    fn template(&mut self, template: &Template) -> Vec<Placed> {
        let mut children = Vec::new();
        for element in template.iter() {
            match element {
                Element::Literal(_) => {}
                Element::Interpolation(interpolation) => children.push(self.expression(&interpolation.expr)),
                Element::Directive(directive) => match directive.as_ref() {
                    Directive::If(choice) => {
                        children.push(self.expression(&choice.if_expr.cond_expr));
                        children.extend(self.template(&choice.if_expr.template));
                        children.extend(choice.else_expr.iter().flat_map(|other| self.template(&other.template)));
                    }
                    Directive::For(each) => {
                        let mut parts = vec![self.expression(&each.for_expr.collection_expr)];
                        parts.extend(self.template(&each.for_expr.template));
                        let clause = directive_clause(each.for_expr.key_var.as_ref(), &each.for_expr.value_var);
                        children.push(self.node(Kind::For(Box::new(clause)), self.span(element), parts));
                    }
                },
            }
        }
        children
    }
}

fn directive_clause(key: Option<&Decorated<Ident>>, value: &Decorated<Ident>) -> ForClause {
    ForClause {
        key: key.map(|name| name.as_str().to_owned()),
        value: value.as_str().to_owned(),
        makes_object: false,
        groups: false,
        has_condition: false,
        is_directive: true,
    }
}
