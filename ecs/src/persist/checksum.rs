//! A checksum of a world's registered data.
//!
//! It is the sum of one hash per fact, so it depends on nothing but the facts: not on archetypes,
//! which transient components split, nor on the order of registration.

use super::entry::NamedColumn;
use super::error::PersistError;
use super::registry::Registry;
use super::value::Purpose;
use super::value::cbor::Encoder;
use super::walk::{Item, Walk};
use crate::world::World;
use xxhash_rust::xxh64::xxh64;

/// Seeds the hash.
#[derive(Clone, Copy)]
enum Fact {
    Entity,
    Component,
    Pair,
    Resource,
    Time,
}

struct Sum<'w> {
    total: u64,
    walk: Walk<'w>,
}

impl Sum<'_> {
    /// The next fact.
    fn fact(&mut self) -> &mut Encoder {
        &mut self.walk.recorder.out
    }

    /// Adds the values of some columns, whose rows belong to these slots, and if asked the entities themselves.
    fn add_rows(
        &mut self,
        world: &World,
        slots: &[u32],
        columns: &[NamedColumn<'_>],
        with_entities: bool,
    ) -> Result<(), PersistError> {
        // A name is spelled once for all rows, and an entity once for all its facts.
        let (mut names, mut entity) = (vec![Encoder::default(); columns.len()], Encoder::default());
        names.iter_mut().zip(columns).for_each(|(name, (entry, _))| name.text(&entry.name));
        for (row, &slot) in slots.iter().enumerate() {
            entity.bytes.clear();
            entity.entity(world.entity_in(slot));
            if with_entities {
                self.total = self.total.wrapping_add(xxh64(&entity.bytes, Fact::Entity as u64));
            }
            for (&(entry, column), name) in columns.iter().zip(&names) {
                self.fact().bytes.extend_from_slice(&name.bytes);
                self.fact().bytes.extend_from_slice(&entity.bytes);
                self.walk.record(Item::Component(entry, column, row))?;
                self.add(Fact::Component);
            }
        }
        Ok(())
    }

    fn add(&mut self, kind: Fact) {
        self.total = self.total.wrapping_add(xxh64(&self.fact().bytes, kind as u64));
        self.fact().bytes.clear();
    }
}

impl Registry {
    /// A checksum of the world's entity ids, [`Time`](crate::Time), and registered components, pairs
    /// and resources. Compare it between two runs to find the tick at which they part.
    ///
    /// It is the same on every run and platform, and after a save is loaded. All NaNs count alike, and
    /// the order of a map or a hashed set does not count. Types without a name are left out.
    ///
    /// # Errors
    /// If a value fails to serialize.
    pub fn checksum(&self, world: &World) -> Result<u64, PersistError> {
        self.for_world(world)?.sum_facts(world)
    }

    fn sum_facts(&self, world: &World) -> Result<u64, PersistError> {
        let mut sum = Sum { total: 0, walk: Walk::new(&self.verdicts, world, Purpose::Checksum) };
        for archetype in world.archetypes().filter(|archetype| !archetype.is_empty()) {
            sum.add_rows(world, archetype.slots(), &self.columns_of(archetype), true)?;
        }
        for set in self.sets_of(world) {
            sum.add_rows(world, set.1.slots(), &[set], false)?;
        }
        for entry in &self.relations.sorted {
            let pairs = (entry.codec.list)(world);
            for (&pair, nth) in pairs.chunk_by(|a, b| a.source == b.source).flat_map(|pairs| pairs.iter().zip(0..)) {
                sum.fact().text(&entry.name);
                sum.fact().entity(pair.source);
                sum.fact().entity(pair.target);
                sum.fact().unsigned(nth);
                sum.fact().unsigned(pair.rank.into());
                sum.walk.record(Item::Payload(entry, pair))?;
                sum.add(Fact::Pair);
            }
        }
        for entry in self.resources_of(world) {
            sum.fact().text(&entry.name);
            sum.walk.record(Item::Resource(entry))?;
            sum.add(Fact::Resource);
        }
        sum.fact().time(world.get_resource());
        sum.add(Fact::Time);
        Ok(sum.total)
    }
}
