//! Expressions as immutable trees in which every node knows its own text.

use std::fmt;
use std::sync::Arc;

use super::lexer::{Lexer, Token, has_bare_line_break, is_word_byte};
use super::text::{Text, count_lines};

#[derive(Clone)]
pub struct Expr(Arc<Node>);

struct Node {
    kind: Kind,
    text: Text,
    children: Children,
}

/// The children in order, each with its offset in its parent's text.
pub(super) type Children = Vec<(u32, Expr)>;

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Null,
    Bool(bool),
    Number,
    /// Quoted, with no interpolation.
    String,
    /// Children: the embedded expressions. `plain` means quoted, with no directive or strip marker.
    Template {
        plain: bool,
    },
    Name,
    /// An object key without quotes.
    Key,
    Array,
    /// Children: keys and values in turn.
    Object,
    Parentheses,
    Conditional,
    Call {
        expands: bool,
    },
    Not,
    Negate,
    Binary(Operator),
    /// `.name`. The rewriter tags the reads that a rule writes with the major version of the rule's pack. Parsed ones
    /// have the tag 0.
    Attribute {
        tag: u64,
    },
    Index,
    /// `.0`
    LegacyIndex,
    /// `[*]`, or `.*` if not `full`.
    Splat {
        full: bool,
    },
    /// Children: the collection, then the key, value and condition, which see the names that the clause binds.
    For(Box<ForClause>),
    /// What folding gives for an expression that has no value. The text is the reason.
    Error,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ForClause {
    pub key: Option<String>,
    pub value: String,
    pub makes_object: bool,
    pub groups: bool,
    pub has_condition: bool,
    /// `%{ for }` in a template.
    pub is_directive: bool,
}

impl ForClause {
    pub fn binds(&self, name: &str) -> bool {
        self.value == name || self.key.as_deref() == Some(name)
    }
}

pub use hcl_edit::expr::BinaryOperator as Operator;

/// How tightly an expression binds; a slot takes expressions of at least its own level.
pub(super) mod level {
    pub const ANY: u8 = 0;
    pub const OPERAND: u8 = 1;
    pub const UNARY: u8 = 7;
    pub const TERM: u8 = 8;
}

pub(super) fn operator_level(operator: Operator) -> u8 {
    match operator {
        Operator::Or => 1,
        Operator::And => 2,
        Operator::Eq | Operator::NotEq => 3,
        Operator::Less | Operator::LessEq | Operator::Greater | Operator::GreaterEq => 4,
        Operator::Plus | Operator::Minus => 5,
        Operator::Mul | Operator::Div | Operator::Mod => 6,
    }
}

impl Expr {
    pub(super) fn new(kind: Kind, text: Text, children: Children) -> Self {
        Self(Arc::new(Node { kind, text, children }))
    }

    pub fn kind(&self) -> &Kind {
        &self.0.kind
    }

    pub fn text(&self) -> &str {
        &self.0.text
    }

    pub fn children(&self) -> impl DoubleEndedIterator<Item = &Expr> + ExactSizeIterator + Clone {
        self.0.children.iter().map(|(_, child)| child)
    }

    pub fn child(&self, index: usize) -> &Expr {
        &self.0.children[index].1
    }

    /// The text before child `index`, or after the last child if there is no such child.
    pub fn gap(&self, index: usize) -> &str {
        let children = &self.0.children;
        let start = index.checked_sub(1).map_or(0, |i| children[i].0 as usize + children[i].1.text().len());
        &self.text()[start..children.get(index).map_or(self.text().len(), |(at, _)| *at as usize)]
    }

