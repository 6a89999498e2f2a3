//! Finding entities by the value of a component.
//!
//! A world has one index for each type that was asked for. It is brought up to date when it is next used, from the
//! change marks and from a list of the entities that have lost the component. It is in no save and no snapshot: a
//! loaded world starts without it. After a restore, or a write that left no mark, it is compared with all values.

use super::World;
use crate::storage::component::Component;
use crate::storage::dirty::{Watch, set_bits};
use crate::storage::entity::Entity;
use crate::storage::ids::{ArchetypeId, ComponentId};
use crate::storage::key_map::KeyMap;
use crate::storage::tables::WatchSeat;
use std::any::{Any, type_name};
use std::fmt;
use std::hash::Hash;

/// What an [`Index`] can find entities by: any component that is `Clone`, `Eq` and `Hash`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the key of an index",
    label = "not a key",
    note = "put `#[derive(Component, Clone, PartialEq, Eq, Hash)]` on `{Self}`; in place of a float, keep a whole number"
)]
pub trait IndexKey: Component + Clone + Eq + Hash {}

#[diagnostic::do_not_recommend]
impl<K: Component + Clone + Eq + Hash> IndexKey for K {}

/// Finds the entities whose `K` has some value, as a system parameter or from [`World::index`].
///
/// In a system it is as the run began, so the system may write `K`. It follows every write, at a cost that grows
/// with the changes. After a write through `bypass_change_detection` it compares all values once.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Selected;
/// #[derive(Component, Clone, PartialEq, Eq, Hash)]
/// struct OnTile(i32, i32);
/// #[derive(Resource)]
/// struct Cursor(OnTile);
///
/// #[exclusive]
/// fn click(cursor: Res<Cursor>, tiles: Index<OnTile>, mut commands: Commands) {
///     tiles.get(&cursor.0).for_each(|entity| commands.insert(entity, Selected));
/// }
/// ```
pub struct Index<'w, K> {
    pub(crate) map: &'w KeyMap<K>,
}

impl<'w, K: IndexKey> Index<'w, K> {
    /// The entities that have this value, in ascending order.
    #[inline]
    pub fn get(&self, key: &K) -> impl ExactSizeIterator<Item = Entity> + DoubleEndedIterator + Clone + use<'w, K> {
        self.map.get(key)
    }

    /// The first of those.
    #[inline]
    pub fn one(&self, key: &K) -> Option<Entity> {
        self.get(key).next()
    }
}

impl<K> Clone for Index<'_, K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K> Copy for Index<'_, K> {}

impl<K> fmt::Debug for Index<'_, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Index").field("key", &type_name::<K>()).finish_non_exhaustive()
    }
}

/// A [`KeyMap`] of any key.
trait AnyKeyMap: Any + Send + Sync {
    /// Files the entities in some rows of an archetype, or of the sparse set, under their present values.
    fn file_rows(&mut self, world: &World, component: ComponentId, home: ArchetypeId, rows: &[u32]);
    fn forget_slot(&mut self, slot: u32);
    fn slots(&self) -> usize;
}

impl<K: IndexKey> AnyKeyMap for KeyMap<K> {
    fn file_rows(&mut self, world: &World, component: ComponentId, home: ArchetypeId, rows: &[u32]) {
        let column = world.tables.view(home, component).expect("it has the component");
        let slots = world.tables.home(home, component).indices();
        let at = |row: u32| (world.entities.at(slots[row as usize]), column.get::<K>(row as usize));
        for rows in rows.chunks(64) {
            // The comparisons come first and do not wait for each other, so their trips to memory overlap.
            let differs = |bits, &row| {
                let (entity, key) = at(row);
                bits << 1 | u64::from(!self.has(entity, &key))
            };
            for nth in set_bits(rows.iter().rev().fold(0, differs)) {
                let (entity, key) = at(rows[nth]);
                self.file(entity, K::clone(&key));
            }
        }
    }

    fn forget_slot(&mut self, slot: u32) {
        self.forget(slot);
    }

    fn slots(&self) -> usize {
        self.slot_count()
    }
}

type NewKeyMap = fn() -> Box<dyn AnyKeyMap>;

struct Indexed {
    seat: WatchSeat,
    /// `None` before its first use, and after a key's `Hash`, `Eq` or `Clone` has panicked.
    map: Option<Box<dyn AnyKeyMap>>,
    new_map: NewKeyMap,
    /// The slots that have lost the component since its last use.
    lost: Vec<u32>,
    /// Whether any slot may have, and any value may differ.
    is_stale: bool,
}

/// An index's position among those of its world.
#[derive(Clone, Copy)]
pub struct IndexId(usize);

