//! A small complete game: a tower shoots the raiders that walk towards it, until they pull it down.
//!
//! It shows spawning, damage through events, a change filter and a pause condition.
//!
//! `cargo run --example game`

use ecs::prelude::*;
use ecs::{BuildError, QueryError};
use std::error::Error;
use std::time::Duration;

const FRAME: Duration = Duration::from_millis(20);
const RANGE: f32 = 12.0;

#[derive(Component)]
struct Tower;

#[derive(Component)]
struct Raider {
    /// From the tower, in metres.
    distance: f32,
}

#[derive(Component)]
struct Health(i32);

#[derive(Component)]
struct Weapon {
    damage: i32,
    reload_time: f32,
    ready_in: f32,
}

impl Weapon {
    fn new(damage: i32, reload_time: f32) -> Self {
        Self { damage, reload_time, ready_in: 0.0 }
    }

    /// The hit, if the weapon is ready.
    fn strike(&mut self, victim: Entity) -> Option<Hit> {
        (self.ready_in <= 0.0).then(|| {
            self.ready_in = self.reload_time;
            Hit { victim, damage: self.damage }
        })
    }
}

#[derive(Event)]
struct Hit {
    victim: Entity,
    damage: i32,
}

#[derive(Resource, Default)]
struct Game {
    paused: bool,
    waves: u32,
    score: usize,
}

#[exclusive]
fn build_tower(mut commands: Commands) {
    commands.spawn((Tower, Health(100), Weapon::new(5, 0.4)));
}

#[exclusive]
fn send_wave(mut game: ResMut<Game>, mut commands: Commands) {
    game.waves += 1;
    for place in 0..3 * game.waves {
        commands.spawn((Raider { distance: 20.0 + place as f32 }, Health(10), Weapon::new(4, 1.0)));
    }
}

#[system]
fn walk(raider: &mut Raider, time: Res<Time>) {
    raider.distance = (raider.distance - 3.0 * time.dt()).max(0.0);
}

#[system]
fn reload(weapon: &mut Weapon, time: Res<Time>) {
    weapon.ready_in -= time.dt();
}

#[system(With<Tower>)]
fn shoot(weapon: &mut Weapon, raiders: Query<(Entity, &Raider)>, mut hits: EventWriter<Hit>) {
    let in_range = raiders.iter().filter(|(_, raider)| raider.distance <= RANGE);
    if let Some((nearest, _)) = in_range.min_by(|(_, a), (_, b)| a.distance.total_cmp(&b.distance)) {
        hits.write_batch(weapon.strike(nearest));
    }
}

#[system]
fn besiege(raider: &Raider, weapon: &mut Weapon, tower: Query<Entity, With<Tower>>, mut hits: EventWriter<Hit>) {
    if raider.distance == 0.0
        && let Ok(tower) = tower.single()
    {
        hits.write_batch(weapon.strike(tower));
    }
}

#[exclusive]
fn take_hits(hits: EventReader<Hit>, mut healths: Query<&mut Health>) -> Result<(), QueryError> {
    for hit in hits.read() {
        healths.get_mut(hit.victim)?.0 -= hit.damage;
    }
    Ok(())
}

/// Visits only those that were just hit or spawned.
#[system(Changed<Health>)]
fn die(entity: Entity, health: &Health, mut commands: Commands) {
    if health.0 <= 0 {
        commands.despawn(entity);
    }
}

#[exclusive]
fn keep_score(fallen: RemovedComponents<Raider>, mut game: ResMut<Game>) {
    game.score += fallen.len();
}

#[exclusive]
fn is_playing(game: Res<Game>) -> bool {
    !game.paused
}

#[exclusive]
fn field_is_clear(raiders: Query<&Raider>) -> bool {
    raiders.is_empty()
}

fn new_game() -> Result<(World, Schedule), BuildError> {
    let mut world = World::new();
    world.insert_resource(Game::default());
    let battle = (send_wave.run_if(field_is_clear), walk, reload, shoot, besiege, take_hits, die);
    let schedule = Schedule::builder()
        .add_to(Stage::Startup, build_tower)
        .add(battle.run_if(is_playing))
        // The despawns of `Update` have been applied by now.
        .add_to(Stage::PostUpdate, keep_score)
        .build()?;
    Ok((world, schedule))
}

fn tower_health(world: &World) -> Option<i32> {
    world.query_filtered::<&Health, With<Tower>>().single().ok().map(|health| health.0)
}

fn main() -> Result<(), Box<dyn Error>> {
    let (mut world, mut schedule) = new_game()?;
    for frame in 0.. {
        // A real game would read a key here.
        world.resource_mut::<Game>().paused = (900..1400).contains(&frame);
        schedule.tick(&mut world, FRAME)?;

        let Some(health) = tower_health(&world) else { break };
        if frame % 250 == 0 {
            let Game { paused, waves, score } = world.resource();
            let (seconds, state) = ((FRAME * frame).as_secs(), if *paused { " (paused)" } else { "" });
            println!("{seconds:3} s: wave {waves}, score {score}, tower {health}{state}");
        }
    }
    let Game { waves, score, .. } = world.resource();
    println!("The tower fell in wave {waves}, with a score of {score}.");
    Ok(())
}

#[test]
fn the_tower_beats_the_first_waves_and_falls_to_a_later_one() -> Result<(), Box<dyn Error>> {
    let (mut world, mut schedule) = new_game()?;
    for _ in 0..5000 {
        schedule.tick(&mut world, FRAME)?;
    }
    let game = world.resource::<Game>();
    assert!(tower_health(&world).is_none() && game.waves > 2);
    let sent = (1..=game.waves as usize).map(|wave| 3 * wave).sum::<usize>();
    assert_eq!(game.score, sent - world.query::<&Raider>().iter().count());
    Ok(())
}

#[test]
fn nobody_moves_during_a_pause() -> Result<(), Box<dyn Error>> {
    let (mut world, mut schedule) = new_game()?;
    let mut distance_after_tick = |paused: bool| {
        world.resource_mut::<Game>().paused = paused;
        schedule.tick(&mut world, FRAME).map(|()| world.query::<&Raider>().iter().map(|raider| raider.distance).sum())
    };
    let start: f32 = distance_after_tick(false)?;
    assert_eq!(distance_after_tick(true)?, start);
    assert!(distance_after_tick(false)? < start);
    Ok(())
}
