//! How to clone the values of a type that is not bound by `Clone`, since only its derive, or the user, knows of that.

use std::any::TypeId;
use std::mem::MaybeUninit;
use std::slice;

/// How to clone a `T`, if its derive has found out.
pub type Cloner<T> = Option<Clones<T>>;

/// How to clone a `T`.
pub struct Clones<T> {
    pub(crate) one: fn(&T) -> T,
    pub(crate) erased: ErasedClones,
}

impl<T: Copy + 'static> Clones<T> {
    pub(crate) const COPY: Cloner<T> =
        Some(Self { one: T::clone, erased: ErasedClones { id: TypeId::of::<T>(), each: None } });
}

impl<T: Clone + 'static> Clones<T> {
    pub(crate) const CLONE: Cloner<T> = Some(Self { one: T::clone, erased: ErasedClones::of::<T>() });
}

/// Clones `count` values that lie side by side, into room for as many. After a panic the room holds no value.
pub(crate) type CloneFn = unsafe fn(from: *const u8, to: *mut u8, count: usize);

/// How to clone the values of one type, for code that does not know it.
#[derive(Clone, Copy)]
pub(crate) struct ErasedClones {
    id: TypeId,
    /// `None` if a copy of the bytes is a clone.
    each: Option<CloneFn>,
}

/// A way to copy values of `T` other than `Clone`.
#[cfg(feature = "serde")]
pub(crate) trait Duplicate<T> {
    fn duplicate(value: &T) -> T;
}

impl ErasedClones {
    pub(crate) const fn of<T: Clone + 'static>() -> Self {
        // SAFETY: by the contract of `CloneFn`, there are `count` values of `T` and room for as many.
        let each: CloneFn = |from, to, count| unsafe {
            slice::from_raw_parts_mut(to.cast::<MaybeUninit<T>>(), count)
                .write_clone_of_slice(slice::from_raw_parts(from.cast(), count));
        };
        Self { id: TypeId::of::<T>(), each: Some(each) }
    }

    /// A panic leaks the copies so far.
    #[cfg(feature = "serde")]
    pub(crate) const fn by<T: 'static, D: Duplicate<T>>() -> Self {
        // SAFETY: by the contract of `CloneFn`, there are `count` values of `T` and room for as many.
        let each: CloneFn = |from, to, count| unsafe {
            let mut at = 0;
            while at < count {
                to.cast::<T>().add(at).write(D::duplicate(&*from.cast::<T>().add(at)));
                at += 1;
            }
        };
        Self { id: TypeId::of::<T>(), each: Some(each) }
    }

    /// # Safety
    /// A copy of the bytes of a value of this type must be a value of its own, as for a `Copy` type.
    pub(super) const unsafe fn bytewise(id: TypeId) -> Self {
        Self { id, each: None }
    }

    /// The function that clones, or `None` to copy the bytes. Panics if these clones are for another type.
    #[inline]
    pub(crate) fn for_type(self, id: TypeId) -> Option<CloneFn> {
        assert!(self.id == id, "clones are used with their own type");
        self.each
    }
}
