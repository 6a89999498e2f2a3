//! A world's archetypes, with the indices that find their columns and skip the empty ones.
//!
//! Lookups read a component's values through addresses that are kept here, and never touch the archetype. So this file
//! upholds soundness: whatever moves a buffer, or takes an archetype away, must bring those addresses up to date.

use super::Map;
use super::archetype::Archetype;
use super::column::Column;
use super::component::{Component, Components, PlaceOf, is_split};
use super::dirty::{DirtyRows, Watch};
use super::entity::Location;
use super::ids::{ArchetypeId, ComponentId, LogId};
use super::occupancy::Occupancy;
use super::place::stride;
use super::tracker::{Columns, Marks, OPEN, Tracker};
use std::ops::{Index, IndexMut};

#[derive(Default)]
pub struct Tables {
    pub(crate) components: Components,
    /// In order of creation, which is the order of visits. Only a restore removes any.
    archetypes: Vec<Archetype>,
    /// The id of each, for queries that require no component.
    ids: Vec<ArchetypeId>,
    of_set: Map<Box<[ComponentId]>, ArchetypeId>,
    occupancy: Occupancy,
    layout_version: u64,
    occupancy_version: u64,
    /// Grows whenever archetypes are taken away.
    epoch: u64,
    /// Grows whenever a sparse component comes or goes.
    pub(crate) sets_version: u64,
}

/// One reader's claim on the marks of one component.
#[derive(Clone, Copy)]
pub struct WatchSeat {
    pub(crate) component: ComponentId,
    pub(crate) watch: Watch,
    pub(crate) seat: usize,
}

impl Tables {
    #[inline]
    pub(crate) fn ids(&self) -> &[ArchetypeId] {
        &self.ids
    }

    /// Grows whenever an archetype gains or loses a row.
    #[inline]
    pub(crate) fn layout_version(&self) -> u64 {
        self.layout_version
    }

    /// Grows whenever an archetype gains its first row or loses its last.
    #[inline]
    pub(crate) fn occupancy_version(&self) -> u64 {
        self.occupancy_version
    }

    #[inline]
    pub(crate) fn epoch(&self) -> u64 {
        self.epoch
    }

    /// The archetype of a set of registered components, in any order.
    pub(crate) fn find_or_add(&mut self, mut set: Vec<ComponentId>) -> ArchetypeId {
        // A sparse component has no column.
        set.retain(|&component| self.set(component).is_none());
        set.sort_unstable();
        set.dedup();
        if let Some(&id) = self.of_set.get(&*set) {
            return id;
        }
        // A panic further down would leave an id in some components' lists that the next archetype gets too.
        assert!(set.last().is_none_or(|&last| self.components.get(last).is_some()), "the components are registered");
        let id = ArchetypeId(u32::try_from(self.archetypes.len()).unwrap_or(u32::MAX));
        assert!(id != ArchetypeId::NONE, "a world holds fewer than 2^32 archetypes");
        let columns = set.iter().map(|&component| {
            let info = &mut self.components[component];
            info.archetypes.push(id);
            info.values.resize(id.index() + 1, None);
            Column::new(component, info.ty, info.trackers.each_ref().map(|it| it.marks_for(id)), info.removals)
        });
        self.archetypes.push(Archetype::new(columns.collect()));
        self.note_buffers(id);
        self.ids.push(id);
        self.of_set.insert(set.into(), id);
        id
    }

    /// Takes away all but the first `count` archetypes. Those that go must have no rows.
    pub(super) fn truncate(&mut self, count: usize) {
        if count == self.ids.len() {
            return;
        }
        for component in self.components.ids() {
            let info = &mut self.components[component];
            info.archetypes.retain(|id| id.index() < count);
            info.values.truncate(count);
            if info.set.is_none() {
                [Watch::Added, Watch::Changed].into_iter().for_each(|watch| self.restart_readers(component, watch));
            }
        }
        self.archetypes.truncate(count);
        self.ids.truncate(count);
        self.of_set.retain(|_, id| id.index() < count);
        self.epoch += 1;
        self.occupancy_version += 1;
    }

    /// Follows anything that may move a column's buffer.
    fn note_buffers(&mut self, id: ArchetypeId) {
        for column in &self.archetypes[id.index()].columns {
            self.components[column.component].values[id.index()] = Some(column.values);
        }
    }

    fn has_noted_buffers(&self, id: ArchetypeId) -> bool {
        let noted = |column: &Column| self.components[column.component].values[id.index()].map(|values| values.0);
        self[id].columns.iter().all(|column| noted(column) == Some(column.values.0))
    }

