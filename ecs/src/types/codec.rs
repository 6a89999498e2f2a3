//! Saving values whose types are not bound by serde, since only their macros, or the user, know of it.

use std::any::Any;

/// How to write the values of one type for a save, and to read them again.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "serde"), allow(dead_code))]
pub struct Codec {
    /// The value must be of the codec's type. The error says why it would not load again.
    pub(crate) encode: fn(&dyn Any) -> Result<Vec<u8>, String>,
    /// `None` if the bytes do not read as the codec's type.
    pub(crate) decode: fn(&[u8]) -> Option<Box<dyn Any + Send>>,
}
