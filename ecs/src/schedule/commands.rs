//! The command that runs systems.

use super::systems::{IntoSystems, Systems};
use crate::param::service::commands::Commands;
use crate::world::error::CommandFailure;

impl Commands<'_> {
    /// Runs a system, or several, in its turn among the commands, as [`World::run`](crate::World::run) does. If that
    /// fails, the tick finishes and returns [`TickError::Run`](crate::TickError::Run).
    #[doc(alias = "run_system", alias = "run_system_cached")]
    pub fn run<M>(&mut self, systems: impl IntoSystems<M>) {
        self.run_systems(systems.into_systems());
    }

    fn run_systems(&mut self, systems: Systems) {
        self.queue_fallible(|world| world.run(systems).map_err(|error| CommandFailure::Run(Box::new(error))));
    }
}
