use bench_kit::jobs::hierarchy::{self, PARENTS, PARTS, Pose};
use bench_kit::jobs::predator_prey::{self, Herd};
use bench_kit::jobs::{DT, Digest, V2, V3, checksum, homing, neighbours, pair_walk, particles};
use bench_kit::{Contestant, Setup, contestant};
use glam::Vec2;

pub(super) fn pair_walk(setup: Setup) -> Box<dyn Contestant> {
    let count = setup.entities;
    let positions: Vec<V3> = (0..count).map(pair_walk::position).collect();
    let links = (0..count).flat_map(|index| pair_walk::links(index, count));
    let links: Vec<(u32, f32)> = links.map(|(target, weight)| (target as u32, weight)).collect();
    contestant(
        vec![V3::default(); count],
        move |forces| {
            for (force, links) in forces.iter_mut().zip(links.as_chunks::<{ pair_walk::DEGREE }>().0) {
                let mut sum = *force;
                for &(target, weight) in links {
                    sum.add_scaled(&positions[target as usize], weight);
                }
                *force = sum;
            }
        },
        |forces| checksum(forces.iter().copied()),
    )
}

struct Predator {
    position: V2,
    velocity: V2,
    prey: Option<u32>,
}

pub(super) fn predator_prey(setup: Setup) -> Box<dyn Contestant> {
    let (predator_count, prey_count) = predator_prey::populations(setup.entities);
    let predator =
        |id| Predator { position: predator_prey::den(id), velocity: predator_prey::START_VELOCITY, prey: None };
    let predators: Vec<_> = (0..predator_count).map(predator).collect();
    let mut prey: Vec<(V2, u32)> = Vec::new();
    let herd = Herd::new(prey_count, |slot, position| {
        prey.push((position, 0));
        slot
    });
    contestant(
        (predators, prey, herd),
        |(predators, prey, herd)| {
            for (id, predator) in (0..).zip(predators.iter_mut()) {
                particles::advance(&mut predator.position, &predator.velocity, DT);
                let slot = *predator.prey.get_or_insert_with(|| herd.pick(id));
                let (target, tally) = &mut prey[slot as usize];
                *tally += 1;
                if predator_prey::steer(&predator.position, &mut predator.velocity, target) {
                    herd.caught.push(slot);
                }
            }
            let mut released = 0;
            herd.replace_caught(|_, slot, position| {
                for predator in predators.iter_mut().filter(|predator| predator.prey == Some(slot)) {
                    predator.prey = None;
                    released += 1;
                }
                prey[slot as usize] = (position, 0);
                slot
            });
            herd.released += released;
        },
        |(predators, prey, herd)| {
            let predators = checksum(predators.iter().map(|predator| predator.position));
            ((predators, checksum(prey.iter().copied())), herd.released).digest()
        },
    )
}

/// Copies the places of some prey side by side, so that the arithmetic can use vectors.
pub(super) fn homing(setup: Setup) -> Box<dyn Contestant> {
    const BATCH: usize = 128;
    let count = setup.entities;
    let prey: Vec<Vec2> = (0..count).map(homing::prey).collect();
    let (places, chosen): (Vec<Vec2>, Vec<usize>) = (0..count).map(|index| homing::hunter(index, count)).unzip();
    let step = move |headings: &mut Vec<Vec2>| {
        super::vectorised(
            setup.simd,
            &mut headings[..],
            &places[..],
            #[inline(always)]
            |headings, places| {
                let mut targets = [Vec2::ZERO; BATCH];
                for ((headings, places), chosen) in
                    headings.chunks_mut(BATCH).zip(places.chunks(BATCH)).zip(chosen.chunks(BATCH))
                {
                    targets.iter_mut().zip(chosen).for_each(|(target, &chosen)| *target = prey[chosen]);
                    for ((heading, &at), &target) in headings.iter_mut().zip(places).zip(&targets) {
                        homing::home(at, heading, target);
                    }
                }
            },
        )
    };
    contestant(vec![Vec2::ZERO; count], step, |headings| checksum(headings.iter().copied().map(neighbours::digest)))
}

/// A list of the rows with their parents', and a new tree in the rows of the oldest.
pub(crate) fn hierarchy(setup: Setup, replaced: usize) -> Box<dyn Contestant> {
    let trees = setup.entities / PARTS;
    let mut poses: Vec<Pose> = (0..trees).flat_map(hierarchy::tree).collect();
    let links = |tree| PARENTS.map(|(child, parent)| [child, parent].map(|part| (tree * PARTS + part) as u32));
    let (links, mut next): (Vec<[u32; 2]>, _) = ((0..trees).flat_map(links).collect(), trees);
    contestant(
        poses.clone(),
        move |placed| {
            for tree in next..next + replaced {
                for column in [&mut poses, &mut *placed] {
                    column[tree % trees * PARTS..][..PARTS].copy_from_slice(&hierarchy::tree(tree));
                }
            }
            next += replaced;
            for &[child, parent] in &links {
                placed[child as usize] = placed[parent as usize].carrying(poses[child as usize]);
            }
        },
        |placed| checksum(placed.iter().copied()),
    )
}
