//! Components and their fields by [`ComponentType`] and [`Field`], for code that learns at run time which it needs.

use super::World;
use super::columns::ArchetypeRef;
use crate::storage::entity::Entity;
use crate::storage::ids::{ArchetypeId, ComponentId};
use crate::storage::view::ColumnView;
use crate::types::component_type::{ComponentType, Field};
use crate::types::scalar::{Scalar, ScalarBytes};

impl World {
    fn id_of_type(&self, ty: ComponentType) -> ComponentId {
        self.tables.components.id_of(ty.descriptor())
    }

    /// The column and the row of an entity's component, in any storage.
    #[inline]
    pub(crate) fn value_of(&self, entity: Entity, ty: ComponentType) -> Option<(ColumnView<'_>, usize)> {
        self.tables.value(self.entities.locate(entity)?, self.id_of_type(ty))
    }

    /// Whether the entity is alive and has a component of this type.
    pub fn has_type(&self, entity: Entity, ty: ComponentType) -> bool {
        self.value_of(entity, ty).is_some()
    }

    /// One field of an entity's component, if the entity is alive and has that.
    pub fn get_field(&self, entity: Entity, field: &Field) -> Option<Scalar> {
        self.field_bytes(entity, field).map(|bytes| field.scalar().decode(&bytes))
    }

    pub(super) fn field_bytes(&self, entity: Entity, field: &Field) -> Option<ScalarBytes> {
        self.value_of(entity, field.component()).map(|(column, row)| column.field(field).get(row))
    }

    /// Sets one field of an entity's component, which counts as changed if the value differs. A number is rounded to
    /// an `f32`.
    ///
    /// It does nothing and returns false if the entity lacks the component, or the field cannot hold the value.
    pub fn set_field(&mut self, entity: Entity, field: &Field, value: Scalar) -> bool {
        field.scalar().encode(value).is_some_and(|bytes| self.set_field_bytes(entity, field, bytes))
    }

    pub(super) fn set_field_bytes(&mut self, entity: Entity, field: &Field, bytes: ScalarBytes) -> bool {
        self.entities
            .locate(entity)
            .is_some_and(|at| self.tables.write_field(at.archetype, field, at.row as usize, &bytes))
    }

    /// Swaps a component for the one value of a list, as a write in place. Panics if the entity has none of that type.
    #[cfg(feature = "serde")]
    pub(crate) fn swap_value(&mut self, entity: Entity, values: &mut crate::storage::value_list::ValueList) {
        self.tables.swap_value(self.entities.locate(entity).expect("the entity is alive"), values);
    }

    /// Sets one field in the rows of an archetype from `first_row` on, from values as [`ScalarType`](crate::ScalarType)
    /// spells them in bytes. A row counts as changed only if its value differs, and all NaNs are alike.
    ///
    /// It says whether every one of those rows has the component. One that lacks it is left alone.
    ///
    /// # Panics
    /// If the archetype is of another world, or the values are cut short or pass its last row.
    pub fn write_field(&mut self, id: ArchetypeId, field: &Field, first_row: usize, values: &[u8]) -> bool {
        self.tables.write_field(id, field, first_row, values)
    }
}

impl ArchetypeRef<'_> {
    /// Whether its entities have a component of this type. No archetype has a sparse one.
    pub fn has_type(&self, ty: ComponentType) -> bool {
        self.world.tables.has(self.id(), self.world.id_of_type(ty))
    }

    /// Fills `out` with one field of the rows from `first_row` on, as [`ScalarType`](crate::ScalarType) spells it in
    /// bytes. It says whether every one of those rows has the component, and leaves the bytes of any other alone.
    ///
    /// # Panics
    /// If `out` has no room for a whole number of values, or for more than there are rows.
    pub fn read_field(&self, field: &Field, first_row: usize, out: &mut [u8]) -> bool {
        self.world.tables.for_each_field_run(self.id(), field, (first_row, out.len()), |column, row, bytes| {
            column.field(field).read(row, &mut out[bytes]);
        })
    }

    /// Whether [`World::write_field`] would change any row.
    ///
    /// # Panics
    /// As `write_field` does.
    pub fn field_differs(&self, field: &Field, first_row: usize, values: &[u8]) -> bool {
        let mut differs = false;
        self.world.tables.for_each_field_run(self.id(), field, (first_row, values.len()), |column, row, bytes| {
            differs |= column.field(field).differs(row, &values[bytes]);
        });
        differs
    }
}
