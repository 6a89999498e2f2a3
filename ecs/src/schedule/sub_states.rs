//! Keeps the `State` of each sub-state in its world exactly while the parent is in one mode, whichever schedule changes that.

use super::transitions::AnyMode;
use crate::storage::resources::Resource;
use crate::world::World;
use std::any::{Any, TypeId};
use std::sync::Arc;

/// One sub-state, whatever its types.
pub(super) trait SubState: Send + Sync {
    /// The types of its modes, and of its parent's.
    fn types(&self) -> [TypeId; 2];
    /// The parent's mode that it belongs to.
    fn owner(&self) -> &dyn AnyMode;
    /// Takes it out of the world, if it has been entered.
    fn end(&self, world: &mut World);
    /// Enters it or takes it out, as the parent's mode asks.
    fn settle(&self, world: &mut World);
}

/// The sub-states that schedules have told a world of.
#[derive(Default)]
pub(super) struct SubStates(pub(super) Vec<Arc<dyn SubState>>);

impl Resource for SubStates {
    const TRANSIENT: bool = true;
}

impl SubStates {
    fn all(world: &World) -> &[Arc<dyn SubState>] {
        world.get_resource::<Self>().map_or(&[], |all| &all.0)
    }

    fn find(world: &World, state: TypeId) -> Option<&Arc<dyn SubState>> {
        Self::all(world).iter().find(|it| it.types()[0] == state)
    }

    /// The parent's mode that a state belongs to. `None` unless it is a sub-state.
    pub(super) fn owner(world: &World, state: TypeId) -> Option<&dyn Any> {
        Some(Self::find(world, state)?.owner())
    }

    pub(super) fn settle(world: &mut World, state: TypeId) {
        Self::find(world, state).cloned().inspect(|it| it.settle(world));
    }

    pub(super) fn for_each_below(world: &mut World, parent: TypeId, action: fn(&dyn SubState, &mut World)) {
        for at in 0..Self::all(world).len() {
            Self::all(world).get(at).filter(|it| it.types()[1] == parent).cloned().inspect(|it| action(&**it, world));
        }
    }
}
