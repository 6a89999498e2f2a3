//! A new row with clones of another's values, for `clone_entity`.

use super::{Arrivals, adopt_sparse, prefill};
use crate::storage::entity::{Entity, Location};
use crate::storage::ids::ComponentId;
use crate::types::maker::{Maker, required_by};
use crate::world::World;

impl World {
    /// A new entity with copies of some components of a row, and with the transient ones that those require. The
    /// derive of each must have found `Clone`. No hook has heard of it.
    pub(in crate::world) fn copy_row(&mut self, original: Location, components: Vec<ComponentId>) -> Entity {
        let infos = &self.tables.components;
        let mut required = required_by(components.iter().map(|&id| infos[id].ty).collect());
        required.retain(|maker| self.consents.leaves_out(maker.ty()));
        let all: Vec<_> = components.iter().copied().chain(required.iter().map(|it| infos.id_of(it.ty()))).collect();
        let sparse: Vec<_> = all.iter().copied().filter(|&component| self.tables.set(component).is_some()).collect();
        let id = self.archetype_for(all.clone());
        self.tables.reserve_one(id);
        self.tables.reserve_sparse(&sparse);
        let arrivals = Arrivals::new(self, id);
        let World { tables, entities, .. } = &mut *arrivals.world;
        let copier = |&component: &ComponentId| {
            let (column, row) = tables.value(original, component).expect("the row has it");
            // SAFETY: all room has been reserved, so no buffer moves before `prefill` has used the maker.
            unsafe { column.copier(row) }
        };
        let copiers: Vec<Maker> = components.iter().map(copier).collect();
        // SAFETY: the row is reserved, and each column is filled once, by a maker of its type.
        unsafe {
            prefill(tables, id, all.iter().copied().zip(copiers.iter().chain(&required)));
            let copy = entities.allocate(Location { archetype: id, row: arrivals.first_row as u32 });
            tables[id].push(copy.index());
            adopt_sparse(tables, &sparse, copy.index());
            copy
        }
    }
}
