//! What x86-64 code does, with no knowledge of systems.

pub mod carried;
pub mod flow;
pub mod kinds;
pub mod pace;
pub mod study;
