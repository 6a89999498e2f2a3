//! The executor is the single-threaded one, and only the separation is spread over threads: nothing else repays it.

use super::{ARENA, Game, Recruit, SLOWED_FOR, SPEED, delta, push_away};
use crate::grid::Grid;
use bench_kit::jobs::checksum;
use bench_kit::{Contestant, Setup, contestant};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{ScheduleBuildSettings, SingleThreadedExecutor};
use bevy_tasks::{ComputeTaskPool, TaskPoolBuilder};
use glam::Vec2;
use std::time::Duration;

crate::components! { @each [#[derive(Component)]]
    Id(u32) Position(Vec2) Velocity(Vec2) Life(f32) Health(f32) Speed(f32) Whim(Vec2) Push(Vec2) Jaws(f32)
}

#[derive(Component)]
#[component(storage = "SparseSet")]
struct Slowed(Duration);

#[derive(Resource)]
struct Rules(Game);

#[derive(Resource)]
struct Crowd(Grid<Vec2, Entity>, bool);

#[derive(Message)]
struct Hit(Entity);

fn enemy((id, at, health): Recruit) -> impl Bundle<Effect: bevy_ecs::bundle::NoBundleEffect> {
    (Id(id), Position(at), Health(health), Speed(SPEED), Whim(Vec2::ZERO), Push(Vec2::ZERO), Jaws(0.0))
}

fn begin(mut rules: ResMut<Rules>, mut crowd: ResMut<Crowd>, enemies: Query<(&Position, Entity), With<Push>>) {
    rules.0.frame += 1;
    crowd.0.build(enemies.iter().map(|(at, entity)| (at.0, entity)));
}

fn fly(
    mut bullets: Query<(Entity, &Id, &mut Position, &Velocity, &mut Life)>,
    crowd: Res<Crowd>,
    mut rules: ResMut<Rules>,
    mut hits: MessageWriter<Hit>,
    mut commands: Commands,
) {
    let dt = delta().as_secs_f32();
    for (entity, id, mut at, velocity, mut life) in &mut bullets {
        at.0 += velocity.0 * dt;
        life.0 -= dt;
        if life.0 <= 0.0 {
            commands.entity(entity).despawn();
            rules.0.free_ids.push(id.0);
        }
        crowd.0.for_each_within(at.0, 0.5, |_, victim| _ = hits.write(Hit(victim)));
    }
}

fn separate(mut enemies: Query<(Entity, &Position, &mut Push)>, crowd: Res<Crowd>) {
    let Crowd(grid, is_threaded) = &*crowd;
    let body = |(entity, at, mut push): (Entity, &Position, Mut<Push>)| {
        let mut sum = Vec2::ZERO;
        grid.for_each_near(at.0, |other, it| {
            if it != entity {
                sum += push_away(at.0, other)
            }
        });
        push.0 = sum;
    };
    if *is_threaded { enemies.par_iter_mut().for_each(body) } else { enemies.iter_mut().for_each(body) }
}

fn wander(mut enemies: Query<(&Id, &mut Whim)>, rules: Res<Rules>) {
    let wander = rules.0.wanderer();
    for (ids, mut whims) in enemies.contiguous_iter_mut().expect("they are in tables") {
        ids.iter().zip(whims.bypass_change_detection()).for_each(|(id, whim)| wander(id.0, &mut whim.0));
    }
}

fn chase(mut enemies: Query<(&mut Position, &Push, &Whim, &Speed)>, rules: Res<Rules>) {
    let (hero, dt) = (rules.0.hero, delta().as_secs_f32());
    for (mut places, pushes, whims, speeds) in enemies.contiguous_iter_mut().expect("they are in tables") {
        let rows = places.bypass_change_detection().iter_mut().zip(pushes).zip(whims.iter().zip(speeds));
        rows.for_each(|((at, push), (whim, speed))| super::chase(&mut at.0, push.0, whim.0, speed.0, hero, dt));
    }
}

fn bite(mut enemies: Query<(&Position, &mut Jaws)>, mut rules: ResMut<Rules>) {
    let (hero, dt) = (rules.0.hero, delta().as_secs_f32());
    for (places, mut jaws) in enemies.contiguous_iter_mut().expect("they are in tables") {
        let rows = places.iter().zip(jaws.bypass_change_detection());
        rules.0.hero_health -=
            10.0 * rows.map(|(at, jaws)| u32::from(super::bite(at.0, &mut jaws.0, hero, dt))).sum::<u32>() as f32;
    }
}

fn hurt(mut hits: ResMut<Messages<Hit>>, mut victims: Query<(&mut Health, &mut Speed)>, mut commands: Commands) {
    for Hit(victim) in hits.drain() {
        let (mut health, mut speed) = victims.get_mut(victim).expect("it is in the grid");
        health.0 -= 1.0;
        if speed.0 == SPEED {
            speed.0 *= 0.4;
            commands.entity(victim).insert(Slowed(Duration::ZERO));
        }
    }
}

fn recover(mut enemies: Query<(Entity, &mut Slowed, &mut Speed)>, mut commands: Commands) {
    let delta = delta();
    enemies.iter_mut().for_each(|(entity, mut slowed, mut speed)| {
        slowed.0 += delta;
        if slowed.0 >= SLOWED_FOR {
            speed.0 = SPEED;
            commands.entity(entity).remove::<Slowed>();
        }
    });
}

fn fire(mut rules: ResMut<Rules>, mut commands: Commands) {
    rules
        .0
        .fire()
        .for_each(|(id, at, velocity)| _ = commands.spawn((Id(id), Position(at), Velocity(velocity), Life(2.5))));
}

fn die(enemies: Query<(Entity, &Id, &Health)>, mut rules: ResMut<Rules>, mut commands: Commands) {
    let before = rules.0.free_ids.len();
    enemies.iter().filter(|(_, _, health)| health.0 <= 0.0).for_each(|(entity, id, _)| {
        commands.entity(entity).despawn();
        rules.0.free_ids.push(id.0);
    });
    let deaths = rules.0.free_ids.len() - before;
    rules.0.respawn(deaths).for_each(|recruit| _ = commands.spawn(enemy(recruit)));
}

pub(crate) fn survivors(setup: Setup) -> Box<dyn Contestant> {
    if setup.threads > 1 {
        ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(setup.threads).build());
    }
    let (mut world, mut schedule, (game, recruits)) = (World::new(), Schedule::default(), Game::new(setup.entities));
    world.spawn_batch(recruits.into_iter().map(enemy));
    world.insert_resource(Rules(game));
    world.insert_resource(Crowd(Grid::new(-ARENA, ARENA), setup.threads > 1));
    world.init_resource::<Messages<Hit>>();
    schedule
        .set_build_settings(ScheduleBuildSettings { auto_insert_apply_deferred: false, ..Default::default() })
        .set_executor(SingleThreadedExecutor::new())
        .add_systems((begin, fly, separate, wander, chase, bite, hurt, recover, fire, die).chain());
    contestant(
        world,
        move |world| schedule.run(world),
        |world| {
            let enemies =
                checksum(world.query::<(&Position, &Health)>().iter(world).map(|(at, it)| ((at.0.x, at.0.y), it.0)));
            let bullets = world.query::<&Life>().iter(world).count();
            world.resource::<Rules>().0.checksum(enemies, bullets)
        },
    )
}