#[derive(Default)]
pub(super) struct Indexes {
    all: Vec<Indexed>,
    /// Scratch space.
    homes: Vec<ArchetypeId>,
    rows: Vec<u32>,
}

impl Indexes {
    pub(super) fn has(&self, component: ComponentId) -> bool {
        self.all.iter().any(|index| index.seat.component == component)
    }

    /// Follows the loss of a component, which is reported only while it has a log of removals.
    #[inline]
    pub(super) fn note_loss(&mut self, component: ComponentId, slots: &[u32]) {
        if let Some(index) = self.all.iter_mut().find(|index| index.seat.component == component && !index.is_stale) {
            index.lost.extend_from_slice(slots);
            // An index that is seldom used must not pile them up.
            index.is_stale = index.lost.len() > index.map.as_ref().map_or(0, |map| map.slots());
        }
    }

    /// Follows a restore, which replaces rows without a word.
    pub(super) fn mark_stale(&mut self) {
        self.all.iter_mut().for_each(|index| index.is_stale = true);
    }
}

impl World {
    /// Finds entities by their `K`. The first call builds the [`Index`], and later ones bring it up to date.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component, Clone, PartialEq, Eq, Hash)]
    /// struct NetId(u32);
    ///
    /// let mut world = World::new();
    /// let player = world.spawn(NetId(7));
    /// assert_eq!(world.index::<NetId>().one(&NetId(7)), Some(player));
    /// ```
    pub fn index<K: IndexKey>(&mut self) -> Index<'_, K> {
        let id = self.index_id::<K>();
        self.refresh_index(id);
        self.refreshed_index(id)
    }

    /// Starts the index of `K`, unless the world has it.
    pub(crate) fn index_id<K: IndexKey>(&mut self) -> IndexId {
        let component = self.register::<K>();
        self.find_or_add_index(component, || Box::new(KeyMap::<K>::new()))
    }

    fn find_or_add_index(&mut self, component: ComponentId, new_map: NewKeyMap) -> IndexId {
        IndexId(self.indexes.all.iter().position(|index| index.seat.component == component).unwrap_or_else(|| {
            self.component_removals(component);
            let seat = self.tables.watch(component, Watch::Changed);
            self.indexes.all.push(Indexed { seat, map: None, new_map, lost: Vec::new(), is_stale: true });
            self.indexes.all.len() - 1
        }))
    }

    /// The index as its last refresh left it. Panics if the id is of another key.
    #[inline]
    pub(crate) fn refreshed_index<K: IndexKey>(&self, IndexId(at): IndexId) -> Index<'_, K> {
        let map: &dyn Any = self.indexes.all[at].map.as_deref().expect("the index has been refreshed");
        Index { map: map.downcast_ref().expect("an index keeps its key") }
    }

    /// Changes nothing if no `K` has come, gone or been written since the last call.
    pub(crate) fn refresh_index(&mut self, IndexId(at): IndexId) {
        let Indexes { all, homes, rows } = &mut *self.indexes;
        let (index, mut homes, mut rows) = (&mut all[at], std::mem::take(homes), std::mem::take(rows));
        let (seat @ WatchSeat { component, .. }, is_stale) = (index.seat, std::mem::replace(&mut index.is_stale, true));
        let mut map = index.map.take().unwrap_or_else(index.new_map);
        if is_stale {
            let mut is_held = vec![false; self.entities.slots.len().max(map.slots())];
            self.tables.holders(component).for_each(|slot| is_held[slot as usize] = true);
            (0..map.slots()).filter(|&slot| !is_held[slot]).for_each(|slot| map.forget_slot(slot as u32));
            index.lost.clear();
        }
        // One that has gained the component again is marked, and so is filed anew.
        index.lost.drain(..).for_each(|slot| map.forget_slot(slot));

        homes.clear();
        let tracker = &self.tables.components[component].trackers[Watch::Changed as usize];
        let sees_all = !tracker.had_every_write() || is_stale || !tracker.list_marked(seat.seat, &mut homes);
        if sees_all {
            homes.extend(self.tables.homes(component));
        }
        homes.sort_unstable();
        homes.dedup();
        for &home in &homes {
            rows.clear();
            let len = self.tables.home(home, component).len();
            match sees_all {
                true => rows.extend(0..len as u32),
                false => self.unseen(seat, home).list_rows(len, &mut rows),
            }
            map.file_rows(self, component, home, &rows);
        }
        self.tables.catch_up(seat, false);

        let index = &mut self.indexes.all[at];
        (index.map, index.is_stale) = (Some(map), false);
        (self.indexes.homes, self.indexes.rows) = (homes, rows);
    }
}
