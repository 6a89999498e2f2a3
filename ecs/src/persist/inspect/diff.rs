//! What differs between two worlds, down to the entity and the field.
//!
//! A world is first copied to a [`Dump`], so the two need not exist at the same time.

use super::edit::parsed;
use super::text;
use crate::persist::error::{PersistError, PersistErrorKind};
use crate::persist::fingerprint::hash_entities;
use crate::persist::registry::{NAME_COMPONENT, Registry};
use crate::persist::value::number::FloatBits;
use crate::persist::value::record::Recordable;
use crate::persist::value::{Purpose, Source, Value};
use crate::persist::walk::{Item, Walk};
use crate::schedule::watch::Write;
use crate::types::descriptor::Descriptor;
use crate::world::World;
use crate::world::contents::HeldAs;
use crate::world::inspect::{Owner, ValueId};
use crate::world::time::Time;
use std::any::TypeId;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

const ENTITY: &str = "ecs::entity";
const ORDER: &str = "ecs::order";
const SYSTEMS: &str = "ecs::systems";
const TIME: &str = "ecs::Time";

/// One field that differs between two worlds. It prints as one line.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct Difference {
    /// What the value belongs to.
    pub owner: Owner,
    /// The [`Name`](crate::Name) of that entity, if it has one.
    pub entity_name: Option<String>,
    /// The registered name of the value's type, or else its Rust name. Beside those there are:
    ///
    /// - `ecs::entity`, for an entity that only one world has;
    /// - `ecs::order`, for the order of rows and pairs and the ids to come, if nothing else differs;
    /// - `ecs::systems`, for what the systems of two saves remember.
    pub name: String,
    /// The way to the field, as in `points[2].x`. It is empty for the whole value.
    pub path: String,
    /// The field in the first world. `None` if that lacks it.
    pub before: Option<String>,
    /// The field in the second world. `None` if that lacks it.
    pub after: Option<String>,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(entity) = self.owner.entity() {
            write!(f, "{entity} ")?;
        }
        if let Some(name) = &self.entity_name {
            write!(f, "{name:?} ")?;
        }
        f.write_str(&self.name)?;
        if let Some(target) = self.owner.target() {
            write!(f, "({target})")?;
        }
        let dot = if self.path.is_empty() || self.path.starts_with('[') { "" } else { "." };
        let [before, after] = [&self.before, &self.after].map(|text| text.as_deref().unwrap_or("(none)"));
        write!(f, "{dot}{}: {before} -> {after}", self.path)
    }
}

/// The values of one type.
#[derive(Default)]
struct Column {
    /// With the place of each in the dump's bytes. They ascend.
    values: Vec<(Owner, Range<usize>)>,
    /// Whether each is a text that is shown as it stands, such as that of a `Debug`.
    is_verbatim: bool,
}

/// A copy of a world's values as data, to compare with another, from [`Registry::dump`].
pub struct Dump {
    /// CBOR.
    bytes: Vec<u8>,
    /// By the type's name, and by what it is held as.
    columns: BTreeMap<(String, u8), Column>,
    order: u64,
}

impl Registry {
    /// Copies every value that a snapshot of a world would hold, for [`Dump::compare`]. A registered type is compared by its
    /// fields, another by the text of its `Debug`, and one without that only by which entities have it.
    ///
    /// # Errors
    /// If a value fails to serialize.
    pub fn dump(&self, world: &World) -> Result<Dump, PersistError> {
        self.for_world(world)?.dump_with(world, None)
    }

    /// What differs between two saves, by type and then by entity. All NaNs count alike, and so do 0.0 and -0.0.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component, serde::Serialize, serde::Deserialize)]
    /// struct Health { now: i32, most: i32 }
    ///
    /// let (mut world, mut registry) = (World::new(), Registry::new());
    /// registry.component::<Health>("health");
    /// let hare = world.spawn(Health { now: 3, most: 5 });
    /// let before = registry.save(&world)?;
    /// world.get_mut::<Health>(hare).unwrap().now = 2;
    ///
    /// let differences = registry.compare(&before, &registry.save(&world)?)?;
    /// assert_eq!(differences[0].to_string(), "0v1 health.now: 3 -> 2");
    /// # Ok::<(), ecs::PersistError>(())
    /// ```
    ///
    /// # Errors
    /// If either does not [`load`](Self::load).
    pub fn compare(&self, before: &[u8], after: &[u8]) -> Result<Vec<Difference>, PersistError> {
        Ok(self.dump_save(before)?.compare(&self.dump_save(after)?))
    }

    /// The [`dump`](Self::dump) of the world that a save holds, with what its systems remember.
    ///
    /// # Errors
    /// If it does not [`load`](Self::load).
    pub fn dump_save(&self, save: &[u8]) -> Result<Dump, PersistError> {
        let world = self.load(save)?;
        let registry = self.for_world(&world)?;
        let systems =
            world.save_systems(&*registry).map_err(|it| PersistError::new(PersistErrorKind::Unwritable, it))?;
        registry.dump_with(&world, Some(&systems))
    }

