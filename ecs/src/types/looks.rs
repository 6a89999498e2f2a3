//! How to show the values of a type that is bound by neither `Debug` nor `Point`, since only its derive knows of those.

use super::descriptor::Descriptor;
use std::any::Any;
use std::fmt::{self, Debug, Formatter};
use std::marker::PhantomData;
use std::mem::transmute;

/// A type's `Debug`, if it has one.
pub type DebugFn<T> = Option<fn(&T, &mut Formatter<'_>) -> fmt::Result>;

/// A type's place, if it is a `Point`. One in two dimensions has a third coordinate of 0.
pub type CoordsFn<T> = Option<fn(&T) -> [f32; 3]>;

/// What the derive of `T` has found.
pub struct Looks<T>(pub DebugFn<T>, pub CoordsFn<T>);

impl<T> Looks<T> {
    pub(crate) const NONE: Self = Self(None, None);
}

impl<T: Debug> Looks<T> {
    pub(crate) const DEBUG: Self = Self(Some(T::fmt), None);
}

type ErasedDebug = unsafe fn(*const u8, &mut Formatter<'_>) -> fmt::Result;
type ErasedCoords = unsafe fn(*const u8) -> [f32; 3];

/// The same for code that does not know the type. These are the type's own functions, so no more is compiled for it.
#[derive(Clone, Copy)]
pub(super) struct ErasedLooks {
    debug: Option<ErasedDebug>,
    coords: Option<ErasedCoords>,
}

impl ErasedLooks {
    pub(super) const NONE: Self = Self { debug: None, coords: None };

    pub(super) const fn of<T>(Looks(debug, coords): Looks<T>) -> Self {
        // SAFETY: a reference to a sized type is passed as a pointer is, and `Lent` passes only that of a `T`.
        unsafe {
            Self {
                debug: transmute::<DebugFn<T>, Option<ErasedDebug>>(debug),
                coords: transmute::<CoordsFn<T>, Option<ErasedCoords>>(coords),
            }
        }
    }
}

impl Descriptor {
    pub(crate) fn has_debug(&self) -> bool {
        self.looks().debug.is_some()
    }

    pub(crate) fn is_point(&self) -> bool {
        self.looks().coords.is_some()
    }
}

/// A shared reference to a value of a type that only its descriptor names.
#[derive(Clone, Copy)]
pub(crate) struct Lent<'a> {
    ty: &'static Descriptor,
    value: *const u8,
    borrow: PhantomData<&'a ()>,
}

impl<'a> Lent<'a> {
    /// # Safety
    /// The address must be that of a whole value of the type, which may be shared for `'a`.
    #[inline]
    pub(crate) unsafe fn new(ty: &'static Descriptor, value: *const u8) -> Self {
        Self { ty, value, borrow: PhantomData }
    }

    /// Panics if the value is of another type.
    pub(crate) fn of_any(ty: &'static Descriptor, value: &'a dyn Any) -> Self {
        assert!(value.type_id() == ty.id(), "a value is lent as its own type");
        // SAFETY: the reference is to a value of that type.
        unsafe { Self::new(ty, std::ptr::from_ref(value).cast()) }
    }

    /// Writes nothing unless the type has `Debug`.
    pub(crate) fn debug(self, out: &mut dyn fmt::Write) -> fmt::Result {
        let Some(debug) = self.ty.looks().debug else { return Ok(()) };
        // SAFETY: the function is of the value's type, and the value may be shared.
        write!(out, "{}", fmt::from_fn(|f| unsafe { debug(self.value, f) }))
    }

    #[inline]
    pub(crate) fn coords(self) -> Option<[f32; 3]> {
        // SAFETY: the function is of the value's type, and the value may be shared.
        self.ty.looks().coords.map(|coords| unsafe { coords(self.value) })
    }
}
