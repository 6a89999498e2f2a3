//! The rules that look entities up while they write are systems, and the others are direct queries around the tick.

use super::lists::Lists;
use super::*;
use crate::sky::checksum;
use bench_kit::jobs::Digest;
use bench_kit::jobs::colony::Outcome;
use bench_kit::{Contestant, Setup, contestant};
use rayon::prelude::*;
use sky_ecs::{EntityId, EntityView, ResMut, Update, View, With, World};
use std::mem::replace;

/// The transform of a turret or a projectile. A system cannot look up a unit's if it writes others of that type.
#[derive(Default)]
struct Pose(Transform);

struct Colony {
    game: Game<EntityId>,
    pool: Option<rayon::ThreadPool>,
    lists: Lists<EntityId>,
    shots: Vec<(Projectile<EntityId>, Faction, Pose, Previous)>,
}

/// With a pool, rayon splits each chunk. The library's own parallel queries keep so few entities on one thread.
macro_rules! each {
    ($query:expr, $pool:expr, |$($part:ident),+| $body:expr) => {
        match $pool {
            None => $query.for_each(|$($part),+| $body),
            Some(pool) => $query.for_each_chunk(|$($part),+| {
                pool.install(|| ($($part),+).into_par_iter().with_max_len(BATCH).for_each(|($($part),+)| $body));
            }),
        }
    };
}

fn fight(
    turrets: View<(&mut Pose, &Faction, &mut Turret<EntityId>, &mut Mount<EntityId>)>,
    units: EntityView<&Transform>,
    mut colony: ResMut<Colony>,
) {
    let Colony { game, pool, shots, .. } = &mut *colony;
    let place_of = |unit| units.get(unit).map(|at| at.pos);
    // Lookups cannot be shared between threads, so lost targets are dropped before the search.
    turrets.for_each(|at, _, turret, mount| {
        at.0 = propagate(mount.local, *units.get(mount.unit).expect("a turret dies with its unit"));
        turret.target.take_if(|target| !is_in_range(at.0.pos, place_of(*target)));
    });
    each!(turrets, pool, |at, faction, turret, _mount| if turret.target.is_none() {
        acquire(at.0.pos, &mut turret.target, &game.armies[usize::from(faction.0 == 0)], |_| None);
    });
    turrets.for_each(|at, _, turret, mount| {
        turret.target.and_then(place_of).into_iter().for_each(|target| aim(&at.0, &mut mount.local, target));
    });
    let key = game.key(game.fire_key);
    turrets.for_each(|at, faction, turret, _| {
        shots.extend(fire(turret, key).map(|shot| (shot, *faction, Pose(at.0), Previous(at.0))));
    });
}

fn fly_shots(
    shots: View<(&mut Pose, &mut Projectile<EntityId>)>,
    units: EntityView<&Transform>,
    mut victims: EntityView<&mut Health>,
    mut colony: ResMut<Colony>,
) {
    shots.for_each_with_entity(|entity, at, shot| {
        let flight = fly(&mut at.0.pos, shot, units.get(shot.target).map(|at| at.pos));
        if flight == Flight::Hits {
            victims.get_mut(shot.target).expect("it was just seen").0 -= shot.damage;
        }
        colony.lists.spent.extend((flight != Flight::GoesOn).then_some(entity));
    });
}

fn work(
    workers: View<(&Transform, &Health, &mut Worker<EntityId>, &mut Order)>,
    mut ore: EntityView<(&Transform, &mut OnGround)>,
    mut colony: ResMut<Colony>,
) {
    let Colony { game, lists, .. } = &mut *colony;
    workers.for_each(|at, health, worker, order| {
        lists.work((at, health, worker, order), &mut game.delivered, |item| {
            let (at, ore) = ore.get_mut(item).expect("it is on the ground");
            (at.pos, replace(&mut ore.is_reserved, true))
        });
    });
}

fn smelt(smelters: View<&mut Smelter<EntityId>>, mut items: EntityView<&mut Item>, mut colony: ResMut<Colony>) {
    let Colony { game, lists, .. } = &mut *colony;
    smelters.for_each_with_entity(|entity, smelter| {
        let melt = |item| items.get_mut(item).is_some_and(|item| replace(item, Item::Ingot) == Item::Ore);
        game.ingots += u32::from(lists.smelt(entity, smelter, melt));
    });
    lists.deliveries.clear();
}

impl Colony {
    fn move_units(&mut self, world: &mut World) {
        type Neighbour = (&'static Transform, &'static Unit, &'static Velocity, &'static Faction);
        let Self { game: Game { crowd, map, .. }, pool, .. } = self;
        world.query_mut::<(&Transform, &mut Previous)>().for_each(|at, previous| previous.0 = *at);
        world.query_mut::<(&Pose, &mut Previous)>().for_each(|at, previous| previous.0 = at.0);
        let mut add = |at: &Transform, unit: &Unit, velocity: &Velocity, faction: &Faction| {
            crowd.add(at.pos, (unit.0, velocity.0, *faction));
        };
        world.query::<Neighbour>().filter::<With<Armed<EntityId>>>().for_each(&mut add);
        world.query::<Neighbour>().filter::<With<Worker<EntityId>>>().for_each(add);
        crowd.sort();
        let mut units = world.query_mut::<(&Unit, &Transform, &Faction, &mut Flock)>();
        each!(units, pool, |unit, at, faction, flock| *flock = sum_neighbours(unit, at.pos, *faction, crowd));
        let mut units = world.query_mut::<(&Transform, &Faction, &Order, &Flock, &mut Velocity)>();
        each!(units, pool, |at, side, order, flock, speed| steer(at.pos, *side, order, flock, &mut speed.0, map));
        each!(world.query_mut::<(&mut Transform, &Velocity)>(), pool, |at, velocity| walk(at, velocity.0, map));
    }

