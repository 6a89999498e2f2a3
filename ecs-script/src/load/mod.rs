//! Makes a [`Program`](program::Program) of a script's header: checks it, and resolves its names to columns.

pub(crate) mod advice;
pub(crate) mod header;
pub(crate) mod program;
