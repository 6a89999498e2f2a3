//! The one description of a type that tables, snapshots, files and scripts all read.
//!
//! A Rust type's descriptor is a constant. That of a component which is declared at run time is built once and never freed.

use super::clones::{CloneFn, Cloner, ErasedClones};
use super::component_type::Declaration;
use super::looks::{ErasedLooks, Looks};
use super::maker::Requires;
use crate::type_info::ShortName;
use crate::unwind::HeldPanic;
use std::alloc::Layout;
use std::any::{TypeId, type_name};

/// Where the values of a component type lie.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StorageKind {
    /// Side by side, in a column of each archetype.
    Whole,
    /// In a column of each archetype, where the nth 4-byte word of every value lies in one array, for vector loads.
    Split,
    /// Side by side, in one set outside the archetypes.
    Sparse,
}

/// Drops `count` values that lie side by side, each even if an earlier one panics.
pub(crate) type DropFn = unsafe fn(first: *mut u8, count: usize, panic: &mut HeldPanic);

/// Describes a type that is `Send`: a component, a resource, an event, a relation's payload or the state of a `Local`.
///
/// Unsafe code trusts it, so its fields are private and each constructor takes them from the type itself.
pub struct Descriptor {
    id: TypeId,
    rust_name: fn() -> &'static str,
    layout: Layout,
    drop: Option<DropFn>,
    clones: Option<ErasedClones>,
    /// The functions that show a value to a tool, where the type has them.
    looks: ErasedLooks,
    is_transient: bool,
    is_relative: bool,
    /// Set for a component, which is also `Sync`.
    storage: Option<StorageKind>,
    /// Lists the components that an entity gets along with this one, if there are any.
    requires: Requires,
    declaration: Option<&'static Declaration>,
}

/// Tells types apart. A `TypeId` alone does not, since all declared components share one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Identity(TypeId, u32);

/// The Rust type that stands for every declared component. It has no values, and no other code can name it.
enum Declared {}

/// The `TypeId` of every declared component.
pub(crate) const DECLARED: TypeId = TypeId::of::<Declared>();

/// # Safety
/// `first` must point at `count` values of `T` that nobody uses again.
unsafe fn drop_values<T>(first: *mut u8, count: usize, panic: &mut HeldPanic) {
    let mut at = 0;
    while at < count {
        // SAFETY: the caller gives up this value, and the loop reaches it once.
        panic.catch(|| unsafe { first.cast::<T>().add(at).drop_in_place() });
        at += 1;
    }
}

impl Descriptor {
    /// Describes any type. It has no storage, which the constructors for components then add.
    pub(crate) const fn of<T: Send + 'static>(cloner: Cloner<T>, is_transient: bool) -> Self {
        Self {
            id: TypeId::of::<T>(),
            rust_name: type_name::<T>,
            layout: Layout::new::<T>(),
            drop: if std::mem::needs_drop::<T>() { Some(drop_values::<T>) } else { None },
            clones: if let Some(clones) = cloner { Some(clones.erased) } else { None },
            looks: ErasedLooks::NONE,
            is_transient,
            is_relative: false,
            storage: None,
            requires: None,
            declaration: None,
        }
    }

    /// The same, for a type whose values can be shown.
    pub(crate) const fn of_shown<T: Send + 'static>(cloner: Cloner<T>, looks: Looks<T>, is_transient: bool) -> Self {
        Self { looks: ErasedLooks::of(looks), ..Self::of::<T>(cloner, is_transient) }
    }

    /// Describes a type of which no derive has said anything.
    #[inline(always)]
    pub(crate) const fn plain<T: Send + 'static>() -> &'static Self {
        const { &Self::of::<T>(None, false) }
    }

    /// Describes a component.
    ///
    /// # Safety
    /// If the storage is split, `T` must be `Copy`.
    pub(crate) const unsafe fn of_component<T: Send + Sync + 'static>(
        cloner: Cloner<T>,
        looks: Looks<T>,
        is_transient: bool,
        storage: StorageKind,
        requires: Requires,
    ) -> Self {
        let mut descriptor =
            Self { storage: Some(storage), requires, ..Self::of_shown::<T>(cloner, looks, is_transient) };
        if let StorageKind::Split = storage {
            // SAFETY: the caller promises that a split type is `Copy`.
            descriptor.clones = Some(unsafe { ErasedClones::bytewise(descriptor.id) });
        }
        descriptor
    }

    /// Describes a declared component, whose values are its fields' bytes with no padding.
    pub(super) fn of_declared(declaration: &'static Declaration, size: usize) -> Self {
        Self {
            layout: Layout::array::<u8>(size).expect("a declared component is small"),
            // SAFETY: a value is plain numbers, and no value of `Declared` itself exists.
            clones: Some(unsafe { ErasedClones::bytewise(DECLARED) }),
            storage: Some(StorageKind::Whole),
            declaration: Some(declaration),
            ..Self::of::<Declared>(None, false)
        }
    }

    /// The `TypeId` of the Rust type, or [`DECLARED`].
    #[inline(always)]
    pub(crate) fn id(&self) -> TypeId {
        self.id
    }

    #[inline]
    pub(crate) fn identity(&self) -> Identity {
        Identity(self.id, self.declaration.map_or(0, Declaration::serial))
    }

    /// Whether both describe one type. Two crates may each hold a copy of a constant, so addresses do not tell.
    #[inline]
    pub(crate) fn is(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }

    /// The Rust type's path, or the name that was declared.
    pub(crate) fn name(&self) -> &'static str {
        self.declaration.map_or_else(self.rust_name, Declaration::name)
    }

    pub(crate) fn short_name(&self) -> ShortName<'static> {
        ShortName(self.name())
    }

    #[inline(always)]
    pub(crate) fn layout(&self) -> Layout {
        self.layout
    }

    /// `None` if its values need no drop.
    #[inline(always)]
    pub(crate) fn drop_fn(&self) -> Option<DropFn> {
        self.drop
    }

    /// How to clone it. `None` if its derive has found no `Clone`.
    #[inline]
    pub(crate) fn clones(&self) -> Option<ErasedClones> {
        self.clones
    }

    /// The function that clones it, or `None` to copy its bytes. Panics if its derive has found no way to clone it.
    #[inline]
    pub(crate) fn clone_fn(&self) -> Option<CloneFn> {
        self.clones.expect("the type is known to clone").for_type(self.id)
    }

    #[inline]
    pub(super) fn looks(&self) -> ErasedLooks {
        self.looks
    }

    pub(crate) const fn relative_if(self, is_relative: bool) -> Self {
        Self { is_relative, ..self }
    }

    /// Whether it is a component whose meaning depends on its entity's parent, so that a new parent changes it.
    pub(crate) fn is_relative(&self) -> bool {
        self.is_relative
    }

    /// Whether its derive keeps it out of snapshots, saves and hashes.
    #[inline]
    pub(crate) fn is_transient(&self) -> bool {
        self.is_transient
    }

    /// `None` unless it is a component.
    #[inline(always)]
    pub(crate) fn storage(&self) -> Option<StorageKind> {
        self.storage
    }

    pub(crate) fn requires(&self) -> Requires {
        self.requires
    }

    /// `None` for a Rust type.
    #[inline]
    pub(crate) fn declaration(&self) -> Option<&'static Declaration> {
        self.declaration
    }
}
