//! A sparse component acts as one in a table does, apart from the order of visits.

use crate::support::*;
use ecs::prelude::*;
use ecs::{Component, Near, Point, Single};
use fastrand::Rng;
use std::collections::BTreeMap;

trait Count: Component + Copy + Default {
    fn count(&mut self) -> &mut u32;
    fn get(mut self) -> u32 {
        *self.count()
    }
    fn new(count: u32) -> Self {
        let mut value = Self::default();
        *value.count() = count;
        value
    }
}

macro_rules! counts {
    ($($(#[$attribute:meta])* $Name:ident;)*) => {$(
        #[derive(Component, Clone, Copy, Default, PartialEq, Debug, serde::Serialize, serde::Deserialize)]
        $(#[$attribute])*
        struct $Name(u32);

        impl Count for $Name {
            fn count(&mut self) -> &mut u32 {
                &mut self.0
            }
        }

        impl Point for $Name {
            type Coords = [f32; 2];
            fn coords(&self) -> [f32; 2] {
                [(self.0 % 5000) as f32, 0.0]
            }
        }
    )*};
}
counts! {
    Dense;
    #[component(sparse)] Sparse;
    #[require(Sparse = Sparse(7))] NeedsSparse;
    #[component(sparse)] #[require(Dense = Dense(8))] NeedsDense;
}

/// By what reported it, a sum that does not depend on the order of visits.
#[derive(Resource, Default, PartialEq, Debug)]
struct Tally(BTreeMap<&'static str, u64>);

impl Tally {
    fn note(&mut self, by: &'static str, entity: Entity, value: u32) {
        *self.0.entry(by).or_default() += (entity.to_bits() % 1009 + 1) * (u64::from(value) + 1);
    }
}

#[system(With<B>)]
fn required<T: Count>(a: &A, value: &mut T) {
    *value.count() += a.0 % 3;
}

#[system(Without<B>)]
fn optional<T: Count>(a: &mut A, value: Option<Mut<T>>, has: Has<T>) {
    assert_eq!(value.is_some(), *has);
    if let Some(mut value) = value.filter(|_| a.0.is_multiple_of(4)) {
        *value.count() += 1;
    }
    a.0 += u32::from(*has);
}

#[system(With<Tag>)]
fn touched<T: Count>(_: Option<&mut T>) {}

#[for_each_pair(Likes)]
fn liked<T: Count>(source: Entity, _own: &T, #[target] other: &T, mut tally: ResMut<Tally>) {
    tally.note("liked", source, other.get());
}

#[for_each_pair(Near<T>, within = 1.0)]
fn crowded<T: Count + Point>(a: &mut A, own: Option<&T>, #[target] other: &T) {
    a.0 += (other.get() + own.unwrap().get()) % 2;
}

#[system(F)]
fn filtered<F: ecs::QueryFilter>(entity: Entity, mut tally: ResMut<Tally>) {
    tally.note(["a", "b", "c", "d", "e", "f"][std::any::type_name::<F>().matches(['<', ',']).count() % 6], entity, 0);
}

#[exclusive]
fn queried<T: Count>(
    mut all: Query<(Entity, &mut T), With<Tag>>,
    others: Query<(Entity, Option<&T>), Without<Tag>>,
    removed: RemovedComponents<T>,
    mut tally: ResMut<Tally>,
) {
    for (entity, mut value) in &mut all {
        *value.count() += 1;
        tally.note("all", entity, value.get());
    }
    others.iter().for_each(|(entity, value)| tally.note("others", entity, value.map_or(0, |value| value.get() + 1)));
    removed.read().for_each(|entity| tally.note("removed", entity, 0));
}

fn history<T: Count + Point>(seed: u64) -> (Tally, Vec<(Entity, u32, Option<u32>)>) {
    let (mut world, mut rng) = (World::new(), Rng::with_seed(seed));
    world.init_resource::<Tally>();
    let filters = (
        filtered::<Added<T>>,
        filtered::<(Changed<T>,)>,
        filtered::<Or<(Changed<T>, Added<B>)>>,
        filtered::<Not<With<T>>>,
        filtered::<(Without<T>, With<B>)>,
    );
    let systems = (required::<T>, optional::<T>, touched::<T>, liked::<T>, crowded::<T>, filters, queried::<T>);
    let mut schedule = eager(1 + seed as usize % 3).add(systems).build().unwrap();
    let mut entities = spawn_numbered(&mut world, [30, MANY][seed as usize % 2]);
    for _ in 0..6 {
        for _ in 0..rng.usize(..[40, entities.len()][seed as usize / 2 % 2]) {
            let (entity, value) = (*rng.choice(&entities).unwrap(), T::new(rng.u32(..5000)));
            let several = [entity, *rng.choice(&entities).unwrap(), *rng.choice(&entities).unwrap()];
            match rng.u8(..14) {
                0..3 => _ = world.insert(entity, value),
                3 => _ = world.insert(entity, (Tag, value)),
                4 => _ = world.insert(entity, B(0)),
                5 => assert_eq!(world.get::<T>(entity).map(|it| it.get()), world.remove::<T>(entity).map(T::get)),
                6 => _ = world.despawn(entity),
                7 => entities.push(world.spawn((value, A(1)))),
                8 => entities.extend(world.spawn_batch([(A(2), value, B(0)); 2])),
                9 => entities.extend(world.clone_entity(entity)),
                10 => world.get_mut::<T>(entity).into_iter().for_each(|mut it| *it = value),
                11 => _ = world.insert_batch(several.map(|entity| (entity, value))),
                12 => _ = world.remove_batch::<T>(several),
                _ => _ = world.relate(entity, *rng.choice(&entities).unwrap(), Likes(0)),
            }
        }
        tick(&mut schedule, &mut world);
    }
    let rows =
        world.query::<(Entity, &A, Option<&T>)>().iter().map(|(entity, a, it)| (entity, a.0, it.map(|it| it.get())));
    let mut rows: Vec<_> = rows.collect();
    rows.sort();
    world.clear();
    tick(&mut schedule, &mut world);
    (world.remove_resource().unwrap(), rows)
}

#[test]
fn systems_see_the_same_in_either_storage() {
    for seed in seeds(12) {
        assert_eq!(history::<Sparse>(seed), history::<Dense>(seed), "seed {seed}");
    }
}

#[test]
fn it_moves_no_row_and_is_visited_in_table_order() {
    #[system]
    fn list(a: &A, _: &Sparse, mut seen: ResMut<Seen<u32>>) {
        seen.0.push(a.0);
    }
    #[exclusive]
    fn only(one: Single<(&A, &mut Sparse)>, mut seen: ResMut<Seen<u32>>) {
        seen.0.push(one.0.0);
    }
    let mut world = new_world();
    let entities = spawn_numbered(&mut world, 200);
    let (archetypes, mut schedule) = (world.archetypes().len(), schedule_of(list));
    [150, 3, 70].iter().for_each(|&at| world.insert(entities[at], Sparse(0)).unwrap());
    assert_eq!(numbers_seen(&mut schedule, &mut world), [3, 70, 150]);
    world.remove::<Sparse>(entities[3]);
    assert_eq!(numbers_seen(&mut schedule, &mut world), [70, 150]);
    world.remove::<Sparse>(entities[150]);
    assert_eq!(numbers_seen(&mut schedule_of(only), &mut world), [70]);
    assert!(world.query::<&Sparse>().get(entities[3]).is_err());
    assert_eq!((world.archetypes().len(), values(&world)), (archetypes, (0..200).collect()));
}

#[test]
fn a_filter_matches_those_who_gain_it_after_the_first_tick() {
    #[system(F)]
    fn list<F: ecs::QueryFilter>(a: &A, mut seen: ResMut<Seen<u32>>) {
        seen.0.push(a.0);
    }
    #[exclusive]
    fn ask(holders: Query<&A, With<Sparse>>, mut seen: ResMut<Seen<u32>>) {
        seen.0.extend(holders.iter().map(|a| a.0));
    }
    let mut world = new_world();
    let entities = spawn_numbered(&mut world, 5);
    let mut schedule = schedule_of((list::<With<Sparse>>, list::<Not<Without<Sparse>>>, ask));
    assert_eq!(numbers_seen(&mut schedule, &mut world), []);
    world.insert(entities[3], Sparse(0)).unwrap();
    assert_eq!(numbers_seen(&mut schedule, &mut world), [3, 3, 3]);
}

#[test]
fn writers_that_only_it_keeps_apart_share_change_marks_and_so_take_turns() {
    #[exclusive]
    fn write<F: ecs::QueryFilter>(_: Query<&mut A, F>) {}
    fn waves<T: Component>() -> Vec<usize> {
        let schedule = eager(2).add((write::<With<T>>, write::<Without<T>>)).build().unwrap();
        schedule.explain().systems.iter().map(|system| system.wave).collect()
    }
    let (dense, sparse) = (waves::<Dense>(), waves::<Sparse>());
    assert!(dense[0] == dense[1] && sparse[0] != sparse[1]);
}

#[test]
fn requirements_and_hooks_cross_storages() {
    let mut world = new_world();
    let early = world.spawn(Sparse(1));
    world.on_insert::<Sparse>(|hook, _, value| hook.resource_mut::<Seen<u32>>().0.push(value.0));
    world.on_discard::<Sparse>(|hook, _, value| hook.resource_mut::<Seen<u32>>().0.push(100 + value.0));
    let (spawned, inserted) = (world.spawn((NeedsSparse(0), NeedsDense(0))), world.spawn(()));
    world.insert(inserted, NeedsSparse(0)).unwrap();
    world.insert(early, (NeedsSparse(0), NeedsDense(0))).unwrap();
    let both = |entity| (world.get::<Sparse>(entity).map(|it| it.0), world.get::<Dense>(entity).map(|it| it.0));
    assert_eq!([spawned, inserted, early].map(both), [(Some(7), Some(8)), (Some(7), None), (Some(1), Some(8))]);
    world.insert(early, Sparse(2)).unwrap();
    world.remove::<Sparse>(early);
    world.despawn(spawned).unwrap();
    world.clear();
    assert_eq!(take_seen::<u32>(&mut world), [1, 7, 7, 101, 2, 102, 107, 107]);
}

#[test]
fn files_open_whichever_storage_their_types_have() {
    fn registry<T: Component + serde::Serialize + serde::de::DeserializeOwned>() -> Registry {
        let mut registry = Registry::new();
        registry.component::<T>("count").component::<NeedsDense>("other").component::<NeedsSparse>("plain");
        registry.transient::<A>();
        registry
    }
    fn written<T: Count + serde::Serialize + serde::de::DeserializeOwned>() -> (Vec<u8>, String, u64, Vec<u8>) {
        let (mut world, registry) = (World::new(), registry::<T>());
        let entities: Vec<_> = (0..5).map(|at| world.spawn(Name::new(at.to_string()))).collect();
        [3, 1].iter().for_each(|&at| world.insert(entities[at], T::new(at as u32)).unwrap());
        let (save, scene, checksum) = (registry.save(&world), registry.write_scene(&world), registry.checksum(&world));
        Schedule::builder().build().unwrap().tick(&mut world, std::time::Duration::ZERO).unwrap();
        (save.unwrap(), scene.unwrap(), checksum.unwrap(), registry.save(&world).unwrap())
    }
    let (sparse, dense) = (written::<Sparse>(), written::<Dense>());
    assert_eq!((&sparse.1, sparse.2), (&dense.1, dense.2));
    for registry in [registry::<Sparse>(), registry::<Dense>()] {
        let mut staged = World::new();
        registry.load_scene(&mut staged, &sparse.1).unwrap();
        for world in [registry.load(&sparse.0).unwrap(), registry.load(&dense.0).unwrap(), staged] {
            assert_eq!(registry.checksum(&world).unwrap(), sparse.2);
        }
    }

    #[exclusive]
    fn news(added: Query<(), Added<Sparse>>, removed: RemovedComponents<Sparse>, mut seen: ResMut<Seen<u32>>) {
        seen.0.extend([added.count() as u32, removed.len() as u32]);
    }
    for save in [sparse.3, dense.3] {
        let mut world = registry::<Sparse>().load(&save).unwrap();
        world.insert_resource(Seen::<u32>(Vec::new()));
        let holder = world.query_filtered::<Entity, With<Sparse>>().iter().next().unwrap();
        world.despawn(holder).unwrap();
        assert_eq!(numbers_seen(&mut schedule_of(news), &mut world), [0, 1]);
    }
}

#[test]
fn a_prefab_may_hold_one() {
    let (mut registry, mut world) = (Registry::new(), World::new());
    registry.component::<Sparse>("sparse").component::<NeedsDense>("needs");
    let prefab = registry.prefab(r#"{ "components": { "sparse": 4, "needs": 5 } }"#).unwrap();
    let (plain, covered) = (world.spawn_prefab(&prefab, ()), world.spawn_prefab(&prefab, Sparse(6)));
    let query = world.query::<(&Sparse, &NeedsDense, &Dense)>();
    assert_eq!(
        [plain, covered].map(|it| query.get(it).map(|(a, b, c)| [a.0, b.0, c.0])),
        [Ok([4, 5, 8]), Ok([6, 5, 8])]
    );
}
