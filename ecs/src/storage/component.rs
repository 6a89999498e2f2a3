//! The `Component` trait, and what a world knows about each component type.

use super::cloning::{Cloner, Consents, Facts};
use super::column::{Column, ItemKind, RowClones, Values};
use super::entity::Location;
use super::ids::{ArchetypeId, ComponentId, LogId};
use super::maker::{Kind, Maker, Requires, copier, required_by};
use super::place::{Place, Plain, Storage};
use super::sparse::SparseSet;
use super::tracker::Tracker;
use super::type_map::TypeMap;
use crate::type_info::{TypeInfo, TypeKey};
use std::any::TypeId;
use std::ops::{Index, IndexMut};

/// Data that an entity can have. Derive it for any `Send + Sync + 'static` type.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component)]
/// struct Health(i32);
/// ```
///
/// With `#[component(sparse)]` the values are kept outside the tables, so that adding or removing one moves no row, and
/// loops over them are slower. `#[component(transient)]` is sparse too, and is left out of snapshots, saves and hashes.
///
/// A `#[component(split)]` type is `Copy`, and has a column for each 4-byte word, so that a loop loads only what it
/// touches. No whole value lies in memory, so it is lent through guards.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component, Clone, Copy)]
/// #[component(split)]
/// struct Transform { translation: [f32; 3], rotation: [f32; 4], scale: [f32; 3] }
///
/// let mut world = World::new();
/// let ship = world.spawn(Transform { translation: [0.0; 3], rotation: [0.0; 4], scale: [1.0; 3] });
/// world.get_mut::<Transform>(ship).unwrap().translation[0] += 2.0;
/// assert_eq!(world.get::<Transform>(ship).unwrap().translation[0], 2.0);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    label = "not a component",
    note = "add `#[derive(Component)]` to `{Self}`",
    note = "a relation, such as `ChildOf`, is read through `PairReader`; a tuple is removed one type at a time"
)]
pub trait Component: Send + Sync + Sized + 'static {
    /// [`Whole`](crate::Whole), unless it is split. Generic code that needs a plain `&T` asks for
    /// `T: Component<Storage = Whole>`.
    type Storage: Storage<Self>;
    #[doc(hidden)]
    const KEY: TypeKey = TypeKey::UNKNOWN;
    #[doc(hidden)]
    const PLAIN: Plain<Self> = Plain::UNKNOWN;
    #[doc(hidden)]
    const REQUIRES: Requires = None;
    #[doc(hidden)]
    const CLONE: Cloner<Self> = None;
    #[doc(hidden)]
    const SPARSE: bool = false;
    #[doc(hidden)]
    const TRANSIENT: bool = false;
}

/// What reading a `T` gives: `&T`, or a [`SplitRef`](crate::SplitRef) if it is split.
pub type ReadGuard<'a, T> = <<T as Component>::Storage as Storage<T>>::Ref<'a>;

/// What writing a `T` gives: a [`Mut`](crate::Mut), or a [`SplitMut`](crate::SplitMut) if it is split.
pub type WriteGuard<'a, T> = <<T as Component>::Storage as Storage<T>>::RefMut<'a>;

pub(crate) type PlaceOf<T> = Place<T, <T as Component>::Storage>;

pub(crate) const fn is_split<T: Component>() -> bool {
    <T::Storage as Storage<T>>::SPLIT
}

pub(crate) const fn is_sparse<T: Component>() -> bool {
    (T::SPARSE || T::TRANSIENT) && !is_split::<T>()
}

impl TypeInfo {
    pub(crate) const fn component<T: Component>() -> Self {
        Self { is_sparse: is_sparse::<T>(), ..Self::of::<T>(T::KEY) }
    }
}

/// Gives a maker of copies of one row's value, if the type is known to clone.
type Copier = Option<fn(Location) -> Box<dyn Maker>>;

pub struct ComponentInfo {
    pub(crate) type_id: TypeId,
    pub(crate) name: &'static str,
    pub(super) kind: ItemKind,
    pub(crate) requires: Requires,
    /// What it requires, transitively.
    pub(crate) all_required: Box<[ComponentId]>,
    pub(crate) copier: Copier,
    /// Those with a column of this type, in order of creation.
    pub(crate) archetypes: Vec<ArchetypeId>,
    clones: Option<RowClones>,
    is_transient: bool,
    /// By archetype id, up to the last of those: the column's buffer. A lookup so never touches the archetype.
    pub(super) values: Vec<Option<Values>>,
    /// By `Watch`.
    pub(crate) trackers: [Tracker; 2],
    /// Set while somebody wants to hear of removals.
    pub(crate) removals: Option<LogId>,
    /// If it is sparse. It is then in no archetype.
    pub(super) set: Option<Box<SparseSet>>,
}

