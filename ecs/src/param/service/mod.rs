//! Parameters that do not belong to the visited entity.

#[forbid(unsafe_code)]
pub(crate) mod commands;
#[forbid(unsafe_code)]
pub(crate) mod composite;
#[forbid(unsafe_code)]
pub(crate) mod hook;
#[forbid(unsafe_code)]
mod lanes;
#[allow(unsafe_code)]
pub(crate) mod lend;
#[forbid(unsafe_code)]
pub(crate) mod messages;
#[forbid(unsafe_code)]
pub(crate) mod nearby;
#[allow(unsafe_code)]
mod outlet;
#[forbid(unsafe_code)]
pub(crate) mod parallel;
#[forbid(unsafe_code)]
pub(crate) mod queries;
#[forbid(unsafe_code)]
pub(crate) mod random;
#[forbid(unsafe_code)]
pub(crate) mod resource;
#[forbid(unsafe_code)]
pub(crate) mod targeted;
#[forbid(unsafe_code)]
mod wrapper;
