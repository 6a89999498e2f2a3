//! The world, and everything that can be done to it directly.

#[forbid(unsafe_code)]
pub(crate) mod absent;
#[allow(unsafe_code)]
pub(crate) mod access;
#[forbid(unsafe_code)]
mod batch;
#[forbid(unsafe_code)]
mod births;
#[forbid(unsafe_code)]
pub(crate) mod bundle;
#[forbid(unsafe_code)]
pub(crate) mod columns;
#[cfg(feature = "serde")]
#[forbid(unsafe_code)]
pub(crate) mod contents;
#[forbid(unsafe_code)]
pub(crate) mod declared;
#[forbid(unsafe_code)]
pub(crate) mod error;
#[forbid(unsafe_code)]
pub(crate) mod events;
#[forbid(unsafe_code)]
mod fields;
#[forbid(unsafe_code)]
pub(crate) mod gate;
#[forbid(unsafe_code)]
mod hook_clock;
#[forbid(unsafe_code)]
pub(crate) mod hooks;
#[forbid(unsafe_code)]
pub(crate) mod image;
#[forbid(unsafe_code)]
pub(crate) mod index;
#[forbid(unsafe_code)]
pub(crate) mod inspect;
#[forbid(unsafe_code)]
pub(crate) mod loaded;
#[cfg(feature = "serde")]
#[forbid(unsafe_code)]
pub(crate) mod loading;
#[allow(unsafe_code)]
pub(crate) mod locals;
#[forbid(unsafe_code)]
pub(crate) mod name;
#[forbid(unsafe_code)]
pub(crate) mod progress;
#[forbid(unsafe_code)]
pub(crate) mod readers;
#[forbid(unsafe_code)]
pub(crate) mod relations;
#[forbid(unsafe_code)]
mod replay;
#[forbid(unsafe_code)]
mod required;
#[forbid(unsafe_code)]
pub(crate) mod resources;
#[forbid(unsafe_code)]
pub(crate) mod roster;
#[allow(unsafe_code)]
pub(crate) mod rows;
#[cfg(feature = "serde")]
#[forbid(unsafe_code)]
pub(crate) mod saved_systems;
#[forbid(unsafe_code)]
pub(crate) mod spawn;
#[cfg(feature = "serde")]
#[forbid(unsafe_code)]
pub(crate) mod template;
#[forbid(unsafe_code)]
pub(crate) mod ticks;
#[forbid(unsafe_code)]
pub(crate) mod time;
#[forbid(unsafe_code)]
pub(crate) mod transients;

use crate::cold_drop::ColdDrop;
use crate::near::kept::Shelf;
use crate::storage::component::Component;
use crate::storage::consents::Consents;
use crate::storage::entity::{Entities, Entity};
use crate::storage::ids::{ArchetypeId, ComponentId};
use crate::storage::log::Logs;
use crate::storage::pairs::Relations;
use crate::storage::resources::Resources;
use crate::storage::tables::Tables;
use crate::types::descriptor::Descriptor;
use crate::unwind::HeldPanic;
use absent::AbsentSchedule;
use births::Births;
use bundle::Bundles;
use hooks::Hooks;
use index::Indexes;
use loaded::Loaded;
use readers::{Departures, Reader};
use roster::Roster;
use std::any::TypeId;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use ticks::Ticks;

/// Holds entities with their components and pairs, resources and events.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component, Debug, PartialEq)]
/// struct Health(i32);
///
/// let mut world = World::new();
/// let hare = world.spawn(Health(3));
/// world.get_mut::<Health>(hare).unwrap().0 -= 1;
/// assert_eq!(world.get::<Health>(hare), Some(&Health(2)));
/// ```
pub struct World {
    /// Unique in the process. Ids that a system has cached hold only in the world that gave them.
    id: u64,
    entities: Entities,
    tables: ColdDrop<Tables>,
    bundles: ColdDrop<Bundles>,
    relations: ColdDrop<Relations>,
    logs: ColdDrop<Logs>,
    indexes: ColdDrop<Indexes>,
    /// They drop after all that belongs to entities, whose destructors may need what a resource keeps alive.
    resources: ColdDrop<Resources>,
    hooks: Option<Box<Hooks>>,
    consents: ColdDrop<Consents>,
    ticks: Ticks,
    births: Births,
    /// Whether a schedule has ever been bound to it.
    has_begun: bool,
    rosters: ColdDrop<Vec<Weak<Roster>>>,
    absent: ColdDrop<Vec<AbsentSchedule>>,
    departures: ColdDrop<Arc<Departures>>,
    /// How often each dropped system that draws random numbers had run, by its identity.
    past_runs: Vec<(u64, u64)>,
    /// Each list of commands that waits to be applied holds a clone.
    waiting_commands: Arc<()>,
    /// Grows whenever a pair comes or goes other than with an entity.
    pairs_version: u64,
    /// If this world continues a saved one.
    loaded: Option<Loaded>,
    /// Scratch space for cascades.
    doomed: Vec<Entity>,
    /// The types of the plugins and states that have prepared it.
    prepared_by: Vec<TypeId>,
    is_being_prepared: bool,
    scratch_readers: ColdDrop<Vec<Arc<Reader>>>,
    /// The spatial indexes that its systems may share.
    pub(crate) shelf: ColdDrop<Shelf>,
}

