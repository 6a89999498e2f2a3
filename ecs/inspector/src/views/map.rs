//! The places of the entities that are points, as binary data.
//!
//! The answer is little-endian words: the milliseconds that it took; the number of points in view; their least x and y
//! and their greatest; and then for each point that is sent its x, y, slot, generation and archetype.

use super::search::Search;
use ecs::{Entity, World};
use serde::Deserialize;
use std::time::{Duration, Instant};

/// Beyond so many in view, a sample is sent.
const MOST_POINTS: usize = 65_536;
/// The sample has all of an archetype with no more rows than this, so that it keeps the hero in a crowd.
const FEW_ROWS: usize = 64;

#[derive(Deserialize)]
pub struct MapRequest {
    /// The path of a `Point` type.
    #[serde(rename = "type")]
    type_path: String,
    search: String,
    /// Whether the map's second axis is z, as for the ground of a game in three dimensions.
    uses_z: bool,
    /// The least x and y, and the greatest. `None` for everything.
    view: Option<[f32; 4]>,
    /// It is sent even if it is out of view, or the sample lacks it.
    selected: Option<crate::game::Id>,
}

/// A sample of level n has the entities of rank n or more. It depends on the slot alone, so the map does not flicker.
fn rank(entity: Entity) -> u32 {
    let mixed = (u64::from(entity.index()) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93).leading_zeros()
}

#[derive(Clone, Copy)]
struct Dot {
    entity: Entity,
    at: [f32; 2],
    archetype: u32,
    /// Whether it is in the sample at every level.
    is_pinned: bool,
}

#[derive(Default)]
pub struct Sample {
    dots: Vec<Dot>,
    in_view: u32,
    bounds: [f32; 4],
    took: Duration,
}

impl Sample {
    pub fn refilled(self, world: &World, request: &MapRequest) -> Self {
        let (start, mut dots) = (Instant::now(), self.dots);
        dots.clear();
        let [left, top, right, bottom] = request.view.unwrap_or([f32::MIN, f32::MIN, f32::MAX, f32::MAX]);
        let (mut bounds, mut in_view, mut level) = ([f32::MAX, f32::MAX, f32::MIN, f32::MIN], 0, 0);
        let (selected, mut pins_left) = (request.selected.map(|id| id.0), MOST_POINTS / 4);
        let ty = world.component_types().map(|(ty, _)| ty).find(|ty| ty.is_point() && ty.name() == request.type_path);
        let search = Search::new(world, &request.search);
        for (ty, (position, archetype, test)) in search.archetypes().filter_map(|it| Some((ty?, it))) {
            let is_small = archetype.len() <= FEW_ROWS.min(pins_left);
            pins_left -= if is_small { archetype.len() } else { 0 };
            archetype.for_each_point(ty, |entity, at| {
                let (at @ [x, y], is_selected) =
                    ([at[0], at[1 + usize::from(request.uses_z)]], Some(entity) == selected);
                let dot = Dot { entity, at, archetype: position as u32, is_pinned: is_small || is_selected };
                if !((left..=right).contains(&x) && (top..=bottom).contains(&y) && test.accepts(entity)) {
                    return dots.extend(is_selected.then_some(dot));
                }
                if x < bounds[0] || y < bounds[1] || x > bounds[2] || y > bounds[3] {
                    bounds = [bounds[0].min(x), bounds[1].min(y), bounds[2].max(x), bounds[3].max(y)];
                }
                in_view += 1;
                let is_kept = |dot: &Dot, level| level == 0 || dot.is_pinned || rank(dot.entity) >= level;
                if is_kept(&dot, level) {
                    dots.push(dot);
                }
                if dots.len() > MOST_POINTS {
                    level += 1;
                    dots.retain(|dot| is_kept(dot, level));
                }
            });
        }
        Self { dots, in_view, bounds, took: start.elapsed() }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let head =
            [(self.took.as_secs_f32() * 1e3).to_bits(), self.in_view].into_iter().chain(self.bounds.map(f32::to_bits));
        let dots = self.dots.iter().flat_map(|&Dot { entity, at: [x, y], archetype, .. }| {
            [x.to_bits(), y.to_bits(), entity.index(), entity.generation(), archetype]
        });
        head.chain(dots).flat_map(u32::to_le_bytes).collect()
    }
}
