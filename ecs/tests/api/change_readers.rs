//! Many readers of one component's changes, each at its own pace.

use crate::support::*;
use ecs::prelude::*;
use std::collections::BTreeSet;

/// Its own writes are no news to it, neither in this run nor in the next.
#[exclusive]
fn touch_the_changed(mut changed: Query<(Entity, &mut A), Changed<A>>, mut seen: ResMut<Seen<Entity>>) {
    changed.iter_mut().for_each(|(_, mut a)| a.0 += 1);
    seen.0.extend(changed.iter().map(|(entity, _)| entity));
}

#[test]
fn each_reader_sees_what_changed_since_its_own_last_run() {
    for seed in 0..8 {
        let (mut rng, mut world) = (fastrand::Rng::with_seed(seed), new_world());
        let mut entities = spawn_numbered(&mut world, if seed % 2 == 0 { 40 } else { MANY });
        let reader = |at: usize, entities: &[Entity]| {
            let schedule = if at.is_multiple_of(3) { schedule_of(touch_the_changed) } else { schedule_of(watch) };
            (schedule, entities.iter().copied().collect::<BTreeSet<_>>())
        };
        let mut readers: Vec<_> = (0..7).map(|at| reader(at, &entities)).collect();
        for _ in 0..600 {
            let (at, which) = (rng.usize(..readers.len()), rng.usize(..entities.len()));
            let entity = entities[which];
            let changed = match rng.u8(..20) {
                0..6 => {
                    world.get_mut::<A>(entity).unwrap().0 += 1;
                    vec![entity]
                }
                6 | 7 => world.insert(entity, B(0)).map(|()| vec![]).unwrap(),
                8 => world.insert(entity, Tag).map(|()| vec![]).unwrap(),
                9 => world.remove::<B>(entity).map_or(vec![], |_| vec![]),
                10 => {
                    world.despawn(entity).unwrap();
                    readers.iter_mut().for_each(|(_, unseen)| _ = unseen.remove(&entity));
                    entities[which] = world.spawn(A(0));
                    vec![entities[which]]
                }
                11 => {
                    readers[at] = reader(at, &entities);
                    world.shrink_to_fit();
                    vec![]
                }
                _ => {
                    let mut seen = entities_seen(&mut readers[at].0, &mut world);
                    seen.sort_unstable();
                    assert_eq!(seen, Vec::from_iter(std::mem::take(&mut readers[at].1)), "seed {seed}");
                    let others =
                        readers.iter_mut().enumerate().filter(|&(other, _)| other != at && at.is_multiple_of(3));
                    others.for_each(|(_, (_, unseen))| unseen.extend(&seen));
                    vec![]
                }
            };
            readers.iter_mut().for_each(|(_, unseen)| unseen.extend(&changed));
        }
    }
}
