//! A world's values as text, for people. No type has to be registered.

use super::World;
use super::columns::ArchetypeRef;
use super::name::Name;
use crate::storage::entity::Entity;
use crate::storage::pair_lists::Lists;
use crate::types::component_type::ComponentType;
use crate::types::descriptor::Descriptor;
use crate::types::looks::Lent;
use crate::types::scalar::Scalar;
use std::fmt;
use std::hash::{Hash, Hasher};

/// An [`Inspection`] lists so many of the sources that an entity has in one relation, and counts the rest.
const LISTED_SOURCES: usize = 16;

/// What a value belongs to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Owner {
    /// The value is a resource.
    World,
    /// The value is a component.
    Entity(Entity),
    /// The value is the payload of a pair, from the first entity to the second.
    Pair(Entity, Entity),
}

impl Owner {
    /// The entity, or the source of the pair.
    pub fn entity(self) -> Option<Entity> {
        match self {
            Self::World => None,
            Self::Entity(entity) | Self::Pair(entity, _) => Some(entity),
        }
    }

    /// The target of the pair.
    pub fn target(self) -> Option<Entity> {
        if let Self::Pair(_, target) = self { Some(target) } else { None }
    }
}

/// Names one component of one entity, one pair or one resource. The value may since have gone.
#[derive(Clone, Copy)]
pub struct ValueId {
    pub(crate) ty: &'static Descriptor,
    pub(crate) owner: Owner,
}

impl ValueId {
    /// What the value belongs to.
    pub fn owner(self) -> Owner {
        self.owner
    }

    /// The path of its Rust type, or the name that its type was declared with.
    pub fn type_path(self) -> &'static str {
        self.ty.name()
    }

    /// The same without modules.
    pub fn type_name(self) -> String {
        self.ty.short_name().to_string()
    }

    /// The bytes of one value of its type, without what that owns on the heap.
    pub fn size(self) -> usize {
        self.ty.layout().size()
    }
}

impl PartialEq for ValueId {
    fn eq(&self, other: &Self) -> bool {
        self.owner == other.owner && self.ty.is(other.ty)
    }
}

impl Eq for ValueId {}

impl Hash for ValueId {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.ty.identity(), self.owner).hash(state);
    }
}

impl fmt::Debug for ValueId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {:?}", self.ty.short_name(), self.owner)
    }
}

/// One entity of a world, from [`World::inspect`]. It prints a line for each component and pair.
#[derive(Clone, Copy)]
#[must_use = "this shows nothing until it is printed"]
pub struct Inspection<'w> {
    world: &'w World,
    entity: Entity,
}

/// The entities at the other ends of one entity's pairs.
pub(super) fn others(lists: &Lists, entity: Entity) -> impl Iterator<Item = Entity> {
    lists.get(entity).into_iter().flat_map(|list| list.links()).flatten().map(|link| link.other)
}

impl<'w> Inspection<'w> {
    /// Its components by name, and then the pairs that it is the source of.
    pub fn values(self) -> impl Iterator<Item = ValueId> + use<'w> {
        let Self { world, entity } = self;
        let ids = world.entities.locate(entity).into_iter().flat_map(|at| world.tables.components_of(at));
        let mut types: Vec<_> = ids.map(|id| world.tables.components[id].ty).collect();
        types.sort_by_cached_key(|ty| ty.name().split('<').next().and_then(|path| path.rsplit(':').next()));
        let pairs = world.relations.stores.iter().flat_map(move |pairs| {
            let targets = others(pairs.lists()[0], entity);
            targets.map(move |target| ValueId { ty: pairs.ty(), owner: Owner::Pair(entity, target) })
        });
        types.into_iter().map(move |ty| ValueId { ty, owner: Owner::Entity(entity) }).chain(pairs)
    }

    /// The pairs that it is the target of, relation by relation.
    pub fn incoming(self) -> impl Iterator<Item = ValueId> + use<'w> {
        self.world.relations.stores.iter().flat_map(move |pairs| {
            let sources = others(pairs.lists()[1], self.entity);
            sources.map(move |source| ValueId { ty: pairs.ty(), owner: Owner::Pair(source, self.entity) })
        })
    }
}

