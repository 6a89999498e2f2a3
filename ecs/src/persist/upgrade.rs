//! Reading what an older version of the game has written: upgrades of types, and names to leave out.
//!
//! A name's version is the number of its upgrades. A value of an older version is read as the type that the next upgrade
//! takes, and then passes from one upgrade to the next as a Rust value.

use super::entry::{Entries, Named, RESERVED};
use super::error::{PersistError, PersistErrorKind, quoted, unknown};
use super::registry::Registry;
use super::value::Value;
use super::value::fault::Fault;
use super::value::read::{Registered, read_over, read_strictly};
use super::value::underlay::Underlay;
use crate::type_info::ShortName;
use serde::de::DeserializeOwned;
use std::any::{Any, TypeId, type_name};
use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

/// What `Registry::state` puts after a state's name, for its component.
pub(super) const DESPAWN_ON_EXIT: &str = "::despawn_on_exit";

/// A value on its way from a file to its registered type.
pub(super) enum Loading<'a> {
    /// With what it inherits, if it lies over other values.
    Stored(Value<'a>, Option<&'a Underlay<'a>>),
    Upgraded(Box<dyn Any>),
}

impl Loading<'_> {
    #[inline(always)]
    pub(super) fn into_type<T: Registered>(self) -> Result<T, Fault> {
        match self {
            Self::Stored(value, underlay) => read_over(value, underlay),
            Self::Upgraded(value) => value.downcast().map(|value| *value).map_err(ends_in_other_type),
        }
    }
}

#[cold]
fn ends_in_other_type(_: Box<dyn Any>) -> Fault {
    Fault::new("the last upgrade does not give the registered type")
}

type Convert = dyn Fn(Loading<'_>) -> Result<Box<dyn Any>, Fault> + Send + Sync;

#[derive(Clone, Copy)]
struct RustType(TypeId, &'static str);

impl RustType {
    fn of<T: 'static>() -> Self {
        Self(TypeId::of::<T>(), type_name::<T>())
    }
}

/// From one version of a type to the next.
#[derive(Clone)]
pub(super) struct Upgrade {
    gives: RustType,
    /// It is only ever shared.
    convert: Arc<AssertUnwindSafe<Box<Convert>>>,
}

/// The upgrades that the values under one name of one file need.
#[derive(Clone, Default)]
pub(super) struct Due(Option<(usize, Arc<[Upgrade]>)>);

impl Due {
    #[inline(always)]
    pub(super) fn apply<'a>(&self, value: Value<'a>) -> Result<Loading<'a>, Fault> {
        self.upgrade(Loading::Stored(value, None))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Whether the values of another file have the same version.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.0.as_ref().map(|due| due.0) == other.0.as_ref().map(|due| due.0)
    }

    #[inline(always)]
    pub(super) fn upgrade<'a>(&self, stored: Loading<'a>) -> Result<Loading<'a>, Fault> {
        if self.is_empty() { Ok(stored) } else { self.convert(stored) }
    }

    #[cold]
    fn convert<'a>(&self, stored: Loading<'a>) -> Result<Loading<'a>, Fault> {
        let Some((version, upgrades)) = &self.0 else { return Ok(stored) };
        let next = |value, upgrade: &Upgrade| (upgrade.convert.0)(value).map(Loading::Upgraded);
        upgrades[*version..].iter().try_fold(stored, next).map_err(|fault| {
            fault.after(&format!("read as version {version} of {}, by the file's \"versions\": ", upgrades.len()))
        })
    }
}

/// The version of each name in one file. Those that it leaves out have version 0.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Versions(pub(super) BTreeMap<String, u32>);

impl Versions {
    #[inline]
    pub(super) fn due<C>(&self, entry: &Named<C>) -> Due {
        let Some(upgrades) = &entry.upgrades else { return Due::default() };
        let version = self.0.get(&*entry.name).map_or(0, |&version| version as usize);
        Due((version < upgrades.len()).then(|| (version, Arc::clone(upgrades))))
    }
}

impl<C> Entries<C> {
    /// Gives the upgrades of a name to its entry, if they end in that one's type.
    fn set_upgrades(&mut self, name: &str, upgrades: &Arc<[Upgrade]>) {
        if let Some(entry) = self.search(name).ok().map(|at| &mut self.sorted[at]) {
            let fits = upgrades.last().is_some_and(|last| last.gives.0 == entry.ty.id());
            entry.upgrades = fits.then(|| Arc::clone(upgrades));
        }
    }

    fn is_upgraded(&self, name: &str) -> bool {
        self.get(name).is_some_and(|entry| entry.upgrades.is_some())
    }
}

