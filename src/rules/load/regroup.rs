//! Reads the keys of `dissolve` and `fold`.

use super::format::{Flagged, PartEntry, Table, as_written};
use super::operation::Keys;
use crate::model::AttributePath;
use crate::rules::{Dissolve, Fold, Part, Problem};

impl Keys<'_> {
    pub(super) fn dissolve(&self) -> Result<Dissolve, Problem> {
        let rule = &self.entry.value;
        let path = match &rule.dissolve {
            Some(Flagged::Block(true)) => AttributePath::default(),
            Some(Flagged::Paths(names)) if names.len() == 1 => vec![self.name("dissolve", &names[0])?].into(),
            _ => return Err(self.entry.at("dissolve").problem("this cannot be dissolved", "write `true` or one name")),
        };
        if rule.part.is_empty() {
            return Err(self.entry.at("dissolve").problem("`dissolve` needs `part`", "add a [[rule.part]] table"));
        }
        let parts = rule.part.iter().map(|part| self.part(part, &path)).collect::<Result<_, _>>()?;
        Ok(Dissolve { path, parts })
    }

    fn part(&self, part: &PartEntry, dissolved: &AttributePath) -> Result<Part, Problem> {
        let problem = |message: &str, advice: &str| Err(self.entry.at("part").problem(message, advice));
        let from = part.from.as_ref().map_or_else(|| Ok(dissolved.clone()), |from| self.path("part", from))?;
        if from.is_empty() || !from.starts_with(dissolved) {
            return problem("a part needs a `from` within what is dissolved", "name the path that it is made from");
        }
        if dissolved.is_empty() && !part.link.is_empty() {
            return problem("`link` would refer to the resource that is dissolved", "copy its argument in `fields`");
        }
        let field = |(name, code)| Ok((self.name("part", name)?, self.expression("part", code, &[])?));
        Ok(Part {
            from,
            each: part.each,
            to: self.new_type("part", Some(&part.to))?,
            link: self.pairs("part", &part.link)?,
            fields: as_written(&part.fields).into_iter().map(field).collect::<Result<_, Problem>>()?,
            import_id: self.expression("part", &part.import_id, &["new"])?,
        })
    }

    pub(super) fn fold(&self) -> Result<Fold, Problem> {
        let rule = &self.entry.value;
        self.needs(&["to"], "name the host's argument or block that takes the resource")?;
        let hosts = rule.fold.iter().map(|host| self.new_type("fold", Some(host))).collect::<Result<Vec<_>, _>>()?;
        if hosts.is_empty() || rule.by.is_empty() {
            let advice = "name the host's types, and the argument that leads to it: by = { server_id = \"id\" }";
            return Err(self.entry.at("fold").problem("`fold` needs a type and `by`", advice));
        }
        Ok(Fold {
            hosts,
            by: self.pairs("by", &rule.by)?,
            condition: self.optional("where", &rule.r#where, &[])?,
            to: self.name("to", &self.path("to", rule.to.as_deref().unwrap_or_default())?.dotted())?,
            value: self.optional("value", &rule.value, &[])?,
            order: self.optional("order", &rule.order, &[])?,
        })
    }

    fn pairs(&self, key: &str, table: &Table<String>) -> Result<Vec<(String, String)>, Problem> {
        as_written(table).into_iter().map(|(own, other)| Ok((self.name(key, own)?, self.name(key, other)?))).collect()
    }
}
