//! Lua, on Luau. `machine` is the VM. The `.luau` files are the part of the host that runs inside it.

mod arrays;
mod columns;
mod machine;
mod math;
mod search;
mod values;
mod watchdog;

pub(super) use machine::load;
pub(super) use watchdog::Watchdog;
