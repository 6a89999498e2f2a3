//! This library as the simulation inside a Bevy program.
//!
//! `cargo run --release --example inside_bevy --features bevy`
//!
//! Bevy keeps the main loop, the clock, the input and whatever draws. One of its resources holds a world and a schedule,
//! and one of its systems ticks them. Requests go in as events, and a list of what has changed comes out.

use bevy_app::App;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use std::time::Duration;

/// Plain data, which each side wraps in a component of its own. No type derives both libraries' `Component`, since each
/// derive would read the other's `#[component(..)]`.
#[derive(Clone, Copy, PartialEq, Debug)]
struct Place {
    x: f32,
    y: f32,
}

/// It imports nothing of Bevy.
mod simulation {
    use super::Place;
    use ecs::prelude::*;

    const GRAVITY: f32 = 10.0;

    #[derive(Component, Clone, Copy)]
    #[component(split)]
    pub struct Position(pub Place);

    #[derive(Component, Clone, Copy)]
    struct Velocity(Place);

    /// Fires a ball from the origin, with this velocity.
    #[derive(Event)]
    pub struct Launch(pub Place);

    /// What has changed since the other side last took this.
    #[derive(Resource, Default)]
    #[resource(transient)]
    pub struct Outbox {
        pub moved: Vec<(Entity, Place)>,
        pub gone: Vec<Entity>,
    }

    #[exclusive]
    fn launch(launches: EventReader<Launch>, mut commands: Commands) {
        for Launch(velocity) in launches.read() {
            commands.spawn((Position(Place { x: 0.0, y: 0.0 }), Velocity(*velocity)));
        }
    }

    #[system]
    fn fly(ball: Entity, position: &mut Position, velocity: &mut Velocity, time: Res<Time>, mut commands: Commands) {
        position.0.x += velocity.0.x * time.dt();
        position.0.y += velocity.0.y * time.dt();
        velocity.0.y -= GRAVITY * time.dt();
        if position.0.y < 0.0 {
            commands.despawn(ball);
        }
    }

    #[exclusive]
    fn report(
        moved: Query<(Entity, &Position), Changed<Position>>,
        gone: RemovedComponents<Position>,
        mut outbox: ResMut<Outbox>,
    ) {
        outbox.moved.extend(moved.iter().map(|(ball, position)| (ball, position.0)));
        outbox.gone.extend(gone.read());
    }

    pub fn new() -> (World, Schedule) {
        let mut world = World::new();
        world.init_resource::<Outbox>();
        let builder = Schedule::builder().add_to(Stage::First, launch).add_to(Stage::FixedUpdate, fly);
        (world, builder.add_to(Stage::Last, report).build().expect("the systems fit together"))
    }
}

/// It imports Bevy's prelude, and names what it needs of `ecs` in full.
mod bridge {
    use super::{Place, simulation};
    use bevy_app::prelude::*;
    use bevy_ecs::prelude::*;
    use bevy_time::Time;
    use std::collections::HashMap;

    /// A ball on Bevy's side. A game would give it a `Transform` and a sprite.
    #[derive(Component)]
    #[component(storage = "Table")]
    pub struct Shown(pub Place);

    /// What the input systems of a game would write.
    #[derive(Message)]
    pub struct Fire(pub Place);

    #[derive(Resource)]
    pub struct Simulation {
        pub world: ecs::World,
        schedule: ecs::Schedule,
        /// Bevy's entity for each of the simulation's.
        twins: HashMap<ecs::Entity, Entity>,
    }

    fn tick(mut simulation: ResMut<Simulation>, mut fires: MessageReader<Fire>, time: Res<Time>) -> Result {
        let Simulation { world, schedule, .. } = &mut *simulation;
        fires.read().for_each(|fire| world.send_event(simulation::Launch(fire.0)));
        Ok(schedule.tick(world, time.delta())?)
    }

    fn mirror(mut simulation: ResMut<Simulation>, mut shown: Query<&mut Shown>, mut commands: Commands) {
        let Simulation { world, twins, .. } = &mut *simulation;
        let outbox = world.resource_mut::<simulation::Outbox>().into_inner();
        for twin in outbox.gone.drain(..).filter_map(|ball| twins.remove(&ball)) {
            commands.entity(twin).despawn();
        }
        for (ball, place) in outbox.moved.drain(..) {
            match twins.get(&ball).and_then(|&twin| shown.get_mut(twin).ok()) {
                Some(mut shown) => shown.0 = place,
                None => _ = twins.insert(ball, commands.spawn(Shown(place)).id()),
            }
        }
    }

    pub fn plugin(app: &mut App) {
        let (world, schedule) = simulation::new();
        app.insert_resource(Simulation { world, schedule, twins: HashMap::new() });
        app.add_message::<Fire>().add_systems(Update, (tick, mirror).chain());
    }
}

/// With no window, each update counts as a frame of 10 ms.
fn app() -> App {
    let mut app = App::new();
    app.add_plugins((TimePlugin, bridge::plugin));
    app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(10)));
    app
}

fn fire(app: &mut App, x: f32, y: f32) {
    app.world_mut().write_message(bridge::Fire(Place { x, y }));
}

/// The balls that Bevy has, from left to right.
fn shown(app: &mut App) -> Vec<Place> {
    let world = app.world_mut();
    let mut places: Vec<_> = world.query::<&bridge::Shown>().iter(world).map(|shown| shown.0).collect();
    places.sort_by(|a, b| a.x.total_cmp(&b.x));
    places
}

fn main() {
    let mut app = app();
    (1..=1000).for_each(|nth| fire(&mut app, 1.0, nth as f32 / 100.0));
    for half_seconds in 1..=5 {
        (0..50).for_each(|_| app.update());
        println!("after {:.1} s Bevy shows {} balls", f64::from(half_seconds) / 2.0, shown(&mut app).len());
    }
}

#[test]
fn bevy_shows_what_the_simulation_has_from_launch_to_landing() {
    let (mut app, mut counts) = (app(), Vec::new());
    for frame in 0..200 {
        // The third ball takes the slot of the first.
        match frame {
            0 => [(1.0, 2.0), (2.0, 6.0)].into_iter().for_each(|(x, y)| fire(&mut app, x, y)),
            60 => fire(&mut app, -1.0, 1.0),
            _ => {}
        }
        app.update();
        let world = &app.world().resource::<bridge::Simulation>().world;
        let mut expected: Vec<_> = world.query::<&simulation::Position>().iter().map(|position| position.0).collect();
        expected.sort_by(|a, b| a.x.total_cmp(&b.x));
        assert_eq!(shown(&mut app), expected, "in frame {frame}");
        counts.push(expected.len());
    }
    counts.dedup();
    assert_eq!(counts, [2, 1, 2, 1, 0]);
}
