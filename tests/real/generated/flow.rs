//! Generates the way from a resource to an output that reads one of its attributes.
//!
//! The resource is wrapped, unwrapped and handed on a few times. Its shape is tracked, so each step is valid.

use super::dice::Dice;
use super::module::{Module, block};
use super::resource::{Repetition, Resource};
use super::subject::Read;

/// Where in a value the attribute is. A resource is an object with that attribute as its field.
#[derive(Clone)]
enum Shape {
    Attribute,
    Field(String, Box<Shape>),
    List(Box<Shape>),
    Map(Box<Shape>),
}

impl Shape {
    fn field(self, name: &str) -> Self {
        Self::Field(name.to_owned(), Box::new(self))
    }

    fn list(self) -> Self {
        Self::List(Box::new(self))
    }

    fn map(self) -> Self {
        Self::Map(Box::new(self))
    }

    fn repeated(self, repetition: Repetition) -> Self {
        match repetition {
            Repetition::Single => self,
            Repetition::Count => self.list(),
            Repetition::ForEach => self.map(),
        }
    }

    fn constraint(&self, attribute: &str) -> String {
        match self {
            Self::Attribute => attribute.to_owned(),
            Self::Field(name, inner) => format!("object({{ {name} = {} }})", inner.constraint(attribute)),
            Self::List(inner) => format!("list({})", inner.constraint(attribute)),
            Self::Map(inner) => format!("map({})", inner.constraint(attribute)),
        }
    }

    /// Expressions over a value `@` of this shape, with the shapes of their results.
    fn steps(&self, is_opaque: bool) -> Vec<(String, Self)> {
        let same = || self.clone();
        let mut steps = vec![
            ("[@]", same().list()),
            ("{ a = @ }", same().map()),
            ("tomap({ a = @ })", same().map()),
            ("{ item = @, other = 1 }", same().field("item")),
            ("try(@, null)", same()),
            ("(path.module != \"\" ? @ : null)", same()),
            ("one([@])", same()),
            ("element([@], 0)", same()),
        ];
        match self {
            Self::Attribute => {}
            Self::Field(_, inner) => steps.extend([
                ("@.#", *inner.clone()),
                ("lookup(@, \"#\", null)", *inner.clone()),
                ("(@[*])", same().list()),
                ("merge(@, { extra = 1 })", same()),
                ("merge({ extra = 1 }, @)", same()),
                ("coalesce(null, @)", same()),
                (if is_opaque { "{ for k, x in @ : k => x }" } else { "merge(@)" }, same()),
            ]),
            Self::List(inner) => {
                let inner = || *inner.clone();
                steps.extend([
                    ("[for x in @ : x if x != null]", same()),
                    ("[for i in range(length(@)) : @[i]]", same()),
                    ("concat(@, [])", same()),
                    ("reverse(@)", same()),
                    ("tolist(@)", same()),
                    ("slice(@, 0, min(1, length(@)))", same()),
                    ("[for x in @ : { item = x }]", inner().field("item").list()),
                    ("{ for i, x in @ : \"k${i}\" => x }", inner().map()),
                    ("{ for x in @ : \"a\" => x... }", same().map()),
                    ("zipmap([for i, x in @ : \"k${i}\"], @)", inner().map()),
                ]);
                steps.extend(matches!(inner(), Self::Field(..)).then(|| ("flatten([@, @])", same())));
            }
            Self::Map(inner) => steps.extend([
                ("values(@)", inner.clone().list()),
                ("[for k, x in @ : x]", inner.clone().list()),
                ("[for k in keys(@) : @[k]]", inner.clone().list()),
                ("[for k in keys(@) : lookup(@, k)]", inner.clone().list()),
                ("merge(@, {})", same()),
                ("{ for k, x in @ : k => x if k != \"b\" }", same()),
                ("{ for k, x in @ : k => { item = x } }", inner.clone().field("item").map()),
            ]),
        }
        let name = if let Self::Field(name, _) = self { name } else { "" };
        steps.into_iter().map(|(form, shape)| (form.replace('#', name), shape)).collect()
    }
}

#[derive(Clone)]
pub struct Flow {
    /// The output's name. Every block on the way has a name that starts with it.
    name: String,
    expression: String,
    shape: Shape,
    read: Read,
    /// It may take steps that tfhop reports instead of following. Few flows do, as a finding excuses a difference.
    is_opaque: bool,
}

impl Flow {
    pub fn start(name: &str, resource: &Resource, read: Read, is_opaque: bool) -> Self {
        let expression = format!("{}.{}", resource.subject.type_name, resource.name);
        let shape = Shape::Attribute.field(read.attribute).repeated(resource.repetition);
        Self { name: name.to_owned(), expression, shape, read, is_opaque }
    }

    /// Takes a few steps within `module`.
    pub fn wander(&mut self, module: &mut Module, mut dice: Dice) {
        for mut dice in dice.some(3, 45) {
            match dice.below(10) {
                0..=2 => self.expression = module.local(&self.name, &self.expression),
                3 | 5 if self.is_opaque => {
                    let name = module.name(&self.name);
                    let head = format!("resource \"terraform_data\" \"{name}\"");
                    module.add("main.tf", &block(&head, &format!("input = {}", self.expression)));
                    self.expression = format!("terraform_data.{name}.input");
                }
                4 => self.pass_through_module(module, dice),
                _ => {
                    let mut steps = self.shape.steps(self.is_opaque);
                    let (form, shape) = steps.swap_remove(dice.below(steps.len()));
                    (self.expression, self.shape) = (form.replace('@', &self.expression), shape);
                }
            }
        }
    }

