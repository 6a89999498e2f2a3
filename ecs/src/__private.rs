//! What generated code needs. It is no part of the API, and changes with any release.

pub use crate::diagnose::probe::{BOUNDS, Choice, Fallback, No, PayloadProbe, Probe, SplitIf, split, types};
pub use crate::diagnose::probe::{FieldChoice, FieldIf, field};
pub use crate::diagnose::written::{Role, Written};
pub use crate::param::service::composite::{Composite, Fields, ItemOf};
pub use crate::param::state::Discovery;
pub use crate::rules::signature::{Kind, Part, Signature};
pub use crate::rules::term::Term;
pub use crate::rules::twice::bundle;
pub use crate::run::near::near;
pub use crate::run::pairs::pairs;
pub use crate::run::rows::{rows, scalar_rows};
pub use crate::run::system::Options;
pub use crate::storage::place::{Plain, Split};
pub use crate::type_info::TypeKey;
pub use crate::types::clones::Cloner;
pub use crate::types::codec::Codec;
pub use crate::types::looks::Looks;
pub use crate::types::maker::Requires;
pub use crate::world::bundle::Parts;

/// The same type. A name in it that does not resolve gets the same error as in `Probe::<T>`, which the
/// compiler then shows once.
pub type Same<T> = T;

/// The value of a function that has a compile error.
pub const fn refused<T>() -> T {
    panic!("this function does not compile")
}
