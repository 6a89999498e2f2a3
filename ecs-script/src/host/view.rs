//! What scripts see of a frame, which is most of `ctx`.

use super::others::Others;
use crate::columns::catalog::Catalog;
use crate::source::pictures::PictureChecks;
use crate::value::ScriptValue;
use crate::world::shared::SharedValues;
use ecs::Prefabs;
use std::sync::Arc;

/// What all scripts see of a frame.
pub(crate) struct FrameView {
    pub number: u64,
    /// In seconds.
    pub time: f64,
    pub catalog: Arc<Catalog>,
    pub prefabs: Option<Prefabs>,
    pub pictures: Arc<PictureChecks>,
    /// All the keys there are, if the game has listed them.
    pub keys: Option<Arc<[String]>>,
    /// How many entity slots may have been used, which tells an id from another large number.
    pub likely_slots: usize,
    pub max_effects: usize,
    pub max_entities: usize,
}

/// What one script sees of a frame, in all its VMs.
pub(crate) struct ScriptView {
    pub frame: Arc<FrameView>,
    pub input: ScriptValue,
    pub shared: Arc<SharedValues>,
    pub events: ScriptValue,
    pub others: Vec<Others>,
    /// The number of entities in all its calls.
    pub rows: usize,
    pub skips_bad_rows: bool,
}
