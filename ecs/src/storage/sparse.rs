//! A component that is kept outside the tables, so that adding or removing it moves no row.
//!
//! Its values, their owners and their marks are an archetype of one column, which no loop visits. Whatever does not
//! know of sets finds the component in no archetype.

use super::archetype::{Archetype, TypedRows};
use super::column::Column;
use super::component::{Component, PlaceOf, is_sparse};
use super::dirty::{DirtyRows, Watch};
use super::entity::Location;
use super::ids::{ArchetypeId, ComponentId, LogId};
use super::pair_lists::NO_LIST;
use super::tables::Tables;
use super::tracker::OPEN;
use super::value_list::ValueList;
use crate::unwind::HeldPanic;

pub(crate) struct SparseSet {
    pub(crate) rows: Archetype,
    /// By entity slot, or `NO_LIST`.
    row_of: Vec<u32>,
}

impl SparseSet {
    pub(super) fn new(column: Column) -> Self {
        Self { rows: Archetype::new(Box::new([column])), row_of: Vec::new() }
    }

    #[inline(always)]
    pub(crate) fn row_of(&self) -> &[u32] {
        &self.row_of
    }

    #[inline(always)]
    pub(crate) fn row(&self, slot: u32) -> Option<usize> {
        row_in(&self.row_of, slot)
    }

    /// It may be used only if this is the set of `T`.
    #[inline(always)]
    pub(crate) fn column<T: Component>(&self) -> PlaceOf<T> {
        self.rows.columns[0].first_row()
    }

    #[inline(always)]
    pub(crate) fn open_marks(&self, watch: Watch) -> Option<&DirtyRows> {
        open_marks(&self.rows, watch)
    }

    #[inline(always)]
    pub(crate) fn reserve_one(&mut self) {
        if self.rows.len() == self.rows.capacity() {
            self.reserve(self.rows.len() + 1);
        }
    }

    /// Makes room for `len` values.
    #[inline]
    pub(super) fn reserve(&mut self, len: usize) {
        // SAFETY: these are the rows of a set.
        unsafe { self.rows.reserve(len) };
    }

    pub(super) fn shrink_to_fit(&mut self) {
        // SAFETY: the tables keep no address of a set's buffer.
        unsafe { self.rows.try_resize(0) };
    }

    /// Follows the push of a row to its archetype, for an entity that had none.
    #[inline]
    pub(crate) fn adopt_last_row(&mut self) {
        let row = self.rows.len() - 1;
        *entry(&mut self.row_of, self.rows.indices()[row]) = row as u32;
        self.rows.mark_spawned(row..row + 1);
    }

    /// Drops an entity's value, if it has one.
    #[inline]
    pub(super) fn remove(&mut self, slot: u32, panic: &mut HeldPanic) {
        if let Some(row) = self.row(slot) {
            self.rows.remove(row, panic).into_iter().for_each(|moved| self.row_of[moved as usize] = row as u32);
            self.row_of[slot as usize] = NO_LIST;
        }
    }

    /// Moves an entity's value to a list of its type, if it has one.
    pub(crate) fn remove_into(&mut self, slot: u32, values: &mut ValueList) {
        if let Some(row) = self.row(slot) {
            self.rows.remove_into(row, values).into_iter().for_each(|moved| self.row_of[moved as usize] = row as u32);
            self.row_of[slot as usize] = NO_LIST;
        }
    }

    pub(super) fn clear(&mut self, panic: &mut HeldPanic) {
        self.rows.indices().iter().for_each(|&slot| self.row_of[slot as usize] = NO_LIST);
        self.rows.clear(panic);
    }

    /// Follows the filling of an empty set's archetype.
    pub(super) fn index_rows(&mut self) {
        let len = self.rows.indices().iter().max().map_or(0, |&last| last as usize + 1);
        self.row_of.resize(len.max(self.row_of.len()), NO_LIST);
        self.rows.indices().iter().zip(0..).for_each(|(&slot, row)| self.row_of[slot as usize] = row);
    }
}

#[inline(always)]
fn open_marks(rows: &Archetype, watch: Watch) -> Option<&DirtyRows> {
    rows.columns[0].marks[watch as usize].get(OPEN)
}

#[inline(always)]
fn entry(row_of: &mut Vec<u32>, slot: u32) -> &mut u32 {
    if slot as usize >= row_of.len() {
        std::hint::cold_path();
        row_of.resize(slot as usize + 1, NO_LIST);
    }
    &mut row_of[slot as usize]
}

#[inline(always)]
pub(crate) fn row_in(row_of: &[u32], slot: u32) -> Option<usize> {
    row_of.get(slot as usize).filter(|&&row| row != NO_LIST).map(|&row| row as usize)
}

impl Tables {
    /// `None` unless the component is sparse. The id may be `NONE`.
    #[inline(always)]
    pub(crate) fn set(&self, component: ComponentId) -> Option<&SparseSet> {
        self.components.get(component)?.set.as_deref()
    }

    /// The set of a sparse component, whose members may change.
    #[inline(always)]
    pub(crate) fn set_mut(&mut self, component: ComponentId) -> &mut SparseSet {
        self.sets_version += 1;
        self.components[component].set.as_deref_mut().expect("the component is sparse")
    }

