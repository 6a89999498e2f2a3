//! The component and the resources that scripts keep in the world, where saves and snapshots reach them.

pub(crate) mod batch_script;
mod batch_script_in_files;
pub(crate) mod event;
pub(crate) mod input;
pub(crate) mod progress;
pub(crate) mod request;
pub(crate) mod shared;
pub(crate) mod state_columns;
mod state_table;
pub(crate) mod undelivered;
