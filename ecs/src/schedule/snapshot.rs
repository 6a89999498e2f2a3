//! Snapshots: a world together with what its schedule remembers, to go back to.

use super::pass::Pass;
use super::{Schedule, Stage};
use crate::storage::image::Position;
use crate::type_info::ShortName;
use crate::unwind::HeldPanic;
use crate::world::World;
use crate::world::image::{Image, Refusals};
use crate::world::progress::ReaderImage;
use crate::world::ticks::PaceImage;
use crate::world::transients::KeptTransients;
use std::any::TypeId;
use std::error::Error;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A world and its schedule at one moment, from [`Schedule::snapshot`]. It stays in memory, and belongs to those two.
/// A clone of it is cheap.
///
/// ```
/// # use ecs::prelude::*;
/// # use std::time::Duration;
/// #[derive(Component, Clone)]
/// struct Age(u32);
///
/// #[system]
/// fn grow(age: &mut Age) { age.0 += 1; }
///
/// let (mut world, mut schedule) = (World::new(), Schedule::builder().add(grow).build()?);
/// let tree = world.spawn(Age(0));
/// let snapshot = schedule.snapshot(&mut world)?;
/// schedule.tick(&mut world, Duration::from_secs(1))?;
/// schedule.restore(&mut world, &snapshot)?;
/// assert_eq!(world.get::<Age>(tree).unwrap().0, 0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Snapshot {
    schedule: u64,
    contents: Arc<Contents>,
}

/// One node of a schedule.
#[derive(Default)]
struct SystemSnapshot {
    is_bound: bool,
    had_turn: bool,
    reader: ReaderImage,
}

#[derive(Default)]
struct Contents {
    world: Image,
    /// For every node of every pass.
    systems: Vec<SystemSnapshot>,
    /// Whether each pass is bound, and where it resumes.
    passes: Vec<(bool, usize)>,
    pace: PaceImage,
}

impl Contents {
    /// Drops the values, and keeps the memory.
    fn clear(&mut self, panic: &mut HeldPanic) {
        self.world.clear(panic);
        self.systems.iter_mut().for_each(|system| system.reader.locals.clear(panic));
    }
}

impl Snapshot {
    /// About how much memory it takes. What its values own on the heap, as in a `Vec`, is not counted.
    pub fn bytes(&self) -> usize {
        let Contents { world, systems, .. } = &*self.contents;
        let locals: usize = systems.iter().map(|system| size_of_val(system) + system.reader.locals.bytes()).sum();
        size_of::<Contents>() + world.bytes() + locals
    }

    /// Whether this schedule took it.
    pub fn is_of(&self, schedule: &Schedule) -> bool {
        schedule.check_owns(self).is_ok()
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").finish_non_exhaustive()
    }
}

/// What a schedule keeps once it has taken a snapshot.
pub(super) struct SnapshotScratch {
    /// Unique in the process.
    id: u64,
    /// Empty between uses. Clones go here first, so that one that panics spoils nothing.
    spare: Contents,
    positions: Vec<Position>,
}

impl SnapshotScratch {
    fn new() -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self { id: NEXT_ID.fetch_add(1, Relaxed), spare: Contents::default(), positions: Vec::new() }
    }
}

/// Why a snapshot was not taken or restored. Nothing has changed.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum SnapshotError {
    /// The world holds these types, or a system names them, and they are not known to clone.
    #[non_exhaustive]
    NotCloneable { types: Vec<String> },
    /// These components were given to [`World::transient`], but are not sparse.
    #[non_exhaustive]
    TransientInTables { types: Vec<String> },
    /// The world is not the one of the schedule's first tick or snapshot.
    OtherWorld,
    /// Another schedule took the snapshot.
    OtherSchedule,
}

