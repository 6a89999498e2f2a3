//! The components that a world has been told of at run time, by name.
//!
//! A world has one declaration for each name, and each value that its entities hold is of that declaration. So a file
//! can name a declared component as it does a registered one.

use super::World;
use super::error::DeadEntity;
use crate::storage::entity::Entity;
use crate::storage::resources::Resource;
use crate::type_info::TypeKey;
use crate::types::clones::{Cloner, Clones};
use crate::types::component_type::ComponentType;
use crate::types::maker::Maker;
use std::sync::Arc;

/// The resource with the component types that scenes and [`World::declare`] have declared. Saves, written scenes and
/// snapshots keep it.
#[derive(Clone, Default, PartialEq, Eq, Debug)]
pub struct DeclaredTypes(Arc<Vec<ComponentType>>);

impl Resource for DeclaredTypes {
    const KEY: TypeKey = TypeKey::new("DeclaredTypes", "ecs::DeclaredTypes");
    const CLONE: Cloner<Self> = Clones::CLONE;
}

impl DeclaredTypes {
    /// The type that has this name.
    pub fn get(&self, name: &str) -> Option<ComponentType> {
        self.search(name).ok().map(|at| self.0[at])
    }

    /// Every type, sorted by name.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = ComponentType> + Clone {
        self.0.iter().copied()
    }

    fn search(&self, name: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|ty| ty.name().cmp(name))
    }

    /// These and some more, each in place of any of its name.
    #[cfg(feature = "serde")]
    pub(crate) fn with(mut self, more: &[ComponentType]) -> Self {
        more.iter().for_each(|&ty| _ = self.insert(ty));
        self
    }

    /// Adds a type, and returns the one that had its name.
    fn insert(&mut self, ty: ComponentType) -> Option<ComponentType> {
        match (self.search(ty.name()), Arc::make_mut(&mut self.0)) {
            (Ok(at), all) => Some(std::mem::replace(&mut all[at], ty)),
            (Err(at), all) => {
                all.insert(at, ty);
                None
            }
        }
    }
}

impl World {
    /// Adds a type to the world's [`DeclaredTypes`], in place of any of its name.
    ///
    /// An entity that had the old type gets the new one. Each field keeps its value if it keeps its name and can hold
    /// that value, and otherwise starts from its default.
    ///
    /// # Panics
    /// If it is a Rust type.
    pub fn declare(&mut self, ty: ComponentType) {
        assert!(ty.is_declared(), "`{ty:?}` is a Rust type, which needs no declaration");
        if self.declaration_of(ty.name()) != Some(ty)
            && let Some(old) = self.get_resource_or_insert_with(DeclaredTypes::default).insert(ty)
        {
            self.convert(old, ty);
        }
    }

    /// Gives the entity a declared component with its defaults, unless it has that already. A name that the world does
    /// not know yet is [declared](Self::declare). If the world has another type of that name, the entity gets that one.
    ///
    /// # Errors
    /// If the entity is not alive.
    ///
    /// # Panics
    /// If it is a Rust type.
    pub fn insert_default(&mut self, entity: Entity, ty: ComponentType) -> Result<(), DeadEntity> {
        assert!(ty.is_declared(), "`{ty:?}` is a Rust type, which has no default here; use `insert`");
        self.entities.locate(entity).ok_or(DeadEntity { entity })?;
        let ty = self.settle_declaration(ty);
        self.add_defaults(entity, &Maker::of_defaults(ty));
        Ok(())
    }

    /// Follows a spawn of values of a declared type, which may be new to the world or outdated in it. Returns the type
    /// that the world has under that name, which those values now are of.
    pub(crate) fn settle_declaration(&mut self, ty: ComponentType) -> ComponentType {
        let Some(current) = self.declaration_of(ty.name()) else {
            self.declare(ty);
            return ty;
        };
        if current != ty {
            self.convert(ty, current);
        }
        current
    }

    fn declaration_of(&self, name: &str) -> Option<ComponentType> {
        self.get_resource::<DeclaredTypes>()?.get(name)
    }

    fn add_defaults(&mut self, entity: Entity, defaults: &Maker) {
        if !self.has_type(entity, ComponentType::new(defaults.ty())) {
            let component = self.register_type(defaults.ty());
            self.insert_from_maker(entity, component, defaults);
        }
    }

    /// Turns every value of one declared type into one of another.
    fn convert(&mut self, old: ComponentType, new: ComponentType) {
        let holders = self.tables.holders(self.tables.components.id_of(old.descriptor()));
        let holders: Vec<Entity> = holders.map(|slot| self.entities.at(slot)).collect();
        let defaults = Maker::of_defaults(new);
        for entity in holders {
            self.add_defaults(entity, &defaults);
            for field in new.fields() {
                let kept = old
                    .field(field.path())
                    .and_then(|old| field.scalar().convert(old.scalar(), self.field_bytes(entity, old)?));
                kept.into_iter().for_each(|bytes| _ = self.set_field_bytes(entity, field, bytes));
            }
            self.take_declared(entity, old);
        }
    }
}