    fn dump_with(&self, world: &World, systems: Option<&dyn Recordable>) -> Result<Dump, PersistError> {
        let (mut walk, mut columns) = (Walk::new(&self.verdicts, world, Purpose::Checksum), BTreeMap::new());
        walk.recorder.float_bits = FloatBits::ForFingerprint;
        let mut add = |name: &str, kind: u8, mut column: Column| {
            // Two unregistered types may have one name.
            let mut key = (name.to_owned(), kind);
            while columns.contains_key(&key) {
                key.0.push('\'');
            }
            column.values.sort_unstable_by_key(|&(owner, _)| owner);
            columns.insert(key, column);
        };
        walk.recorder.out.text("alive");
        let alive = world.live_entities().map(|(entity, _)| (Owner::Entity(entity), 0..walk.recorder.out.end()));
        add(ENTITY, 0, Column { values: alive.collect(), is_verbatim: true });

        // A load may have made values that no save holds.
        let is_compared = |ty: &Descriptor| systems.is_none() || !self.transient.contains(&ty.id());
        let mut types: Vec<_> = world.held_types().filter(|(_, ty)| is_compared(ty)).collect();
        types.sort_by_key(|(_, ty)| ty.name());
        for (held_as, ty) in types.into_iter().filter(|(_, ty)| ty.id() != TypeId::of::<Time>()) {
            let Some(first) = world.values_of_type(held_as, ty).next() else { continue };
            let name = self.name_of_value(first);
            let mut column = Column { values: Vec::new(), is_verbatim: name.is_none() };
            if let (HeldAs::Component, Some(entry)) = (held_as, name.and_then(|name| self.components.get(name))) {
                for view in world.views(ty) {
                    for (row, &slot) in view.slots().iter().enumerate() {
                        let start = walk.record(Item::Component(entry, view, row))?.start;
                        column.values.push((Owner::Entity(world.entity_in(slot)), start..walk.recorder.out.end()));
                    }
                }
            } else {
                for id in world.values_of_type(held_as, ty) {
                    column.values.push((id.owner, self.record_any(&mut walk, world, id)?));
                }
            }
            add(name.unwrap_or(&first.type_name()), held_as as u8, column);
        }
        let time = world.get_resource::<Time>().map(time_fields);
        for (name, value) in [(TIME, time.as_ref().map(|it| it as &dyn Recordable)), (SYSTEMS, systems)] {
            let Some(value) = value else { continue };
            let start = walk.record(Item::Apart(value, |_, _| Ok(None)))?.start;
            let values = vec![(Owner::World, start..walk.recorder.out.end())];
            add(name, 0, Column { values, is_verbatim: false });
        }
        let pairs = self.relations.sorted.iter().flat_map(|entry| (entry.codec.list)(world));
        let order = pairs.fold(hash_entities(world), |hash, pair| {
            (hash.rotate_left(5) ^ pair.target.to_bits() ^ u64::from(pair.rank) << 48).wrapping_mul(0x100_0000_01b3)
        });
        Ok(Dump { bytes: walk.recorder.out.bytes, columns, order })
    }

    fn record_any(&self, walk: &mut Walk<'_>, world: &World, id: ValueId) -> Result<Range<usize>, PersistError> {
        let start = walk.recorder.out.end();
        match self.item(world, id) {
            Some(item) => _ = walk.record(item)?,
            None => walk.recorder.out.text(&world.debug_value(id).unwrap_or_else(|| id.type_name())),
        }
        Ok(start..walk.recorder.out.end())
    }
}

fn time_fields(time: &Time) -> impl serde::Serialize + use<> {
    #[derive(serde::Serialize)]
    struct Fields {
        frame: u64,
        elapsed: f64,
        delta: f64,
        steps: u64,
        remainder: f64,
        is_paused: bool,
        scale: f32,
    }
    Fields {
        frame: time.ticks.frame,
        elapsed: time.ticks.elapsed.as_secs_f64(),
        delta: time.ticks.delta.as_secs_f64(),
        steps: time.steps.frame,
        remainder: time.remainder.as_secs_f64(),
        is_paused: time.speed.is_paused,
        scale: time.speed.scale,
    }
}

impl Dump {
    /// What differs in a later dump, by type and then by entity.
    pub fn compare(&self, after: &Self) -> Vec<Difference> {
        self.compare_where(after, &mut |_, _| true)
    }

