//! Turns a world's values into tokens one at a time, for saves and checksums.

use super::error::{PersistError, PersistErrorKind};
use super::registry::{ComponentCodec, Entry, RelationCodec, ResourceCodec, describe};
use super::value::Value;
use super::value::fault::Fault;
use super::value::record::{Purpose, Recorder};
use crate::storage::entity::Location;
use crate::world::World;
use crate::world::restore::PairEnds;

pub(super) struct Walk<'w> {
    world: &'w World,
    recorder: Recorder<'static>,
}

impl<'w> Walk<'w> {
    pub(super) fn new(world: &'w World, purpose: Purpose) -> Self {
        Self { world, recorder: Recorder::new(purpose) }
    }

    #[inline]
    pub(super) fn component(&mut self, entry: &Entry<ComponentCodec>, at: Location) -> Result<Value<'_>, PersistError> {
        let world = self.world;
        let entity = || world.entities.at(world.archetypes[at.archetype.index()].indices()[at.row as usize]);
        self.record(
            |recorder| (entry.codec.record)(world, at, recorder),
            || format!("{}, components.{}", describe(world, entity()), entry.name),
        )
    }

    pub(super) fn payload(&mut self, entry: &Entry<RelationCodec>, pair: PairEnds) -> Result<Value<'_>, PersistError> {
        let world = self.world;
        self.record(
            |recorder| (entry.codec.record)(world, pair, recorder),
            || format!("{}, pairs.{}", describe(world, pair.source), entry.name),
        )
    }

    pub(super) fn resource(&mut self, entry: &Entry<ResourceCodec>) -> Result<Value<'_>, PersistError> {
        let world = self.world;
        self.record(|recorder| (entry.codec.record)(world, recorder), || format!("resources.{}", entry.name))
    }

    #[inline]
    fn record(
        &mut self,
        record: impl FnOnce(&mut Recorder<'_>) -> Result<(), Fault>,
        place: impl FnOnce() -> String,
    ) -> Result<Value<'_>, PersistError> {
        self.recorder.tokens.clear();
        match record(&mut self.recorder) {
            Ok(()) => Ok(self.recorder.value()),
            Err(fault) => Err(fault.within(PersistErrorKind::Unwritable, &place(), Value::absent())),
        }
    }
}
