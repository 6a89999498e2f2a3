//! The parameters of the visited entity: of one row, or for a `per_chunk` system of a piece of a chunk.

mod component;
mod entity;
mod finder;
mod has;
mod members;
mod slices;
mod tracked;
mod watched;