    /// Whether both are the same node, and not merely equal.
    pub fn is(&self, other: &Expr) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Whether both are equal but for spacing, comments and redundant parentheses.
    pub fn same_as(&self, other: &Expr) -> bool {
        let (a, b) = (self.bare(), other.bare());
        let same_head = match (a.kind(), b.kind()) {
            (Kind::Attribute { .. }, Kind::Attribute { .. }) => a.attribute_name() == b.attribute_name(),
            (x, y) if x != y => false,
            (Kind::Call { .. }, _) => a.function_name() == b.function_name(),
            (Kind::LegacyIndex, _) => a.gap(1) == b.gap(1),
            (Kind::Number | Kind::String | Kind::Name | Kind::Key | Kind::Template { .. } | Kind::Error, _) => {
                return a.text() == b.text();
            }
            _ => true,
        };
        same_head
            && a.children().len() == b.children().len()
            && a.children().zip(b.children()).all(|(x, y)| x.same_as(y))
    }

    /// The expression without enclosing parentheses, or the `"${…}"` of old Terraform.
    pub fn bare(&self) -> &Expr {
        let is_wrapper = match self.kind() {
            Kind::Parentheses => true,
            Kind::Template { plain: true } if self.children().len() == 1 => {
                self.gap(0).trim_end() == "\"${" && self.gap(1).trim_start() == "}\""
            }
            _ => false,
        };
        if is_wrapper { self.child(0).bare() } else { self }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.bare().kind(), Kind::Null)
    }

    pub fn as_name(&self) -> Option<&str> {
        matches!(self.kind(), Kind::Name).then(|| self.text())
    }

    pub fn as_error(&self) -> Option<&str> {
        matches!(self.kind(), Kind::Error).then(|| self.text())
    }

    pub fn attribute_name(&self) -> Option<&str> {
        matches!(self.kind(), Kind::Attribute { .. }).then(|| {
            let step = self.gap(1);
            &step[step.bytes().rposition(|byte| !is_word_byte(byte)).map_or(0, |at| at + 1)..]
        })
    }

    /// The name that `.name` or `["name"]` selects.
    pub fn selected_name(&self) -> Option<&str> {
        match self.kind() {
            Kind::Index if *self.child(1).kind() == Kind::String => self
                .child(1)
                .text()
                .strip_prefix('"')?
                .strip_suffix('"')
                .filter(|name| !name.contains(['\\', '$', '%'])),
            _ => self.attribute_name(),
        }
    }

    pub fn function_name(&self) -> Option<&str> {
        matches!(self.kind(), Kind::Call { .. }).then(|| {
            let end = self.text().bytes().position(|byte| !is_word_byte(byte)).unwrap_or_default();
            if self.text()[end..].starts_with('(') {
                return &self.text()[..end];
            }
            // The name may have a provider's prefix, and a comment may stand between it and the parenthesis.
            let head = Lexer::new(self.text()).take_while(|(token, _)| *token != Token::Open(b'('));
            &self.text()[..head.filter(|(token, _)| *token == Token::Word).last().map_or(0, |(_, word)| word.end)]
        })
    }

    /// The arguments, if this calls `function` without `...`.
    pub fn arguments_of(&self, function: &str) -> Option<Vec<&Expr>> {
        (*self.kind() == Kind::Call { expands: false } && self.function_name() == Some(function))
            .then(|| self.children().collect())
    }

    pub fn is_step(&self) -> bool {
        matches!(self.kind(), Kind::Attribute { .. } | Kind::Index | Kind::LegacyIndex | Kind::Splat { .. })
    }

    /// The start of a traversal. Any other expression is its own root.
    pub fn root(&self) -> &Expr {
        if self.is_step() { self.child(0).root() } else { self }
    }

    /// The start of a traversal, and each longer prefix of it up to the whole.
    pub fn chain(&self) -> (&Expr, Vec<&Expr>) {
        let (mut root, mut steps) = (self, Vec::new());
        while root.is_step() {
            steps.push(root);
            root = root.child(0);
        }
        steps.reverse();
        (root, steps)
    }

    /// The names of `a.b.c`, if that is all there is.
    pub fn dotted(&self) -> Option<Vec<&str>> {
        let (root, steps) = self.chain();
        std::iter::once(root.as_name()).chain(steps.into_iter().map(Expr::attribute_name)).collect()
    }

    /// Whether a further step would apply to each element rather than to the result.
    pub fn is_in_splat(&self) -> bool {
        match self.kind() {
            Kind::Splat { .. } => true,
            Kind::Attribute { .. } | Kind::LegacyIndex => self.child(0).is_in_splat(),
            Kind::Index => self.chain().1.iter().any(|step| *step.kind() == Kind::Splat { full: true }),
            _ => false,
        }
    }

    /// How many of the steps that follow this splat it applies to each element.
    pub fn splat_reach(&self, following: &[&Expr]) -> usize {
        let is_reached = |step: &&&Expr| {
            *self.kind() == Kind::Splat { full: true }
                || matches!(step.kind(), Kind::Attribute { .. } | Kind::LegacyIndex)
        };
        following.iter().take_while(is_reached).count()
    }

    /// Keys and values, if this is an object written out.
    pub fn entries(&self) -> Option<Vec<(&Expr, &Expr)>> {
        (*self.kind() == Kind::Object)
            .then(|| self.children().step_by(2).zip(self.children().skip(1).step_by(2)).collect())
    }

    /// The value of `key` in an object written out. The last one counts, as in Terraform.
    pub fn entry(&self, key: &str) -> Option<&Expr> {
        self.entries()?.into_iter().rfind(|(own, _)| own.spells(key)).map(|(_, value)| value)
    }

    /// This node and all below it, each before its children.
    pub fn nodes(&self) -> impl Iterator<Item = &Expr> {
        let mut waiting = vec![self];
        std::iter::from_fn(move || waiting.pop().inspect(|node| waiting.extend(node.children().rev())))
    }

    pub fn any<'e>(&'e self, test: &mut impl FnMut(&'e Expr) -> bool) -> bool {
        test(self) || self.children().any(|child| child.any(test))
    }

    /// Whether `name` occurs outside the reach of a `for` that binds it.
    pub fn mentions(&self, name: &str) -> bool {
        match self.kind() {
            Kind::Name => self.text() == name,
            Kind::For(clause) if clause.binds(name) => self.child(0).mentions(name),
            _ => self.children().any(|child| child.mentions(name)),
        }
    }

    pub fn ends_in_heredoc(&self) -> bool {
        match self.kind() {
            Kind::Template { .. } => self.text().starts_with("<<"),
            _ => {
                self.gap(self.children().len()).is_empty()
                    && self.children().next_back().is_some_and(Expr::ends_in_heredoc)
            }
        }
    }

    fn level(&self) -> u8 {
        match self.kind() {
            Kind::Conditional => level::ANY,
            Kind::Binary(operator) => operator_level(*operator),
            Kind::Not | Kind::Negate => level::UNARY,
            _ => level::TERM,
        }
    }

    /// The expression, in parentheses if it binds less tightly than `level` or needs them for its line breaks.
    pub(super) fn fitted(&self, level: u8) -> Expr {
        if self.level() < level || has_bare_line_break(self.text()) { self.parenthesized() } else { self.clone() }
    }

    fn slot_level(&self, index: usize) -> u8 {
        match self.kind() {
            Kind::Conditional => level::OPERAND,
            Kind::Not | Kind::Negate => level::UNARY,
            Kind::Binary(operator @ (Operator::And | Operator::Or)) => operator_level(*operator),
            Kind::Binary(operator) => operator_level(*operator) + index as u8,
            Kind::For(_) if index == 0 => level::OPERAND,
            _ if self.is_step() && index == 0 => level::TERM,
            _ => level::ANY,
        }
    }

    /// A copy with the children for which `replace` has another; `None` if it has none. All other text stays.
    pub fn map_children(&self, mut replace: impl FnMut(usize, &Expr) -> Option<Expr>) -> Option<Expr> {
        let replaced: Vec<_> = self.children().enumerate().map(|(index, child)| replace(index, child)).collect();
        if replaced.iter().all(Option::is_none) {
            return None;
        }
        let mut writer = Writer::default();
        for (index, new) in replaced.into_iter().enumerate() {
            writer.text(self.gap(index));
            let old = self.child(index);
            let Some(new) = new else {
                writer.child(old.clone());
                continue;
            };
            let extends_splat = self.is_step() && index == 0 && new.is_in_splat() && !old.is_in_splat();
            let reads_as_key =
                *self.kind() == Kind::Object && index % 2 == 0 && (new.is_step() || *new.kind() == Kind::Name);
            let loses_line_end = new.ends_in_heredoc() && !self.gap(index + 1).starts_with(['\n', '\r']);
            writer.spaced(match extends_splat || reads_as_key || loses_line_end {
                true => new.parenthesized(),
                false if new.level() >= old.level() && count_lines(new.text()) <= count_lines(old.text()) => new,
                false => new.fitted(self.slot_level(index)),
            });
        }
        writer.text(self.gap(self.children().len()));
        Some(writer.finish(self.kind().clone()))
    }

    pub fn with_child(&self, index: usize, new: Expr) -> Expr {
        self.map_children(|i, _| (i == index).then(|| new.clone())).unwrap_or_else(|| self.clone())
    }

    /// The same step on another base, continuing any splat that the base is in.
    pub fn step_on(&self, base: &Expr) -> Expr {
        if base.is(self.child(0)) {
            return self.clone();
        }
        let mut writer = Writer::default();
        writer.child(base.fitted_term());
        for index in 1..self.children().len() {
            writer.text(self.gap(index)).child(self.child(index).clone());
        }
        writer.text(self.gap(self.children().len()));
        writer.finish(self.kind().clone())
    }

    pub(super) fn fitted_term(&self) -> Expr {
        if self.level() < level::TERM || self.ends_in_heredoc() { self.parenthesized() } else { self.clone() }
    }

    pub fn parenthesized(&self) -> Expr {
        let mut writer = Writer::default();
        writer.text("(").child(self.clone()).text(if self.ends_in_heredoc() { "\n)" } else { ")" });
        writer.finish(Kind::Parentheses)
    }

    /// The expression in a form that can stand after an `=`.
    pub fn standalone(&self) -> Expr {
        self.fitted(level::ANY)
    }
}

