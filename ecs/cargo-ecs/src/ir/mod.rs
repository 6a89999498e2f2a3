//! Reads the text of LLVM IR, with no knowledge of systems. It has one form for every target.

pub mod debug;
pub mod function;
pub mod instruction;
pub mod layout;
pub mod module;
pub mod program;
