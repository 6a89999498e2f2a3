//! The ways to get a [`Maker`]: from a function, from a value to clone, and from a declaration's defaults.

use super::component::{Component, PlaceOf};
use super::fields::write_declared;
#[cfg(feature = "serde")]
use super::value_list::ValueList;
use crate::types::component_type::ComponentType;
use crate::types::descriptor::Descriptor;
use crate::types::maker::{Maker, Requirement, ValueAddress};

impl Requirement {
    pub(crate) fn new<T: Component>(build: fn() -> T) -> Self {
        // SAFETY: `Maker::make` is promised an empty row of a column of `T`.
        let write = move |at: ValueAddress| unsafe { PlaceOf::<T>::new(at.first.cast(), at.stride).write(build()) };
        // SAFETY: the closure writes one `T`.
        Self(unsafe { Maker::new(Descriptor::component::<T>(), Box::new(write)) })
    }
}

impl Maker {
    /// Makes clones of the first of some `T`s. Panics if the type's derive has found no `Clone`.
    ///
    /// It is generic, since a prefab's spawn is mostly these calls, and a known size makes each a few moves.
    #[cfg(feature = "serde")]
    pub(crate) fn cloning<T: Component>(values: &mut ValueList) -> Self {
        let (original, ty) = (values.pop_component::<T>(), Descriptor::component::<T>());
        let write = move |at: ValueAddress| {
            let clone = (const { T::CLONE }.expect("the type is known to clone").one)(&original);
            // SAFETY: `Maker::make` is promised an empty row of a column of `T`.
            unsafe { PlaceOf::<T>::new(at.first.cast(), at.stride).write(clone) };
        };
        // SAFETY: the closure writes one `T`.
        unsafe { Self::new(ty, Box::new(write)) }
    }

    /// Makes copies of the first of some values of a declared component.
    #[cfg(feature = "serde")]
    pub(crate) fn copying_declared(values: &mut ValueList) -> Self {
        let ty = values.ty();
        assert!(ty.declaration().is_some() && values.len() > 0);
        // SAFETY: the list has a value, and that of a declared component is so many bytes with no padding.
        let bytes = unsafe { std::slice::from_raw_parts(values.as_mut_ptr(), ty.layout().size()) }.to_vec();
        // SAFETY: `Maker::make` is promised an empty row of this type, which is as long as the bytes.
        let write =
            move |at: ValueAddress| unsafe { at.first.as_ptr().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        // SAFETY: the closure writes a copy of a valid value.
        unsafe { Self::new(ty, Box::new(write)) }
    }

    /// Makes each value by a function that adds one to an empty list.
    #[cfg(feature = "serde")]
    pub(crate) fn pushing(ty: &'static Descriptor, push: impl Fn(&mut ValueList) + Send + Sync + 'static) -> Self {
        let write = move |at: ValueAddress| {
            let mut values = ValueList::new(ty);
            push(&mut values);
            assert!(values.ty().is(ty) && values.ty().storage() == ty.storage());
            // SAFETY: `Maker::make` is promised an empty row of a column of this type.
            unsafe { values.pop_to(at) };
        };
        // SAFETY: the closure writes one value of the type.
        unsafe { Self::new(ty, Box::new(write)) }
    }

    /// Makes the default value of a declared component. Panics for a Rust type.
    pub(crate) fn of_defaults(ty: ComponentType) -> Self {
        assert!(ty.is_declared(), "`{ty:?}` is a Rust type, which has no default here; use `insert`");
        let write = move |at: ValueAddress| {
            // SAFETY: `Maker::make` is promised an empty row of a column of this type.
            unsafe { write_declared(ty, at, &|nth| ty.fields()[nth].default_bytes()) };
        };
        // SAFETY: the closure writes every field.
        unsafe { Self::new(ty.descriptor(), Box::new(write)) }
    }
}
