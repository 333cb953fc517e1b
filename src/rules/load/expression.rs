//! What a rule's expression refers to, and whether it may.

use hcl_edit::expr::{Expression, ForExpr, FuncCall, Traversal, TraversalOperator};
use hcl_edit::template::ForDirective;
use hcl_edit::visit::{self, Visit};

use crate::hcl::Expr;
use crate::rules::problem::suggest;
use crate::rules::{Origin, Problem};

/// Terraform's functions that read nothing but their arguments, then the rule format's own.
const FUNCTIONS: &str = "abs alltrue anytrue base64decode base64encode base64gzip base64sha256 base64sha512 basename \
    can ceil chomp chunklist cidrhost cidrnetmask cidrsubnet cidrsubnets coalesce coalescelist compact concat \
    contains csvdecode dirname distinct element endswith flatten floor format formatdate formatlist indent index join \
    jsondecode jsonencode keys length log lookup lower matchkeys max md5 merge min nonsensitive one parseint pow \
    range regex regexall replace reverse sensitive setintersection setproduct setsubtract setunion sha1 sha256 sha512 \
    signum slice sort split startswith strcontains strrev substr sum textdecodebase64 textencodebase64 timeadd \
    timecmp title tobool tolist tomap tonumber toset tostring transpose trim trimprefix trimspace trimsuffix try \
    upper urlencode uuidv5 values yamldecode yamlencode zipmap \
    cut data fail has known linked outline position seen source target type";

#[derive(Default)]
pub struct Uses {
    /// Each free name with the attributes that follow it, indexes left out.
    pub paths: Vec<Vec<String>>,
    functions: Vec<String>,
    /// The first argument of each `data(…)`, if it is a plain string.
    pub data_types: Vec<Option<String>>,
    bound: Vec<String>,
}

impl Uses {
    pub fn of(expr: &Expr) -> Self {
        let mut uses = Self::default();
        if let Ok(parsed) = format!("(\n{}\n)", expr.text()).parse::<Expression>() {
            uses.visit_expr(&parsed);
        }
        uses
    }

    fn add(&mut self, path: Vec<String>) {
        if !self.bound.contains(&path[0]) {
            self.paths.push(path);
        }
    }

    fn within<'a>(&mut self, names: impl Iterator<Item = &'a str>, visit: impl FnOnce(&mut Self)) {
        let depth = self.bound.len();
        self.bound.extend(names.map(str::to_owned));
        visit(self);
        self.bound.truncate(depth);
    }
}

impl Visit for Uses {
    fn visit_expr(&mut self, node: &Expression) {
        match node {
            Expression::Variable(name) => self.add(vec![name.to_string()]),
            _ => visit::visit_expr(self, node),
        }
    }

    fn visit_traversal(&mut self, node: &Traversal) {
        let Expression::Variable(root) = &node.expr else { return visit::visit_traversal(self, node) };
        let mut path = vec![root.to_string()];
        for operator in &node.operators {
            match operator.value() {
                TraversalOperator::GetAttr(name) => path.push(name.to_string()),
                other => self.visit_traversal_operator(other),
            }
        }
        self.add(path);
    }

    fn visit_func_call(&mut self, node: &FuncCall) {
        let parts: Vec<_> = node.name.namespace.iter().chain([&node.name.name]).map(|part| part.as_str()).collect();
        if parts == ["data"] {
            self.data_types.push(node.args.iter().next().and_then(Expression::as_str).map(str::to_owned));
        }
        self.functions.push(parts.join("::"));
        self.visit_func_args(&node.args);
    }

    fn visit_for_expr(&mut self, node: &ForExpr) {
        self.visit_expr(&node.intro.collection_expr);
        self.within(node.intro.key_var.iter().chain([&node.intro.value_var]).map(|name| name.as_str()), |uses| {
            let condition = node.cond.as_ref().map(|cond| &cond.expr);
            node.key_expr.iter().chain([&node.value_expr]).chain(condition).for_each(|expr| uses.visit_expr(expr));
        });
    }

    fn visit_for_directive(&mut self, node: &ForDirective) {
        let head = &node.for_expr;
        self.visit_expr(&head.collection_expr);
        let names = head.key_var.iter().chain([&head.value_var]).map(|name| name.as_str());
        self.within(names, |uses| uses.visit_template(&head.template));
    }
}

/// `defined` says which of `old` and `new` exist here. Other names are arguments, which only a schema can confirm.
pub fn check(expr: &Expr, key: &str, defined: &[&str], provider: &str, at: &Origin) -> Result<(), Problem> {
    let uses = Uses::of(expr);
    for name in &uses.functions {
        if name.starts_with("file") || matches!(name.as_str(), "templatefile" | "abspath" | "pathexpand") {
            let advice = "rules are data and read no files: flag the argument with advice instead";
            return Err(at.problem(format!("a rule may not call `{name}`"), advice));
        }
        if !FUNCTIONS.split(' ').any(|known| known == name) {
            let advice = suggest(name, FUNCTIONS.split(' '), "use a Terraform function that depends only on its input");
            return Err(at.problem(format!("unknown function `{name}` in `{key}`"), advice));
        }
    }
    if uses.data_types.iter().any(|name| !name.as_ref().is_some_and(|name| super::is_type_of(provider, name))) {
        let advice = format!("write the type as a plain string: data(\"{provider}_…\", {{ … }})");
        return Err(at.problem("`data` may only add a data source of the pack's own provider", advice));
    }
    for path in &uses.paths {
        let name = path[0].as_str();
        let advice = match name {
            "old" | "new" if defined.contains(&name) => continue,
            "old" | "new" if defined.is_empty() => "name an argument instead".to_owned(),
            "old" | "new" => format!("here the value is `{}`", defined.join("` or `")),
            "var" | "local" | "module" | "each" | "terraform" if path.len() > 1 => {
                "a rule sees only the block that it applies to".to_owned()
            }
            _ if name.starts_with(char::is_uppercase) => format!("a string needs its own quotes: '\"{name}\"'"),
            _ => continue,
        };
        return Err(at.problem(format!("`{name}` is not defined in `{key}`"), advice));
    }
    Ok(())
}