    /// Lists what the systems search.
    fn survey(&mut self, world: &World) {
        let Self { game: Game { armies, .. }, lists: Lists { free_ore, smelters, .. }, .. } = self;
        world.query::<(&Transform, &Unit, &Faction)>().for_each_with_entity(|entity, at, unit, faction| {
            armies[usize::from(faction.0)].add(at.pos, (unit.0, entity));
        });
        armies.iter_mut().for_each(Army::sort);
        free_ore.clear();
        let ore = world.query::<(&Transform, &OnGround)>();
        ore.for_each_with_entity(|item, at, ore| free_ore.extend((!ore.is_reserved).then_some((item, at.pos))));
        smelters.clear();
        let all = world.query::<(&Transform, &Smelter<EntityId>)>();
        all.for_each_with_entity(|entity, at, smelter| smelters.extend(smelter.is_on.then_some((entity, at.pos))));
    }

    fn spawn_and_despawn(&mut self, world: &mut World) {
        let Self { game, lists: Lists { spent, dead, dug, picked_up, .. }, shots, .. } = self;
        world.query::<&Health>().for_each_with_entity(|unit, health| dead.extend((health.0 <= 0.0).then_some(unit)));
        game.kills += dead.len() as u32;
        world.query_mut::<&mut Mine>().for_each(|mine| dug.extend(dig(mine, game.key(game.dig_key))));
        world.spawn_batch(shots.drain(..));
        spent.drain(..).for_each(|shot| assert!(world.despawn(shot)));
        picked_up.drain(..).for_each(|item| _ = (world.remove::<OnGround>(item), world.remove::<Transform>(item)));
        for unit in dead.drain(..) {
            match (world.get::<Armed<EntityId>>(unit), world.get::<Worker<EntityId>>(unit)) {
                (Some(&Armed(part)), _) | (_, Some(&Worker::Carrying(part))) => _ = world.despawn(part),
                (_, Some(&Worker::Fetching(item))) => _ = world.insert(item, OnGround { is_reserved: false }),
                _ => {}
            }
            assert!(world.despawn(unit));
        }
        world
            .spawn_batch(dug.drain(..).map(|at| (Item::Ore, OnGround { is_reserved: false }, at, Previous::default())));
    }
}

fn step(world: &mut World) {
    let mut colony = world.remove_resource::<Colony>().expect("the last step put it back");
    let input = colony.game.begin_step();
    if let Some(Input::Move(to)) = input {
        let mut orders = world.accessor_mut::<Order>();
        colony.game.sent_units().for_each(|unit| _ = orders.get_mut(unit).map(|order| *order = Order::MoveTo(to)));
    }
    colony.move_units(world);
    colony.survey(world);
    world.insert_resource(colony);
    crate::sky::tick(world);
    let mut colony = world.remove_resource::<Colony>().expect("it was just inserted");
    if let Some(Input::Toggle(pos)) = input {
        let mut smelters = world.query_mut::<(&Transform, &mut Smelter<EntityId>)>();
        smelters.for_each(|at, smelter| smelter.is_on ^= at.pos == pos);
    }
    colony.spawn_and_despawn(world);
    world.insert_resource(colony);
}

pub(crate) fn colony(setup: Setup) -> Box<dyn Contestant> {
    let (mut world, (mut game, recruits, works)) = (World::new(), Game::new(setup.entities));
    for Recruit(bundle, reload) in recruits {
        let (faction, unit) = (bundle.1, world.spawn(bundle));
        game.units.push(unit);
        if let Some(reload) = reload {
            let (turret, mount) = (Turret::<EntityId> { reload, target: None }, Mount { unit, local: MOUNTED });
            let turret = world.spawn((turret, mount, faction, Pose::default(), Previous::default()));
            world.insert(unit, Armed(turret));
        } else {
            world.insert(unit, Worker::<EntityId>::Idle);
        }
    }
    for Works(work, at, mine) in works {
        world.spawn((Smelter::<EntityId> { work, is_on: true, stock: Vec::new() }, at, Previous::default()));
        world.spawn((Transform::on(mine.tile), Previous::default(), mine));
    }
    let pool = (setup.threads > 1).then(|| crate::pool(setup.threads));
    world.insert_resource(Colony { game, pool, lists: Lists::new(), shots: Vec::new() });
    world.stage(Update).add(fight).add(fly_shots).add(work).add(smelt);
    step(&mut world);
    contestant(world, step, |world| {
        let game = &world.get_resource::<Colony>().expect("the last step put it back").game;
        let outcome = Outcome {
            units: checksum!(world, |at: Transform, health: Health| (at.digest(), health.0)),
            turrets: checksum!(world, |at: Pose, _turret: Turret<EntityId>| at.0.digest()),
            projectiles: checksum!(world, |at: Pose, _shot: Projectile<EntityId>| at.0.digest()),
            ore: checksum!(world, |at: Transform, _item: Item| at.digest()),
            counts: [game.kills, game.delivered, game.ingots],
        };
        outcome.digest()
    })
}