    /// The same, for the values that `is_wanted` accepts. It is told the owner and the type's name of each value that
    /// differs, so it can also count them, or stop the list at some length.
    pub fn compare_where(&self, after: &Self, is_wanted: &mut dyn FnMut(Owner, &str) -> bool) -> Vec<Difference> {
        let (mut differences, mut has_any, none) = (Vec::new(), false, Column::default());
        let mut keys: Vec<_> = self.columns.keys().chain(after.columns.keys()).collect();
        keys.sort_unstable_by_key(|&key| (key.0 == SYSTEMS, key));
        keys.dedup();
        for key @ (name, _) in keys {
            let columns = [self, after].map(|dump| dump.columns.get(key).unwrap_or(&none));
            for (owner, [old, new]) in side_by_side(columns.map(|column| &column.values[..])) {
                let [old, new] = [old.map(|at| &self.bytes[at]), new.map(|at| &after.bytes[at])];
                has_any |= old != new;
                if old == new || !is_wanted(owner, name) {
                    continue;
                }
                let entity_name = after.name_of(owner).or_else(|| self.name_of(owner));
                let mut report = |path, before, after| {
                    let (name, entity_name) = (name.clone(), entity_name.clone());
                    differences.push(Difference { owner, entity_name, name, path, before, after });
                };
                let sources = [old, new].map(|bytes| bytes.map(|bytes| Source::cbor(bytes, &[])));
                let values = sources.each_ref().map(|source| source.as_ref().map(|source| source.at(0)));
                if columns.iter().any(|column| column.is_verbatim) {
                    let [old, new] = values.map(|value| value.and_then(Value::text).map(String::from));
                    report(String::new(), old, new);
                } else {
                    compare_values(values, String::new(), &mut report);
                }
            }
        }
        if !has_any && self.order != after.order && is_wanted(Owner::World, ORDER) {
            let [before, after] = [self, after].map(|dump| Some(format!("{:016x}", dump.order)));
            let (owner, name, path) = (Owner::World, ORDER.to_owned(), String::new());
            differences.push(Difference { owner, entity_name: None, name, path, before, after });
        }
        differences
    }

    fn name_of(&self, owner: Owner) -> Option<String> {
        let (owner, key) = (Owner::Entity(owner.entity()?), (NAME_COMPONENT.to_owned(), HeldAs::Component as u8));
        let names = &self.columns.get(&key)?.values;
        let (_, at) = &names[names.binary_search_by_key(&owner, |&(owner, _)| owner).ok()?];
        Source::cbor(&self.bytes, &[]).at(at.start).text().map(String::from)
    }
}

impl Write {
    /// The fields that it changed, if its texts are those of a [`ValueReader`](super::ValueReader). Otherwise, and for
    /// a value that came or went, the one difference is of the whole value.
    pub fn fields(&self) -> Vec<Difference> {
        let mut fields = Vec::new();
        let mut report = |path, before, after| {
            let (owner, name) = (self.value.owner, self.component.clone());
            fields.push(Difference { owner, entity_name: None, name, path, before, after });
        };
        let container =
            |text: &Option<String>| text.as_deref().filter(|it| it.starts_with(['[', '{'])).and_then(parsed);
        if let Some((old, new)) = container(&self.before).zip(container(&self.after)) {
            let sources = [&old, &new].map(|bytes| Source::cbor(bytes, &[]));
            compare_values(sources.each_ref().map(|source| Some(source.at(0))), String::new(), &mut report);
        } else {
            report(String::new(), self.before.clone(), self.after.clone());
        }
        fields
    }
}

type Places = [Option<Range<usize>>; 2];

/// Each owner of either ascending list, with its place in both.
fn side_by_side(mut lists: [&[(Owner, Range<usize>)]; 2]) -> impl Iterator<Item = (Owner, Places)> {
    std::iter::from_fn(move || {
        let owner = lists.iter().filter_map(|list| list.first()).map(|&(owner, _)| owner).min()?;
        let take = |list: &mut &[(Owner, Range<usize>)]| {
            list.first().filter(|first| first.0 == owner)?;
            list.split_off_first().map(|(_, place)| place.clone())
        };
        Some((owner, lists.each_mut().map(take)))
    })
}

type Report<'a> = &'a mut dyn FnMut(String, Option<String>, Option<String>);

fn compare_values(values: [Option<Value<'_>>; 2], path: String, report: Report<'_>) {
    if let [Some(old), Some(new)] = values
        && old.container() == new.container()
        && text::parts(old).chain(text::parts(new)).next().is_some()
    {
        let mut new_parts: BTreeMap<_, _> =
            text::parts(new).enumerate().map(|(nth, (step, it))| (step, (nth, it))).collect();
        for (step, part) in text::parts(old) {
            let other = new_parts.remove(&step).map(|(_, other)| other);
            compare_values([Some(part), other], text::join(&path, &step), report);
        }
        let mut added: Vec<_> = new_parts.into_iter().collect();
        added.sort_unstable_by_key(|&(_, (nth, _))| nth);
        for (step, (_, part)) in added {
            compare_values([None, Some(part)], text::join(&path, &step), report);
        }
        return;
    }
    let [before, after] = values.map(|value| value.map(text::of));
    if before != after {
        report(path, before, after);
    }
}

impl fmt::Debug for Dump {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Dump").finish_non_exhaustive()
    }
}
