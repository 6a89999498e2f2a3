//! Records a world's values one at a time, in an order that does not change from run to run.

use super::entry::{ComponentCodec, Named, RelationCodec, ResourceCodec};
use super::error::{PersistError, PersistErrorKind, quoted};
use super::labels::Scope;
use super::value::fault::Fault;
use super::value::order::Verdicts;
use super::value::read::{Notes, ReadBack};
use super::value::record::{Checkpoint, Recordable, Recorder};
use super::value::{Purpose, Value};
use crate::storage::Map;
use crate::storage::entity::Entity;
use crate::storage::view::ColumnView;
use crate::world::World;
use crate::world::loading::PairEnds;
use crate::world::name::Name;

/// A shuffled collection passes for an ordered one with a chance of at most 2 to the minus this.
const CERTAINTY: usize = 32;
/// A fixed hasher's order depends on the capacity, so a value is read with many. This bounds one times its bytes.
const ROOM: usize = 1 << 22;

const HAS_WORLD: &str = "a walk over the values of a world has that world";

/// One value of a world.
#[derive(Clone, Copy)]
pub(super) enum Item<'r> {
    /// With its column and its row there.
    Component(&'r Named<ComponentCodec>, ColumnView<'r>, usize),
    Payload(&'r Named<RelationCodec>, PairEnds),
    Resource(&'r Named<ResourceCodec>),
    /// One that the caller holds.
    Apart(&'r dyn Recordable, ReadBack),
}

impl Item<'_> {
    #[inline(always)]
    fn record(self, world: Option<&World>, recorder: &mut Recorder) -> Result<Checkpoint, Fault> {
        let world = || world.expect(HAS_WORLD);
        match self {
            Self::Component(entry, column, row) => (entry.codec.record)(column, row, recorder),
            Self::Payload(entry, pair) => recorder.record((entry.codec.get)(world(), pair)),
            Self::Resource(entry) => recorder.record((entry.codec.get)(world())),
            Self::Apart(value, _) => recorder.record(value),
        }
    }

    #[inline]
    pub(super) fn reader(self) -> ReadBack {
        match self {
            Self::Component(entry, ..) => entry.read_back,
            Self::Payload(entry, _) => entry.read_back,
            Self::Resource(entry) => entry.read_back,
            Self::Apart(_, reader) => reader,
        }
    }

    /// The error for a fault within `root`, which is this value in some form.
    #[cold]
    pub(super) fn unwritable(&self, world: Option<&World>, fault: Fault, root: Value<'_>) -> PersistError {
        let world = || world.expect(HAS_WORLD);
        let place = match *self {
            Self::Component(entry, column, row) => {
                let entity = world().entity_in(column.slots()[row]);
                format!("{}, components.{}", describe(world(), entity), entry.name)
            }
            Self::Payload(entry, pair) => format!("{}, pairs.{}", describe(world(), pair.source), entry.name),
            Self::Resource(entry) => format!("resources.{}", entry.name),
            Self::Apart(..) => String::new(),
        };
        fault.under(PersistErrorKind::Unwritable, &place, root)
    }
}

/// An entity of a world, for a message.
#[cold]
pub(super) fn describe(world: &World, entity: Entity) -> String {
    match world.get::<Name>(entity) {
        Some(name) => format!("entity {entity} ({})", quoted(name)),
        None => format!("entity {entity}"),
    }
}

/// A recorder, and the world whose values it is given.
pub(super) struct Walk<'w> {
    pub(super) world: Option<&'w World>,
    pub(super) recorder: Recorder,
    /// For each value that is read back. They are kept, since to make and drop them costs more than a small value does.
    pub(super) notes: Notes<'static>,
}

impl<'w> Walk<'w> {
    pub(super) fn new(verdicts: &Verdicts, world: &'w World, purpose: Purpose) -> Self {
        Self { world: Some(world), ..Self::apart(purpose, verdicts.clone()) }
    }

