//! Scenes, saves and checksums. docs/formats.md specifies them.
//!
//! Every value is recorded as CBOR and read in place from CBOR or JSON (`value`). A registered type is
//! thus compiled against one serializer and one deserializer, and the formats are not generic at all.

mod builtin;
mod checksum;
mod codec;
mod copy;
mod declared;
mod entry;
mod error;
mod file;
mod fingerprint;
mod inspect;
mod labels;
mod names;
mod registry;
mod save;
mod scene;
mod upgrade;
mod value;
mod verify;
mod walk;

pub use codec::Saveable;
pub use error::{PersistError, PersistErrorKind};
pub use inspect::diff::{Difference, Dump};
pub use inspect::{FieldText, ValueReader};
pub use registry::Registry;
pub use scene::prefab::Prefab;
pub use scene::prefabs::Prefabs;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/formats.md")]
struct Manual;
