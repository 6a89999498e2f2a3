//! What generated code needs. It is no part of the API, and changes with any release.

use std::marker::PhantomData;

pub use crate::param::pair::{OfPair, OfSource, OfTarget};
pub use crate::storage::component::Plain;
pub use crate::system::Options;
pub use crate::system::pairs::pairs;
pub use crate::system::rows::rows;
pub use crate::system::service::service;
pub use crate::type_info::TypeKey;
pub use crate::world::bundle::Parts;

/// `IsCopy::<T>::ANSWER` finds the inherent constant if `T` is `Copy`, and else that of [`NotCopy`].
pub struct IsCopy<T: ?Sized>(PhantomData<T>);

impl<T: Copy> IsCopy<T> {
    /// It is.
    pub const ANSWER: bool = true;
}

/// The fallback of [`IsCopy`].
pub trait NotCopy {
    /// It is not known to be.
    const ANSWER: bool = false;
}

impl<T: ?Sized> NotCopy for IsCopy<T> {}
