//! Snapshots: a world together with what its schedule remembers, to go back to.

use super::pass::Pass;
use super::{Schedule, Stage};
use crate::run::memory::Recollection;
use crate::storage::image::Position;
use crate::storage::unwind::HeldPanic;
use crate::type_info::ShortName;
use crate::world::World;
use crate::world::image::{Image, Refusals};
use crate::world::ticks::PaceImage;
use std::any::TypeId;
use std::error::Error;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A world and its schedule at one moment, from [`Schedule::snapshot`]. It stays in memory, and belongs to those two.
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
pub struct Snapshot {
    schedule: u64,
    contents: Box<Contents>,
}

#[derive(Default)]
struct Contents {
    world: Image,
    /// For every node of every pass.
    systems: Vec<Recollection>,
    /// Whether each pass is bound, and where it resumes.
    passes: Vec<(bool, usize)>,
    pace: PaceImage,
}

impl Contents {
    /// Drops the values, and keeps the memory.
    fn clear(&mut self, panic: &mut HeldPanic) {
        self.world.clear(panic);
        self.systems.iter_mut().for_each(|system| system.locals.clear(panic));
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").finish_non_exhaustive()
    }
}

/// What a schedule keeps once it has taken a snapshot.
pub(super) struct Workshop {
    /// Unique in the process.
    id: u64,
    /// Empty between uses. Clones go here first, so that one that panics spoils nothing.
    spare: Box<Contents>,
    positions: Vec<Position>,
}

impl Workshop {
    fn new() -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self { id: NEXT_ID.fetch_add(1, Relaxed), spare: Box::default(), positions: Vec::new() }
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
        let schedule = self.workshop.get_or_insert_with(Workshop::new).id;
        let mut snapshot = Snapshot { schedule, contents: Box::default() };
        self.snapshot_into(world, &mut snapshot).map(|()| snapshot)
    }

    /// The same in the memory of an earlier snapshot. After an error or a panic, that one is as it was.
    ///
    /// # Errors
    /// Also if another schedule took it.
    pub fn snapshot_into(&mut self, world: &mut World, snapshot: &mut Snapshot) -> Result<(), SnapshotError> {
        self.check_owns(snapshot)?;
        self.bind(world).map_err(|_| SnapshotError::OtherWorld)?;
        let Self { workshop: Some(Workshop { spare, .. }), passes, pace, .. } = self else { unreachable!() };

        let mut refusals = Refusals::default();
        let is_named = |id: TypeId| passes.iter().flat_map(Pass::nodes).any(|node| node.access.names(id));
        world.prepare_image(&mut spare.world, &is_named, &mut refusals);
        spare.systems.resize_with(passes.iter().flat_map(Pass::nodes).count(), Recollection::default);
        for (node, recollection) in passes.iter_mut().flat_map(Pass::nodes_mut).zip(&mut spare.systems) {
            node.prepare_recollection(world, recollection, &mut refusals);
        }
        verdict(refusals)?;

        let mut panic = HeldPanic::default();
        panic.catch(|| {
            world.capture(&mut spare.world);
            let nodes = passes.iter_mut().flat_map(Pass::nodes_mut);
            nodes.zip(&mut spare.systems).for_each(|(node, recollection)| node.recollect(world, recollection));
            spare.passes.clear();
            spare.passes.extend(passes.iter().map(|pass| (pass.is_bound, pass.resumes_at)));
            spare.pace = pace.capture();
            std::mem::swap(spare, &mut snapshot.contents);
        });
        spare.clear(&mut panic);
        panic.raise();
        Ok(())
    }

    /// Makes the world and this schedule what they were at a snapshot, so that the ticks are those that followed it.
    ///
    /// Transient values stay, on the entities that are alive both now and then. The only hooks are the `on_discard`s of
    /// the others. Then each plugin's [`restored`](crate::Plugin::restored) is called. If a `Clone` panics, nothing has
    /// changed.
    ///
    /// # Errors
    /// If the snapshot is of another world or schedule.
    pub fn restore(&mut self, world: &mut World, snapshot: &Snapshot) -> Result<(), SnapshotError> {
        self.check_owns(snapshot)?;
        self.world.filter(|&id| id == world.id()).ok_or(SnapshotError::OtherWorld)?;
        let Self { workshop: Some(Workshop { spare, positions, .. }), passes, pace, .. } = self else { unreachable!() };
        let (saved, mut panic) = (&*snapshot.contents, HeldPanic::default());
        panic.catch(|| {
            spare.world.stage(&saved.world);
            spare.systems.resize_with(saved.systems.len(), Recollection::default);
            spare.systems.iter_mut().zip(&saved.systems).for_each(|(staged, it)| staged.locals.fill_from(&it.locals));
            // A `Startup` system may have to come back, and the default of its `Local` is the user's code too.
            passes
                .iter_mut()
                .flat_map(Pass::nodes_mut)
                .zip(&saved.systems)
                .for_each(|(node, it)| node.revive(world, it));
        });
        let is_restored = !panic.is_held();
        if is_restored {
            world.restore(&saved.world, &mut spare.world, &mut panic);
            positions.clear();
            let nodes = passes.iter_mut().flat_map(Pass::nodes_mut);
            for ((node, recollection), staged) in nodes.zip(&saved.systems).zip(&mut spare.systems) {
                panic.catch(|| node.resume(world, recollection, &mut staged.locals, positions));
            }
            passes.iter_mut().zip(&saved.passes).for_each(|(pass, &it)| (pass.is_bound, pass.resumes_at) = it);
            pace.restore(&saved.pace);
            world.release_dropped_readers();
            world.end_restore(&saved.world, positions, &mut panic);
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
        self.workshop.as_ref().filter(|it| it.id == snapshot.schedule).map(drop).ok_or(SnapshotError::OtherSchedule)
    }

    /// Lists by system what a save of the world would leave out, and a snapshot would not. With none of it, a loaded
    /// world goes on as this one does, unless a system asks a resource whether it `is_changed` or `is_added`.
    pub fn unsaved(&self, world: &World) -> Vec<Unsaved> {
        let mut all = Vec::new();
        for (pass, node) in self.passes.iter().flat_map(|pass| pass.nodes().map(move |node| (pass, node))) {
            let is_due = if self.world.is_some() { node.is_bound() } else { !world.continues_a_save() };
            let mut items = node.unsaved(world);
            if pass.stage == Stage::Startup && is_due {
                items.push("its run in `Startup`".into());
            }
            all.extend((!items.is_empty()).then(|| Unsaved { system: node.name.clone(), items }));
        }
        all
    }
}

/// What one system remembers that a save leaves out.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct Unsaved {
    /// The function's name.
    pub system: String,
    /// Each in words, such as ``2 unread of `Hit` ``.
    pub items: Vec<String>,
}

impl fmt::Display for Unsaved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`: {}", self.system, self.items.join(", "))
    }
}
