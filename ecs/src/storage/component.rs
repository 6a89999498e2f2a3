//! The `Component` trait, and what a world knows about each component type.

use super::Map;
use super::column::{Column, Values};
use super::ids::{ArchetypeId, ComponentId, LogId};
use super::place::{Place, Plain, Storage};
use super::sparse::SparseSet;
use super::tracker::Tracker;
use super::type_map::TypeMap;
use crate::type_info::{TypeInfo, TypeKey};
use crate::types::clones::Cloner;
use crate::types::component_type::{ComponentType, Field};
use crate::types::descriptor::{Descriptor, Identity, StorageKind};
use crate::types::looks::Looks;
use crate::types::maker::{Requires, required_by};
use crate::types::scalar::ScalarType;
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
/// A `#[component(relative)]` type also counts as changed when its entity gains, changes or loses its parent.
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
    note = "a relation, such as `ChildOf`, is read through `PairReader`"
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
    const LOOKS: Looks<Self> = Looks::NONE;
    #[doc(hidden)]
    const SPARSE: bool = false;
    #[doc(hidden)]
    const TRANSIENT: bool = false;
    #[doc(hidden)]
    const RELATIVE: bool = false;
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

impl Descriptor {
    #[inline(always)]
    pub(crate) const fn component<T: Component>() -> &'static Self {
        const {
            let storage = match (is_split::<T>(), is_sparse::<T>()) {
                (true, _) => StorageKind::Split,
                (_, true) => StorageKind::Sparse,
                _ => StorageKind::Whole,
            };
            // SAFETY: only a `Copy` type can have split storage.
            &unsafe { Self::of_component::<T>(T::CLONE, T::LOOKS, T::TRANSIENT, storage, T::REQUIRES) }
                .relative_if(T::RELATIVE)
        }
    }
}

impl ComponentType {
    /// The type of a Rust component.
    pub const fn of<T: Component>() -> Self {
        Self::new(Descriptor::component::<T>())
    }
}

impl Field {
    /// The field of a Rust component that starts `offset` bytes into each value.
    ///
    /// # Safety
    /// Every `T` must hold a value of the scalar's Rust type there, outside any `UnsafeCell`, and must stay valid
    /// whatever value of that type is stored there.
    ///
    /// # Panics
    /// If the field would pass the end of a `T`.
    #[track_caller]
    pub unsafe fn of<T: Component>(path: impl Into<String>, offset: usize, scalar: ScalarType) -> Self {
        // SAFETY: `new` has the same contract.
        unsafe { Self::new(ComponentType::of::<T>(), path.into(), offset, scalar) }
    }
}

/// What one world keeps for one component type.
pub struct ComponentInfo {
    pub(crate) ty: &'static Descriptor,
    /// What it requires, transitively.
    pub(crate) all_required: Box<[ComponentId]>,
    /// The archetypes with a column of this type, in order of creation.
    pub(crate) archetypes: Vec<ArchetypeId>,
    /// By archetype id, up to the last of those: the column's buffer. A lookup so never touches the archetype.
    pub(super) values: Vec<Option<Values>>,
    /// By `Watch`.
    pub(crate) trackers: [Tracker; 2],
    /// Set while somebody wants to hear of removals.
    pub(crate) removals: Option<LogId>,
    /// The values of a sparse type, which is in no archetype.
    pub(super) set: Option<Box<SparseSet>>,
}

#[derive(Default)]
pub struct Components {
    ids: TypeMap,
    declared: Map<Identity, ComponentId>,
    infos: Vec<ComponentInfo>,
    sparse: Vec<ComponentId>,
    relative: Vec<ComponentId>,
}

impl Components {
    #[inline]
    pub(crate) fn id<T: Component>(&self) -> ComponentId {
        self.id_of_rust(TypeId::of::<T>())
    }

    #[inline]
    pub(super) fn get_mut(&mut self, id: ComponentId) -> Option<&mut ComponentInfo> {
        self.infos.get_mut(id.0 as usize)
    }

    #[inline]
    pub(crate) fn id_of_rust(&self, type_id: TypeId) -> ComponentId {
        self.ids.get(type_id).map_or(ComponentId::NONE, ComponentId)
    }

    /// `NONE` if the world has never seen the type.
    #[inline]
    pub(crate) fn id_of(&self, ty: &Descriptor) -> ComponentId {
        match ty.declaration() {
            None => self.id_of_rust(ty.id()),
            Some(_) => self.declared.get(&ty.identity()).copied().unwrap_or(ComponentId::NONE),
        }
    }

    /// Makes a component type known, with all that it requires.
    pub(crate) fn register(&mut self, ty: &'static Descriptor) -> ComponentId {
        let known = self.id_of(ty);
        if known != ComponentId::NONE {
            return known;
        }
        assert!(self.infos.len() < usize::from(u16::MAX), "a world holds at most 65,535 component types");
        let id = ComponentId(self.infos.len() as u32);
        let is_sparse = ty.storage().expect("the type is a component") == StorageKind::Sparse;
        let set = is_sparse.then(|| Box::new(SparseSet::new(Column::new(id, ty, Default::default(), None))));
        self.sparse.extend(is_sparse.then_some(id));
        self.relative.extend(ty.is_relative().then_some(id));
        let (all_required, archetypes, values, trackers, removals) = Default::default();
        self.infos.push(ComponentInfo { ty, all_required, archetypes, values, trackers, removals, set });
        match ty.declaration() {
            None => _ = self.ids.insert(ty.id(), id.0),
            Some(_) => _ = self.declared.insert(ty.identity(), id),
        }
        self[id].all_required = required_by(vec![ty]).iter().map(|maker| self.register(maker.ty())).collect();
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

    /// Those that count as changed when their entity's parent is another.
    #[inline(always)]
    pub(crate) fn relative(&self) -> &[ComponentId] {
        &self.relative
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
