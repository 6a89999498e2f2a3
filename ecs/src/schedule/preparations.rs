//! What a schedule does to a world before its first tick, on behalf of plugins and states.

use super::builder::ScheduleBuilder;
use crate::world::World;
use std::any::{Any, TypeId};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

pub(crate) trait Preparation: Any + Send + Sync {
    fn schedule(&self, builder: ScheduleBuilder) -> ScheduleBuilder {
        builder
    }

    fn prepare(&self, world: &mut World);

    fn restored(&self, _: &mut World) {}
}

/// In the order of adding. A schedule has each key once, and a world meets each once.
#[derive(Default)]
pub(crate) struct Preparations(Vec<(TypeId, Arc<dyn Preparation>)>);

// They are only ever shared.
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
        self.0.iter().for_each(|(key, preparation)| world.prepare_once(*key, &|world| preparation.prepare(world)));
    }
}