    /// Whether the entity in a slot and an archetype has a component, in any storage.
    #[inline]
    pub(crate) fn holds(&self, id: ArchetypeId, slot: u32, component: ComponentId) -> bool {
        self.set(component).map_or_else(|| self.has(id, component), |set| set.row(slot).is_some())
    }

    /// Whether any entity has a component.
    pub(crate) fn is_held(&self, component: ComponentId) -> bool {
        let in_tables = || self.take_occupied(&mut self.components.archetypes(component)).is_some();
        self.set(component).map_or_else(in_tables, |set| set.rows.len() > 0)
    }

    /// The components of an entity, in any storage.
    pub(crate) fn components_of(&self, at: Location) -> impl Iterator<Item = ComponentId> {
        let table = &self[at.archetype];
        let is_held = move |&id: &ComponentId| self.holds(at.archetype, table.indices()[at.row as usize], id);
        table
            .columns
            .iter()
            .map(|column| column.component)
            .chain(self.components.sparse().iter().copied().filter(is_held))
    }

    /// Where the value of the entity in a slot and a row lies, in any storage, and the number of that row. It may be
    /// used only if `component` is the id of `T`. The archetype may be `NONE`.
    #[inline(always)]
    pub(crate) fn find<T: Component>(
        &self,
        component: ComponentId,
        slot: u32,
        at: Location,
    ) -> Option<(PlaceOf<T>, usize)> {
        if const { is_sparse::<T>() } {
            let set = self.set(component)?;
            Some((set.column::<T>(), set.row(slot)?))
        } else {
            Some((self.column::<T>(at.archetype, component)?, at.row as usize))
        }
    }

    /// Makes room for one more value of each that is sparse.
    #[inline]
    pub(crate) fn reserve_sparse(&mut self, components: &[ComponentId]) {
        components.iter().for_each(|&id| self.components[id].set.iter_mut().for_each(|set| set.reserve_one()));
    }

    /// Where to record a write to a row that [`find`](Self::find) gives, if anybody watches it.
    #[inline(always)]
    pub(crate) fn write_marks<T: Component>(&self, id: ArchetypeId, component: ComponentId) -> Option<&DirtyRows> {
        match const { is_sparse::<T>() } {
            true => self.set(component)?.open_marks(Watch::Changed),
            false => self.open_marks(id, component, Watch::Changed),
        }
    }

    /// The set of `T`, whose members may change. `None` unless `T` is sparse and known.
    #[inline(always)]
    pub(crate) fn set_of<T: Component>(&mut self) -> Option<SetOf<'_, T>> {
        let info = self.components.get_mut(self.components.id::<T>())?;
        let SparseSet { rows, row_of } = info.set.as_deref_mut()?;
        // SAFETY: the set was found by the type of `T`, and `register` made its one column from that type's descriptor.
        let rows = unsafe { rows.typed() };
        Some(SetOf { rows, row_of, removals: info.removals, version: &mut self.sets_version })
    }

    /// As [`SetOf::put`], for a type that is known.
    #[inline(always)]
    pub(crate) fn put<T: Component>(&mut self, slot: u32, value: T) -> Option<T> {
        self.set_of().expect("the component is sparse").put(slot, value)
    }

    /// Drops an entity's sparse component, if it has one.
    #[inline]
    pub(crate) fn drop_sparse(&mut self, component: ComponentId, slot: u32, panic: &mut HeldPanic) {
        self.set_mut(component).remove(slot, panic);
    }
}

/// A set that is known to be that of `T`.
pub(crate) struct SetOf<'a, T> {
    rows: TypedRows<'a, T>,
    row_of: &'a mut Vec<u32>,
    pub(crate) removals: Option<LogId>,
    version: &'a mut u64,
}

impl<T: Component> SetOf<'_, T> {
    /// Whether a value has ever been put in it.
    #[inline(always)]
    pub(crate) fn was_used(&self) -> bool {
        !self.row_of.is_empty()
    }

    /// Gives an entity the component, marks it, and returns the one that it had.
    #[inline(always)]
    pub(crate) fn put(&mut self, slot: u32, value: T) -> Option<T> {
        let entry = entry(self.row_of, slot);
        if *entry == NO_LIST {
            *entry = self.rows.push(slot, value) as u32;
            *self.version += 1;
            return None;
        }
        let row = *entry as usize;
        open_marks(self.rows.archetype(), Watch::Changed).inspect(|marks| marks.set(row));
        Some(self.rows.replace(row, value))
    }

    /// Takes the component from an entity.
    #[inline(always)]
    pub(crate) fn take(&mut self, slot: u32) -> Option<T> {
        // It is loaded before the first store, which might be to any of it for all that LLVM knows.
        let row_of = self.row_of.as_mut_slice();
        let row = row_in(row_of, slot)?;
        let (value, moved) = self.rows.swap_remove(row);
        row_of[moved as usize] = row as u32;
        row_of[slot as usize] = NO_LIST;
        *self.version += 1;
        Some(value)
    }
}
