//! JavaScript, on QuickJS. `machine` is the VM. The `.js` files are the part of the host that runs inside it.

mod budget;
mod eval;
mod machine;
mod math;
mod modules;
mod promises;
mod values;

pub(super) use machine::load;
