//! The places of the entities that are points, as binary data.
//!
//! The answer is little-endian words: the milliseconds that it took; the number of points in view; their least x and y
//! and their greatest; and then for each point that is sent its x, y, slot, generation and archetype.

use super::search::Search;
use ecs::{Entity, World};
use serde::Deserialize;
use std::time::Instant;

/// Beyond so many in view, a sample is sent.
const MOST_POINTS: usize = 32_768;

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

pub fn points(world: &World, request: &MapRequest) -> Vec<u8> {
    let start = Instant::now();
    let [left, top, right, bottom] = request.view.unwrap_or([f32::MIN, f32::MIN, f32::MAX, f32::MAX]);
    let (mut sample, mut level, mut count) = (Vec::<(Entity, [f32; 2], u32)>::new(), 0, 0_u32);
    let mut bounds = [f32::MAX, f32::MAX, f32::MIN, f32::MIN];
    let is_selected = |entity| request.selected.is_some_and(|id| id.0 == entity);
    let is_kept = |entity, level| level == 0 || rank(entity) >= level || is_selected(entity);
    if let Some((ty, _)) = world.component_types().find(|(ty, _)| ty.is_point() && ty.name() == request.type_path) {
        for (position, archetype, test) in Search::new(world, &request.search).archetypes() {
            archetype.for_each_point(ty, |entity, at| {
                let [x, y] = [at[0], if request.uses_z { at[2] } else { at[1] }];
                if !((left..=right).contains(&x) && (top..=bottom).contains(&y) && test.accepts(entity)) {
                    sample.extend(is_selected(entity).then_some((entity, [x, y], position as u32)));
                    return;
                }
                if x < bounds[0] || y < bounds[1] || x > bounds[2] || y > bounds[3] {
                    bounds = [bounds[0].min(x), bounds[1].min(y), bounds[2].max(x), bounds[3].max(y)];
                }
                count += 1;
                if is_kept(entity, level) {
                    sample.push((entity, [x, y], position as u32));
                }
                if sample.len() > MOST_POINTS {
                    level += 1;
                    sample.retain(|&(entity, ..)| is_kept(entity, level));
                }
            });
        }
    }
    let mut bytes = Vec::with_capacity(24 + 20 * sample.len());
    bytes.extend((start.elapsed().as_secs_f32() * 1e3).to_le_bytes());
    let mut put = |words: [u32; 5]| bytes.extend_from_slice(words.map(u32::to_le_bytes).as_flattened());
    let [left, top, right, bottom] = bounds.map(f32::to_bits);
    put([count, left, top, right, bottom]);
    for (entity, [x, y], position) in sample {
        put([x.to_bits(), y.to_bits(), entity.index(), entity.generation(), position]);
    }
    bytes
}
