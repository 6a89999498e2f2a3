//! A split component behaves as a whole one does.

use crate::support::*;
use ecs::prelude::*;
use ecs::{Component, Single};
use std::fmt::Debug;

trait Counter: Component + Copy + PartialEq + Debug {
    fn new(count: u32) -> Self;
    fn count(&self) -> u32;
    fn add(&mut self, amount: u32) {
        *self = Self::new(self.count() + amount);
    }
}

macro_rules! counters {
    ($($(#[$attribute:meta])* $Name:ident($($Field:ty),+), |$count:ident| ($($value:expr),+), |$this:ident| $read:expr;)*) => {$(
        #[derive(Component, Clone, Copy, PartialEq, Debug)]
        #[component(split)]
        $(#[$attribute])*
        struct $Name($($Field),+);

        impl Counter for $Name {
            fn new($count: u32) -> Self {
                Self($($value),+)
            }

            fn count(&self) -> u32 {
                let $this = self;
                $read
            }
        }
    )*};
}
counters! {
    Wide(u32, [f32; 9], f64), |n| (n, [n as f32; 9], n.into()), |it| it.0;
    Bytes([u8; 7]), |n| (std::array::from_fn(|at| ((u64::from(n) * 0x1_0000_0001) >> (at * 8)) as u8)), |it| u32::from_le_bytes(*it.0.first_chunk().unwrap());
    #[repr(align(128))] Padded(u8, u32, Option<&'static str>), |n| (n as u8, n, ["even", "odd"].get(n as usize % 3).copied()), |it| it.1;
}

impl Counter for A {
    fn new(count: u32) -> Self {
        Self(count)
    }

    fn count(&self) -> u32 {
        self.0
    }
}

#[system]
fn by_reference<T: Counter>(it: &mut T) {
    it.add(1);
}

#[system]
fn by_mut<T: Counter>(mut it: Mut<T>, b: Option<&B>) {
    if b.is_some() && it.count().is_multiple_of(3) {
        it.add(2);
    }
}

#[system(per_chunk, With<B>)]
fn by_slice<T: Counter>(all: &mut [T]) {
    all.iter_mut().for_each(|it| it.add(it.count() % 2));
}

#[system(Changed<T>)]
fn in_listed_rows<T: Counter>(entity: Entity, it: Option<&mut T>, mut seen: ResMut<Seen<u32>>) {
    let it = it.unwrap();
    seen.0.extend([entity.index(), it.count()]);
    it.add(it.count() % 5);
}

#[for_each_pair(Likes)]
fn by_pair<T: Counter>(mine: &mut T, #[target] mut theirs: Mut<T>) {
    mine.add(theirs.count() % 7);
    theirs.add(1);
}

#[system(Without<Tag>)]
fn by_single<T: Counter>(it: &T, b: &mut B, leader: Single<&T, With<Tag>>, query: Query<&T, With<Tag>>) {
    assert_eq!(**leader, *query.single().unwrap());
    b.0 = it.count() + leader.count();
}

#[exclusive]
fn by_query<T: Counter>(mut query: Query<(Entity, &mut T)>) {
    query.iter_mut().filter(|(entity, _)| entity.index().is_multiple_of(11)).for_each(|(_, mut it)| it.add(1));
}

/// All that can be seen of a run of random edits and ticks.
fn history<T: Counter>(seed: u64) -> Vec<u32> {
    let (mut rng, mut world) = (fastrand::Rng::with_seed(seed), new_world());
    let systems =
        (by_reference::<T>.run_if(is_open), by_mut::<T>, by_slice::<T>, by_single::<T>, by_pair::<T>, by_query::<T>);
    let mut schedule = eager(1 + seed as usize % 2).add((systems, in_listed_rows::<T>)).build().unwrap();
    world.spawn((T::new(5), Tag));
    let (mut entities, mut history) = (vec![world.spawn(T::new(0))], Vec::new());
    for round in 0..CONTEST {
        entities.extend(world.spawn_batch((0..[3, 100, 700][round as usize % 3]).map(T::new)));
        for _ in 0..400 {
            let [entity, other] = [(); 2].map(|()| entities[rng.usize(..entities.len())]);
            match rng.u8(..10) {
                0..4 => _ = world.insert(entity, B(0)),
                4 => _ = world.insert(entity, T::new(round)),
                5 => history.extend(world.remove::<T>(entity).map(|it| it.count())),
                6 => _ = world.despawn(entity),
                7 => _ = world.relate(entity, other, Likes(0)),
                8 => world.get_mut::<T>(entity).into_iter().for_each(|mut it| it.add(3)),
                _ => history.extend(world.get::<T>(entity).map(|it| it.count())),
            }
        }
        if round % 5 == 4 {
            world.shrink_to_fit();
        }
        world.insert_resource(Gate(round % 2 == 0));
        history.extend(numbers_seen(&mut schedule, &mut world));
        for (it, b) in world.query::<(&T, Option<&B>)>() {
            assert_eq!(*it, T::new(it.count()));
            history.extend([it.count(), b.map_or(0, |b| b.0)]);
        }
    }
    history
}

#[test]
fn every_way_to_reach_it_gives_what_a_whole_component_does() {
    for seed in 0..2 {
        let whole = history::<A>(seed);
        assert!(history::<Wide>(seed) == whole && history::<Bytes>(seed) == whole && history::<Padded>(seed) == whole);
    }
}

#[test]
fn a_guard_counts_as_a_change_only_if_it_is_written() {
    let (mut world, mut schedule) = (new_world(), schedule_of(in_listed_rows::<Wide>));
    let entities: Vec<_> = world.spawn_batch([Wide::new(0); 5]).collect();
    numbers_seen(&mut schedule, &mut world);
    assert_eq!(world.get_mut::<Wide>(entities[0]).unwrap().0, 0);
    assert!(!world.get_mut::<Wide>(entities[1]).unwrap().set_if_neq(Wide::new(0)));
    world.get_mut::<Wide>(entities[2]).unwrap().bypass_change_detection().0 = 7;
    world.get_mut::<Wide>(entities[3]).unwrap().0 = 10;
    assert_eq!(numbers_seen(&mut schedule, &mut world), [3, 10]);
    assert!(entities[1..4].iter().map(|&entity| world.get::<Wide>(entity).unwrap().0).eq([0, 7, 10]));
}

#[test]
fn a_panic_loses_no_write() {
    #[system]
    fn in_rows(it: &mut Wide, gate: Res<Gate>) {
        it.0 += 1;
        assert!(gate.0 || it.2 != 1500.0, "boom");
    }
    #[system(per_chunk)]
    fn in_slices(all: &mut [Wide], gate: Res<Gate>) {
        for it in all {
            it.0 += 1;
            assert!(gate.0 || it.2 != 1500.0, "boom");
        }
    }

    for system in [in_rows.into_systems(), in_slices.into_systems()] {
        let (mut world, mut schedule) = (new_world(), schedule_of(system));
        world.spawn_batch((0..MANY).map(Wide::new));
        for round in 1..CONTEST {
            world.insert_resource(Gate(true));
            tick(&mut schedule, &mut world);
            world.insert_resource(Gate(false));
            assert_eq!(panic_message(|| schedule.tick(&mut world, DT)), "boom");
            let expected = (0..MANY).map(|n| n + round * if n <= 1500 { 2 } else { 1 });
            assert!(world.query::<&Wide>().iter().map(|it| it.0).eq(expected));
        }
    }
}

#[test]
fn it_may_be_generic_or_have_no_size() {
    #[derive(Component, Clone, Copy, PartialEq, Debug)]
    #[component(split)]
    struct Any<T>(T);
    #[system]
    fn count(_: &mut Any<()>, number: &mut Any<u16>) {
        number.0 += 1;
    }

    let mut world = World::new();
    let entities: Vec<_> = world.spawn_batch((0..MANY as u16).map(|n| (Any(()), Any(n)))).collect();
    world.run(count).unwrap();
    assert_eq!(world.remove::<Any<()>>(entities[2000]), Some(Any(())));
    assert_eq!(*world.get::<Any<u16>>(entities[2000]).unwrap(), Any(2001));
}