impl fmt::Display for Inspection<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { world, entity } = *self;
        let label = |entity: Entity| {
            fmt::from_fn(move |f| match world.get::<Name>(entity) {
                Some(name) => write!(f, "{entity} {:?}", name.as_str()),
                None if world.contains(entity) => write!(f, "{entity}"),
                None => write!(f, "{entity} (not alive)"),
            })
        };
        write!(f, "{}", label(entity))?;
        for id in self.values() {
            let (name, text) = (id.type_name(), world.debug_value(id));
            // A derived `Debug` begins with the type's name.
            let has_name = |text: &str| text.split(['(', ' ']).next() == name.split('<').next();
            match (id.owner.target(), text.filter(|text| *text != name)) {
                (None, None) => write!(f, "\n  {name}")?,
                (None, Some(text)) if has_name(&text) => write!(f, "\n  {text}")?,
                (None, Some(text)) => write!(f, "\n  {name}: {text}")?,
                (Some(target), None) => write!(f, "\n  {name} -> {}", label(target))?,
                (Some(target), Some(text)) => write!(f, "\n  {name} -> {}: {text}", label(target))?,
            }
        }
        for pairs in &world.relations.stores {
            let Some(count) = pairs.lists()[1].get(entity).map(|list| list.len()) else { continue };
            write!(f, "\n  {} <-", pairs.ty().short_name())?;
            for (nth, source) in others(pairs.lists()[1], entity).take(LISTED_SOURCES).enumerate() {
                write!(f, "{} {}", if nth == 0 { "" } else { "," }, label(source))?;
            }
            if count > LISTED_SOURCES {
                write!(f, " and {} more", count - LISTED_SOURCES)?;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Inspection<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl World {
    /// Every component and pair of an entity, to print. A value is shown if its type has `Debug`.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component, Debug)]
    /// struct Health(i32);
    ///
    /// let mut world = World::new();
    /// let [hare, burrow] = [world.spawn(Health(3)), world.spawn(Name::new("burrow"))];
    /// world.relate(hare, burrow, ChildOf)?;
    /// assert_eq!(world.inspect(hare).to_string(), "0v1\n  Health(3)\n  ChildOf -> 1v1 \"burrow\"");
    /// # Ok::<(), ecs::RelateError>(())
    /// ```
    pub fn inspect(&self, entity: Entity) -> Inspection<'_> {
        Inspection { world: self, entity }
    }

    /// Every resource that it holds.
    pub fn resource_values(&self) -> impl Iterator<Item = ValueId> {
        let cells = self.resources.cells.iter().filter(|cell| cell.is_present());
        cells.map(|cell| ValueId { ty: cell.ty, owner: Owner::World })
    }

    /// Each component type that any entity has, with the number of those entities.
    pub fn component_types(&self) -> impl Iterator<Item = (ComponentType, usize)> {
        let count = |id| self.tables.homes(id).iter().map(|&home| self.tables.home(home, id).len()).sum();
        let all = self.tables.components.ids().map(move |id| (self.tables.components[id].ty, count(id)));
        all.filter(|&(_, count)| count > 0).map(|(ty, count)| (ComponentType::new(ty), count))
    }

    /// A value as its `Debug` prints it, or the fields of a declared one. `None` if it has gone, or has no `Debug`.
    pub fn debug_value(&self, id: ValueId) -> Option<String> {
        let mut text = String::new();
        self.write_debug(id, &mut text).then_some(text)
    }

    /// The same into a writer, which can cut a long text short with an error. False if there is nothing to write.
    pub fn write_debug(&self, id: ValueId, out: &mut dyn fmt::Write) -> bool {
        if let (Owner::Entity(entity), Some(_)) = (id.owner, id.ty.declaration()) {
            let ty = ComponentType::new(id.ty);
            return self.has_type(entity, ty).then(|| write!(out, "{}", self.declared_value(entity, ty))).is_some();
        }
        id.ty.has_debug() && self.lend(id, &mut |value| _ = value.debug(out))
    }

    fn declared_value(&self, entity: Entity, ty: ComponentType) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            let mut out = f.debug_struct(ty.name());
            for field in ty.fields() {
                match self.get_field(entity, field).expect("the entity has the component") {
                    Scalar::Number(number) => out.field(field.path(), &format_args!("{number}")),
                    Scalar::Bool(flag) => out.field(field.path(), &flag),
                    Scalar::Entity(entity) => out.field(field.path(), &entity),
                    Scalar::Text(text) => out.field(field.path(), &text),
                };
            }
            out.finish()
        })
    }

    /// Shows a value to `visit`, and says whether the world has it.
    pub(crate) fn lend(&self, ValueId { ty, owner }: ValueId, visit: &mut dyn FnMut(Lent<'_>)) -> bool {
        let value = match owner {
            Owner::World => self.resources.cells.iter().find(|cell| cell.ty.is(ty)).and_then(|cell| cell.as_any()),
            Owner::Pair(source, target) => {
                let pairs = self.relations.stores.iter().find(|pairs| pairs.ty().is(ty));
                pairs.and_then(|pairs| pairs.payload(source, target))
            }
            Owner::Entity(entity) => {
                let Some((column, row)) = self.value_of(entity, ComponentType::new(ty)) else { return false };
                column.lend(row..row + 1, |_, value| visit(value));
                return true;
            }
        };
        value.map(|value| visit(Lent::of_any(ty, value))).is_some()
    }
}

impl<'w> ArchetypeRef<'w> {
    /// The type of each column.
    pub fn types(&self) -> impl Iterator<Item = ComponentType> + use<'w> {
        self.table().columns.iter().map(|column| ComponentType::new(column.ty()))
    }

    /// The memory of its rows, with the room for more, and without what their values own on the heap.
    pub fn bytes(&self) -> usize {
        self.table().bytes()
    }

    /// Visits each of its entities that has a [`Point`](crate::Point) of this type, with its place. A place in two
    /// dimensions has a third coordinate of 0.
    pub fn for_each_point(&self, ty: ComponentType, mut visit: impl FnMut(Entity, [f32; 3])) {
        let (World { tables, entities, .. }, slots) = (self.world, self.table().indices());
        tables.for_each_run(
            self.id(),
            tables.components.id_of(ty.descriptor()),
            0..slots.len(),
            |column, first, run| {
                column.lend(first..first + run.len(), |row, value| {
                    value.coords().into_iter().for_each(|at| visit(entities.at(slots[run.start + row - first]), at));
                });
            },
        );
    }
}
