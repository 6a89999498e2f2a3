//! Parameters that belong to the visited entity, or to a piece of a chunk.

mod component;
mod slice;
