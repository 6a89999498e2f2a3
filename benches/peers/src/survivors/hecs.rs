//! hecs has no sparse storage, so the slowed are a list beside the world.

use super::plain::{Health, Id, Jaws, Life, Position, Push, Slowed, Speed, Velocity, Whim, bullet, enemy, separate};
use super::{ARENA, Game, bite, chase, delta};
use crate::grid::Grid;
use bench_kit::jobs::checksum;
use bench_kit::{Contestant, Setup, contestant};
use glam::Vec2;
use hecs::{Entity, With, World};

pub(crate) fn survivors(setup: Setup) -> Box<dyn Contestant> {
    let (mut world, (game, recruits)) = (World::new(), Game::new(setup.entities));
    world.spawn_batch(recruits.into_iter().map(enemy));
    let (mut grid, pool) =
        (Grid::<Vec2, Entity>::new(-ARENA, ARENA), (setup.threads > 1).then(|| crate::pool(setup.threads)));
    let (mut hits, mut gone, mut slowed) = (Vec::new(), Vec::new(), Slowed::new());

    let step = move |(world, game): &mut (World, Game)| {
        game.frame += 1;
        let (hero, dt) = (game.hero, delta().as_secs_f32());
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

        let separate = |(entity, at, push): (Entity, &Position, &mut Push)| separate(&grid, entity, at, push);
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

        let mut victims = world.view_mut::<(&mut Health, &mut Speed)>();
        for victim in hits.drain(..) {
            slowed.hit(victim, victims.get_mut(victim).expect("it is in the grid"));
        }
        slowed.recover(|entity| victims.get_mut(entity).into_iter().for_each(|(_, speed)| speed.restore()));
        drop(victims);

        let bury = |world: &mut World, game: &mut Game, gone: &mut Vec<(Entity, u32)>| {
            for (entity, id) in gone.drain(..) {
                world.despawn(entity).expect("it is alive");
                game.free_ids.push(id);
            }
        };
        bury(world, game, &mut gone);
        game.fire().for_each(|shot| _ = world.spawn(bullet(shot)));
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
