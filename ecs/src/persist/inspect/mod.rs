//! Registered values field by field: reading them as text, editing them, and comparing worlds.

pub(super) mod diff;
mod edit;
mod nans;
mod text;

use super::registry::Registry;
use super::value::record::Checkpoint;
use super::value::{Purpose, Source, Value};
use super::walk::{Item, Walk};
use crate::types::component_type::ComponentType;
use crate::world::World;
use crate::world::inspect::{Owner, ValueId};
use crate::world::loading::PairEnds;
use std::borrow::Cow;
use std::fmt;

/// Shows the values of one world: a registered one as a file would hold it, and any other by its `Debug`.
///
/// The text of a registered value is JSON, but that entities, `NaN` and `inf` stand as bare words.
pub struct ValueReader<'a> {
    registry: Cow<'a, Registry>,
    world: &'a World,
    walk: Walk<'a>,
}

/// A part of a value that has no smaller parts.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct FieldText {
    /// The way to it, as in `points[2].x`. It is empty for the whole value.
    pub path: String,
    /// Its value, as [`Registry::edit`] takes it.
    pub text: String,
}

impl Registry {
    /// Reads a world's values as text.
    pub fn reader<'a>(&'a self, world: &'a World) -> ValueReader<'a> {
        // If a declared type has a name that is taken, the declared types count as unregistered.
        let registry = self.for_world(world).unwrap_or(Cow::Borrowed(self));
        ValueReader { registry, world, walk: Walk::new(&self.verdicts, world, Purpose::Save) }
    }

    fn name_of_value(&self, id: ValueId) -> Option<&str> {
        match id.owner {
            Owner::World => self.resources.name_of_type(id.ty),
            Owner::Entity(_) => self.components.name_of_type(id.ty),
            Owner::Pair(..) => self.relations.name_of_type(id.ty),
        }
    }

    /// `None` unless the type is registered and the world has the value.
    fn item<'a>(&'a self, world: &'a World, id: ValueId) -> Option<Item<'a>> {
        let name = self.name_of_value(id).filter(|_| world.lend(id, &mut |_| {}))?;
        Some(match id.owner {
            Owner::World => Item::Resource(self.resources.get(name)?),
            Owner::Entity(entity) => {
                let (column, row) = world.value_of(entity, ComponentType::new(id.ty))?;
                Item::Component(self.components.get(name)?, column, row)
            }
            Owner::Pair(source, target) => {
                Item::Payload(self.relations.get(name)?, PairEnds { source, target, rank: 0 })
            }
        })
    }
}

impl ValueReader<'_> {
    /// The name that a value's type is registered under.
    pub fn name(&self, id: ValueId) -> Option<&str> {
        self.registry.name_of_value(id)
    }

    /// A value on one line. `None` if it has gone, or its type is not registered and has no `Debug`.
    pub fn text(&mut self, id: ValueId) -> Option<String> {
        self.read(id, |value| Some(text::of(value))).or_else(|| self.world.debug_value(id))
    }

    /// The part of a value at a path, on one line. Only a registered value has parts.
    pub fn field(&mut self, id: ValueId, path: &str) -> Option<String> {
        if path.is_empty() { self.text(id) } else { self.read(id, |value| text::part_at(value, path).map(text::of)) }
    }

    /// The first so many fields of a value. `None` if it has gone, is not registered or fails to serialize.
    pub fn fields(&mut self, id: ValueId, most: usize) -> Option<Vec<FieldText>> {
        self.read(id, |value| {
            let mut fields = Vec::new();
            text::list_fields(value, String::new(), most, &mut fields);
            Some(fields)
        })
    }

    fn record(&mut self, id: ValueId) -> Option<Checkpoint> {
        self.walk.recorder.out.bytes.clear();
        self.walk.record(self.registry.item(self.world, id)?).ok()
    }

    fn read<T>(&mut self, id: ValueId, read: impl FnOnce(Value<'_>) -> Option<T>) -> Option<T> {
        let start = self.record(id)?.start;
        read(Source::at(&self.walk.recorder.source(), start))
    }
}

impl fmt::Debug for ValueReader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ValueReader").finish_non_exhaustive()
    }
}
