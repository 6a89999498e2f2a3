//! What a schedule does to a world before its first tick, on behalf of plugins and states.

use crate::world::World;
use std::any::{Any, TypeId};
use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

pub(crate) trait Preparation: Any + Send + Sync {
    fn prepare(&self, world: &mut World);

    fn restored(&self, _: &mut World) {}
}

/// In the order of adding. A schedule has each key once, and a world meets each once.
#[derive(Clone, Default)]
pub(crate) struct Preparations(Vec<(TypeId, Arc<dyn Preparation>)>);

// They are only ever shared, and a builder keeps no state of its own in one.
impl UnwindSafe for Preparations {}
impl RefUnwindSafe for Preparations {}

impl Preparations {
    pub(super) fn restored(&self, world: &mut World) {
        self.0.iter().for_each(|(_, preparation)| preparation.restored(world));
    }

    /// False if it has that key already.
    pub(crate) fn add(&mut self, key: TypeId, preparation: Arc<dyn Preparation>) -> bool {
        let is_new = self.0.iter().all(|(known, _)| *known != key);
        self.0.extend(is_new.then_some((key, preparation)));
        is_new
    }

    #[cfg(feature = "serde")]
    pub(crate) fn of_type<P: Preparation>(&self) -> impl Iterator<Item = &P> {
        self.0.iter().filter_map(|(_, preparation)| (&**preparation as &dyn Any).downcast_ref())
    }

    pub(super) fn apply(&self, world: &mut World) {
        for (key, preparation) in &self.0 {
            if world.is_first_time_for(*key) {
                preparation.prepare(world);
            }
        }
    }
}

impl fmt::Debug for Preparations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Preparations").field("len", &self.0.len()).finish()
    }
}
