//! Takes transient components out of the tables for a while, since a copy of a table cannot leave out a column.

use crate::storage::entity::Entity;
use crate::storage::ids::ComponentId;
use crate::storage::value_list::ValueList;
use crate::unwind::HeldPanic;
use crate::world::World;
use crate::world::progress::SeenRows;

/// The values that were taken out, and which of them each reader had seen.
pub(in crate::world) struct Detached(Vec<DetachedColumn>, SeenRows);

/// The values of one column, outside the tables.
struct DetachedColumn {
    component: ComponentId,
    /// The owner of each value.
    entities: Vec<Entity>,
    values: ValueList,
}

impl World {
    /// Takes the transient components that are not sparse from their entities. Nobody hears of it.
    pub(in crate::world) fn detach_transients(&mut self) -> Detached {
        let (mut all, seen) = (Vec::new(), self.note_seen_transients());
        for component in self.tables.components.ids() {
            let ty = self.tables.components[component].ty;
            let is_transient = self.consents.leaves_out(ty);
            for id in self.tables.components.archetypes(component).to_vec().into_iter().filter(|_| is_transient) {
                let (entities, mut values) = (self.entities_of(&[id]), ValueList::new(ty));
                let to = self.archetype_after_remove(id, component);
                assert!(self.tables.try_reserve(to, entities.len()), "out of memory for the rows of a table");
                values.reserve(entities.len());
                for &entity in &entities {
                    let from = self.entities.locate(entity).expect("it has a row");
                    // SAFETY: `to` has room and every other column, so the move forgets just the value that was taken.
                    unsafe {
                        values.push_from(self.tables[id].column(component).expect("it has it"), from.row as usize);
                        self.move_row(entity, from, to);
                    }
                }
                all.push(DetachedColumn { component, entities, values });
            }
        }
        Detached(all, seen)
    }

    /// Gives detached values back to their entities, as far as those are alive.
    pub(in crate::world) fn reattach(&mut self, Detached(all, seen): Detached, panic: &mut HeldPanic) {
        for DetachedColumn { component, entities, mut values } in all.into_iter().rev() {
            for entity in entities {
                match self.contains(entity) {
                    true => self.insert_from_list(entity, component, &mut values),
                    false => values.drop_first(panic),
                }
            }
        }
        self.mark_unseen_rows(seen);
    }
}