impl ComponentInfo {
    pub(crate) fn facts(&self) -> Facts {
        Facts { id: self.type_id, name: self.name, is_transient: self.is_transient }
    }

    pub(crate) fn requirer(&self) -> Kind {
        Kind { id: self.type_id, requires: self.requires }
    }

    pub(super) fn clones(&self, consents: &Consents) -> Option<RowClones> {
        self.clones.or_else(|| consents.row_clones(self.type_id))
    }

    pub(crate) fn can_clone(&self, consents: &Consents) -> bool {
        self.clones(consents).is_some()
    }
}

/// What a type declares of itself.
struct Declared {
    facts: Facts,
    kind: ItemKind,
    is_sparse: bool,
    requires: Requires,
    copier: Copier,
    clones: Option<RowClones>,
}

#[derive(Default)]
pub struct Components {
    ids: TypeMap,
    infos: Vec<ComponentInfo>,
    sparse: Vec<ComponentId>,
}

impl Components {
    #[inline]
    pub(crate) fn id<T: Component>(&self) -> ComponentId {
        self.id_of(TypeId::of::<T>())
    }

    #[inline]
    pub(super) fn get_mut(&mut self, id: ComponentId) -> Option<&mut ComponentInfo> {
        self.infos.get_mut(id.0 as usize)
    }

    #[inline]
    pub(crate) fn id_of(&self, type_id: TypeId) -> ComponentId {
        self.ids.get(type_id).map_or(ComponentId::NONE, ComponentId)
    }

    pub(crate) fn register<T: Component>(&mut self) -> ComponentId {
        let copier: Copier = const { if T::CLONE.is_some() { Some(copier::<T>) } else { None } };
        let kind = ItemKind::of::<T, T::Storage>();
        self.register_erased(Declared {
            facts: Facts::of::<T>(T::TRANSIENT),
            kind,
            is_sparse: is_sparse::<T>(),
            requires: T::REQUIRES,
            copier,
            clones: kind.split_clones().or(T::CLONE.map(|clones| clones.rows)),
        })
    }

    fn register_erased(&mut self, declared: Declared) -> ComponentId {
        let Declared { facts: Facts { id: type_id, name, is_transient }, kind, is_sparse, requires, copier, clones } =
            declared;
        if let Some(id) = self.ids.get(type_id) {
            return ComponentId(id);
        }
        assert!(self.infos.len() < usize::from(u16::MAX), "a world holds at most 65,535 component types");
        let (archetypes, values, trackers, removals) = Default::default();
        let id = ComponentId(self.infos.len() as u32);
        let set = is_sparse.then(|| Box::new(SparseSet::new(Column::new(id, kind, Default::default(), None))));
        self.sparse.extend(is_sparse.then_some(id));
        self.infos.push(ComponentInfo {
            set,
            clones,
            is_transient,
            type_id,
            name,
            kind,
            requires,
            all_required: Box::default(),
            copier,
            archetypes,
            values,
            trackers,
            removals,
        });
        self.ids.push(type_id);
        self[id].all_required =
            required_by(vec![self[id].requirer()]).iter().map(|maker| maker.register(self)).collect();
        id
    }

    #[inline(always)]
    pub(crate) fn get(&self, id: ComponentId) -> Option<&ComponentInfo> {
        self.infos.get(id.0 as usize)
    }

    #[inline(always)]
    pub(crate) fn sparse(&self) -> &[ComponentId] {
        &self.sparse
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = ComponentId> + use<> {
        (0..self.infos.len() as u32).map(ComponentId)
    }

    /// By archetype id, up to the last that has the component.
    #[inline(always)]
    pub(crate) fn buffers(&self, id: ComponentId) -> &[Option<Values>] {
        self.get(id).map_or(&[], |info| &info.values)
    }

    /// The archetypes that have the component.
    #[inline]
    pub(crate) fn archetypes(&self, id: ComponentId) -> &[ArchetypeId] {
        self.get(id).map_or(&[], |info| &info.archetypes)
    }
}

impl Index<ComponentId> for Components {
    type Output = ComponentInfo;
    #[inline]
    fn index(&self, id: ComponentId) -> &ComponentInfo {
        &self.infos[id.0 as usize]
    }
}

impl IndexMut<ComponentId> for Components {
    fn index_mut(&mut self, id: ComponentId) -> &mut ComponentInfo {
        &mut self.infos[id.0 as usize]
    }
}
