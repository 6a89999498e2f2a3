//! Components under the names that scripts know them by.

use super::Columns;
use super::access::Column;
use super::lens::Lens;
use super::shape::Shape;
use crate::declared::data::ScriptData;
use crate::declared::types::Declaration;
use ecs::{ArchetypeRef, Component, Entity, World};
use std::any::TypeId;
use std::sync::Arc;

/// The columns of a component, while [`Columns::describe`] collects them.
#[derive(Default)]
pub struct ColumnList(Vec<Arc<dyn Column>>);

impl ColumnList {
    pub(crate) fn push(&mut self, column: Arc<dyn Column>) -> Shape {
        self.0.push(column);
        Shape::Column(self.0.len() - 1)
    }
}

/// A component, or a part of one.
#[derive(Clone)]
pub(crate) struct Exposed {
    pub name: String,
    pub shape: Shape,
    pub columns: Vec<Arc<dyn Column>>,
    pub holder: Holder,
}

/// What holds the values of an exposed component.
#[derive(Clone)]
pub(crate) enum Holder {
    Rust {
        component: TypeId,
        /// The parts of one component do not overlap.
        is_part: bool,
        is_sparse: bool,
        is_in: fn(&ArchetypeRef<'_>) -> bool,
        is_on: fn(&World, Entity) -> bool,
        insert_default: Option<fn(&mut World, Entity)>,
        remove: fn(&mut World, Entity),
    },
    /// A stretch of [`ScriptData`].
    Declared(Arc<Declaration>),
}

impl Exposed {
    pub fn new<L: Lens<Target: Columns>>(name: &str, lens: L) -> Self {
        Self::describe::<L::Root>(name, |columns| L::Target::describe(lens, columns))
    }

    /// `describe` must add only columns of `C`.
    pub fn describe<C: Component>(name: &str, describe: impl FnOnce(&mut ColumnList) -> Shape) -> Self {
        let mut columns = ColumnList::default();
        let holder = Holder::Rust {
            component: TypeId::of::<C>(),
            is_part: false,
            is_sparse: C::SPARSE,
            is_in: |archetype| archetype.has::<C>(),
            is_on: |world, entity| world.get::<C>(entity).is_some(),
            insert_default: None,
            remove: |world, entity| drop(world.remove::<C>(entity)),
        };
        Self { name: name.to_owned(), shape: describe(&mut columns), columns: columns.0, holder }
    }

    /// Lets scripts give the component, which is `C`, to entities that lack it.
    pub fn with_default<C: Component + Default>(mut self) -> Self {
        if let Holder::Rust { insert_default, .. } = &mut self.holder {
            // A dead entity takes nothing.
            *insert_default = Some(|world, entity| _ = world.insert(entity, C::default()));
        }
        self
    }

    pub fn into_part(mut self) -> Self {
        if let Holder::Rust { is_part, .. } = &mut self.holder {
            *is_part = true;
        }
        self
    }

    /// Whether a write through one name may change a value of the other.
    pub fn overlaps(&self, other: &Self) -> bool {
        match (&self.holder, &other.holder) {
            (Holder::Rust { component, is_part, .. }, Holder::Rust { component: also, is_part: is_too, .. }) => {
                component == also && !(*is_part && *is_too) && !self.columns.is_empty()
            }
            _ => false,
        }
    }

    /// Like [`overlaps`](Self::overlaps), but also of a component with itself.
    pub fn shares_values_with(&self, other: &Self) -> bool {
        self.name == other.name || self.overlaps(other)
    }

    pub fn can_be_made(&self) -> bool {
        !matches!(self.holder, Holder::Rust { insert_default: None, .. })
    }

    /// Gives it to a live entity, with its defaults, unless that has it. Returns whether the entity has it now.
    pub fn ensure(&self, world: &mut World, entity: Entity) -> bool {
        match &self.holder {
            Holder::Rust { is_on, insert_default, .. } => {
                is_on(world, entity) || insert_default.map(|insert| insert(world, entity)).is_some()
            }
            Holder::Declared(declaration) => {
                match world.get::<ScriptData>(entity) {
                    Some(data) if data.has(&self.name) => {}
                    data => _ = world.insert(entity, data.cloned().unwrap_or_default().with_defaults(declaration)),
                }
                true
            }
        }
    }

    pub fn remove(&self, world: &mut World, entity: Entity) {
        match &self.holder {
            Holder::Rust { remove, .. } => remove(world, entity),
            Holder::Declared(_) => {
                if let Some(mut data) = world.get_mut::<ScriptData>(entity).filter(|data| data.has(&self.name)) {
                    data.remove(&self.name);
                }
            }
        }
    }
}
