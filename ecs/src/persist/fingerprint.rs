//! A quick hash of all that decides a world's future, for peers that run one version of the source.

use super::entry::{ComponentCodec, Named};
use super::error::PersistError;
use super::registry::Registry;
use super::value::Purpose;
use super::value::digest::Digest;
use super::value::number::FloatBits;
use super::value::record::Recordable;
use super::walk::{Item, Walk};
use crate::world::World;
use std::collections::BTreeMap;
use xxhash_rust::xxh64::xxh64;

type Result<T = u64> = std::result::Result<T, PersistError>;

impl Walk<'_> {
    fn hash_recorded(&mut self, item: Item<'_>) -> Result {
        let checkpoint = self.record(item)?;
        let hash = xxh64(&self.recorder.out.bytes[checkpoint.start..], 0);
        self.recorder.rewind(checkpoint);
        Ok(hash)
    }

    /// A sum over all values of a component.
    fn hash_component(&mut self, world: &World, entry: &Named<ComponentCodec>) -> Result {
        let (mut sum, mut failure) = (0_u64, None);
        for column in world.views(entry.ty) {
            sum = sum.wrapping_add((entry.codec.hash)(column, &mut |row| {
                let hash = self.hash_recorded(Item::Component(entry, column, row));
                hash.unwrap_or_else(|error| failure.get_or_insert(error).kind() as u64)
            }));
        }
        failure.map_or(Ok(sum), Err)
    }

    fn hash(&mut self, item: Item<'_>, value: &dyn Recordable) -> Result {
        value.digest().map_or_else(|| self.hash_recorded(item), Ok)
    }
}

/// The ids, those to come, and the order of the rows.
pub(super) fn hash_entities(world: &World) -> u64 {
    let ([mut slots, mut rows], mut generations) = ([Digest::default(); 2], world.generations());
    let mut add_slots = |list: &[u32]| {
        let (pairs, rest) = list.as_chunks();
        rows.add(list.len() as u64);
        pairs.iter().for_each(|&[a, b]| rows.add(u64::from(a) << 32 | u64::from(b)));
        rest.iter().for_each(|&last| rows.add(last.into()));
    };
    add_slots(world.free_slots());
    world.archetypes().filter(|archetype| !archetype.is_empty()).for_each(|archetype| add_slots(archetype.slots()));
    while let Some(first) = generations.next() {
        slots.add(generations.next().map_or(first.into(), |second| u64::from(first) << 32 | u64::from(second)));
    }
    rows.add(slots.hash);
    rows.hash
}

impl Registry {
    /// A hash of the world for peers that run one version of the source, on any platform. It is much quicker than
    /// [`checksum`](Self::checksum), and may change with a release.
    ///
    /// It covers the named values, [`Time`](crate::Time), the order of rows and the ids to come. It leaves out what is
    /// transient, and events, `Local`s and change marks. All NaNs count alike, and so do 0.0 and -0.0, as a debug and a
    /// release build may compute different ones.
    ///
    /// # Errors
    /// If the world holds a type that is neither named nor transient, or a value fails to serialize.
    pub fn fingerprint(&self, world: &World) -> Result {
        let mut sum = 0_u64;
        self.covering(world)?.for_each_fingerprint(world, &mut |_, hash| sum = sum.wrapping_add(hash)).map(|()| sum)
    }

    /// The parts of the [`fingerprint`](Self::fingerprint) by name, to find what differs between two peers. Beside the
    /// registered names there are `ecs::entities`, for the ids and the order of rows, and `ecs::Time`.
    ///
    /// # Errors
    /// As for `fingerprint`.
    pub fn fingerprints(&self, world: &World) -> Result<BTreeMap<String, u64>> {
        let mut all = BTreeMap::<String, u64>::new();
        self.covering(world)?.for_each_fingerprint(world, &mut |name, hash| {
            let sum = all.entry(name.into()).or_default();
            *sum = sum.wrapping_add(hash);
        })?;
        Ok(all)
    }

    /// A component, a resource and a relation may share a name.
    fn for_each_fingerprint(&self, world: &World, visit: &mut dyn FnMut(&str, u64)) -> Result<()> {
        let mut walk = Walk::new(&self.verdicts, world, Purpose::Checksum);
        walk.recorder.float_bits = FloatBits::ForFingerprint;
        // A name that nothing in the world has counts for nothing.
        let mut report = |name: &str, kind: u64, hash: u64| {
            visit(name, if hash == 0 { 0 } else { xxh64(name.as_bytes(), hash ^ kind) })
        };
        report("ecs::entities", 0, hash_entities(world));
        for entry in &self.components.sorted {
            report(&entry.name, 1, walk.hash_component(world, entry)?);
        }
        for entry in &self.relations.sorted {
            let mut digest = Digest::default();
            for pair in (entry.codec.list)(world) {
                let payload = walk.hash(Item::Payload(entry, pair), (entry.codec.get)(world, pair))?;
                [pair.source.to_bits(), pair.target.to_bits(), pair.rank.into(), payload]
                    .into_iter()
                    .for_each(|word| digest.add(word));
            }
            report(&entry.name, 2, digest.hash);
        }
        for entry in &self.resources.sorted {
            let mut digest = Digest::default();
            if world.holds_resource(entry.ty) {
                digest.add(walk.hash(Item::Resource(entry), (entry.codec.get)(world))?);
            }
            report(&entry.name, 3, digest.hash);
        }
        walk.recorder.out.time(world.get_resource());
        report("ecs::Time", 0, xxh64(&walk.recorder.out.bytes, 0));
        Ok(())
    }
}
