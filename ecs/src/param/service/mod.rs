//! Parameters that do not belong to the visited entity.

pub(crate) mod commands;
#[allow(unsafe_code)]
pub(crate) mod composite;
pub(crate) mod hook;
mod lanes;
#[allow(unsafe_code)]
pub(crate) mod lend;
pub(crate) mod messages;
pub(crate) mod nearby;
#[allow(unsafe_code)]
mod outlet;
pub(crate) mod parallel;
pub(crate) mod queries;
pub(crate) mod random;
pub(crate) mod resource;
pub(crate) mod targeted;
mod wrapper;
