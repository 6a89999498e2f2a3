//! The `Component` trait, and what a world knows about each component type.

use super::archetype::ArchetypeId;
use super::dirty::Watch;
use super::log::LogId;
use super::type_map::TypeMap;
use super::unwind::HeldPanic;
use super::watcher::Watcher;
use crate::type_info::TypeKey;
use std::alloc::Layout;
use std::any::{TypeId, type_name};
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// Data that an entity can have. Derive it for any `Send + Sync + 'static` type.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component)]
/// struct Health(i32);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    label = "not a component",
    note = "add `#[derive(Component)]` to `{Self}`",
    note = "a relation, such as `ChildOf`, is read through `PairReader`; a tuple is removed one type at a time"
)]
pub trait Component: Send + Sync + Sized + 'static {
    #[doc(hidden)]
    const KEY: TypeKey = TypeKey::UNKNOWN;
    #[doc(hidden)]
    const PLAIN: Plain<Self> = Plain::UNKNOWN;
}

/// The derive's claim that a `&T` may point at a bitwise copy, because all fields of `T` are `Copy`.
pub struct Plain<T>(bool, PhantomData<fn(T) -> T>);

impl<T> Plain<T> {
    /// Claims nothing.
    pub const UNKNOWN: Self = Self(false, PhantomData);

    /// # Safety
    /// If `all_fields_are_copy`, every field of `T` is `Copy`.
    pub const unsafe fn new(all_fields_are_copy: bool) -> Self {
        Self(all_fields_are_copy, PhantomData)
    }

    pub(crate) const fn is_claimed(&self) -> bool {
        self.0
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ComponentId(pub(crate) u32);

impl ComponentId {
    /// Stands for a type that the world has never seen, and so is in no archetype.
    pub(crate) const NONE: Self = Self(u32::MAX);
}

/// Drops `count` values that lie side by side.
pub(crate) type DropFn = unsafe fn(first: *mut u8, count: usize, panic: &mut HeldPanic);

pub struct ComponentInfo {
    #[cfg_attr(not(feature = "serde"), expect(dead_code))]
    pub(crate) type_id: TypeId,
    pub(crate) name: &'static str,
    pub(crate) layout: Layout,
    pub(crate) drop: Option<DropFn>,
    /// Those with a column of this type, in order of creation.
    pub(crate) archetypes: Vec<ArchetypeId>,
    /// Every column of this type keeps one set of dirty rows for each, in this order.
    pub(crate) watchers: Vec<(Watcher, Watch)>,
    /// Set once a system has asked for `RemovedComponents` of this type.
    pub(crate) removals: Option<LogId>,
}

#[derive(Default)]
pub struct Components {
    ids: TypeMap,
    pub(crate) infos: Vec<ComponentInfo>,
}

impl Components {
    #[inline]
    pub(crate) fn id<T: Component>(&self) -> ComponentId {
        self.id_of(TypeId::of::<T>())
    }

    #[inline]
    pub(crate) fn id_of(&self, type_id: TypeId) -> ComponentId {
        self.ids.get(type_id).map_or(ComponentId::NONE, ComponentId)
    }

    pub(crate) fn register<T: Component>(&mut self) -> ComponentId {
        /// # Safety
        /// `first` points at `count` values of `T` that nobody uses again.
        unsafe fn drop_values<T>(first: *mut u8, count: usize, panic: &mut HeldPanic) {
            for at in 0..count {
                // SAFETY: the caller gives up this value, and the loop reaches it once.
                panic.catch(|| unsafe { first.cast::<T>().add(at).drop_in_place() });
            }
        }
        let drop = std::mem::needs_drop::<T>().then_some(drop_values::<T> as DropFn);
        self.register_erased(TypeId::of::<T>(), type_name::<T>(), Layout::new::<T>(), drop)
    }

    fn register_erased(
        &mut self,
        type_id: TypeId,
        name: &'static str,
        layout: Layout,
        drop: Option<DropFn>,
    ) -> ComponentId {
        if let Some(id) = self.ids.get(type_id) {
            return ComponentId(id);
        }
        assert!(self.infos.len() < usize::from(u16::MAX), "a world holds at most 65,535 component types");
        let (archetypes, watchers) = Default::default();
        self.infos.push(ComponentInfo { type_id, name, layout, drop, archetypes, watchers, removals: None });
        ComponentId(self.ids.push(type_id))
    }

    /// The archetypes that have the component.
    #[inline]
    pub(crate) fn archetypes(&self, id: ComponentId) -> &[ArchetypeId] {
        self.infos.get(id.0 as usize).map_or(&[], |info| &info.archetypes)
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
