//! After a restore, the ticks are those of a run that never left.

use super::{Notes, Sprite, take_notes};
use crate::support::{A, B, Likes, Ping, Tag, eager, seeds};
use ecs::prelude::*;
use ecs::{DespawnOnExit, Near, On, Point, Random, ScheduleBuilder, State, SystemParam, every};
use fastrand::Rng;
use std::fmt::Debug;
use std::time::Duration;

#[derive(Component, Clone, Copy, Debug)]
#[component(split)]
struct Place([f32; 2]);

impl Point for Place {
    type Coords = [f32; 2];
    fn coords(&self) -> [f32; 2] {
        self.0
    }
}

#[derive(Component, Clone, Debug)]
#[component(sparse)]
struct Burning(String);

#[derive(Relation, Clone, Debug)]
#[relation(on_target_despawn = keep)]
struct Remembers(#[allow(dead_code)] Vec<u32>);

#[derive(Resource, Clone, Debug)]
struct Score(u32);

#[derive(Event, Clone, Debug)]
struct Hit(#[target] Entity);

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
struct Level(u8);

#[derive(SystemParam)]
struct Diary<'w> {
    notes: ResMut<'w, Notes>,
    entries: Local<'w, u32>,
}

impl Diary<'_> {
    fn note(&mut self, what: impl Debug) {
        *self.entries += 1;
        self.notes.0.push(format!("{} {what:?}", *self.entries));
    }
}

#[exclusive]
fn setup(mut commands: Commands, mut diary: Diary) {
    commands.spawn((A(7), DespawnOnExit(Level(0))));
    diary.note("setup");
}

#[exclusive]
fn hear(pings: EventReader<Ping>, mut diary: Diary) {
    diary.note(pings.read().collect::<Vec<_>>());
}

#[system(F)]
fn see<F: ecs::QueryFilter>(entity: Entity, mut diary: Diary) {
    diary.note(entity);
}

#[exclusive]
fn mourn(a: RemovedComponents<A>, fires: RemovedComponents<Burning>, likes: RemovedRelations<Likes>, mut diary: Diary) {
    diary.note((a.read().chain(fires.read()).collect::<Vec<_>>(), likes.read().collect::<Vec<_>>()));
}

#[exclusive]
fn judge(score: Option<Res<Score>>, level: Res<State<Level>>, time: Res<Time>, mut diary: Diary) {
    diary.note((score.map(|it| (it.0, it.is_added(), it.is_changed())), level.is_changed(), *time));
}

#[system]
fn act(entity: Entity, mut a: Mut<A>, mut random: Random, mut commands: Commands, mut hits: EventWriter<Hit>) {
    match random.range(0..40) {
        0 => commands.despawn(entity),
        1 => _ = commands.spawn((A(0), Place([random.f32() * 4.0, 0.0]))),
        2 => commands.insert(entity, Burning(a.0.to_string())),
        3 => commands.remove::<Burning>(entity),
        4 => commands.send_event(Ping(a.0)),
        5 => hits.write(Hit(entity)),
        6..10 => a.0 += 1,
        _ => {}
    }
}

#[system]
fn hurt(a: &mut A, _: On<Hit>, fire: Option<&mut Burning>) {
    a.0 += 100;
    fire.into_iter().for_each(|fire| fire.0.push('!'));
}

#[for_each_pair(Near<Place>, within = 1.0)]
fn jostle(at: &mut Place, #[target] other: &Place) {
    at.0[1] += (at.0[0] - other.0[0]) * 0.1;
}

#[for_each_pair(Likes)]
fn admire(a: &mut A, #[target] other: &A, #[pair] likes: &mut Likes) {
    (a.0, likes.0) = (a.0 ^ other.0 & 1, likes.0 + 1);
}

#[exclusive]
fn is_third(mut count: Local<u8>) -> bool {
    *count = (*count + 1) % 3;
    *count == 0
}

#[exclusive]
fn has_news(added: Query<(), Added<B>>) -> bool {
    !added.is_empty()
}

fn random_schedule(rng: &mut Rng, threads: usize) -> Schedule {
    let builder = eager(threads).fixed_step(Duration::from_millis(7)).state(Level(0));
    let builder = builder.add_to(Stage::Startup, setup).on_enter(Level(1), see::<Added<A>>);
    let add = |builder: ScheduleBuilder, _| {
        let all = [
            hear.into_systems(),
            see::<Added<A>>.into_systems(),
            see::<Changed<A>>.into_systems(),
            see::<Or<(Changed<Burning>, Added<Tag>)>>.into_systems(),
            see::<Changed<Place>>.into_systems(),
            mourn.into_systems(),
            judge.into_systems(),
            (act, hurt).into_systems(),
            (jostle, admire).into_systems(),
        ];
        let system = rng.choice(all).unwrap();
        let system = match rng.u8(..7) {
            0 => system.run_if(is_third),
            1 => system.active_if(is_third),
            2 => system.run_if(has_news),
            3 => system.run_if(every(Duration::from_millis(45))),
            _ => system,
        };
        builder.add_to(rng.choice([Stage::PreUpdate, Stage::FixedUpdate, Stage::Update, Stage::Last]).unwrap(), system)
    };
    (0..14).fold(builder, add).build().unwrap()
}

