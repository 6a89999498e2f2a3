//! One small program that uses all three macros.

use ecs::prelude::*;
use std::time::Duration;

#[derive(Component, Clone, Copy, PartialEq, Debug)]
struct Position {
    x: f32,
    y: f32,
}
#[derive(Component, Clone, Copy)]
struct Velocity {
    x: f32,
    y: f32,
}
#[derive(Component)]
struct Frozen;
#[derive(Component)]
struct Health(i32);
#[derive(Relation)]
struct Hunting {
    speed: f32,
}
#[derive(Resource, Default)]
struct Score(u32);

#[system(Without<Frozen>)]
fn advance(pos: &mut Position, vel: &Velocity, time: Res<Time>) {
    pos.x += vel.x * time.dt();
    pos.y += vel.y * time.dt();
}

#[for_each_pair(Hunting)]
fn pursue(pos: &Position, mut vel: Mut<Velocity>, #[target] prey: &Position, #[pair] hunt: &Hunting) {
    *vel = Velocity { x: (prey.x - pos.x) * hunt.speed, y: (prey.y - pos.y) * hunt.speed };
}

#[system(Changed<Health>)]
fn reap(entity: Entity, health: &Health, mut commands: Commands) {
    if health.0 <= 0 {
        commands.despawn(entity);
    }
}

#[exclusive]
fn score(dead: RemovedComponents<Health>, mut score: ResMut<Score>) {
    score.0 += dead.read().count() as u32;
}

#[test]
fn a_fox_chases_a_hare_until_it_dies() -> Result<(), Box<dyn std::error::Error>> {
    let mut world = World::new();
    world.insert_resource(Score::default());
    let hare = world.spawn((Position { x: 9.0, y: 0.0 }, Health(1)));
    let fox = world.spawn((Position { x: 0.0, y: 0.0 }, Velocity { x: 0.0, y: 0.0 }));
    world.relate(fox, hare, Hunting { speed: 0.5 })?;
    let mut schedule = Schedule::builder().add((pursue, advance, reap)).add_to(Stage::PostUpdate, score).build()?;

    schedule.tick(&mut world, Duration::from_secs(1))?;
    assert_eq!(world.get::<Position>(fox), Some(&Position { x: 4.5, y: 0.0 }));
    assert_eq!(world.resource::<Score>().0, 0);

    world.get_mut::<Health>(hare).unwrap().0 = 0;
    schedule.tick(&mut world, Duration::from_secs(1))?;
    assert!(!world.contains(hare) && world.pairs::<Hunting>().is_empty());
    assert_eq!(world.resource::<Score>().0, 1);
    Ok(())
}
