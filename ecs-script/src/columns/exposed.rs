//! Components under the names that scripts know them by.

use super::copy::Column;
use super::shape::Shape;
use super::{Columns, FieldTable};
use ecs::{Component, ComponentType, Entity, Field, World};
use std::sync::Arc;

/// A component of Rust, a part of one, or a declared one.
#[derive(Clone)]
pub(crate) struct Exposed {
    pub name: String,
    pub component: ComponentType,
    /// Its leaves are positions in `fields`.
    pub shape: Shape,
    pub fields: Vec<Field>,
    /// Whether a declared type of the same name takes its place, and is no error.
    pub gives_way: bool,
    origin: Origin,
}

#[derive(Clone)]
enum Origin {
    Rust {
        /// Whether this is one of several parts of the component, no two of which share a field.
        is_part: bool,
        insert_default: Option<fn(&mut World, Entity)>,
    },
    Declared,
    /// Read-only columns that are worked out from the component. It has no fields.
    Computed(Vec<Arc<dyn Column>>),
}

impl Exposed {
    pub fn of<C: Component + Columns>(name: &str) -> Self {
        let mut table = FieldTable(Vec::new());
        let shape = C::describe(0, &mut table);
        let field = |(column, (offset, scalar))| {
            let path = shape.path_to(column, 0).unwrap_or_default();
            // SAFETY: `Columns` promises that a `C` has a scalar of this type at this offset.
            unsafe { Field::of::<C>(path.trim_start_matches('.'), offset, scalar) }
        };
        let fields = table.0.into_iter().enumerate().map(field).collect();
        let origin = Origin::Rust { is_part: false, insert_default: None };
        Self { name: name.to_owned(), component: ComponentType::of::<C>(), shape, fields, gives_way: false, origin }
    }

    /// Like [`of`](Self::of), and scripts may give the component to entities that lack it.
    pub fn with_default<C: Component + Columns + Default>(name: &str) -> Self {
        // A dead entity takes nothing.
        let insert: fn(&mut World, Entity) = |world, entity| _ = world.insert(entity, C::default());
        Self { origin: Origin::Rust { is_part: false, insert_default: Some(insert) }, ..Self::of::<C>(name) }
    }

    pub fn declared(component: ComponentType) -> Self {
        let fields = component.fields().to_vec();
        let shape = Shape::flat(fields.iter().map(Field::path));
        Self { name: component.name().to_owned(), component, shape, fields, gives_way: false, origin: Origin::Declared }
    }

    /// Named columns that the entities with a `C` have, and that scripts can only read.
    pub fn computed<C: Component>(name: &str, columns: Vec<(&str, Arc<dyn Column>)>) -> Self {
        Self {
            name: name.to_owned(),
            component: ComponentType::of::<C>(),
            shape: Shape::flat(columns.iter().map(|(name, _)| *name)),
            fields: Vec::new(),
            gives_way: false,
            origin: Origin::Computed(columns.into_iter().map(|(_, column)| column).collect()),
        }
    }

    pub fn is_computed(&self) -> bool {
        matches!(self.origin, Origin::Computed(_))
    }

    /// Refuses to let a script change what is computed.
    pub fn check_writable(&self) -> Result<(), String> {
        let own = self.name.trim_start_matches("World");
        if self.is_computed() { Err(format!("`{}` can only be read; change `{own}`", self.name)) } else { Ok(()) }
    }

    /// The column at a leaf of its shape.
    pub fn column(&self, leaf: usize) -> Arc<dyn Column> {
        match &self.origin {
            Origin::Computed(columns) => Arc::clone(&columns[leaf]),
            _ => Arc::new(self.fields[leaf].clone()),
        }
    }

    /// Some fields of a Rust component as a component of their own. Each is given by its new name and its path.
    pub fn part(&self, name: &str, fields: &[(&str, &str)]) -> Self {
        let Origin::Rust { insert_default, .. } = self.origin else { unreachable!("only built-in types have parts") };
        let find = |path: &str| self.fields.iter().find(|field| field.path() == path).expect("it has that field");
        Self {
            name: name.to_owned(),
            component: self.component,
            shape: Shape::flat(fields.iter().map(|(name, _)| *name)),
            fields: fields.iter().map(|(_, path)| find(path).clone()).collect(),
            gives_way: false,
            origin: Origin::Rust { is_part: true, insert_default },
        }
    }

    /// Whether a write through one name may change a value of the other.
    pub fn shares_values_with(&self, other: &Self) -> bool {
        let are_parts = [self, other].iter().all(|it| matches!(it.origin, Origin::Rust { is_part: true, .. }));
        self.name == other.name || self.component == other.component && !are_parts && !self.fields.is_empty()
    }

    /// Whether a script may give it to an entity.
    pub fn has_default(&self) -> bool {
        !matches!(self.origin, Origin::Rust { insert_default: None, .. })
    }

    /// Gives it to a live entity, with its defaults, unless that has it. Returns false if that takes a default which
    /// it lacks.
    pub fn ensure(&self, world: &mut World, entity: Entity) -> bool {
        match self.origin {
            _ if world.has_type(entity, self.component) => {}
            Origin::Rust { insert_default: Some(insert), .. } => insert(world, entity),
            Origin::Rust { insert_default: None, .. } | Origin::Computed(_) => return false,
            Origin::Declared => _ = world.insert_default(entity, self.component),
        }
        true
    }
}
