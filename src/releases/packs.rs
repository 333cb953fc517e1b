//! The packs that take a call from one release to another: tfhop's and the user's, those that the module ships, and for
//! the rest of the way one that is derived from the two releases.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use semver::Version;

use super::listing::{Release, Releases};
use super::request::Request;
use crate::base::error::Result;
use crate::model::provider_address::OPENTOFU_REGISTRY;
use crate::registry::Failure;
use crate::rules::files::SHIPPED;
use crate::rules::{Dependency, Library, derived};
use crate::schema::Schema;
use crate::schema::interface::Interface;

/// What is known of the way from one release to another.
pub struct Guidance {
    pub dependency: Dependency,
    /// Of the later release, if it is at hand.
    pub interface: Option<Arc<Schema>>,
    /// The parts of the way that no pack covers, each with the reason if its ends could not be compared either.
    pub gaps: Vec<(Release, Release, Option<Failure>)>,
    /// Why the packs that the module ships were left aside.
    pub refusal: Option<String>,
    /// The releases that were compared, or that calls are held against.
    pub read: Vec<(Version, Rc<Interface>)>,
}

impl Releases<'_> {
    /// With `use_packs` off, the whole way is derived. Most new inputs with a default change nothing, so where
    /// `is_planned` it is left to the plan to show those that do.
    pub fn guidance(
        &self,
        request: &Request,
        from: &Release,
        to: &Release,
        use_packs: bool,
        is_planned: bool,
    ) -> Result<Guidance> {
        let (written, refusal) = if use_packs { self.written(request, to)? } else { (None, None) };
        let name = Self::summary(self.library, request).map_or(&request.source.package, |summary| &summary.name);
        let crossed = from.version.major + 1..=to.version.major;
        let written = written.iter().flat_map(|written| &written.packs).filter(|pack| crossed.contains(&pack.major));
        let mut packs = Vec::from_iter(written.cloned());

        let listing = self.list(request);
        let last_of = |major: u64| {
            let own = [from, to].into_iter().rfind(|end| end.version.major == major);
            let listed =
                || listing.releases.iter().rfind(|one| one.version.major <= major && one.version.pre.is_empty());
            own.or_else(listed).filter(|release| release.version >= from.version)
        };
        let uncovered = Vec::from_iter(crossed.clone().filter(|&major| packs.iter().all(|pack| pack.major != major)));
        let ends =
            |majors: &[u64]| (last_of(majors[0] - 1).unwrap_or(from), last_of(majors[majors.len() - 1]).unwrap_or(to));
        let mut spans = Vec::from_iter(uncovered.chunk_by(|a, b| a + 1 == *b).map(ends));
        spans.extend(crossed.is_empty().then_some((from, to)));

        let (mut gaps, mut read) = (Vec::new(), Vec::new());
        for (start, end) in spans.into_iter().filter(|(start, end)| start.version < end.version) {
            let compared = self.interface(request, start).and_then(|old| Ok((old, self.interface(request, end)?)));
            let derive = |(old, new): (Rc<Interface>, Rc<Interface>)| {
                packs.push(derived::pack(name, &end.version, &old, &new, is_planned));
                read.extend([(start.version.clone(), old), (end.version.clone(), new)]);
            };
            gaps.push((start.clone(), end.clone(), compared.map(derive).err()));
        }
        packs.sort_by_key(|pack| pack.major);
        let last = self.interface(request, to).ok();
        // No list of changes has this, so it is added to written packs too.
        if let Some((new, pack)) = last.as_ref().zip(packs.last_mut())
            && let Ok(old) = self.interface(request, from)
        {
            pack.rules.extend(derived::exposures(name, &to.version, &old.schema, &new.schema));
        }
        let dependency = Dependency { name: name.clone(), addresses: vec![request.source.package.clone()], packs };
        let interface = last.as_ref().map(|last| last.schema.clone());
        read.extend(last.map(|last| (to.version.clone(), last)));
        read.dedup_by(|a, b| a.0 == b.0);
        Ok(Guidance { dependency, interface, gaps, refusal, read })
    }

    /// The submodule that the packs take the call to. Where they choose among several, it is the first. `None` if they
    /// say that it is gone.
    pub fn submodule_after(&self, request: &Request, submodule: &str, from: &Release, to: &Release) -> Option<String> {
        let written = (from.version.major < to.version.major).then(|| self.written(request, to).ok()?.0).flatten();
        let Some(written) = written else { return Some(submodule.to_owned()) };
        let crossed =
            written.packs.iter().filter(|pack| (from.version.major + 1..=to.version.major).contains(&pack.major));
        let is_gone = |name: &String| {
            crossed
                .clone()
                .flat_map(|pack| &pack.changes)
                .any(|change| change.type_name == *name && change.path.is_empty())
        };
        written.successors(submodule, &from.version, &to.version).into_iter().find(|name| !is_gone(name))
    }

    /// The written packs, with those that the release ships if it is at hand, or else why those cannot be used.
    fn written(&self, request: &Request, release: &Release) -> Result<(Option<Arc<Dependency>>, Option<String>)> {
        let load =
            |library: &Library| -> Result<_> { Ok(Self::summary(library, request).map(|one| one.load()).transpose()?) };
        let with_shipped = |package: &Path| {
            let mut library = Library::open(self.rule_dirs)?;
            let name = Self::summary(self.library, request).map_or(&request.source.package, |summary| &summary.name);
            library.add_shipped(name, package)?;
            load(&library)
        };
        let package = self.package(request, release).ok().filter(|package| package.join(SHIPPED).is_dir());
        self.packs.get((request.source.package.clone(), package.clone()), || {
            match package.as_deref().map(|package| (package, with_shipped(package))) {
                None => Ok((load(self.library)?, None)),
                Some((_, Ok(packs))) => Ok((packs, None)),
                Some((package, Err(error))) => {
                    let why = error.message.replace(&format!("{}{}", package.display(), std::path::MAIN_SEPARATOR), "");
                    Ok((load(self.library)?, Some(why)))
                }
            }
        })
    }

    fn interface(&self, request: &Request, release: &Release) -> Result<Rc<Interface>, Failure> {
        let package = self.package(request, release)?;
        let is_tofu = request.registry == OPENTOFU_REGISTRY;
        let read = self
            .interfaces
            .get((package.clone(), is_tofu), || super::package::read(&package, is_tofu).ok().map(Rc::new));
        let host = format!("{} {}", request.source.package, release.version);
        read.ok_or(Failure::Unusable { host, what: "cannot be read".to_owned() })
    }
}
