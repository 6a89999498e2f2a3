//! Finding entities by the value of a component.

use crate::support::*;
use ecs::prelude::*;
use fastrand::Rng;
use std::hash::{Hash, Hasher};

macro_rules! keys {
    ($($(#[$kind:meta])? $Key:ident)*) => {$(
        #[derive(Component, Clone, Copy, PartialEq, Eq, Hash, Debug)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        $(#[$kind])?
        struct $Key(u32);

        impl From<u32> for $Key {
            fn from(number: u32) -> Self {
                Self(number)
            }
        }
    )*};
}
keys!(Tile Other #[component(split)] SplitTile #[component(sparse)] SparseTile #[component(transient)] TransientTile);

fn on(world: &mut World, tile: u32) -> Vec<Entity> {
    world.index::<Tile>().get(&Tile(tile)).collect()
}

#[test]
fn entities_come_in_ascending_order_whatever_their_history() {
    let mut world = World::new();
    let [a, b, c] = [1, 2, 1].map(|tile| world.spawn(Tile(tile)));
    assert_eq!(on(&mut world, 1), [a, c]);
    world.insert(a, Tag).unwrap();
    world.get_mut::<Tile>(b).unwrap().0 = 1;
    assert_eq!(on(&mut world, 1), [a, b, c]);
    assert_eq!(world.index::<Tile>().one(&Tile(1)), Some(a));
    assert_eq!(world.index::<Tile>().one(&Tile(2)), None);
    world.despawn(a).unwrap();
    let reborn = world.spawn(Tile(1));
    world.remove::<Tile>(c);
    assert_eq!(on(&mut world, 1), [reborn, b]);
    world.get_mut::<Tile>(b).unwrap().bypass_change_detection().0 = 3;
    world.insert(b, Tag).unwrap();
    assert_eq!([1, 3].map(|tile| on(&mut world, tile)), [[reborn], [b]]);
}

#[test]
fn a_system_that_writes_the_key_finds_it_as_its_run_began_and_a_later_one_as_written() {
    #[system(parallel)]
    fn advance(me: Entity, tile: &mut Tile, tiles: Index<Tile>) {
        assert_eq!(tiles.one(tile), Some(me));
        tile.0 += 1;
    }
    #[system(parallel)]
    fn verify(me: Entity, tile: &Tile, tiles: Index<Tile>, mut total: Reduce<Total>) {
        total.0 += u32::from(tiles.get(tile).eq([me]));
    }
    for builder in every_setting() {
        let mut world = new_world();
        world.spawn_batch((0..MANY).map(Tile));
        let mut schedule = builder.add((verify, advance, verify, advance)).build().unwrap();
        (0..3).for_each(|_| tick(&mut schedule, &mut world));
        assert_eq!(world.resource::<Total>().0, 6 * MANY);
    }
}

#[test]
fn it_follows_writes_that_are_hidden_from_change_filters() {
    #[derive(Component, Clone, Copy)]
    struct At([f32; 2]);
    impl Point for At {
        type Coords = [f32; 2];
        fn coords(&self) -> [f32; 2] {
            self.0
        }
    }
    #[system(parallel)]
    fn in_loop(mut tile: Mut<Tile>, mut split: Mut<SplitTile>, sparse: Option<Mut<SparseTile>>) {
        tile.bypass_change_detection().0 += 1;
        split.reborrow().bypass_change_detection().0 += 1;
        sparse.into_iter().for_each(|mut it| it.bypass_change_detection().0 += 1);
    }
    #[exclusive]
    fn in_query(mut all: Query<(&mut Tile, &mut SplitTile, &mut SparseTile)>) {
        for (mut tile, mut split, mut sparse) in all.iter_mut() {
            tile.bypass_change_detection().0 += 1;
            split.bypass_change_detection().0 += 1;
            sparse.bypass_change_detection().0 += 1;
        }
    }
    #[for_each_pair(Near<At>, within = 1.5)]
    fn in_lanes(mut tile: Mut<Tile>, #[target] _other: &At) {
        tile.bypass_change_detection().0 += 1;
    }
    #[system(Or<(Changed<Tile>, Changed<SplitTile>, Changed<SparseTile>)>)]
    fn count_changes(_: Entity, mut total: ResMut<Total>) {
        total.0 += 1;
    }
    #[track_caller]
    fn check<K: ecs::IndexKey + Copy>(world: &mut World, entity: Entity) {
        let key = *world.get::<K>(entity).unwrap();
        assert_eq!(world.index::<K>().one(&key), Some(entity));
    }
    for systems in [in_loop.into_systems(), in_query.into_systems(), in_lanes.into_systems()] {
        let (mut world, mut schedule) = (new_world(), eager(2).add((systems, count_changes)).build().unwrap());
        let row = |at: u32| (Tile(at << 8), SplitTile(at << 8), SparseTile(at << 8), At([at as f32, 0.0]));
        let last = world.spawn_batch((0..MANY).map(row)).last().unwrap();
        for _ in 0..CONTEST {
            tick(&mut schedule, &mut world);
            check::<Tile>(&mut world, last);
            check::<SplitTile>(&mut world, last);
            check::<SparseTile>(&mut world, last);
        }
        assert_eq!(world.get::<Tile>(last).unwrap().0, ((MANY - 1) << 8) + CONTEST);
        assert_eq!(world.resource::<Total>().0, MANY);
    }
}

#[test]
fn it_follows_an_update_of_a_column_that_reports_no_change() {
    let mut world = World::new();
    let entity = world.spawn(Tile(1));
    assert_eq!(on(&mut world, 1), [entity]);
    let (archetype, _) = world.row_of(entity).unwrap();
    world.column_mut::<Tile>(archetype).unwrap().update(0..1, |_, tile| {
        tile.0 = 2;
        false
    });
    assert_eq!(on(&mut world, 2), [entity]);
}

#[test]
fn it_hashes_only_the_keys_that_have_changed() {
    thread_local!(static HASHED: std::cell::Cell<usize> = const { std::cell::Cell::new(0) });
    #[derive(Component, Clone, PartialEq, Eq)]
    struct Counted(u32);
    impl Hash for Counted {
        fn hash<H: Hasher>(&self, hasher: &mut H) {
            HASHED.set(HASHED.get() + 1);
            assert!(self.0 != u32::MAX, "an unlucky key");
            self.0.hash(hasher);
        }
    }
    let mut world = World::new();
    let all: Vec<_> = world.spawn_batch((0..MANY).map(Counted)).collect();
    world.index::<Counted>();
    HASHED.set(0);
    world.query_mut::<&mut Counted>().into_iter().for_each(|mut key| key.set_changed());
    world.get_mut::<Counted>(all[5]).unwrap().0 = 6;
    world.index::<Counted>();
    assert_eq!(HASHED.get(), 2);

    // A panic halfway leaves nothing stale.
    world.get_mut::<Counted>(all[0]).unwrap().0 = u32::MAX;
    assert_mentions(panic_message(|| _ = world.index::<Counted>()), &["unlucky"]);
    world.get_mut::<Counted>(all[0]).unwrap().0 = 6;
    assert!(world.index::<Counted>().get(&Counted(6)).eq([all[0], all[5], all[6]]));
}

#[test]
fn it_keeps_no_removals_for_systems_that_come_later() {
    #[exclusive]
    fn count(removed: RemovedComponents<Tile>, mut total: ResMut<Total>) {
        total.0 += removed.read().count() as u32;
    }
    let mut world = new_world();
    let entity = world.spawn(Tile(0));
    world.index::<Tile>();
    world.despawn(entity).unwrap();
    world.run(count).unwrap();
    assert_eq!((world.resource::<Total>().0, on(&mut world, 0).len()), (0, 0));
}

fn agrees_with_a_scan<K: ecs::IndexKey + Copy + From<u32>>(seed: u64, #[allow(unused)] load: fn(&World) -> World) {
    let (mut rng, mut world, mut schedule) = (Rng::with_seed(seed), World::new(), schedule_of(()));
    // Few keys make the lists long enough to become trees.
    let (keys, mut known, mut snapshot) = (if seed.is_multiple_of(2) { 2 } else { 40 }, Vec::new(), None);
    for _ in 0..600 {
        let entity = rng.choice(&known).copied().unwrap_or(Entity::PLACEHOLDER);
        let key = K::from(rng.u32(..keys));
        match rng.u8(..40) {
            0 => known.extend(world.spawn_batch((0..300).map(|at| K::from(at % keys)))),
            1..5 => known.push(world.spawn((key, Other(0)))),
            5..10 => _ = world.despawn(entity),
            10..15 => _ = world.insert(entity, key),
            15..20 => world.get_mut::<K>(entity).into_iter().for_each(|mut old| *old = key),
            20..23 => _ = world.remove::<K>(entity),
            23 => _ = world.remove_batch::<K>(known.iter().copied().step_by(3)),
            24..27 => _ = world.insert(entity, Other(1)),
            27 => known.extend(world.clone_entity(entity)),
            28 if rng.u8(..4) == 0 => world.clear(),
            29 => snapshot = Some(schedule.snapshot(&mut world).unwrap()),
            30 => snapshot.iter().for_each(|snapshot| schedule.restore(&mut world, snapshot).unwrap()),
            31 => tick(&mut schedule, &mut world),
            #[cfg(feature = "serde")]
            32 if rng.u8(..4) == 0 => (world, schedule, snapshot) = (load(&world), schedule_of(()), None),
            _ => {
                for key in (0..keys).map(K::from) {
                    let all = world.query::<(Entity, &K)>().iter();
                    let mut expected: Vec<_> = all.filter(|(_, it)| **it == key).map(|(entity, _)| entity).collect();
                    expected.sort_unstable();
                    assert_eq!(world.index::<K>().get(&key).collect::<Vec<_>>(), expected, "seed {seed}");
                }
            }
        }
    }
}

#[test]
fn it_agrees_with_a_scan_in_every_storage_through_restores_and_loads() {
    let load = |_world: &World| {
        #[cfg(feature = "serde")]
        {
            let mut registry = Registry::new();
            registry.component::<Tile>("tile").component::<Other>("other");
            registry.component::<SplitTile>("split").component::<SparseTile>("sparse");
            registry.load(&registry.save(_world).unwrap()).unwrap()
        }
        #[cfg(not(feature = "serde"))]
        World::new()
    };
    for seed in seeds(2) {
        agrees_with_a_scan::<Tile>(seed, load);
        agrees_with_a_scan::<SplitTile>(seed, load);
        agrees_with_a_scan::<SparseTile>(seed, load);
        agrees_with_a_scan::<TransientTile>(seed, load);
    }
}
