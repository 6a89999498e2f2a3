//! hecs has no sparse storage, so the slowed are a list beside the world.

use super::{ARENA, Game, Recruit, SLOWED_FOR, SPEED, bite, chase, delta, push_away};
use crate::grid::Grid;
use bench_kit::jobs::checksum;
use bench_kit::{Contestant, Setup, contestant};
use glam::Vec2;
use hecs::{Entity, With, World};
use std::time::Duration;

struct Id(u32);
struct Position(Vec2);
struct Velocity(Vec2);
struct Life(f32);
struct Health(f32);
struct Speed(f32);
struct Whim(Vec2);
struct Push(Vec2);
struct Jaws(f32);

fn enemy((id, at, health): Recruit) -> (Id, Position, Health, Speed, Whim, Push, Jaws) {
    (Id(id), Position(at), Health(health), Speed(SPEED), Whim(Vec2::ZERO), Push(Vec2::ZERO), Jaws(0.0))
}

pub(crate) fn survivors(setup: Setup) -> Box<dyn Contestant> {
    let (mut world, (game, recruits)) = (World::new(), Game::new(setup.entities));
    world.spawn_batch(recruits.into_iter().map(enemy));
    let (mut grid, pool) =
        (Grid::<Vec2, Entity>::new(-ARENA, ARENA), (setup.threads > 1).then(|| crate::pool(setup.threads)));
    let (mut hits, mut gone, mut slowed) = (Vec::new(), Vec::new(), Vec::<(Entity, Duration)>::new());

    let step = move |(world, game): &mut (World, Game)| {
        game.frame += 1;
        let (hero, delta, dt) = (game.hero, delta(), delta().as_secs_f32());
        grid.build(
            world.query_mut::<With<(&Position, Entity), &Push>>().into_iter().map(|(at, entity)| (at.0, entity)),
        );
        for (entity, id, at, velocity, life) in world.query_mut::<(Entity, &Id, &mut Position, &Velocity, &mut Life)>()
        {
            at.0 += velocity.0 * dt;
            life.0 -= dt;
            gone.extend((life.0 <= 0.0).then_some((entity, id.0)));
            grid.for_each_within(at.0, 0.5, |_, victim| hits.push(victim));
        }

        let separate = |(entity, at, push): (Entity, &Position, &mut Push)| {
            let mut sum = Vec2::ZERO;
            grid.for_each_near(at.0, |other, it| {
                if it != entity {
                    sum += push_away(at.0, other)
                }
            });
            push.0 = sum;
        };
        let crowd = world.query_mut::<(Entity, &Position, &mut Push)>();
        match &pool {
            None => crowd.into_iter().for_each(separate),
            Some(pool) => pool.in_place_scope(|scope| {
                crowd.into_iter_batched(512).for_each(|batch| scope.spawn(|_| batch.for_each(separate)));
            }),
        }
        let wander = game.wanderer();
        world.query_mut::<(&Id, &mut Whim)>().into_iter().for_each(|(id, whim)| wander(id.0, &mut whim.0));
        let movers = world.query_mut::<(&mut Position, &Push, &Whim, &Speed)>().into_iter();
        movers.for_each(|(at, push, whim, speed)| chase(&mut at.0, push.0, whim.0, speed.0, hero, dt));
        let biters = world.query_mut::<(&Position, &mut Jaws)>().into_iter();
        game.hero_health -=
            10.0 * biters.fold(0, |bites, (at, jaws)| bites + u32::from(bite(at.0, &mut jaws.0, hero, dt))) as f32;

        let (mut victims, already) = (world.view_mut::<(&mut Health, &mut Speed)>(), slowed.len());
        for victim in hits.drain(..) {
            let (health, speed) = victims.get_mut(victim).expect("it is in the grid");
            health.0 -= 1.0;
            if speed.0 == SPEED {
                speed.0 *= 0.4;
                slowed.push((victim, Duration::ZERO));
            }
        }
        let mut older = 0..already;
        slowed.retain_mut(|(entity, elapsed)| {
            *elapsed += if older.next().is_some() { delta } else { Duration::ZERO };
            if *elapsed >= SLOWED_FOR {
                victims.get_mut(*entity).into_iter().for_each(|(_, speed)| speed.0 = SPEED);
            }
            *elapsed < SLOWED_FOR
        });
        drop(victims);

        let bury = |world: &mut World, game: &mut Game, gone: &mut Vec<(Entity, u32)>| {
            for (entity, id) in gone.drain(..) {
                world.despawn(entity).expect("it is alive");
                game.free_ids.push(id);
            }
        };
        bury(world, game, &mut gone);
        game.fire()
            .for_each(|(id, at, velocity)| _ = world.spawn((Id(id), Position(at), Velocity(velocity), Life(2.5))));
        let dead = world.query_mut::<(Entity, &Id, &Health)>().into_iter().filter(|(_, _, health)| health.0 <= 0.0);
        dead.for_each(|(entity, id, _)| gone.push((entity, id.0)));
        let deaths = gone.len();
        bury(world, game, &mut gone);
        game.respawn(deaths).for_each(|recruit| _ = world.spawn(enemy(recruit)));
    };
    contestant((world, game), step, |(world, game)| {
        let enemies =
            checksum(world.query_mut::<(&Position, &Health)>().into_iter().map(|(at, it)| ((at.0.x, at.0.y), it.0)));
        game.checksum(enemies, world.query_mut::<&Life>().into_iter().count())
    })
}