    /// The archetype itself, or the rows of the component if that is sparse.
    #[inline(always)]
    pub(crate) fn home(&self, id: ArchetypeId, component: ComponentId) -> &Archetype {
        self.set(component).map_or_else(|| &self[id], |set| &set.rows)
    }

    /// Whether an archetype has a component. Either id may be `NONE`.
    #[inline(always)]
    pub(crate) fn has(&self, id: ArchetypeId, component: ComponentId) -> bool {
        self.components.get(component).and_then(|info| *info.values.get(id.index())?).is_some()
    }

    /// A column's first row. It may be used only if `component` is the id of `T`. Either id may be `NONE`.
    #[inline(always)]
    pub(crate) fn column<T: Component>(&self, id: ArchetypeId, component: ComponentId) -> Option<PlaceOf<T>> {
        let values = (*self.components.buffers(component).get(id.index())?)?;
        Some(PlaceOf::<T>::new(values.0.cast(), if is_split::<T>() { self.stride(id) } else { 0 }))
    }

    /// The distance between the words of one value, in the archetype's split columns.
    #[inline(always)]
    pub(crate) fn stride(&self, id: ArchetypeId) -> usize {
        stride(self[id].capacity())
    }

    /// Where to record a write to a column, if anybody watches it.
    #[inline(always)]
    pub(crate) fn open_marks(&self, id: ArchetypeId, component: ComponentId, watch: Watch) -> Option<&DirtyRows> {
        if !self.components.get(component)?.trackers[watch as usize].has_readers() {
            return None;
        }
        self.archetypes.get(id.index())?.column(component)?.marks[watch as usize].get(OPEN)
    }

    /// Whether anybody reads the changes of a component.
    #[inline(always)]
    pub(crate) fn is_watched(&self, component: ComponentId) -> bool {
        self.components.get(component).is_some_and(|info| info.trackers[Watch::Changed as usize].has_readers())
    }

    /// Takes the first archetype that has a row, and all before it, from a sorted list.
    #[inline(always)]
    pub(crate) fn take_occupied(&self, list: &mut &[ArchetypeId]) -> Option<ArchetypeId> {
        loop {
            let id = *list.split_off_first()?;
            if self[id].len() > 0 {
                return Some(id);
            }
            *list = self.leap(id, list);
        }
    }