impl Registry {
    /// Adds a version to a named component, resource or relation. A load of an older file reads its values as `Old`, and
    /// passes them through this upgrade and the later ones.
    ///
    /// Keep every upgrade, oldest first. Each takes what the one before gives, and the last gives the registered type.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # use serde::{Deserialize, Serialize};
    /// #[derive(Deserialize)]
    /// struct OldHealth(f32);
    /// #[derive(Component, Serialize, Deserialize)]
    /// struct Health { hp: f32, max: f32 }
    ///
    /// let mut registry = Registry::new();
    /// registry.component::<Health>("health").upgrade("health", |old: OldHealth| Health { hp: old.0, max: 100.0 });
    ///
    /// let mut world = World::new();
    /// let hero = registry.load_scene(&mut world, r#"{ "components": { "health": 70 } }"#)?[0];
    /// assert_eq!(world.get::<Health>(hero).unwrap().max, 100.0);
    /// # Ok::<(), ecs::PersistError>(())
    /// ```
    ///
    /// # Panics
    /// If nothing has the name, or the upgrade before this one does not give an `Old`. If the last does not give the
    /// registered type, every load and every write fails.
    #[track_caller]
    #[doc(alias = "migrate")]
    pub fn upgrade<Old: DeserializeOwned + 'static, New: 'static>(
        &mut self,
        name: &str,
        upgrade: impl Fn(Old) -> New + Send + Sync + 'static,
    ) -> &mut Self {
        let convert = move |value: Loading<'_>| -> Result<Box<dyn Any>, Fault> {
            Ok(Box::new(upgrade(match value {
                Loading::Stored(value, underlay) => read_strictly(value, underlay)?,
                Loading::Upgraded(value) => *value.downcast().expect("it takes what the upgrade before it gives"),
            })))
        };
        self.add_upgrade(name, [RustType::of::<Old>(), RustType::of::<New>()], Box::new(convert))
    }

    #[track_caller]
    fn add_upgrade(&mut self, name: &str, [takes, gives]: [RustType; 2], convert: Box<Convert>) -> &mut Self {
        if name.starts_with(RESERVED) || !self.has_name(name) {
            let known = [self.components.names(), self.resources.names(), self.relations.names()].concat();
            panic!("cannot upgrade the {}. Name a type before its upgrades", unknown("name", name, &known));
        }
        let earlier = self.upgrades.get(name).map_or(&[][..], |upgrades| upgrades);
        if let Some(last) = earlier.last().filter(|last| last.gives.0 != takes.0) {
            let [given, taken] = [last.gives, takes].map(|ty| ShortName(ty.1));
            panic!(
                "an upgrade of {name:?} takes `{taken}`, but the one before it gives `{given}`; add them oldest first"
            );
        }
        let new = Upgrade { gives, convert: Arc::new(AssertUnwindSafe(convert)) };
        let all: Arc<[Upgrade]> = earlier.iter().cloned().chain([new]).collect();
        self.upgrades.insert(name.to_owned(), all);
        self.hand_out_upgrades(name)
    }

    /// Follows a new upgrade or a new type under a name. A namesake of another type is read as it stands.
    pub(super) fn hand_out_upgrades(&mut self, name: &str) -> &mut Self {
        if let Some(upgrades) = self.upgrades.get(name) {
            self.components.set_upgrades(name, upgrades);
            self.resources.set_upgrades(name, upgrades);
            self.relations.set_upgrades(name, upgrades);
        }
        self
    }

    /// Leaves the values under a name out of every load, so that files which hold a type that the game has dropped still
    /// open. It may be a component, a resource, a relation or a state.
    pub fn ignore(&mut self, name: &str) -> &mut Self {
        self.ignored.push(name.to_owned());
        self
    }

    #[inline]
    pub(super) fn ignores(&self, name: &str) -> bool {
        self.ignored.iter().any(|ignored| matches!(name.strip_prefix(ignored), Some("" | DESPAWN_ON_EXIT)))
    }

    fn has_name(&self, name: &str) -> bool {
        self.components.get(name).is_some() || self.resources.get(name).is_some() || self.relations.get(name).is_some()
    }

    /// Those that a file gets.
    pub(super) fn versions(&self) -> impl ExactSizeIterator<Item = (&str, u32)> {
        self.upgrades.iter().map(|(name, upgrades)| (&**name, upgrades.len() as u32))
    }

    /// Refuses upgrades that do not end in the registered type.
    pub(super) fn check_upgrades(&self, kind: PersistErrorKind) -> Result<(), PersistError> {
        for (name, upgrades) in &self.upgrades {
            if !(self.components.is_upgraded(name)
                || self.resources.is_upgraded(name)
                || self.relations.is_upgraded(name))
            {
                let (name, given) = (quoted(name), ShortName(upgrades[upgrades.len() - 1].gives.1));
                let message = format!("the last upgrade of {name} gives `{given}`, which is not the type of that name");
                return Err(PersistError::new(kind, message));
            }
        }
        Ok(())
    }

    /// Refuses a file that has a type in a later version than this program.
    pub(super) fn check_versions(&self, versions: &Versions) -> Result<(), PersistError> {
        self.check_upgrades(PersistErrorKind::Invalid)?;
        for (name, &found) in versions.0.iter().filter(|(name, _)| self.has_name(name) && !self.ignores(name)) {
            let known = self.upgrades.get(name).map_or(0, |upgrades| upgrades.len() as u32);
            if found > known {
                return Err(PersistError::newer(&format!("file's {}", quoted(name)), found, known));
            }
        }
        Ok(())
    }
}
