//! Looking inside a world, for tests, logs and tools such as the crate `ecs-inspector`.
//!
//! | To | Call |
//! |---|---|
//! | print an entity | [`World::inspect`](crate::World::inspect) |
//! | learn which system changes its values | [`Schedule::watch`](crate::Schedule::watch) |
//! | see the world after each system | [`Schedule::tick_traced`](crate::Schedule::tick_traced) |
//! | go back and forth between snapshots | [`Schedule::restore_keeping`](crate::Schedule::restore_keeping) |
//! | compare two saves, or two worlds | `Registry::compare`, `Registry::dump` |
//! | read and edit values by field | `Registry::reader`, `Registry::edit` |

#[cfg(feature = "serde")]
pub use crate::persist::{Difference, Dump, FieldText, ValueReader};
pub use crate::run::trace::Step;
pub use crate::schedule::watch::{Watcher, Write};
pub use crate::world::inspect::{Inspection, Owner, ValueId};
pub use crate::world::transients::KeptTransients;
