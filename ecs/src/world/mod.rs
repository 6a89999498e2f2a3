//! The world, and everything that can be done to it directly.

pub(crate) mod bundle;
pub(crate) mod change;
pub(crate) mod columns;
mod components;
pub(crate) mod error;
pub(crate) mod events;
pub(crate) mod name;
pub(crate) mod readers;
pub(crate) mod relations;
mod resources;
#[cfg(feature = "serde")]
pub(crate) mod restore;
pub(crate) mod spawn;
pub(crate) mod ticks;
pub(crate) mod time;

use crate::storage::Map;
use crate::storage::archetype::{Archetype, ArchetypeId};
use crate::storage::component::{ComponentId, Components};
use crate::storage::entity::{Entities, Entity};
use crate::storage::log::Logs;
use crate::storage::pairs::Relations;
use crate::storage::resources::Resources;
use bundle::Bundles;
use readers::Readers;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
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
    pub(crate) id: u64,
    pub(crate) entities: Entities,
    pub(crate) components: Components,
    /// In order of creation, which is the order of visits. None is ever removed.
    pub(crate) archetypes: Vec<Archetype>,
    /// The id of every archetype, for queries that require no component.
    pub(crate) archetype_ids: Vec<ArchetypeId>,
    archetype_of_set: Map<Box<[ComponentId]>, ArchetypeId>,
    bundles: Bundles,
    pub(crate) relations: Relations,
    pub(crate) logs: Logs,
    /// They drop after all that belongs to entities, whose destructors may need what a resource keeps alive.
    pub(crate) resources: Resources,
    ticks: Ticks,
    readers: Readers,
    /// Grows whenever an archetype gains or loses a row.
    pub(crate) layout_version: u64,
    /// Grows whenever a pair comes or goes other than with an entity.
    pub(crate) pairs_version: u64,
    /// Whether this world continues a saved one, whose `Startup` has run.
    pub(crate) resumed: bool,
    /// Scratch space for cascades.
    doomed: Vec<Entity>,
}

impl World {
    /// An empty world.
    pub fn new() -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let mut world = Self {
            id: NEXT_ID.fetch_add(1, Relaxed),
            entities: Entities::default(),
            components: Components::default(),
            archetypes: Vec::new(),
            archetype_ids: Vec::new(),
            archetype_of_set: Map::default(),
            bundles: Bundles::default(),
            resources: Resources::default(),
            logs: Logs::default(),
            relations: Relations::default(),
            ticks: Ticks::default(),
            readers: Readers::default(),
            layout_version: 0,
            pairs_version: 0,
            resumed: false,
            doomed: Vec::new(),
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

    /// Finds or creates the archetype of a set of registered components, in any order.
    pub(crate) fn archetype_for(&mut self, mut set: Vec<ComponentId>) -> ArchetypeId {
        set.sort_unstable();
        set.dedup();
        if let Some(&id) = self.archetype_of_set.get(&*set) {
            return id;
        }
        let id = ArchetypeId(u32::try_from(self.archetypes.len()).unwrap_or(u32::MAX));
        assert!(id != ArchetypeId::NONE, "a world holds fewer than 2^32 archetypes");
        self.archetypes.push(Archetype::new(id, &set, &self.components));
        self.archetype_ids.push(id);
        for &component in &set {
            self.components[component].archetypes.push(id);
        }
        self.archetype_of_set.insert(set.into(), id);
        id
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
            .field("archetypes", &self.archetypes.len())
            .finish_non_exhaustive()
    }
}
