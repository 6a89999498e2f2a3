//! The systems run in a chain on the single-threaded executor, and their commands at its end. Nothing reads Bevy's
//! change ticks, so the large loops leave them alone.

use super::*;
use bench_kit::jobs::colony::Outcome;
use bench_kit::jobs::{Digest, checksum};
use bench_kit::{Contestant, Setup, contestant};
use bevy_ecs::batching::BatchingStrategy;
use bevy_ecs::prelude::*;
use bevy_ecs::query::{IterQueryData, QueryFilter};
use bevy_ecs::schedule::{ScheduleBuildSettings, SingleThreadedExecutor};
use bevy_tasks::{ComputeTaskPool, TaskPoolBuilder};

#[derive(Resource)]
struct Rules {
    game: Game<Entity>,
    is_threaded: bool,
}

#[derive(Message)]
struct Hit(Entity, f32);

type UnitPlaces<'w, 's> = Query<'w, 's, &'static Transform, With<Unit>>;

impl Rules {
    #[inline(always)]
    fn each<'s, D: IterQueryData, F: QueryFilter>(
        &self,
        query: &mut Query<'_, 's, D, F>,
        body: impl Fn(D::Item<'_, 's>) + Send + Sync + Clone,
    ) {
        match self.is_threaded {
            true => query.par_iter_mut().batching_strategy(BatchingStrategy::fixed(BATCH)).for_each(body),
            false => query.iter_mut().for_each(body),
        }
    }
}

fn apply_input(mut rules: ResMut<Rules>, mut orders: Query<&mut Order>, mut commands: Commands) {
    match rules.game.begin_step() {
        Some(Input::Move(to)) => {
            rules.game.sent_units().for_each(|unit| _ = orders.get_mut(unit).map(|mut it| *it = Order::MoveTo(to)));
        }
        Some(Input::Toggle(pos)) => commands.queue(move |world: &mut World| {
            let mut smelters = world.query::<(&Transform, &mut Smelter<Entity>)>();
            smelters.iter_mut(world).for_each(|(at, mut smelter)| smelter.is_on ^= at.pos == pos);
        }),
        None => {}
    }
}

fn remember(mut all: Query<(&Transform, &mut Previous)>) {
    for (places, mut previous) in all.contiguous_iter_mut().expect("they are in tables") {
        places.iter().zip(previous.bypass_change_detection()).for_each(|(at, previous)| previous.0 = *at);
    }
}

type Neighbour = (&'static Transform, &'static Unit, &'static Velocity, &'static Faction);

fn sort_crowd(
    soldiers: Query<Neighbour, With<Armed<Entity>>>,
    workers: Query<Neighbour, With<Worker<Entity>>>,
    mut rules: ResMut<Rules>,
) {
    let units = soldiers.iter().chain(&workers);
    rules.game.crowd.build(units.map(|(at, unit, velocity, faction)| (at.pos, (unit.0, velocity.0, *faction))));
}

fn sum_flocks(mut units: Query<(&Unit, &Transform, &Faction, &mut Flock)>, rules: Res<Rules>) {
    rules.each(&mut units, |(unit, at, faction, mut flock)| {
        *flock.bypass_change_detection() = sum_neighbours(unit, at.pos, *faction, &rules.game.crowd);
    });
}

fn steer_units(mut units: Query<(&Transform, &Faction, &Order, &Flock, &mut Velocity)>, rules: Res<Rules>) {
    let map = &rules.game.map;
    rules.each(&mut units, |(at, faction, order, flock, mut velocity)| {
        steer(at.pos, *faction, order, flock, &mut velocity.bypass_change_detection().0, map);
    });
}

fn walk_units(mut units: Query<(&mut Transform, &Velocity)>, rules: Res<Rules>) {
    let map = &rules.game.map;
    rules.each(&mut units, |(mut at, velocity)| walk(at.bypass_change_detection(), velocity.0, map));
}

fn carry_turrets(
    mut turrets: Query<(&Mount<Entity>, &mut Transform), Without<Unit>>,
    units: UnitPlaces,
    rules: Res<Rules>,
) {
    rules.each(&mut turrets, |(mount, mut at)| {
        let unit = units.get(mount.unit).expect("a turret dies with its unit");
        *at.bypass_change_detection() = propagate(mount.local, *unit);
    });
}

