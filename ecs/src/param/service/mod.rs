//! Parameters that do not belong to the visited entity. Each file has a parameter's type, its state and its `Param`.

#[forbid(unsafe_code)]
mod buffers;
#[allow(unsafe_code)]
pub(crate) mod commands;
#[allow(unsafe_code)]
pub(crate) mod composite;
#[forbid(unsafe_code)]
pub(crate) mod hook;
#[allow(unsafe_code)]
mod index;
#[forbid(unsafe_code)]
mod lend;
#[allow(unsafe_code)]
pub(crate) mod local;
#[allow(unsafe_code)]
pub(crate) mod messages;
#[allow(unsafe_code)]
pub(crate) mod nearby;
#[allow(unsafe_code)]
mod outlet;
#[allow(unsafe_code)]
pub(crate) mod parallel;
#[allow(unsafe_code)]
pub(crate) mod queries;
#[allow(unsafe_code)]
pub(crate) mod random;
#[allow(unsafe_code)]
pub(crate) mod resource;
#[allow(unsafe_code)]
pub(crate) mod stand_in;
#[allow(unsafe_code)]
pub(crate) mod targeted;
#[allow(unsafe_code)]
mod world;
#[forbid(unsafe_code)]
mod wrapper;
