//! The one path of every row that comes, moves or goes.
//!
//! | A row | Passes through | In |
//! |---|---|---|
//! | comes | [`Arrivals`] | `spawner`, `copy`, `from_files` |
//! | moves | [`World::move_row`] | `insert`, `remove`, `detach` |
//! | goes | `World::announce_departure`, and then its archetype's `remove` or `clear` | `remove` |
//!
//! A sparse component comes with `SetOf::put` or [`adopt_sparse`], and goes with `take_sparse` or `drop_sparse`.
//!
//! Values that a [`Maker`] builds are written first, past the last row, where a panic can still take them back.

mod copy;
mod detach;
#[cfg(feature = "serde")]
pub(crate) mod from_files;
mod insert;
mod remove;
pub(super) mod spawner;

use super::World;
use crate::storage::entity::{Entity, Location};
use crate::storage::ids::{ArchetypeId, ComponentId};
use crate::storage::tables::Tables;
use crate::storage::view::ColumnView;
use crate::types::maker::Maker;
use crate::unwind::HeldPanic;

/// Appends rows to one archetype, and tells the world of them when it is dropped, also by a panic.
pub(super) struct Arrivals<'w> {
    world: &'w mut World,
    id: ArchetypeId,
    first_row: usize,
}

impl<'w> Arrivals<'w> {
    #[inline(always)]
    fn new(world: &'w mut World, id: ArchetypeId) -> Self {
        Self { first_row: world.tables[id].len(), world, id }
    }

    #[inline(always)]
    fn announce(&mut self) {
        let archetype = &mut self.world.tables[self.id];
        archetype.mark_spawned(self.first_row..archetype.len());
        self.world.tables.settle(self.id);
    }
}

impl Drop for Arrivals<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.announce();
    }
}

/// Where a new value comes from.
#[derive(Clone, Copy)]
enum Source<'a> {
    Made(&'a Maker),
    /// A clone of the value in this row.
    Cloned(ColumnView<'a>, usize),
}

impl<'a> From<&'a Maker> for Source<'a> {
    #[inline(always)]
    fn from(maker: &'a Maker) -> Self {
        Self::Made(maker)
    }
}

/// Makes values in the reserved row past the last of an archetype, or of a set. If one panics, those before it are
/// dropped.
///
/// # Safety
/// The world must be borrowed mutably, no component may come twice, and each maker must come with the id of its
/// own type.
#[inline]
unsafe fn prefill<'m>(
    tables: &Tables,
    id: ArchetypeId,
    sources: impl Iterator<Item = (ComponentId, impl Into<Source<'m>>)> + Clone,
) {
    let (archetype, mut made, mut panic) = (&tables[id], 0, HeldPanic::default());
    panic.catch(|| {
        // With `for_each`, a chain of makers would cost a call for each.
        for (component, source) in sources.clone() {
            // SAFETY: the world is borrowed mutably, and a maker cannot reach it.
            let row = unsafe {
                archetype.vacancies(component, 1).or_else(|| tables.set(component)?.rows.vacancies(component, 1))
            };
            let row = row.expect("it is in the archetype, or sparse");
            match source.into() {
                // SAFETY: there is one row, and the caller gives each maker with the id of its type.
                Source::Made(maker) => unsafe { row.make(maker) },
                Source::Cloned(column, original) => column.clone_into(original, row),
            }
            made += 1;
        }
    });
    if panic.is_held() {
        for (component, _) in sources.take(made) {
            let home = tables.home(id, component);
            let column = home.column(component).expect("it was made");
            // SAFETY: the row was filled, does not count, and is dropped once.
            unsafe { column.drop_rows(home.len()..home.len() + 1, &mut panic) };
        }
        panic.raise();
    }
}

/// Gives an entity sparse values, and marks them.
///
/// # Safety
/// [`prefill`] has just made one of each, and the entity has none.
#[inline]
unsafe fn adopt_sparse(tables: &mut Tables, components: &[ComponentId], slot: u32) {
    for &component in components {
        let set = tables.set_mut(component);
        // SAFETY: the caller promises that the row past the last is filled.
        unsafe { set.rows.push(slot) };
        set.adopt_last_row();
    }
}

impl World {
    /// # Safety
    /// As for [`Archetype::move_row`](crate::storage::archetype::Archetype::move_row).
    unsafe fn move_row(&mut self, entity: Entity, from: Location, to: ArchetypeId) -> Location {
        let [source, destination] = self.tables.two_mut(from.archetype, to);
        let at = Location { archetype: to, row: destination.len() as u32 };
        // SAFETY: the caller has reserved the row, and takes care of the columns that only one archetype has.
        if let Some(moved) = unsafe { source.move_row(from.row as usize, destination) } {
            self.entities.relocate(moved, from);
        }
        self.entities.relocate(entity.index(), at);
        self.tables.settle(from.archetype);
        self.tables.settle(to);
        at
    }
}