    pub(super) fn apart(purpose: Purpose, verdicts: Verdicts) -> Self {
        Self { world: None, recorder: Recorder::new(purpose, verdicts), notes: Notes::default() }
    }

    /// The shapes and then all that was recorded, after some room.
    pub(super) fn into_body(self, room: usize) -> Vec<u8> {
        let Recorder { mut out, shapes, .. } = self.recorder;
        out.replace(0..0, |front| {
            front.bytes.resize(front.end() + room, 0);
            front.array(shapes.all().len());
            for names in shapes.all() {
                front.array(names.len());
                names.iter().for_each(|name| front.text(name));
            }
        });
        out.bytes
    }

    /// Adds a value to the recorder's output.
    #[inline(always)]
    pub(super) fn record(&mut self, item: Item<'_>) -> Result<Checkpoint, PersistError> {
        match item.record(self.world, &mut self.recorder) {
            Ok(checkpoint) if self.recorder.traces.sightings.is_empty() => Ok(checkpoint),
            Ok(checkpoint) => self.record_with_tests(&item, Ok(checkpoint)),
            Err(fault) => self.record_with_tests(&item, Err(fault)),
        }
    }

    /// Goes on after a first try that has failed, or has met a collection whose order is untested.
    #[cold]
    fn record_with_tests(
        &mut self,
        item: &Item<'_>,
        mut recorded: Result<Checkpoint, Fault>,
    ) -> Result<Checkpoint, PersistError> {
        let (world, mut can_test) = (self.world, true);
        loop {
            let checkpoint = recorded.map_err(|fault| item.unwritable(world, fault, Value::Absent))?;
            if self.recorder.traces.sightings.is_empty() || !can_test {
                return Ok(checkpoint);
            }
            can_test = self.test_orders(item.reader(), checkpoint.start);
            self.recorder.rewind(checkpoint);
            recorded = item.record(world, &mut self.recorder);
        }
    }

    /// Reads a recorded value as its type, and records the result at the end.
    pub(super) fn read_back(&mut self, reader: ReadBack, start: usize, notes: &Notes) -> Option<Checkpoint> {
        let _by_bits = Scope::suspend();
        notes.has_guessed.set(true);
        let back = reader(self.recorder.source().at(start), notes).ok()??;
        self.recorder.record(&*back).ok()
    }

    /// Gives a verdict on each untested collection of the last value, unless that cannot be read.
    #[cold]
    fn test_orders(&mut self, reader: ReadBack, start: usize) -> bool {
        let (original, end) = (std::mem::take(&mut self.recorder.traces.sightings), self.recorder.out.end());
        let changes = original.values().map(|sighting| sighting.changes).min().unwrap_or(1);
        let hints: Vec<_> = (0..).map(|shift| 3 << shift).take_while(|&hint| hint <= ROOM / (end - start)).collect();
        let mut verdicts: Map<_, _> = original.keys().map(|&place| (place, false)).collect();
        let mut first = None;
        for trial in 0..=CERTAINTY.div_ceil(changes).max(hints.len()) {
            let mut notes = Notes::default();
            notes.size_hint = hints.get(trial.wrapping_sub(1)).copied();
            let is_read = self.read_back(reader, start, &notes).is_some();
            self.recorder.out.bytes.truncate(end);
            match (is_read, &first) {
                (true, _) => {}
                (false, Some(_)) => continue,
                (false, None) => return false,
            }
            let now = &self.recorder.traces.sightings;
            let first = first.get_or_insert_with(|| now.clone());
            // A file keeps an order that a load only rearranges. A checksum must not change with it.
            let earlier = first.iter().chain(original.iter().filter(|_| self.recorder.purpose == Purpose::Checksum));
            for (place, _) in earlier.filter(|(place, then)| now.get(place).is_some_and(|it| it.is_shuffle_of(then))) {
                verdicts.insert(*place, true);
            }
        }
        let mut known = self.recorder.verdicts.lock();
        verdicts.into_iter().for_each(|(place, is_unordered)| *known.entry(place).or_default() |= is_unordered);
        true
    }
}
