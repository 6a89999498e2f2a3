//! What generated code needs. It is no part of the API, and changes with any release.

pub use crate::access::Term;
pub use crate::check::probe::{BOUNDS, Fallback, No, PayloadProbe, Probe, types};
pub use crate::check::standalone::bundle;
pub use crate::check::written::{Role, Written};
pub use crate::check::{Kind, Part, Signature};
pub use crate::storage::component::Plain;
pub use crate::system::Options;
pub use crate::system::pairs::pairs;
pub use crate::system::rows::rows;
pub use crate::type_info::TypeKey;
pub use crate::world::bundle::Parts;

/// The same type. A name in it that does not resolve gets the same error as in `Probe::<T>`, which the
/// compiler then shows once.
pub type Same<T> = T;

/// The value of a function that has a compile error.
pub const fn refused<T>() -> T {
    panic!("this function does not compile")
}
