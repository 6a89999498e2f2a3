//! A million pairs in the shapes that make a naive index quadratic or a recursion overflow.
//!
//! Nothing is timed: at this size the wrong algorithm does not finish.

use crate::support::*;
use ecs::prelude::*;

const MILLION: usize = 1_000_000;

fn million_entities() -> (World, Vec<Entity>) {
    let mut world = World::new();
    let entities = world.spawn_batch((0..MILLION).map(|_| A(0))).collect();
    (world, entities)
}

/// Takes a tenth of the pairs from each end and a tenth from the middle. Returns how many are left.
fn thin_out(others: &[Entity], mut unrelate: impl FnMut(Entity) -> Option<Likes>) -> usize {
    let tenth = others.len() / 10;
    let taken = others[..tenth].iter().chain(others.iter().rev().take(tenth)).chain(&others[5 * tenth..][..tenth]);
    others.len() - taken.filter_map(|&other| unrelate(other)).count()
}

#[test]
fn a_hub_with_a_million_sources() {
    let (mut world, sources) = million_entities();
    let hub = world.spawn(());
    sources.iter().for_each(|&source| world.relate(source, hub, Likes(0)).unwrap());
    assert_eq!(thin_out(&sources, |source| world.unrelate(source, hub)), 700_000);
    assert_eq!(world.pairs::<Likes>().sources(hub).len(), 700_000);
    world.despawn(hub).unwrap();
    assert!(world.pairs::<Likes>().is_empty());
}

#[test]
fn a_source_with_a_million_targets() {
    let (mut world, targets) = million_entities();
    let source = world.spawn(());
    targets.iter().for_each(|&target| world.relate(source, target, Likes(0)).unwrap());
    assert_eq!(thin_out(&targets, |target| world.unrelate(source, target)), 700_000);
    assert_eq!(world.pairs::<Likes>().targets(source).len(), 700_000);
    world.despawn(source).unwrap();
    assert!(world.pairs::<Likes>().is_empty());
}

#[test]
fn a_chain_a_million_deep_builds_from_the_root_and_cascades() {
    let (mut world, chain) = million_entities();
    chain.array_windows().for_each(|&[parent, child]| world.relate(child, parent, ChildOf).unwrap());
    world.despawn(chain[0]).unwrap();
    assert!(world.is_empty() && world.pairs::<ChildOf>().is_empty());
}

#[test]
fn a_chain_a_million_deep_builds_from_the_leaf_and_propagates() {
    #[for_each_pair(ChildOf, parents_first)]
    fn measure_depth(depth: &mut A, #[target] parent: &A) {
        depth.0 = parent.0 + 1;
    }

    // The leaf is in the first row, so it has to wait for every other.
    let (mut world, chain) = million_entities();
    chain.array_windows().for_each(|&[child, parent]| world.relate(child, parent, ChildOf).unwrap());
    assert!(world.relate(chain[MILLION - 1], chain[0], ChildOf).is_err());
    world.run(measure_depth).unwrap();
    assert_eq!(world.get::<A>(chain[0]), Some(&A(MILLION as u32 - 1)));
}

#[test]
fn the_cycle_check_follows_no_path_twice() {
    #[derive(Relation)]
    #[relation(acyclic)]
    struct Needs;

    // Two ladders of 2^99 paths each, then joined end to end.
    let mut world = World::new();
    let [upper, lower] = [(); 2].map(|()| {
        let rungs: Vec<[Entity; 2]> = (0..100).map(|_| spawn_array(&mut world)).collect();
        for [above, below] in rungs.array_windows() {
            for (&source, &target) in below.iter().flat_map(|source| above.iter().map(move |target| (source, target))) {
                world.relate(source, target, Needs).unwrap();
            }
        }
        rungs
    });
    world.relate(lower[0][0], upper[99][0], Needs).unwrap();
    assert_eq!(world.pairs::<Needs>().ancestors(lower[99][0]).count(), 2 * 198 + 1);
}
