//! Runs one frame of all scripts. From the outside in:
//!
//! - `roster` gives each script its entities, and `current` holds what the frame reads from the world and leaves there.
//! - A `script` is one file over time, and a `version` one text of it that has loaded.
//! - A version has an `instance`, with a VM, for each worker of the `pool`.
//! - An instance makes calls, each for one `batch` of entities. Their results are `staged` until all have succeeded.

pub(crate) mod batch;
pub(crate) mod current;
pub(crate) mod globals;
pub(crate) mod instance;
pub(crate) mod metrics;
pub(crate) mod outbox;
pub(crate) mod pool;
pub(crate) mod roster;
pub(crate) mod script;
pub(crate) mod settings;
pub(crate) mod staged;
pub(crate) mod targeted;
pub(crate) mod version;