impl fmt::Display for SnapshotError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotCloneable { types } => write!(
                f,
                "a snapshot cannot clone {}; derive `Clone` for each, or call `world.cloneable::<T>()` if it is generic, \
                 or mark it `transient` if it belongs to this machine alone",
                types.join(", ")
            ),
            Self::TransientInTables { types } => write!(
                f,
                "{} cannot be left out of a snapshot, as it would change the order of visits; put \
                 `#[component(transient)]` on it",
                types.join(", ")
            ),
            Self::OtherWorld => f.write_str("a schedule and its snapshots belong to one world, and this is another"),
            Self::OtherSchedule => f.write_str("a snapshot belongs to the schedule that took it, and this is another"),
        }
    }
}

impl Error for SnapshotError {}

fn verdict(Refusals { not_cloneable, transient_in_tables }: Refusals) -> Result<(), SnapshotError> {
    let listed = |mut types: Vec<String>| {
        types.sort_unstable();
        types.dedup();
        types
    };
    if !not_cloneable.is_empty() {
        let types = not_cloneable.into_iter().map(|(what, name)| format!("the {what} `{}`", ShortName(name)));
        return Err(SnapshotError::NotCloneable { types: listed(types.collect()) });
    }
    if !transient_in_tables.is_empty() {
        let types = transient_in_tables.into_iter().map(|name| format!("`{}`", ShortName(name)));
        return Err(SnapshotError::TransientInTables { types: listed(types.collect()) });
    }
    Ok(())
}

impl Schedule {
    /// Copies the world, and all that this schedule's systems remember. It first prepares the world as a tick would.
    ///
    /// # Errors
    /// If a type is neither known to clone nor transient, or the world is not this schedule's.
    pub fn snapshot(&mut self, world: &mut World) -> Result<Snapshot, SnapshotError> {
        let schedule = self.scratch.get_or_insert_with(SnapshotScratch::new).id;
        let mut snapshot = Snapshot { schedule, contents: Arc::default() };
        self.snapshot_into(world, &mut snapshot).map(|()| snapshot)
    }

    /// The same in the memory of an earlier snapshot. After an error or a panic, that one is as it was.
    ///
    /// # Errors
    /// Also if another schedule took it.
    pub fn snapshot_into(&mut self, world: &mut World, snapshot: &mut Snapshot) -> Result<(), SnapshotError> {
        self.check_owns(snapshot)?;
        self.bind(world).map_err(|_| SnapshotError::OtherWorld)?;
        let Self { scratch, passes, pace, .. } = self;
        let SnapshotScratch { spare, .. } = scratch.as_mut().expect("it has taken a snapshot");

        let mut refusals = Refusals::default();
        let is_named = |id: TypeId| passes.iter().flat_map(Pass::nodes).any(|node| node.access.names(id));
        world.prepare_image(&mut spare.world, &is_named, &mut refusals);
        spare.systems.resize_with(passes.iter().flat_map(Pass::nodes).count(), SystemSnapshot::default);
        for (node, system) in passes.iter().flat_map(Pass::nodes).zip(&mut spare.systems) {
            node.reader().inspect(|reader| world.prepare_reader_image(reader, &mut system.reader, &mut refusals));
        }
        verdict(refusals)?;

        let mut panic = HeldPanic::default();
        panic.catch(|| {
            world.capture(&mut spare.world);
            for (node, system) in passes.iter().flat_map(Pass::nodes).zip(&mut spare.systems) {
                (system.is_bound, system.had_turn) = (node.is_bound(), node.had_turn);
                node.reader().inspect(|reader| world.capture_reader(reader, &mut system.reader));
            }
            let next = |pass: &Pass| pass.sequence.as_ref().map_or(0, |sequence| sequence.next.load(Relaxed));
            spare.passes.clear();
            spare.passes.extend(passes.iter().map(|pass| (pass.is_bound, next(pass))));
            spare.pace = *pace.clocks();
            match Arc::get_mut(&mut snapshot.contents) {
                Some(contents) => std::mem::swap(spare, contents),
                None => snapshot.contents = Arc::new(std::mem::take(spare)),
            }
        });
        spare.clear(&mut panic);
        panic.raise();
        Ok(())
    }