impl World {
    /// An empty world.
    #[inline(never)]
    pub fn new() -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let mut world = Self {
            id: NEXT_ID.fetch_add(1, Relaxed),
            entities: Entities::default(),
            tables: ColdDrop::default(),
            bundles: ColdDrop::default(),
            resources: ColdDrop::default(),
            logs: ColdDrop::default(),
            relations: ColdDrop::default(),
            indexes: ColdDrop::default(),
            hooks: None,
            consents: ColdDrop::default(),
            ticks: Ticks::default(),
            births: Births::default(),
            has_begun: false,
            rosters: ColdDrop::default(),
            absent: ColdDrop::default(),
            departures: ColdDrop::default(),
            past_runs: Vec::new(),
            waiting_commands: Arc::default(),
            pairs_version: 0,
            loaded: None,
            doomed: Vec::new(),
            prepared_by: Vec::new(),
            is_being_prepared: false,
            shelf: ColdDrop::default(),
            scratch_readers: ColdDrop::default(),
        };
        world.archetype_for(Vec::new());
        world
    }

    /// The number of live entities.
    pub fn len(&self) -> usize {
        self.entities.len()
    }

    /// Whether no entity is alive.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the entity is alive.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.entities.locate(entity).is_some()
    }

    /// Gives back the memory that the tables and logs hold beyond their present contents, as after a level
    /// with many entities has ended. The 16 bytes of each id that was ever in use stay.
    pub fn shrink_to_fit(&mut self) {
        self.tables.shrink_to_fit();
        self.logs.shrink_to_fit();
        self.entities.slots.shrink_to_fit();
        self.entities.free.shrink_to_fit();
        self.doomed = Vec::new();
    }

    /// Finds or creates the archetype of a set of registered components, in any order. The sparse ones have no
    /// part in it.
    fn archetype_for(&mut self, set: Vec<ComponentId>) -> ArchetypeId {
        if self.logs.keeps_removals {
            for &component in &set {
                // No system can name a declared component, and so none can read its removals.
                if self.tables.components[component].ty.declaration().is_none() {
                    self.component_removals(component);
                }
            }
        }
        self.tables.find_or_add(set)
    }

    /// Lets a plugin or a state prepare the world, unless one of that type has.
    pub(crate) fn prepare_once(&mut self, key: TypeId, prepare: &dyn Fn(&mut Self)) {
        if !self.prepared_by.contains(&key) {
            self.prepared_by.push(key);
            let (before, mut panic) = (std::mem::replace(&mut self.is_being_prepared, true), HeldPanic::default());
            panic.catch(|| prepare(self));
            self.is_being_prepared = before;
            panic.raise();
        }
    }

    /// While the result lives, the world cannot be saved, since commands are waiting.
    pub(crate) fn note_waiting_commands(&self) -> Arc<()> {
        Arc::clone(&self.waiting_commands)
    }

    pub(crate) fn waiting_command_lists(&self) -> usize {
        Arc::strong_count(&self.waiting_commands) - 1
    }

    #[cfg(feature = "serde")]
    fn has_waiting_commands(&self) -> bool {
        self.waiting_command_lists() > 0 || self.hooks_have_commands()
    }

    pub(crate) fn register<T: Component>(&mut self) -> ComponentId {
        self.register_type(Descriptor::component::<T>())
    }

    pub(crate) fn register_type(&mut self, ty: &'static Descriptor) -> ComponentId {
        self.tables.components.register(ty)
    }
}

/// What the later layers may look at. They change it only through the world's methods.
impl World {
    #[inline(always)]
    pub(crate) fn id(&self) -> u64 {
        self.id
    }

    #[inline(always)]
    pub(crate) fn entity_slots(&self) -> &Entities {
        &self.entities
    }

    #[inline(always)]
    pub(crate) fn tables(&self) -> &Tables {
        &self.tables
    }

    #[inline(always)]
    pub(crate) fn relations(&self) -> &Relations {
        &self.relations
    }

    #[inline(always)]
    pub(crate) fn logs(&self) -> &Logs {
        &self.logs
    }

    #[inline(always)]
    pub(crate) fn resource_cells(&self) -> &Resources {
        &self.resources
    }

    /// Grows whenever an entity that stays in its row gains or loses a pair or a sparse component.
    #[inline(always)]
    pub(crate) fn members_version(&self) -> u64 {
        self.pairs_version + self.tables.sets_version
    }
}

impl Default for World {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World")
            .field("entities", &self.len())
            .field("archetypes", &self.tables.ids().len())
            .finish_non_exhaustive()
    }
}