/// Builds a node's text and children together.
#[derive(Default)]
pub(super) struct Writer {
    text: String,
    children: Children,
}

impl Writer {
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.text.push_str(text);
        self
    }

    pub fn child(&mut self, child: Expr) -> &mut Self {
        let at = self.text.len() as u32;
        self.text.push_str(child.text());
        self.children.push((at, child));
        self
    }

    /// Adds a child that more text will follow on its line.
    pub fn operand(&mut self, child: &Expr, level: u8) -> &mut Self {
        self.spaced(if child.ends_in_heredoc() { child.parenthesized() } else { child.fitted(level) })
    }

    /// Adds a child after a keyword such as `in`. `terraform fmt` takes a keyword before a parenthesis for a function,
    /// and removes the space between them.
    fn spaced(&mut self, child: Expr) -> &mut Self {
        let keyword_end = self.text.trim_end_matches(' ').len();
        if [" in", " if", "{if"].iter().any(|keyword| self.text[..keyword_end].ends_with(keyword)) {
            self.text.truncate(keyword_end);
            self.text(if child.text().starts_with('(') { "" } else { " " });
        }
        self.child(child)
    }

    pub fn finish(&mut self, kind: Kind) -> Expr {
        Expr::new(kind, self.text.as_str().into(), std::mem::take(&mut self.children))
    }
}

impl fmt::Debug for Expr {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match f.alternate() {
            true => f.debug_tuple("").field(self.kind()).field(&self.text()).field(&self.0.children).finish(),
            false => write!(f, "`{}`", self.text()),
        }
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.text())
    }
}

/// Replaces nodes from the top down without folding, sparing names that a `for` binds. `None` if nothing changed.
pub fn substitute(expr: &Expr, replace: &mut dyn FnMut(&Expr) -> Option<Expr>) -> Option<Expr> {
    replace(expr).or_else(|| {
        expr.map_children(|index, child| match expr.kind() {
            Kind::For(clause) if index > 0 => substitute(child, &mut |node| {
                if node.root().as_name().is_some_and(|name| clause.binds(name)) { None } else { replace(node) }
            }),
            _ => substitute(child, replace),
        })
    })
}