    /// The list, from the next occupied archetype of the whole world on.
    #[inline(never)]
    fn leap<'a>(&self, empty: ArchetypeId, list: &'a [ArchetypeId]) -> &'a [ArchetypeId] {
        let Some(next) = self.occupancy.next(empty) else { return &[] };
        // The ids rise by one at least, which bounds the search.
        let near = &list[..list.len().min(next.index() - empty.index() - 1)];
        &list[near.partition_point(|&id| id < next)..]
    }

    #[inline(always)]
    pub(crate) fn reserve_one(&mut self, id: ArchetypeId) {
        if self[id].len() == self[id].capacity() {
            assert!(self.try_reserve(id, 1), "out of memory for the components of one more entity");
        }
    }

    #[cold]
    pub(crate) fn try_reserve(&mut self, id: ArchetypeId, additional: usize) -> bool {
        let (len, capacity) = (self[id].len(), self[id].capacity());
        additional <= capacity - len || self.try_resize(id, len.saturating_add(additional).max(capacity * 2).max(4))
    }

    fn try_resize(&mut self, id: ArchetypeId, capacity: usize) -> bool {
        // SAFETY: the new addresses are noted next.
        let resized = unsafe { self[id].try_resize(capacity) };
        self.note_buffers(id);
        resized
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        for id in (0..self.ids.len() as u32).map(ArchetypeId) {
            if self[id].len() < self[id].capacity() {
                self.try_resize(id, 0);
            }
        }
        for component in self.components.ids() {
            self.components[component].set.iter_mut().for_each(|set| set.shrink_to_fit());
        }
    }

    /// Follows every change to the number of an archetype's rows.
    #[inline(always)]
    pub(crate) fn settle(&mut self, id: ArchetypeId) {
        debug_assert!(self.has_noted_buffers(id));
        self.layout_version += 1;
        let archetype = &mut self.archetypes[id.index()];
        if archetype.is_occupied != (archetype.len() > 0) {
            std::hint::cold_path();
            archetype.is_occupied ^= true;
            self.occupancy.flip(id);
            self.occupancy_version += 1;
        }
    }

    #[inline]
    pub(crate) fn two_mut(&mut self, a: ArchetypeId, b: ArchetypeId) -> [&mut Archetype; 2] {
        self.archetypes.get_disjoint_mut([a.index(), b.index()]).expect("a move is between two archetypes")
    }

    /// Starts or stops logging the entities that lose a component.
    pub(crate) fn log_removals(&mut self, component: ComponentId, log: Option<LogId>) {
        let info = &mut self.components[component];
        if std::mem::replace(&mut info.removals, log) != log {
            for id in &info.archetypes {
                self.archetypes[id.index()].observe(component, |column, _| column.removals = log);
            }
        }
    }

    #[inline]
    fn tracker(&mut self, component: ComponentId, watch: Watch) -> (&mut Tracker, Columns<'_>) {
        let info = &mut self.components[component];
        let (archetypes, holders) = match &mut info.set {
            Some(set) => (std::slice::from_mut(&mut set.rows), &[ArchetypeId(0)][..]),
            None => (&mut self.archetypes[..], &info.archetypes[..]),
        };
        let columns = Columns { archetypes, holders, component, watch };
        (&mut info.trackers[watch as usize], columns)
    }

    /// Starts a reader, which has seen no row.
    pub(crate) fn watch(&mut self, component: ComponentId, watch: Watch) -> WatchSeat {
        let (tracker, mut columns) = self.tracker(component, watch);
        WatchSeat { component, watch, seat: tracker.add_reader(&mut columns) }
    }

    pub(crate) fn unwatch(&mut self, WatchSeat { component, watch, seat }: WatchSeat) {
        let (tracker, mut columns) = self.tracker(component, watch);
        tracker.remove_reader(seat, &mut columns);
    }

    pub(crate) fn layer_of(&self, WatchSeat { component, watch, seat }: WatchSeat) -> Option<usize> {
        self.components[component].trackers[watch as usize].layer_of(seat)
    }

    pub(crate) fn has_own_layer(&self, WatchSeat { component, watch, seat }: WatchSeat) -> bool {
        self.components[component].trackers[watch as usize].unseen(seat, Marks::Own).is_some_and(|it| it.own.is_some())
    }

    pub(super) fn restart_readers(&mut self, component: ComponentId, watch: Watch) {
        let (tracker, mut columns) = self.tracker(component, watch);
        tracker.restart(&mut columns);
    }

    /// Gives one reader the component of the entity in a slot and a row to see, if that has one.
    pub(crate) fn mark_for(&mut self, WatchSeat { component, watch, seat }: WatchSeat, slot: u32, at: Location) {
        if self.holds(at.archetype, slot, component) {
            let (tracker, mut columns) = self.tracker(component, watch);
            let place = tracker.own_place(seat, &mut columns);
            let row = self.set(component).and_then(|set| set.row(slot)).unwrap_or(at.row as usize);
            self.home(at.archetype, component).column(component).expect("it has it").marks[watch as usize][place]
                .set(row);
        }
    }

    /// The archetypes for which [`home`](Self::home) gives each row of a component once.
    pub(crate) fn homes(&self, component: ComponentId) -> &[ArchetypeId] {
        if self.set(component).is_some() { &[ArchetypeId::EMPTY] } else { self.components.archetypes(component) }
    }

    /// The slots of the entities that have a component, in any storage.
    pub(crate) fn holders(&self, component: ComponentId) -> impl Iterator<Item = u32> {
        self.homes(component).iter().flat_map(move |&id| self.home(id, component).indices()).copied()
    }

    pub(crate) fn set_bookmark(&mut self, WatchSeat { component, watch, seat }: WatchSeat) {
        let (tracker, mut columns) = self.tracker(component, watch);
        tracker.set_bookmark(seat, &mut columns);
    }

    pub(crate) fn catch_up(&mut self, WatchSeat { component, watch, seat }: WatchSeat, to_bookmark: bool) {
        let (tracker, mut columns) = self.tracker(component, watch);
        tracker.catch_up(seat, to_bookmark, &mut columns);
    }
}

impl Index<ArchetypeId> for Tables {
    type Output = Archetype;

    #[inline(always)]
    fn index(&self, id: ArchetypeId) -> &Archetype {
        &self.archetypes[id.index()]
    }
}

impl IndexMut<ArchetypeId> for Tables {
    #[inline(always)]
    fn index_mut(&mut self, id: ArchetypeId) -> &mut Archetype {
        &mut self.archetypes[id.index()]
    }
}