    /// Makes the world and this schedule what they were at a snapshot, so that the ticks are those that followed it.
    ///
    /// Transient values stay on the entities that survive. Hooks hear of the values that vanish and of those that are
    /// revived, and can change only what is transient. Then each plugin's [`restored`](crate::Plugin::restored) is
    /// called. If a `Clone` panics, nothing has changed.
    ///
    /// # Errors
    /// If the snapshot is of another world or schedule.
    pub fn restore(&mut self, world: &mut World, snapshot: &Snapshot) -> Result<(), SnapshotError> {
        self.restore_with(world, snapshot, None)
    }

    /// A [`restore`](Self::restore) for a tool that goes back and forth. The transient components and pairs of the
    /// entities that vanish go to `kept`, and those in `kept` go back to their entities as these return.
    ///
    /// # Errors
    /// As for `restore`.
    pub fn restore_keeping(
        &mut self,
        world: &mut World,
        snapshot: &Snapshot,
        kept: &mut KeptTransients,
    ) -> Result<(), SnapshotError> {
        self.restore_with(world, snapshot, Some(kept))
    }

    fn restore_with(
        &mut self,
        world: &mut World,
        snapshot: &Snapshot,
        mut kept: Option<&mut KeptTransients>,
    ) -> Result<(), SnapshotError> {
        self.check_owns(snapshot)?;
        self.world.filter(|&id| id == world.id()).ok_or(SnapshotError::OtherWorld)?;
        let Self { scratch, passes, pace, roster, .. } = self;
        let SnapshotScratch { spare, positions, .. } = scratch.as_mut().expect("it has taken a snapshot");
        let (saved, mut panic) = (&*snapshot.contents, HeldPanic::default());
        panic.catch(|| {
            spare.world.stage(&saved.world);
            spare.systems.resize_with(saved.systems.len(), SystemSnapshot::default);
            for (staged, system) in spare.systems.iter_mut().zip(&saved.systems) {
                staged.reader.locals.fill_from(&system.reader.locals);
            }
            // A `Startup` system may have to come back, and the default of its `Local` is the user's code too.
            for (node, system) in passes.iter_mut().flat_map(Pass::nodes_mut).zip(&saved.systems) {
                if system.is_bound && !node.is_bound() {
                    node.had_turn = true;
                    node.bind(world, None);
                }
            }
        });
        let is_restored = !panic.is_held();
        if is_restored {
            let restoring = world.restore(&saved.world, &mut spare.world, roster, kept.as_deref_mut(), &mut panic);
            positions.clear();
            let nodes = passes.iter_mut().flat_map(Pass::nodes_mut);
            for ((node, system), staged) in nodes.zip(&saved.systems).zip(&mut spare.systems) {
                node.had_turn = system.had_turn;
                match node.reader().filter(|_| system.is_bound) {
                    Some(reader) => world.resume_reader(reader, &system.reader, &mut staged.reader.locals, positions),
                    None => panic.catch(|| node.retire()),
                }
            }
            world.release_dropped_readers();
            world.restore_marks(&saved.world, positions);
            for (node, system) in passes.iter().flat_map(Pass::nodes).zip(&saved.systems) {
                node.reader().inspect(|reader| world.resume_own_marks(reader, &system.reader));
            }
            for (pass, &(is_bound, next)) in passes.iter_mut().zip(&saved.passes) {
                pass.is_bound = is_bound;
                pass.sequence.iter().for_each(|sequence| sequence.next.store(next, Relaxed));
            }
            *pace.clocks() = saved.pace;
            world.end_restore(restoring, kept, &mut panic);
        } else {
            passes.iter_mut().filter(|pass| pass.stage == Stage::Startup).for_each(Pass::retire_finished);
        }
        spare.clear(&mut panic);
        if is_restored {
            panic.catch(|| self.preparations.restored(world));
        }
        panic.raise();
        Ok(())
    }

    fn check_owns(&self, snapshot: &Snapshot) -> Result<(), SnapshotError> {
        self.scratch.as_ref().filter(|it| it.id == snapshot.schedule).map(drop).ok_or(SnapshotError::OtherSchedule)
    }
}