    /// Writes the output.
    pub fn output(&self, module: &mut Module) {
        module.add("outputs.tf", &block(&format!("output \"{}\"", self.name), &format!("value = {}", self.expression)));
    }

    /// The flow in the caller, under a new name, after it left its module by [`Flow::output`].
    pub fn in_caller(&self, name: String, call: &str, repetition: Repetition) -> Self {
        let shape = self.shape.clone().field(&self.name).repeated(repetition);
        Self { name, expression: format!("module.{call}"), shape, ..*self }
    }

    fn pass_through_module(&mut self, caller: &mut Module, mut dice: Dice) {
        let (call, mut callee) = (caller.name(&self.name), Module::default());
        let body = format!("source = \"./{call}\"\ngiven = {}", self.expression);
        caller.add("main.tf", &block(&format!("module \"{call}\""), &body));
        let constraint = if self.is_opaque { self.shape.constraint(self.read.type_name) } else { "any".to_owned() };
        callee.add("variables.tf", &block("variable \"given\"", &format!("type = {constraint}")));
        self.expression = "var.given".to_owned();
        if dice.percent(60) {
            self.finish(&mut callee, dice);
        }
        self.output(&mut callee);
        caller.files.extend(callee.files.into_iter().map(|(file, text)| (format!("{call}/{file}"), text)));
        *self = self.in_caller(self.name.clone(), &call, Repetition::Single);
    }

    /// Reads the attribute. What remains is plain data, which is the same before and after a correct upgrade.
    pub fn finish(&mut self, module: &mut Module, mut dice: Dice) {
        let (name, value) = (module.name(&self.name), &self.expression);
        let head = format!("resource \"terraform_data\" \"{name}\"");
        self.expression = match (dice.below(12), &self.shape) {
            (8 | 9, shape) if self.is_opaque => {
                module.add(&format!("{name}.tftpl"), &format!("${{jsonencode({})}}", self.reading("it", shape, dice)));
                format!("templatefile(\"${{path.module}}/{name}.tftpl\", {{ it = {value} }})")
            }
            (10 | 11, Shape::List(inner)) => {
                let input = self.reading(&format!("{value}[count.index]"), inner, dice);
                module.add("main.tf", &block(&head, &format!("count = length({value})\ninput = {input}")));
                format!("(terraform_data.{name}[*].input)")
            }
            (10 | 11, Shape::Map(inner)) => {
                let input = self.reading("each.value", inner, dice);
                module.add("main.tf", &block(&head, &format!("for_each = {value}\ninput = {input}")));
                format!("{{ for k, x in terraform_data.{name} : k => x.input }}")
            }
            (_, shape) => self.reading(value, shape, dice),
        };
        (self.shape, self.read) = (Shape::Attribute, Read { type_name: "any", form: "@", ..self.read });
    }

    /// An expression that reads the attribute everywhere, or somewhere, in `value`.
    fn reading(&self, value: &str, shape: &Shape, mut dice: Dice) -> String {
        let variant = dice.below(10);
        let within = |value: &str, shape: &Shape| self.reading(value, shape, dice);
        match (shape, variant) {
            (Shape::Attribute, _) => self.read.form.replace('@', value),
            (Shape::Field(name, inner), 6) => {
                // Terraform would take the name for an instance key of a resource or a module.
                let is_address =
                    value.contains('.') && !["local.", "var.", "each."].iter().any(|it| value.starts_with(it));
                within(
                    &if is_address { format!("({value})[\"{name}\"]") } else { format!("{value}[\"{name}\"]") },
                    inner,
                )
            }
            (Shape::Field(name, inner), 7) => within(&format!("lookup({value}, \"{name}\", null)"), inner),
            (Shape::Field(name, inner), 8) => format!("try({}, \"none\")", within(&format!("{value}.{name}"), inner)),
            (Shape::Field(name, inner), _) => within(&format!("{value}.{name}"), inner),
            (Shape::List(inner), 1..=5) if let Shape::Field(name, field) = &**inner => {
                let splat = format!("{value}{}.{name}", if variant == 5 { ".*" } else { "[*]" });
                match (&**field, self.read.form) {
                    (Shape::Attribute, "@") => format!("({splat})"),
                    (Shape::Attribute, form) if form.starts_with('@') && variant < 5 => {
                        format!("({})", form.replace('@', &splat))
                    }
                    _ => within(&format!("({splat})"), &field.clone().list()),
                }
            }
            (Shape::List(inner), 6) => format!("try({}, \"none\")", within(&format!("{value}[0]"), inner)),
            (Shape::List(inner), 7) => {
                format!("(length({value}) > 1 ? {} : null)", within(&format!("{value}[1]"), inner))
            }
            (Shape::List(inner), 8) => {
                format!("\"%{{for x in {value}}}${{jsonencode({})}};%{{endfor}}\"", within("x", inner))
            }
            (Shape::List(inner), _) => format!("[for x in {value} : {}]", within("x", inner)),
            (Shape::Map(inner), 4..=7) => within(&format!("values({value})"), &inner.clone().list()),
            (Shape::Map(inner), 8 | 9) => format!("try({}, \"none\")", within(&format!("{value}[\"a\"]"), inner)),
            (Shape::Map(inner), _) => format!("{{ for k, x in {value} : k => {} }}", within("x", inner)),
        }
    }
}
