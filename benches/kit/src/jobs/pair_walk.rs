//! Force += weight × the target's position, over a random graph.

use super::{V3, below, uniform};

/// Targets per entity.
pub const DEGREE: usize = 4;

/// Where the entity stands.
pub fn position(index: usize) -> V3 {
    V3::uniform(index, 0, 100.0)
}

/// The entity's distinct targets, with their weights, in the order in which they are summed.
pub fn links(index: usize, entities: usize) -> Vec<(usize, f32)> {
    let mut links: Vec<(usize, f32)> = Vec::with_capacity(DEGREE);
    let mut stream = 10;
    while links.len() < DEGREE.min(entities - 1) {
        let target = below(index, stream, entities);
        if target != index && links.iter().all(|link| link.0 != target) {
            links.push((target, uniform(index, stream + 1, 0.0, 1.0)));
        }
        stream += 2;
    }
    links
}