fn sort_armies(units: Query<(&Transform, &Unit, Entity, &Faction)>, mut rules: ResMut<Rules>) {
    for (army, side) in rules.game.armies.iter_mut().zip(0..) {
        army.build(units.iter().filter(|it| it.3.0 == side).map(|(at, unit, entity, _)| (at.pos, (unit.0, entity))));
    }
}

fn find_targets(mut turrets: Query<(&Transform, &Faction, &mut Turret<Entity>)>, units: UnitPlaces, rules: Res<Rules>) {
    let place_of = |unit| units.get(unit).ok().map(|at| at.pos);
    rules.each(&mut turrets, |(at, faction, mut turret)| {
        let enemies = &rules.game.armies[usize::from(faction.0 == 0)];
        acquire(at.pos, &mut turret.bypass_change_detection().target, enemies, place_of);
    });
}

fn aim_turrets(
    mut turrets: Query<(&Transform, &Turret<Entity>, &mut Mount<Entity>)>,
    units: UnitPlaces,
    rules: Res<Rules>,
) {
    rules.each(&mut turrets, |(at, turret, mut mount)| {
        if let Some(target) = turret.target.and_then(|unit| units.get(unit).ok()) {
            aim(at, &mut mount.bypass_change_detection().local, target.pos);
        }
    });
}

fn shoot(mut turrets: Query<(&Transform, &Faction, &mut Turret<Entity>)>, rules: Res<Rules>, mut commands: Commands) {
    let (key, mut shots) = (rules.game.key(rules.game.fire_key), Vec::new());
    turrets.iter_mut().for_each(|(at, faction, mut turret)| {
        shots.extend(fire(turret.bypass_change_detection(), key).map(|shot| (shot, *faction, *at, Previous(*at))));
    });
    commands.spawn_batch(shots);
}

fn fly_shots(
    mut shots: Query<(Entity, &mut Transform, &mut Projectile<Entity>), Without<Unit>>,
    units: UnitPlaces,
    mut hits: MessageWriter<Hit>,
    mut commands: Commands,
) {
    shots.iter_mut().for_each(|(entity, mut at, mut shot)| {
        let target = units.get(shot.target).ok().map(|at| at.pos);
        let flight = fly(&mut at.bypass_change_detection().pos, shot.bypass_change_detection(), target);
        if flight == Flight::Hits {
            hits.write(Hit(shot.target, shot.damage));
        }
        if flight != Flight::GoesOn {
            commands.entity(entity).despawn();
        }
    });
}

fn hurt(mut hits: ResMut<Messages<Hit>>, mut victims: Query<&mut Health>) {
    hits.drain().for_each(|Hit(victim, damage)| victims.get_mut(victim).expect("it was just seen").0 -= damage);
}

fn work(
    mut workers: Query<(&Transform, &Health, &mut Worker<Entity>, &mut Order)>,
    mut ore: Query<(Entity, &Transform, &mut OnGround)>,
    mut smelters: Query<(Entity, &Transform, &mut Smelter<Entity>)>,
    mut rules: ResMut<Rules>,
    mut commands: Commands,
) {
    let free: Vec<_> = ore.iter().filter(|it| !it.2.is_reserved).map(|(item, at, _)| (item, at.pos)).collect();
    let working: Vec<_> = smelters.iter().filter(|it| it.2.is_on).map(|(smelter, at, _)| (smelter, at.pos)).collect();
    for (at, health, mut worker, mut order) in &mut workers {
        match *worker {
            Worker::Idle if health.0 <= 0.0 => {}
            Worker::Idle => {
                let Some((item, _)) = nearest(&free, at.pos, 120.0) else { continue };
                if !std::mem::replace(&mut ore.get_mut(item).expect("it is listed").2.is_reserved, true) {
                    *worker = Worker::Fetching(item);
                }
            }
            Worker::Fetching(item) => {
                let to = ore.get(item).expect("it is reserved").1.pos;
                *order = Order::MoveTo(to);
                if at.pos.distance(to) < 1.5 {
                    commands.entity(item).remove::<(OnGround, Transform)>();
                    *worker = Worker::Carrying(item);
                }
            }
            Worker::Carrying(item) => {
                let Some((smelter, to)) = nearest(&working, at.pos, 150.0) else { continue };
                *order = Order::MoveTo(to);
                if at.pos.distance(to) < 2.0 {
                    (*order, rules.game.delivered) = (Order::Hold, rules.game.delivered + 1);
                    if health.0 > 0.0 {
                        smelters.get_mut(smelter).expect("it is listed").2.stock.push(item);
                        *worker = Worker::Idle;
                    }
                }
            }
        }
    }
}

