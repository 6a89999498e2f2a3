//! Random programs that are saved and loaded after every tick end as their unbroken runs do.

use crate::support::{eager, seeds};
use ecs::prelude::*;
use ecs::{DespawnOnExit, On, Plugin, Random, ScheduleBuilder, Single, State, every, in_state};
use fastrand::Rng;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::time::Duration;

#[derive(Component, Serialize, Deserialize, Clone)]
#[require(Sprite)]
struct Unit(u32);

#[derive(Component, Serialize, Deserialize, Clone, PartialEq, Eq, Hash)]
#[component(sparse)]
struct Burning(u32);

#[derive(Component, Serialize, Deserialize, Clone)]
struct Tank;

#[derive(Component, Default)]
#[component(transient)]
struct Sprite;

#[derive(Relation, Serialize, Deserialize, Clone)]
struct Likes(u32);

#[derive(Relation, Serialize, Deserialize, Clone)]
#[relation(one_to_one)]
struct Guards;

#[derive(Event, Serialize, Deserialize, Clone)]
struct Ping(u32);

#[derive(Event, Serialize, Deserialize, Clone)]
struct Hit(#[target] Entity, u32);

#[derive(Resource, Serialize, Deserialize, Clone, Default)]
struct Score(u32);

/// A hash of all that the systems have been given, in order.
#[derive(Resource, Serialize, Deserialize, Clone, Default)]
struct Trace(u64);

impl Trace {
    fn add(&mut self, number: impl Into<u64>) {
        self.0 = (self.0 ^ number.into()).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(23) + 1;
    }
}

#[derive(Resource, Default)]
#[resource(transient)]
struct Tanks(BTreeSet<Entity>);

#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
enum Mode {
    Menu,
    Playing,
    Paused,
}
const MODES: [Mode; 3] = [Mode::Menu, Mode::Playing, Mode::Paused];

/// A sub-state of `Mode::Playing`.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
struct Wave(u8);

struct Rules;

impl Plugin for Rules {
    fn prepare(&self, world: &mut World) {
        world.init_resource::<Trace>();
        world.init_resource::<Score>();
        world.init_resource::<Tanks>();
        world.on_insert::<Tank>(|hook, tank, _| {
            hook.resource_mut::<Tanks>().0.insert(tank);
            hook.resource_mut::<Score>().0 += 5;
            hook.send_event(Ping(tank.index()));
            let mut commands = hook.commands();
            let turret = commands.spawn(Unit(1));
            commands.relate(turret, tank, ChildOf);
            commands.insert(tank, Burning(3));
        });
        world.on_discard::<Tank>(|hook, tank, _| {
            hook.resource_mut::<Tanks>().0.remove(&tank);
            hook.commands().spawn(Burning(2));
        });
    }

    fn register(&self, registry: &mut Registry) {
        registry.component::<Unit>("unit").component::<Burning>("burning").component::<Tank>("tank");
        registry.relation::<Likes>("likes").resource::<Score>("score").resource::<Trace>("trace");
        registry.state::<Mode>("mode").state::<bool>("night").state::<Wave>("wave").relation::<Guards>("guards");
    }
}

#[exclusive]
fn spawn(mut commands: Commands, mut random: Random, units: Query<Entity, With<Unit>>) {
    let new = commands.spawn(Unit(random.u32()));
    match random.range(0..4) {
        0 => commands.insert(new, Tank),
        1 => commands.insert(new, DespawnOnExit(MODES[random.range(0..3)])),
        _ => units.iter().take(1).for_each(|other| commands.relate(new, other, Likes(random.u32()))),
    }
}

#[system]
fn act(entity: Entity, mut unit: Mut<Unit>, mut random: Random, mut commands: Commands, mut hits: EventWriter<Hit>) {
    match random.range(0..16) {
        0 => commands.despawn(entity),
        1 => commands.insert(entity, Burning(unit.0)),
        2 => commands.remove::<Burning>(entity),
        3 => commands.remove::<Tank>(entity),
        4 | 5 => unit.0 ^= 1,
        6 => hits.write(Hit(entity, unit.0)),
        _ => {}
    }
}

#[exclusive]
fn shout(mut pings: EventWriter<Ping>, mut count: Local<u32>) {
    *count += 1;
    pings.write(Ping(*count));
}

#[exclusive]
fn listen(pings: EventReader<Ping>, mut heard: Local<Vec<u32>>, mut trace: ResMut<Trace>) {
    heard.extend(pings.read().map(|ping| ping.0));
    heard.iter().for_each(|&number| trace.add(number));
}

#[system]
fn suffer(unit: &mut Unit, hit: On<Hit>) {
    unit.0 = unit.0.rotate_left(1) ^ hit.1;
}

#[system(Added<Unit>)]
fn greet(entity: Entity, mut trace: ResMut<Trace>) {
    trace.add(entity.to_bits());
}

#[system(Or<(Changed<Unit>, Added<Burning>)>)]
fn watch(entity: Entity, mut trace: ResMut<Trace>) {
    trace.add(!entity.to_bits());
}

#[system(Changed<Burning>)]
fn smoulder(burning: &mut Burning, mut score: ResMut<Score>) {
    burning.0 /= 2;
    score.0 ^= burning.0 & 7;
}

#[exclusive]
fn mourn(
    units: RemovedComponents<Unit>,
    fires: RemovedComponents<Burning>,
    likes: RemovedRelations<Likes>,
    mut trace: ResMut<Trace>,
) {
    units.read().chain(fires.read()).for_each(|entity| trace.add(entity.to_bits()));
    likes.read().for_each(|(.., likes)| trace.add(likes.0));
}

#[exclusive]
fn read_news(score: Res<Score>, mode: Res<State<Mode>>, time: Res<Time>, mut trace: ResMut<Trace>) {
    [score.is_added(), score.is_changed(), mode.is_changed()].into_iter().for_each(|it| trace.add(it));
    trace.add(time.frame());
    trace.add(time.overstep_fraction().to_bits());
}

#[exclusive]
fn count_sprites(sprites: Query<&Sprite>, tanks: Res<Tanks>, mut trace: ResMut<Trace>) {
    trace.add(sprites.iter().count() as u64);
    tanks.0.iter().for_each(|tank| trace.add(tank.to_bits()));
}

#[exclusive]
fn switch(mut mode: ResMut<State<Mode>>, mut night: ResMut<State<bool>>, mut random: Random) {
    match random.range(0..6) {
        at @ 0..3 => mode.set(MODES[at]),
        3 => night.set(random.chance(0.5)),
        _ => {}
    }
}

#[exclusive]
fn next_wave(wave: Option<ResMut<State<Wave>>>, mut random: Random, mut commands: Commands) {
    wave.into_iter().for_each(|mut wave| wave.set(Wave(random.range(0..2))));
    commands.spawn((Unit(2), DespawnOnExit(Wave(0))));
}

#[exclusive]
fn bend_time(mut time: ResMut<Time>, mut random: Random, mut trace: ResMut<Trace>) {
    trace.add(time.real_delta().subsec_nanos() + time.delta().subsec_nanos());
    match random.range(0..5) {
        0 => time.pause(),
        1 => time.set_scale(random.range(0.5..2.0)),
        _ => time.unpause(),
    }
}

#[system]
fn guard(entity: Entity, unit: Ref<Unit>, fires: Index<Burning>, mut commands: Commands, mut trace: ResMut<Trace>) {
    [unit.is_added(), unit.is_changed()].into_iter().for_each(|it| trace.add(it));
    for fire in fires.get(&Burning(unit.0 % 4)).filter(|&fire| fire != entity) {
        trace.add(fire.to_bits());
        commands.relate(entity, fire, Guards);
    }
}

#[exclusive]
fn stumble(mut random: Random) -> Result<(), String> {
    if random.chance(0.25) { Err("stumbled".into()) } else { Ok(()) }
}

#[exclusive]
#[allow(clippy::type_complexity)]
fn inspect(
    tank: Option<Single<Entity, (With<Tank>, Added<Tank>, With<DespawnOnExit<bool>>)>>,
    world: &World,
    mut sum: Local<usize>,
) {
    *sum += world.len() + usize::from(tank.is_some());
}

#[exclusive]
fn has_news(pings: EventReader<Ping>, changed: Query<(), Changed<Burning>>, mut calls: Local<u8>) -> bool {
    *calls += 1;
    !pings.is_empty() || !changed.is_empty() || calls.is_multiple_of(3)
}

fn system(rng: &mut Rng) -> Systems {
    let all = [
        spawn.into_systems(),
        spawn.into_systems(),
        act.into_systems(),
        shout.into_systems(),
        listen.into_systems(),
        suffer.into_systems(),
        greet.into_systems(),
        watch.into_systems(),
        smoulder.into_systems(),
        mourn.into_systems(),
        read_news.into_systems(),
        count_sprites.into_systems(),
        switch.into_systems(),
        next_wave.into_systems(),
        bend_time.into_systems(),
        guard.into_systems(),
        stumble.into_systems(),
        inspect.into_systems(),
    ];
    let mut system = rng.choice(all).unwrap();
    for _ in 0..rng.usize(0..3) {
        let (mode, period) = (in_state(MODES[rng.usize(..3)]), every(Duration::from_millis(rng.u64(1..40))));
        system = match rng.u8(0..9) {
            0 => system.run_if(mode),
            1 => system.run_if(not(mode)),
            2 => system.run_if(period),
            3 => system.run_if(not(mode).and(period).or(in_state(true))),
            4 => system.run_if(has_news),
            5 => system.active_if(not(mode)),
            6 => system.run_if(in_state(Wave(0)).or(resource_changed::<Score>)),
            _ => system,
        };
    }
    system
}

fn program(rng: &mut Rng) -> ScheduleBuilder {
    let mut builder = eager(1)
        .plugin(Rules)
        .state(Mode::Menu)
        .state(false)
        .sub_state(Mode::Playing, Wave(0))
        .fixed_step(Duration::from_millis(rng.u64(5..30)));
    for _ in 0..rng.usize(8..24) {
        let (system, mode) = (system(rng), MODES[rng.usize(..3)]);
        builder = match rng.u8(0..12) {
            0 => builder.on_enter(mode, system),
            1 => builder.on_exit(mode, system),
            2 => builder.on_enter(true, system),
            3 => builder.on_enter(Wave(0), system),
            4 => builder.on_exit(Wave(rng.u8(0..2)), system),
            _ => builder.add_to(
                rng.choice([Stage::Startup, Stage::First, Stage::FixedUpdate, Stage::Update, Stage::Last]).unwrap(),
                system,
            ),
        };
    }
    builder
}

/// What becomes of a game between two ticks.
#[derive(Clone, Copy, PartialEq, Debug)]
enum Break {
    None,
    SaveAndLoad,
    /// Also a few ticks of another future after the load, and a restore. The game has one schedule.
    AlsoRollBack,
}

/// The world's hashes after each tick, and whether that failed.
fn run(seed: u64, between_ticks: Break) -> Vec<(u64, u64, bool)> {
    let mut rng = Rng::with_seed(seed);
    let builders: Vec<_> = (0..=seed % 2).map(|_| program(&mut rng)).collect();
    let build = || builders.iter().map(|builder| builder.clone().build().unwrap()).collect::<Vec<_>>();
    let (mut world, mut schedules, mut registry, mut hashes) = (World::new(), build(), Registry::new(), Vec::new());
    schedules[0].register(&mut registry);
    for tick in 0..30 {
        // A save knows only the schedules that have ticked.
        let is_known = tick == 0 || tick >= builders.len();
        if between_ticks != Break::None && is_known {
            world = registry.load(&registry.save(&world).unwrap()).unwrap();
            schedules = build();
        }
        if between_ticks == Break::AlsoRollBack {
            let snapshot = schedules[0].snapshot(&mut world).unwrap();
            world.spawn((Unit(0), Tank));
            (0..2).for_each(|_| _ = schedules[0].tick(&mut world, Duration::from_millis(17)));
            schedules[0].restore(&mut world, &snapshot).unwrap();
        }
        if rng.u8(0..4) == 0 {
            world.send_event(Ping(rng.u32(..)));
            world.spawn(Burning(rng.u32(..)));
            world.run(shout).unwrap();
        }
        let turn = if tick < builders.len() { tick } else { rng.usize(..builders.len()) };
        let result = schedules[turn].tick(&mut world, Duration::from_millis(rng.u64(0..25)));
        hashes.push((registry.checksum(&world).unwrap(), registry.fingerprint(&world).unwrap(), result.is_ok()));
    }
    hashes
}

#[test]
fn a_game_that_is_saved_and_loaded_after_every_tick_ends_as_the_unbroken_one() {
    for seed in seeds(40) {
        let unbroken = run(seed, Break::None);
        for &kind in &[Break::SaveAndLoad, Break::AlsoRollBack][..2 - seed as usize % 2] {
            let parted_at = run(seed, kind).iter().zip(&unbroken).position(|(a, b)| a != b);
            assert_eq!(parted_at, None, "seed {seed} with {kind:?}");
        }
    }
}
