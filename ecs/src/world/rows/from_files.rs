//! New rows whose values a file has brought, as one list for each column.

use super::Arrivals;
use crate::storage::entity::Location;
use crate::storage::ids::ArchetypeId;
use crate::storage::value_list::ValueList;
use crate::types::maker::required_by;
use crate::world::World;

/// Rows for one archetype: the slot of each, and a value for each in every column.
pub(crate) struct NewRows {
    pub(crate) slots: Vec<u32>,
    pub(crate) columns: Vec<ValueList>,
}

impl NewRows {
    /// Adds the columns that these require.
    pub(crate) fn with_required(mut self) -> Self {
        for maker in required_by(self.columns.iter().map(ValueList::ty).collect()) {
            let mut values = ValueList::new(maker.ty());
            self.slots.iter().for_each(|_| values.push_made(&maker));
            self.columns.push(values);
        }
        self
    }
}

/// A slot that does not exist, has two uses, or has none.
pub(crate) struct BadSlot(pub(crate) u32);

impl World {
    /// Gives rows to slots that have none and are not in the free list. After an error the world is
    /// fit only to be dropped.
    pub(in crate::world) fn place(&mut self, NewRows { slots, mut columns }: NewRows) -> Result<(), BadSlot> {
        let components: Vec<_> = columns.iter().map(|values| self.tables.components.register(values.ty())).collect();
        let in_table = components.iter().filter(|&&component| self.tables.set(component).is_none()).count();
        let id = self.archetype_for(components.clone());
        assert!(self.tables[id].columns.len() == in_table);
        assert!(columns.iter().all(|values| values.len() == slots.len()));
        assert!(self.tables.try_reserve(id, slots.len()), "out of memory for {} more entities", slots.len());

        let arrivals = Arrivals::new(self, id);
        let (world, first_row) = (&mut *arrivals.world, arrivals.first_row);
        for (&index, row) in slots.iter().zip(first_row..) {
            let slot = world.entities.slots.get_mut(index as usize);
            let slot = slot.filter(|slot| slot.location.archetype == ArchetypeId::NONE).ok_or(BadSlot(index))?;
            slot.location = Location { archetype: id, row: row as u32 };
        }
        for (values, &component) in columns.iter_mut().zip(&components) {
            // SAFETY: the world is borrowed mutably.
            if let Some(rows) = unsafe { world.tables[id].vacancies(component, slots.len()) } {
                values.pop_into(rows);
            }
        }
        // SAFETY: the archetype was made for these types, and has as many columns, each with a value for each slot.
        slots.iter().for_each(|&index| unsafe { world.tables[id].push(index) });
        // The values that are left are sparse.
        for (values, component) in columns.iter_mut().zip(components).filter(|(values, _)| values.len() > 0) {
            slots.iter().for_each(|&slot| world.insert_from_list(world.entities.at(slot), component, values));
        }
        Ok(())
    }
}
