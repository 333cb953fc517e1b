//! Generates a resource block: its repetition, its arguments and nested blocks, and the inputs behind them.

use super::dice::Dice;
use super::input::{Domain, Field, Type};
use super::module::{Module, block};
use super::subject::{Item, Occurs, Subject};

/// How a resource or a module call is repeated.
#[derive(Clone, Copy, PartialEq)]
pub enum Repetition {
    Single,
    Count,
    ForEach,
}

pub struct Resource {
    pub name: String,
    pub subject: &'static Subject,
    pub repetition: Repetition,
    /// The names of the resources that its arguments read.
    pub reads_from: Vec<String>,
    /// The arguments and blocks, as they stand in its own block.
    pub body: String,
}

/// `each`, a dynamic block or a `for`, with the fields that the body has asked of its element so far.
struct Iteration {
    element: String,
    fields: Vec<Field>,
}

struct Writer<'m> {
    module: &'m mut Module,
    earlier: &'m [Resource],
    resource: Resource,
    iterations: Vec<Iteration>,
}

pub fn write(
    module: &mut Module,
    earlier: &[Resource],
    name: String,
    subject: &'static Subject,
    mut dice: Dice,
) -> Resource {
    let repetition = dice.pick(&[Repetition::Single, Repetition::Single, Repetition::Count, Repetition::ForEach]);
    let head = format!("resource \"{}\" \"{name}\"", subject.type_name);
    if !subject.beside.is_empty() {
        module.add("main.tf", &subject.beside.replace("NAME", &name));
    }
    let resource = Resource { name, subject, repetition, reads_from: Vec::new(), body: String::new() };
    let mut writer = Writer { module, earlier, resource, iterations: Vec::new() };
    writer.iterations.extend((repetition == Repetition::ForEach).then(|| Iteration::over("each.value")));
    let mut body = writer.body(subject.body, "", dice.fork());
    writer.resource.body.clone_from(&body);
    for mut dice in dice.some(1, 15) {
        let item = &subject.body[dice.below(subject.body.len())];
        // Terraform cannot merge blocks with a list of objects.
        if !matches!(item, Item::Objects(..)) {
            let text = writer.item(item, "", dice);
            writer.module.add("override.tf", &block(&head, &text));
        }
    }
    for mut dice in dice.some(1, 15) {
        let read = dice.pick(subject.reads);
        let value = read.form.replace('@', &format!("self.{}", read.attribute));
        let check =
            block("postcondition", &format!("condition = jsonencode({value}) != \"\"\nerror_message = \"Empty.\""));
        body += &block("lifecycle", dice.pick(&[&format!("ignore_changes = [{}]", read.attribute), &check]));
    }
    let repeated = writer.repetition(dice);
    writer.module.add("main.tf", &block(&head, &(repeated + &body)));
    writer.resource
}

impl Iteration {
    fn over(element: &str) -> Self {
        Self { element: element.to_owned(), fields: Vec::new() }
    }
}

