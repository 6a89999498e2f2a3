//! Values that a save holds apart from the rest, each with its own shapes: `Local`s and the items of logs. Their types
//! have no names, so they are read only once a system asks for them.

use super::value::decode::Decoder;
use super::value::order::Verdicts;
use super::value::read::{Notes, ReadBack, Registered, read, read_back, read_back_unborrowed, read_unborrowed};
use super::value::record::Recordable;
use super::value::{Purpose, Value};
use super::walk::{Item, Walk};
use crate::types::codec::Codec;
use serde::{Deserialize, Serialize};
use std::any::Any;

/// A type that a macro finds fit for a save. To ask for `DeserializeOwned` would be a compile error, and not a no, for
/// a type such as `&'static str`.
pub trait Saveable: Serialize + Deserialize<'static> + Send + 'static {}

impl<T: Serialize + Deserialize<'static> + Send + 'static> Saveable for T {}

impl Codec {
    pub(crate) const fn of<T: Saveable>() -> Self {
        Self {
            encode: |value| {
                encode(value.downcast_ref::<T>().expect("a codec gets its own type"), read_back_unborrowed::<T>)
            },
            decode: |bytes| decode(bytes, |value| Some(Box::new(read_unborrowed::<T>(value, &Notes::default()).ok()?))),
        }
    }

    /// This one also serves a `Deserialize` that borrows a text for a while.
    pub(super) const fn of_registered<T: Registered>() -> Self {
        Self {
            encode: |value| encode(value.downcast_ref::<T>().expect("a codec gets its own type"), read_back::<T>),
            decode: |bytes| decode(bytes, |value| Some(Box::new(read::<T>(value).ok()?))),
        }
    }
}

fn encode(value: &dyn Recordable, read_back: ReadBack) -> Result<Vec<u8>, String> {
    let (mut walk, item) = (Walk::apart(Purpose::Save, Verdicts::default()), Item::Apart(value, read_back));
    walk.record(item).and_then(|checkpoint| walk.verify(item, checkpoint, None)).map_err(|error| error.to_string())?;
    Ok(walk.into_body(0))
}

fn decode(bytes: &[u8], read: fn(Value<'_>) -> Option<Box<dyn Any + Send>>) -> Option<Box<dyn Any + Send>> {
    read(Decoder::new(bytes).ok()?.value().ok()?.at(0))
}
