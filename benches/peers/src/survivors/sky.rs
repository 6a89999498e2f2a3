//! sky_ecs has no sparse storage, so the slowed are a list beside the world.

use super::plain::{Health, Id, Jaws, Life, Position, Push, Slowed, Speed, Velocity, Whim, bullet, enemy, separate};
use super::{ARENA, Game, bite, chase, delta};
use crate::grid::Grid;
use crate::sky::checksum;
use bench_kit::{Contestant, Setup, contestant};
use glam::Vec2;
use rayon::prelude::*;
use sky_ecs::{EntityId, PreparedEntityView, With, World};

fn bury(world: &mut World, game: &mut Game, gone: &mut Vec<(EntityId, u32)>) {
    for (entity, id) in gone.drain(..) {
        assert!(world.despawn(entity));
        game.free_ids.push(id);
    }
}

pub(crate) fn survivors(setup: Setup) -> Box<dyn Contestant> {
    let (mut world, (game, recruits)) = (World::new(), Game::new(setup.entities));
    world.spawn_batch(recruits.into_iter().map(enemy));
    let mut grid = Grid::<Vec2, EntityId>::new(-ARENA, ARENA);
    let pool = (setup.threads > 1).then(|| crate::pool(setup.threads));
    let (mut hits, mut gone, mut slowed) = (Vec::new(), Vec::new(), Slowed::new());
    let mut victims = PreparedEntityView::<(&mut Health, &mut Speed)>::new();

    let step = move |(world, game): &mut (World, Game)| {
        game.frame += 1;
        let (hero, dt) = (game.hero, delta().as_secs_f32());
        world.query::<&Position>().filter::<With<Push>>().for_each_with_entity(|entity, at| grid.add(at.0, entity));
        grid.sort();
        let mut bullets = world.query_mut::<(&Id, &mut Position, &Velocity, &mut Life)>();
        bullets.for_each_with_entity(|entity, id, at, velocity, life| {
            at.0 += velocity.0 * dt;
            life.0 -= dt;
            gone.extend((life.0 <= 0.0).then_some((entity, id.0)));
            grid.for_each_within(at.0, 0.5, |_, victim| hits.push(victim));
        });

        let mut crowd = world.query_mut::<(&Position, &mut Push)>();
        match &pool {
            None => crowd.for_each_with_entity(|entity, at, push| separate(&grid, entity, at, push)),
            // The library's own parallel queries would keep so few entities on one thread.
            Some(pool) => crowd.for_each_chunk_with_entities(|entities, places, pushes| {
                let rows = (entities, places, pushes).into_par_iter().with_max_len(512);
                pool.install(|| rows.for_each(|(&entity, at, push)| separate(&grid, entity, at, push)));
            }),
        }
        let wander = game.wanderer();
        world.query_mut::<(&Id, &mut Whim)>().for_each(|id, whim| wander(id.0, &mut whim.0));
        let mut movers = world.query_mut::<(&mut Position, &Push, &Whim, &Speed)>();
        movers.for_each(|at, push, whim, speed| chase(&mut at.0, push.0, whim.0, speed.0, hero, dt));
        let mut bites = 0;
        let mut biters = world.query_mut::<(&Position, &mut Jaws)>();
        biters.for_each(|at, jaws| bites += u32::from(bite(at.0, &mut jaws.0, hero, dt)));
        game.hero_health -= 10.0 * bites as f32;

        let mut victims = victims.bind_mut(world);
        for victim in hits.drain(..) {
            slowed.hit(victim, victims.get_mut(victim).expect("it is in the grid"));
        }
        slowed.recover(|entity| victims.get_mut(entity).into_iter().for_each(|(_, speed)| speed.restore()));

        bury(world, game, &mut gone);
        game.fire().for_each(|shot| _ = world.spawn(bullet(shot)));
        world.query::<(&Id, &Health)>().for_each_with_entity(|entity, id, health| {
            if health.0 <= 0.0 {
                gone.push((entity, id.0));
            }
        });
        let deaths = gone.len();
        bury(world, game, &mut gone);
        game.respawn(deaths).for_each(|recruit| _ = world.spawn(enemy(recruit)));
    };
    contestant((world, game), step, |(world, game)| {
        let enemies = checksum!(world, |at: Position, health: Health| ((at.0.x, at.0.y), health.0));
        game.checksum(enemies, world.query::<&Life>().count())
    })
}
