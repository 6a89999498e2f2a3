//! Values that a save holds apart from the rest, each with its own shapes: `Local`s and the items of logs. Their types
//! have no names, so they are read only once a system asks for them.

use super::registry::{Echo, echo, echoed};
use super::save::decode::Decoder;
use super::value::Value;
use super::value::order::Verdicts;
use super::value::read::{Notes, read, read_unborrowed};
use super::value::record::{Purpose, Recordable, Recorder};
use super::walk::{Item, Walk};
use crate::storage::cloning::Duplicate;
use crate::storage::codec::Codec;
use crate::type_info::ShortName;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::any::Any;

/// A type that a macro finds fit for a save. To ask for `DeserializeOwned` would be a compile error, and not a no, for
/// a type such as `&'static str`.
pub trait Saveable: Serialize + Deserialize<'static> + Send + 'static {}

impl<T: Serialize + Deserialize<'static> + Send + 'static> Saveable for T {}

/// A type that the user gives to a registry.
pub(super) trait Registered: Serialize + DeserializeOwned + Send + 'static {}

impl<T: Serialize + DeserializeOwned + Send + 'static> Registered for T {}

impl Codec {
    pub(crate) const fn of<T: Saveable>() -> Self {
        Self {
            encode: |value| {
                let echo: Echo = |value, notes| read_unborrowed::<T>(value, notes).map(|back| echoed(back, notes));
                encode(value.downcast_ref::<T>().expect("a codec gets its own type"), echo)
            },
            decode: |bytes| decode(bytes, |value| Some(Box::new(read_unborrowed::<T>(value, &Notes::default()).ok()?))),
        }
    }

    /// This one also serves a `Deserialize` that borrows a text for a while.
    pub(super) const fn of_registered<T: Registered>() -> Self {
        Self {
            encode: |value| encode(value.downcast_ref::<T>().expect("a codec gets its own type"), echo::<T>),
            decode: |bytes| decode(bytes, |value| Some(Box::new(read::<T>(value).ok()?))),
        }
    }
}

fn encode(value: &dyn Recordable, echo: Echo) -> Result<Vec<u8>, String> {
    let (mut walk, item) = (Walk::apart(Purpose::Save, Verdicts::default()), Item::Apart(value, echo));
    walk.record(item).and_then(|mark| walk.verify(item, mark, None)).map_err(|error| error.to_string())?;
    Ok(walk.into_body(0))
}

fn decode(bytes: &[u8], read: fn(Value<'_>) -> Option<Box<dyn Any + Send>>) -> Option<Box<dyn Any + Send>> {
    read(Decoder::new(bytes).ok()?.value().ok()?.at(0))
}

/// A copy of a value that need not be `Clone`, as a save would bring it back.
pub(super) fn copy<T: Registered>(value: &T) -> Option<T> {
    let mut recorder = Recorder::new(Purpose::Save, Verdicts::default());
    let mark = recorder.record(value).ok()?;
    read(recorder.source().at(mark.start)).ok()
}

pub(super) struct BySaving;

impl<T: Registered> Duplicate<T> for BySaving {
    fn duplicate(value: &T) -> T {
        copy(value).unwrap_or_else(|| cannot_copy(std::any::type_name::<T>()))
    }
}

#[cold]
fn cannot_copy(name: &str) -> ! {
    panic!(
        "the hooks of a loaded world work on a copy of it, but a `{}` is not `Clone` and would not load again",
        ShortName(name)
    )
}
