//! Compiles the sorts and the searches here, for both kinds of coordinates.
//!
//! They are generic, and a generic function is compiled by each crate that calls it, on each build. A call through
//! [`Precompiled`] reaches a function that is not.

use super::grid::{Grid, Hits, Search};
use super::pairing::Sides;
use super::tree::NearIndex;

/// A method with an argument calls the one of the same name on the first.
pub trait Precompiled: Sized {
    fn build_nodes(index: &mut NearIndex<Self>);
    fn find_nearest(index: &NearIndex<Self>, place: Self, radius: f32) -> Option<usize>;
    fn test_blocks(grid: &Grid<Self>, search: &mut Search<Self>) -> Option<Hits>;
    fn empty() -> Sides<Self>;
    fn choose_order(sides: &mut Sides<Self>, keeps_order: bool);
    fn sort(sides: &mut Sides<Self>, radius: f32) -> usize;
    fn trim(sides: &mut Sides<Self>);
}

macro_rules! precompile {
    ($($Coords:ty),*) => {$(
        impl Precompiled for $Coords {
            #[inline(never)]
            fn build_nodes(index: &mut NearIndex<Self>) {
                index.build_nodes();
            }

            #[inline(never)]
            fn find_nearest(index: &NearIndex<Self>, place: Self, radius: f32) -> Option<usize> {
                index.find_nearest(place, radius)
            }

            #[inline(never)]
            fn test_blocks(grid: &Grid<Self>, search: &mut Search<Self>) -> Option<Hits> {
                grid.test_blocks(search)
            }

            #[inline(never)]
            fn empty() -> Sides<Self> {
                Sides::default()
            }

            #[inline(never)]
            fn choose_order(sides: &mut Sides<Self>, keeps_order: bool) {
                sides.choose_order(keeps_order);
            }

            #[inline(never)]
            fn sort(sides: &mut Sides<Self>, radius: f32) -> usize {
                sides.sort(radius)
            }

            #[inline(never)]
            fn trim(sides: &mut Sides<Self>) {
                sides.trim();
            }
        }
    )*};
}
precompile!([f32; 2], [f32; 3]);
