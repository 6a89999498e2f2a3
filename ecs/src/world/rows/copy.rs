//! A new row with clones of another's values, for `clone_entity`.

use super::{Arrivals, Source, adopt_sparse, prefill};
use crate::storage::entity::{Entity, Location};
use crate::storage::ids::ComponentId;
use crate::types::maker::required_by;
use crate::world::World;

impl World {
    /// A new entity with copies of some components of a row, and with the transient ones that those require. The
    /// derive of each must have found `Clone`. No hook has heard of it.
    pub(in crate::world) fn copy_row(&mut self, original: Location, components: &[ComponentId]) -> Entity {
        let types = components.iter().map(|&id| self.tables.components[id].ty);
        let has_requirements = types.clone().any(|ty| ty.requires().is_some());
        let mut required = if has_requirements { required_by(types.collect()) } else { Vec::new() };
        required.retain(|maker| self.consents.leaves_out(maker.ty()));
        let made: Vec<_> = required.iter().map(|maker| (self.register_type(maker.ty()), maker)).collect();
        let all = components.iter().chain(made.iter().map(|(component, _)| component)).copied();
        let sparse: Vec<_> = all.clone().filter(|&component| self.tables.set(component).is_some()).collect();
        let is_whole_row =
            made.is_empty() && components.len() - sparse.len() == self.tables[original.archetype].columns.len();
        let id = if is_whole_row { original.archetype } else { self.archetype_for(all.collect()) };
        self.tables.reserve_one(id);
        self.tables.reserve_sparse(&sparse);
        let arrivals = Arrivals::new(self, id);
        let World { tables, entities, .. } = &mut *arrivals.world;
        let cloned = components.iter().map(|&component| {
            let (column, row) = tables.value(original, component).expect("the row has it");
            (component, Source::Cloned(column, row))
        });
        // SAFETY: the row is reserved, and each column is filled once, with a value of its type.
        unsafe {
            prefill(tables, id, cloned.chain(made.iter().map(|&(component, maker)| (component, Source::Made(maker)))));
            let copy = entities.allocate(Location { archetype: id, row: arrivals.first_row as u32 });
            tables[id].push(copy.index());
            adopt_sparse(tables, &sparse, copy.index());
            copy
        }
    }
}