impl Writer<'_> {
    /// The line with `count` or `for_each`.
    fn repetition(&mut self, mut dice: Dice) -> String {
        // What follows cannot use `count.index` or `each`.
        let repetition = std::mem::replace(&mut self.resource.repetition, Repetition::Single);
        let line = match repetition {
            Repetition::Single => String::new(),
            Repetition::Count => match dice.below(3) {
                0 => "count = 2\n".to_owned(),
                1 => format!("count = {} ? 1 : 0\n", self.condition(dice)),
                _ => format!("count = {}\n", self.input(&Type::Plain(Domain::of("number", &["3", "1", "0"])), dice)),
            },
            Repetition::ForEach => match self.element() {
                Type::Object(fields) if fields.is_empty() => "for_each = toset([\"a\", \"b\"])\n".to_owned(),
                element if dice.percent(30) => {
                    let list = self.input(&Type::List(Box::new(element), 2), dice);
                    format!("for_each = {{ for index, entry in {list} : \"k${{index}}\" => entry }}\n")
                }
                element => format!("for_each = {}\n", self.input(&Type::Map(Box::new(element)), dice)),
            },
        };
        self.resource.repetition = repetition;
        line
    }

    /// Ends the innermost iteration, and gives the type that its elements must have.
    fn element(&mut self) -> Type {
        Type::Object(self.iterations.pop().unwrap().fields)
    }

    /// `key` is the part of a template that tells this block from the others that its `dynamic` block makes.
    fn body(&mut self, items: &[Item], key: &str, mut dice: Dice) -> String {
        items.iter().map(|item| self.item(item, key, dice.fork())).collect()
    }

    fn item(&mut self, item: &Item, key: &str, mut dice: Dice) -> String {
        match *item {
            Item::Text(text) => format!("{text}\n"),
            Item::Key(name) => format!("{name} = \"{}{key}\"\n", self.module.name("key").replace('_', "")),
            Item::Required(name, domain) => self.argument(name, domain, false, dice),
            Item::Optional(name, domain) if dice.percent(65) => self.argument(name, domain, true, dice),
            Item::Rare(name, domain) if dice.percent(12) => self.argument(name, domain, true, dice),
            Item::Optional(..) | Item::Rare(..) => String::new(),
            Item::Block(name, Occurs::Once, items) => block(name, &self.body(items, "", dice)) + "\n",
            Item::Block(name, Occurs::AtMostOnce, items) => {
                dice.some(1, 70).into_iter().map(|dice| self.single_block(name, items, dice)).collect()
            }
            Item::Objects(name, items) if dice.percent(75) => format!("{name} = {}\n", self.objects(items, dice)),
            Item::Block(name, Occurs::Freely, items) | Item::Objects(name, items) => {
                dice.some(2, 55).into_iter().map(|dice| self.repeated_block(name, items, dice)).collect()
            }
        }
    }

    fn argument(&mut self, name: &str, domain: Domain, is_nullable: bool, dice: Dice) -> String {
        let value = self.value(domain, is_nullable, 2, dice);
        // Without its outer parentheses, a value shows whether an edit minds precedence.
        format!("{name} = {}\n", value.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).unwrap_or(&value))
    }

    fn single_block(&mut self, name: &str, items: &[Item], mut dice: Dice) -> String {
        match dice.below(8) {
            0..=2 => block(name, &self.body(items, "", dice)) + "\n",
            3 => self.conditional_block(name, items, dice),
            4 => {
                let condition = self.condition(dice.fork());
                let (first, second) = (self.body(items, "", dice.fork()), self.body(items, "", dice));
                dynamic(name, name, &format!("{condition} ? [1] : []"), &first)
                    + &dynamic(name, name, &format!("{condition} ? [] : [1]"), &second)
            }
            5 => self.iterated_block(name, items, |element| Type::List(Box::new(element), 1), &["@"], dice),
            _ => {
                let forms =
                    &["@ == null ? [] : [@]", "@ != null ? [@] : []", "@[*]", "[for x in [@] : x if x != null]"];
                self.iterated_block(name, items, Type::or_null, forms, dice)
            }
        }
    }

    fn repeated_block(&mut self, name: &str, items: &[Item], mut dice: Dice) -> String {
        let forms = &["@", "@", "[for x in @ : x]", "{ for k, x in @ : k => x if k != \"b\" }"];
        match dice.below(5) {
            0 | 1 => block(name, &self.body(items, "", dice)) + "\n",
            2 => self.conditional_block(name, items, dice),
            3 => self.iterated_block(name, items, |element| Type::List(Box::new(element), 2), forms, dice),
            _ => self.iterated_block(name, items, |element| Type::Map(Box::new(element)), forms, dice),
        }
    }

    fn conditional_block(&mut self, name: &str, items: &[Item], mut dice: Dice) -> String {
        let form = dice.pick(&["@ ? [1] : []", "@ ? [] : [\"on\"]", "@ ? { on = true } : {}", "range(@ ? 1 : 0)"]);
        let for_each = form.replace('@', &self.condition(dice.fork()));
        dynamic(name, name, &for_each, &self.body(items, "", dice))
    }

    /// A dynamic block over an input of the type that `collection` makes of its element's, in one of `forms`.
    fn iterated_block(
        &mut self,
        name: &str,
        items: &[Item],
        collection: fn(Type) -> Type,
        forms: &[&str],
        mut dice: Dice,
    ) -> String {
        let iterator = if dice.percent(25) { self.module.name("it") } else { name.to_owned() };
        self.iterations.push(Iteration::over(&format!("{iterator}.value")));
        let content = self.body(items, &format!("-${{{iterator}.key}}"), dice.fork());
        let type_ = collection(self.element());
        let for_each = dice.pick(forms).replace('@', &self.input(&type_, dice));
        dynamic(name, &iterator, &for_each, &content)
    }

    /// A list of objects that stands for blocks.
    fn objects(&mut self, items: &[Item], mut dice: Dice) -> String {
        let object = |body: String| block("", &body).trim_start().to_owned();
        match dice.below(6) {
            0 | 1 => format!("[{}]", object(self.body(items, "", dice))),
            2 => format!("concat({}, {})", self.objects(items, dice.fork()), self.objects(items, dice)),
            3 => format!("({} ? {} : [])", self.condition(dice.fork()), self.objects(items, dice)),
            4 if self.resource.repetition == Repetition::Single => {
                let list = self.objects(items, dice);
                self.module.local(&self.resource.name, &list)
            }
            _ => {
                self.iterations.push(Iteration::over("entry"));
                let element = object(self.body(items, "", dice.fork()));
                let list = Type::List(Box::new(self.element()), 2);
                format!("[for entry in {} : {element}]", self.input(&list, dice))
            }
        }
    }

    fn condition(&mut self, dice: Dice) -> String {
        self.input(&Type::Plain(Domain::BOOL), dice)
    }

    /// An expression in `domain`, nested at most `depth` deep.
    fn value(&mut self, domain: Domain, is_nullable: bool, depth: usize, mut dice: Dice) -> String {
        let plain = Type::Plain(domain);
        let literal = plain.literal(dice.fork()).replace("NAME", &self.resource.name);
        let flag = Domain { decides: domain.decides, ..Domain::BOOL };
        let mut inner = dice.fork();
        let mut part = |domain, is_nullable| self.value(domain, is_nullable, depth - 1, inner.fork());
        let is_bool = domain.type_name == "bool";
        match dice.below(if depth == 0 { 9 } else { 18 }) {
            2 if is_nullable && dice.percent(40) => "null".to_owned(),
            3 if domain.refers => self.module.local(&self.resource.name, &literal),
            2..=8 if !domain.refers => self.input(&if is_nullable { plain.or_null() } else { plain }, dice),
            9 | 10 => {
                format!("({} ? {} : {})", part(flag, false), part(domain, is_nullable), part(domain, is_nullable))
            }
            11 if is_nullable => format!("({} ? {} : null)", part(flag, false), part(domain, false)),
            12 => format!("coalesce({}, {literal})", part(domain, true)),
            13 => format!("\"${{{}}}\"", part(domain, is_nullable)),
            14 if is_bool => format!("!{}", part(flag, false)),
            15 if is_bool => format!("({} {} {})", part(flag, false), dice.pick(&["&&", "||"]), part(flag, false)),
            14..=17 => {
                let other = part(domain, is_nullable);
                self.value_from_context(literal, other, is_bool && is_nullable, dice)
            }
            _ => literal,
        }
    }

    /// An expression that depends on the instance or on an earlier resource, if there is one; otherwise `other`.
    fn value_from_context(&mut self, literal: String, other: String, takes_bool: bool, mut dice: Dice) -> String {
        let bool_of = |resource: &'_ Resource| {
            let read = resource.subject.reads.iter().find(|read| read.type_name == "bool")?;
            let reference = format!("{}.{}.{}", resource.subject.type_name, resource.name, read.attribute);
            (resource.repetition == Repetition::Single).then(|| (resource.name.clone(), reference))
        };
        match (self.earlier.iter().find_map(bool_of), self.resource.repetition) {
            (Some((name, reference)), _) if takes_bool => {
                self.resource.reads_from.push(name);
                reference
            }
            (_, Repetition::Count) if dice.percent(50) => format!("element([{other}, {literal}], count.index)"),
            (_, Repetition::Count) => format!("(count.index == 0 ? {other} : {literal})"),
            (_, Repetition::ForEach) => format!("(each.key == \"a\" ? {other} : {literal})"),
            (_, Repetition::Single) => other,
        }
    }

    /// A reference to a value of this type: a field of an iterator or of a variable, a variable, or a local value.
    fn input(&mut self, type_: &Type, mut dice: Dice) -> String {
        let owner = self.resource.name.clone();
        let (name, is_optional) = (self.module.name("field"), dice.percent(40) && type_.is_nullable());
        let field = Field { name: name.clone(), type_: type_.clone(), is_optional };
        let access = match dice.pick(&["try(@.#, null)", "lookup(@, \"#\", null)"]) {
            lenient if is_optional => lenient.replace('#', &name),
            _ => format!("@.{name}"),
        };
        if dice.percent(65) && !self.iterations.is_empty() {
            let outward = usize::from(dice.percent(20));
            let index = (self.iterations.len() - 1).saturating_sub(outward);
            self.iterations[index].fields.push(field);
            return access.replace('@', &self.iterations[index].element);
        }
        match dice.below(8) {
            4 => self.module.local(&owner, &type_.literal(dice)),
            5 => {
                let variable = self.module.variable(&owner, type_, dice);
                self.module.local(&owner, &variable)
            }
            6 | 7 => access.replace('@', &self.module.variable(&owner, &Type::Object(vec![field]), dice)),
            _ => self.module.variable(&owner, type_, dice),
        }
    }
}

fn dynamic(name: &str, iterator: &str, for_each: &str, content: &str) -> String {
    let iterator = if iterator == name { String::new() } else { format!("iterator = {iterator}\n") };
    let body = format!("for_each = {for_each}\n{iterator}{}", block("content", content));
    block(&format!("dynamic \"{name}\""), &body) + "\n"
}
