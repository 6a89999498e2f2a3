//! How far each script has come in a game. It is in the world, so that it is saved and rolled back.

use ecs::Resource;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Scripts go by their paths.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ScriptProgress {
    /// The scripts whose `init` has run.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub started: BTreeSet<String>,
    /// Of the scripts with a `tick_rate`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub waits: BTreeMap<String, Wait>,
}

/// The frames and the seconds since a script was last due.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Wait {
    pub frames: u32,
    pub seconds: f64,
}

/// Holds the [`ScriptProgress`] from the first run of a script on. A snapshot clones it and a save serializes it, which
/// is how scripts learn that the game may have to go on without their globals.
#[derive(Resource, Default)]
pub(crate) struct KeptProgress {
    pub progress: ScriptProgress,
    was_copied: Arc<AtomicBool>,
}

impl KeptProgress {
    /// Whether the world was saved, snapshotted or restored since the last call.
    pub fn take_was_copied(&self) -> bool {
        self.was_copied.swap(false, Relaxed)
    }
}

impl Clone for KeptProgress {
    fn clone(&self) -> Self {
        self.was_copied.store(true, Relaxed);
        Self { progress: self.progress.clone(), was_copied: Arc::clone(&self.was_copied) }
    }
}

impl Serialize for KeptProgress {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.was_copied.store(true, Relaxed);
        self.progress.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for KeptProgress {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        ScriptProgress::deserialize(deserializer).map(|progress| Self { progress, was_copied: Arc::default() })
    }
}