/// It comes before `work`, since what is delivered in a step waits for the next.
fn smelt(mut smelters: Query<&mut Smelter<Entity>>, mut items: Query<&mut Item>, mut rules: ResMut<Rules>) {
    for mut smelter in &mut smelters {
        if smelter.is_on
            && smelter.work.tick()
            && let Some(&ore) = smelter.stock.iter().find(|&&item| items.get(item).is_ok_and(|it| *it == Item::Ore))
        {
            *items.get_mut(ore).expect("it was just found") = Item::Ingot;
            rules.game.ingots += 1;
        }
    }
}

fn die(
    units: Query<(Entity, &Health)>,
    links: Query<AnyOf<(&Armed<Entity>, &Worker<Entity>)>>,
    mut rules: ResMut<Rules>,
    mut commands: Commands,
) {
    units.iter().filter(|(_, health)| health.0 <= 0.0).for_each(|(unit, _)| {
        match links.get(unit).expect("it is a soldier or a worker") {
            (Some(&Armed(part)), _) | (_, Some(&Worker::Carrying(part))) => commands.entity(part).despawn(),
            (_, Some(&Worker::Fetching(item))) => _ = commands.entity(item).insert(OnGround { is_reserved: false }),
            _ => {}
        }
        commands.entity(unit).despawn();
        rules.game.kills += 1;
    });
}

fn dig_ore(mut mines: Query<&mut Mine>, rules: Res<Rules>, mut commands: Commands) {
    for at in mines.iter_mut().filter_map(|mut mine| dig(&mut mine, rules.game.key(rules.game.dig_key))) {
        commands.spawn((Item::Ore, OnGround { is_reserved: false }, at, Previous::default()));
    }
}

fn new_world(setup: Setup) -> World {
    let (mut world, (mut game, recruits, works)) = (World::new(), Game::new(setup.entities));
    for Recruit(bundle, reload) in recruits {
        let (faction, unit) = (bundle.1, world.spawn(bundle).id());
        game.units.push(unit);
        if let Some(reload) = reload {
            let (turret, mount) = (Turret::<Entity> { reload, target: None }, Mount { unit, local: MOUNTED });
            let turret = world.spawn((turret, mount, faction, Transform::default(), Previous::default())).id();
            world.entity_mut(unit).insert(Armed(turret));
        } else {
            world.entity_mut(unit).insert(Worker::<Entity>::Idle);
        }
    }
    for Works(work, at, mine) in works {
        world.spawn((Smelter::<Entity> { work, is_on: true, stock: Vec::new() }, at, Previous::default()));
        world.spawn((Transform::on(mine.tile), Previous::default(), mine));
    }
    world.insert_resource(Rules { game, is_threaded: setup.threads > 1 });
    world.init_resource::<Messages<Hit>>();
    world
}

fn outcome(world: &mut World) -> Outcome {
    fn poses<T: Component>(world: &mut World) -> u64 {
        checksum(world.query_filtered::<&Transform, With<T>>().iter(world).map(Transform::digest))
    }
    let Game { kills, delivered, ingots, .. } = world.resource::<Rules>().game;
    Outcome {
        units: checksum(world.query::<(&Transform, &Health)>().iter(world).map(|(at, health)| (at.digest(), health.0))),
        turrets: poses::<Turret<Entity>>(world),
        projectiles: poses::<Projectile<Entity>>(world),
        ore: poses::<Item>(world),
        counts: [kills, delivered, ingots],
    }
}

pub(crate) fn colony(setup: Setup) -> Box<dyn Contestant> {
    if setup.threads > 1 {
        ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(setup.threads).build());
    }
    let (mut world, mut schedule) = (new_world(setup), Schedule::default());
    let moving = (apply_input, remember, sort_crowd, sum_flocks, steer_units, walk_units, carry_turrets).chain();
    let fighting = (sort_armies, find_targets, aim_turrets, shoot, fly_shots, hurt).chain();
    schedule
        .set_build_settings(ScheduleBuildSettings { auto_insert_apply_deferred: false, ..Default::default() })
        .set_executor(SingleThreadedExecutor::new())
        .add_systems((moving, fighting, smelt, work, die, dig_ore).chain());
    schedule.run(&mut world);
    contestant(world, move |world| schedule.run(world), |world| outcome(world).digest())
}
