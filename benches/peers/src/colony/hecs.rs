//! A function for each stage of the tick. What `ecs` does with commands waits in lists until the end of the step.

use super::lists::Lists;
use super::*;
use ::hecs::{Entity, Query, With, World};
use bench_kit::jobs::colony::Outcome;
use bench_kit::jobs::{Digest, checksum};
use bench_kit::{Contestant, Setup, contestant};
use std::mem::replace;

type UnitPlace<'a> = With<&'a Transform, &'a Unit>;

struct Colony {
    world: World,
    game: Game<Entity>,
    pool: Option<rayon::ThreadPool>,
    shots: Vec<(Projectile<Entity>, Faction, Transform, Previous)>,
    lists: Lists<Entity>,
}

fn each<Q: Query>(world: &World, pool: &Option<rayon::ThreadPool>, body: impl Fn(Q::Item<'_>) + Sync)
where
    for<'a> Q::Item<'a>: Send,
{
    let mut query = world.query::<Q>();
    match pool {
        None => query.iter().for_each(body),
        Some(pool) => pool.in_place_scope(|scope| {
            query.iter_batched(BATCH as u32).for_each(|batch| scope.spawn(|_| batch.for_each(&body)));
        }),
    }
}

impl Colony {
    fn new(setup: Setup) -> Self {
        let (mut world, (mut game, recruits, works)) = (World::new(), Game::new(setup.entities));
        for Recruit(bundle, reload) in recruits {
            let (faction, unit) = (bundle.1, world.spawn(bundle));
            game.units.push(unit);
            match reload {
                None => world.insert_one(unit, Worker::<Entity>::Idle),
                Some(reload) => {
                    let (turret, mount) = (Turret::<Entity> { reload, target: None }, Mount { unit, local: MOUNTED });
                    let turret = world.spawn((turret, mount, faction, Transform::default(), Previous::default()));
                    world.insert_one(unit, Armed(turret))
                }
            }
            .expect("it is new");
        }
        for Works(work, at, mine) in works {
            world.spawn((Smelter::<Entity> { work, is_on: true, stock: Vec::new() }, at, Previous::default()));
            world.spawn((Transform::on(mine.tile), Previous::default(), mine));
        }
        let pool = (setup.threads > 1).then(|| crate::pool(setup.threads));
        Self { world, game, pool, shots: Vec::new(), lists: Lists::new() }
    }

    fn step(&mut self) {
        let input = self.game.begin_step();
        if let Some(Input::Move(to)) = input {
            let mut orders = self.world.view_mut::<&mut Order>();
            self.game.sent_units().for_each(|unit| _ = orders.get_mut(unit).map(|order| *order = Order::MoveTo(to)));
        }
        self.move_units();
        self.fight();
        self.work();
        if let Some(Input::Toggle(pos)) = input {
            let smelters = self.world.query_mut::<(&Transform, &mut Smelter<Entity>)>();
            smelters.into_iter().for_each(|(at, smelter)| smelter.is_on ^= at.pos == pos);
        }
        self.spawn_and_despawn();
    }

    fn move_units(&mut self) {
        type Neighbour<'a, Kind> = With<(&'a Transform, &'a Unit, &'a Velocity, &'a Faction), &'a Kind>;
        let Self { world, game: Game { crowd, map, .. }, pool, .. } = self;
        world.query_mut::<(&Transform, &mut Previous)>().into_iter().for_each(|(at, previous)| previous.0 = *at);
        {
            let mut workers = world.query::<Neighbour<Worker<Entity>>>();
            let mut soldiers = world.query::<Neighbour<Armed<Entity>>>();
            let units = soldiers.iter().chain(workers.iter());
            crowd.build(units.map(|(at, unit, velocity, faction)| (at.pos, (unit.0, velocity.0, *faction))));
        }
        each::<(&Unit, &Transform, &Faction, &mut Flock)>(world, pool, |(unit, at, faction, flock)| {
            *flock = sum_neighbours(unit, at.pos, *faction, crowd);
        });
        type Steered<'a> = (&'a Transform, &'a Faction, &'a Order, &'a Flock, &'a mut Velocity);
        each::<Steered>(world, pool, |(at, faction, order, flock, velocity)| {
            steer(at.pos, *faction, order, flock, &mut velocity.0, map);
        });
        each::<(&mut Transform, &Velocity)>(world, pool, |(at, velocity)| walk(at, velocity.0, map));
        let units = world.view::<UnitPlace>();
        each::<(&Mount<Entity>, &mut Transform)>(world, pool, |(mount, at)| {
            *at = propagate(mount.local, *units.get(mount.unit).expect("a turret dies with its unit"));
        });
    }

    fn fight(&mut self) {
        let Self { world, game, pool, shots, lists: Lists { hits, spent, dead, .. } } = self;
        for (army, side) in game.armies.iter_mut().zip(0..) {
            let units = world.query_mut::<(&Transform, &Unit, Entity, &Faction)>().into_iter();
            army.build(units.filter(|it| it.3.0 == side).map(|(at, unit, entity, _)| (at.pos, (unit.0, entity))));
        }
        let units = world.view::<UnitPlace>();
        let place_of = |unit| units.get(unit).map(|at| at.pos);
        each::<(&Transform, &Faction, &mut Turret<Entity>)>(world, pool, |(at, faction, turret)| {
            acquire(at.pos, &mut turret.target, &game.armies[usize::from(faction.0 == 0)], place_of);
        });
        each::<(&Transform, &Turret<Entity>, &mut Mount<Entity>)>(world, pool, |(at, turret, mount)| {
            turret.target.and_then(place_of).into_iter().for_each(|target| aim(at, &mut mount.local, target));
        });
        let key = game.key(game.fire_key);
        world.query::<(&Transform, &Faction, &mut Turret<Entity>)>().iter().for_each(|(at, faction, turret)| {
            shots.extend(fire(turret, key).map(|shot| (shot, *faction, *at, Previous(*at))));
        });
        world.query::<(Entity, &mut Transform, &mut Projectile<Entity>)>().iter().for_each(|(entity, at, shot)| {
            let flight = fly(&mut at.pos, shot, place_of(shot.target));
            hits.extend((flight == Flight::Hits).then_some((shot.target, shot.damage)));
            spent.extend((flight != Flight::GoesOn).then_some(entity));
        });
        drop(units);
        let mut victims = world.view_mut::<&mut Health>();
        hits.drain(..).for_each(|(victim, damage)| victims.get_mut(victim).expect("it was just seen").0 -= damage);
        drop(victims);
        let units = world.query_mut::<(Entity, &Health)>().into_iter();
        units.filter(|(_, health)| health.0 <= 0.0).for_each(|(unit, _)| dead.push(unit));
        game.kills += dead.len() as u32;
    }

    fn work(&mut self) {
        let Self { world, game, lists, .. } = self;
        let Lists { dug, free_ore, smelters, .. } = lists;
        dug.extend(world.query_mut::<&mut Mine>().into_iter().filter_map(|mine| dig(mine, game.key(game.dig_key))));
        free_ore.clear();
        let ore = world.query_mut::<(Entity, &Transform, &OnGround)>().into_iter();
        free_ore.extend(ore.filter(|it| !it.2.is_reserved).map(|(item, at, _)| (item, at.pos)));
        smelters.clear();
        let all = world.query_mut::<(Entity, &Transform, &Smelter<Entity>)>().into_iter();
        smelters.extend(all.filter(|it| it.2.is_on).map(|(smelter, at, _)| (smelter, at.pos)));

        let mut ore = world.view::<(&Transform, &mut OnGround)>();
        for worker in &mut world.query::<(&Transform, &Health, &mut Worker<Entity>, &mut Order)>() {
            lists.work(worker, &mut game.delivered, |item| {
                let (at, ore) = ore.get_mut(item).expect("it is on the ground");
                (at.pos, replace(&mut ore.is_reserved, true))
            });
        }
        drop(ore);

        let mut items = world.view::<&mut Item>();
        for (entity, smelter) in &mut world.query::<(Entity, &mut Smelter<Entity>)>() {
            let melt = |item| items.get_mut(item).is_some_and(|item| replace(item, Item::Ingot) == Item::Ore);
            game.ingots += u32::from(lists.smelt(entity, smelter, melt));
        }
        lists.deliveries.clear();
    }

    fn spawn_and_despawn(&mut self) {
        let world = &mut self.world;
        world.spawn_batch(self.shots.drain(..));
        self.lists.spent.drain(..).for_each(|shot| world.despawn(shot).expect("it is listed once"));
        self.lists.picked_up.drain(..).for_each(|item| _ = world.remove::<(OnGround, Transform)>(item));
        for unit in self.lists.dead.drain(..) {
            let links = world.query_one_mut::<(Option<&Armed<Entity>>, Option<&Worker<Entity>>)>(unit);
            match links.expect("it is listed once") {
                (Some(&Armed(part)), _) | (_, Some(&Worker::Carrying(part))) => _ = world.despawn(part),
                (_, Some(&Worker::Fetching(item))) => _ = world.insert_one(item, OnGround { is_reserved: false }),
                _ => {}
            }
            world.despawn(unit).expect("it is listed once");
        }
        let ore = |at| (Item::Ore, OnGround { is_reserved: false }, at, Previous::default());
        world.spawn_batch(self.lists.dug.drain(..).map(ore));
    }

    fn checksum(&mut self) -> u64 {
        fn poses<T: ::hecs::Component>(world: &mut World) -> u64 {
            checksum(world.query_mut::<With<&Transform, &T>>().into_iter().map(Transform::digest))
        }
        let Self { world, game, .. } = self;
        let units = world.query_mut::<(&Transform, &Health)>().into_iter().map(|(at, health)| (at.digest(), health.0));
        let outcome = Outcome {
            units: checksum(units),
            turrets: poses::<Turret<Entity>>(world),
            projectiles: poses::<Projectile<Entity>>(world),
            ore: poses::<Item>(world),
            counts: [game.kills, game.delivered, game.ingots],
        };
        outcome.digest()
    }
}

pub(crate) fn colony(setup: Setup) -> Box<dyn Contestant> {
    let mut colony = Colony::new(setup);
    colony.step();
    contestant(colony, Colony::step, Colony::checksum)
}