fn edit(world: &mut World, rng: &mut Rng) {
    let all: Vec<Entity> = world.query::<Entity>().iter().collect();
    let [entity, other] = [(); 2].map(|()| rng.choice(&all).copied().unwrap_or(Entity::PLACEHOLDER));
    match rng.u8(..17) {
        0 => _ = world.spawn_batch((0..rng.u32(..90)).map(A)),
        1 => _ = world.spawn((A(1), Place([rng.f32(), 0.0]), Burning("new".into()))),
        2 => _ = world.despawn(entity),
        3 => _ = world.insert(entity, B(rng.u32(..9))),
        4 => _ = world.insert(entity, Tag),
        5 => _ = world.insert(entity, Name::new("named")),
        6 => _ = world.remove::<A>(entity),
        7 => _ = world.relate(entity, other, Likes(0)),
        8 => _ = world.relate(entity, other, Remembers(vec![rng.u32(..9)])),
        9 => _ = world.relate(entity, other, ChildOf),
        10 => world.send_event(Ping(rng.u32(..9))),
        11 => world.insert_resource(Score(rng.u32(..9))),
        12 => _ = world.remove_resource::<Score>(),
        13 => world.get_resource_mut::<State<Level>>().into_iter().for_each(|mut level| level.set(Level(rng.u8(..2)))),
        14 => world.get_mut::<A>(entity).into_iter().for_each(|mut a| a.0 += 1),
        15 => world.shrink_to_fit(),
        _ => all.iter().take(25).for_each(|&other| _ = world.relate(entity, other, Likes(1))),
    }
}

/// Ticks with edits before and after, and returns all that the systems and the world showed.
fn play(schedule: &mut Schedule, world: &mut World, seed: u64) -> Vec<String> {
    let (mut rng, mut shown) = (Rng::with_seed(seed), Vec::new());
    for _ in 0..rng.u8(..5) {
        (0..rng.u8(..6)).for_each(|_| edit(world, &mut rng));
        schedule.tick(world, Duration::from_millis(rng.u64(..20))).unwrap();
        (0..rng.u8(..3)).for_each(|_| edit(world, &mut rng));
        shown.append(&mut take_notes(world));
        let rows = world.query::<(Entity, Option<&A>, Option<&B>, Option<&Place>, Option<&Burning>, Option<&Name>)>();
        shown.extend(rows.iter().map(|row| {
            let (likes, memories) = (world.pairs::<Likes>(), world.pairs::<Remembers>());
            let pairs = (
                Vec::from_iter(likes.targets(row.0).chain(likes.sources(row.0))),
                Vec::from_iter(memories.targets(row.0)),
            );
            format!("{row:?} {pairs:?} {:?}", Vec::from_iter(world.pairs::<ChildOf>().sources(row.0)))
        }));
        shown.push(format!("{:?} {}", Vec::from_iter(world.events::<Ping>()), world.archetypes().len()));
    }
    shown
}

#[test]
fn nothing_of_an_abandoned_future_shows() {
    let mut compared = 0;
    for seed in seeds(40) {
        let start = |threads| {
            let (mut world, mut schedule) = (World::new(), random_schedule(&mut Rng::with_seed(seed), threads));
            world.init_resource::<Notes>();
            schedule.snapshot(&mut world).unwrap();
            (world, schedule)
        };
        let ((mut steady, mut steady_schedule), (mut world, mut schedule)) = (start(1), start(1 + seed as usize % 3));
        let (mut rng, mut before) = (Rng::with_seed(!seed), schedule.snapshot(&mut world).unwrap());
        for _ in 0..6 {
            schedule.snapshot_into(&mut world, &mut before).unwrap();
            let (real, expected) = (rng.u64(..), &mut Vec::new());
            *expected = play(&mut steady_schedule, &mut steady, real);
            let mut detour = |schedule: &mut Schedule, world: &mut World| {
                play(schedule, world, rng.u64(..));
                let culled: Vec<_> = world.query::<Entity>().iter().filter(|_| rng.bool()).collect();
                culled.into_iter().for_each(|entity| _ = world.insert(entity, Sprite("")));
            };
            detour(&mut schedule, &mut world);
            schedule.restore(&mut world, &before).unwrap();
            assert_eq!(play(&mut schedule, &mut world, real), *expected, "seed {seed}");

            // Back again, another way, and then forth.
            let after = schedule.snapshot(&mut world).unwrap();
            schedule.restore(&mut world, &before).unwrap();
            detour(&mut schedule, &mut world);
            schedule.restore(&mut world, &after).unwrap();
            compared += expected.len();
        }
    }
    assert!(compared > 1000);
}
