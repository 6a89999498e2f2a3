//! A small game with a bug to find: a few seconds after you open the page, Ada stops walking. Who stopped her?
//!
//! `cargo run --release -p ecs-inspector --example couriers [-- COURIERS]`

use ecs::prelude::*;
use ecs_inspector::Inspector;
use serde::{Deserialize, Serialize};
use std::error::Error;
use std::time::{Duration, Instant};

const FRAME: Duration = Duration::from_millis(16);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Position([f32; 2]);

impl Point for Position {
    type Coords = [f32; 2];
    fn coords(&self) -> [f32; 2] {
        self.0
    }
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Courier {
    speed: f32,
    parcels: u8,
    goal: Entity,
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Depot {
    next: Entity,
}

/// It is not registered, so the page shows it by its `Debug` and cannot edit it.
#[derive(Component, Clone, Copy, Debug)]
struct Walked(f32);

#[derive(Relation, Clone, Copy, Serialize, Deserialize)]
struct WorksFor {
    wage: u32,
}

#[derive(Resource, Clone, Copy, Serialize, Deserialize)]
struct Rules {
    most_parcels: u8,
}

#[system]
fn walk(
    at: &mut Position,
    walked: &mut Walked,
    courier: &mut Courier,
    depots: Query<(&Position, &Depot), Without<Courier>>,
    time: Res<Time>,
) {
    let Ok((goal, depot)) = depots.get(courier.goal) else { return };
    let way = [0, 1].map(|axis| goal.0[axis] - at.0[axis]);
    let (distance, step) = (way[0].hypot(way[1]), courier.speed * time.dt());
    if distance <= step {
        (courier.goal, courier.parcels) = (depot.next, courier.parcels.saturating_add(1));
    } else {
        at.0 = [0, 1].map(|axis| at.0[axis] + way[axis] / distance * step);
        walked.0 += step;
    }
}

/// The bug: it should unload the parcels, and not take the speed.
#[system]
fn unload(courier: &mut Courier, rules: Res<Rules>) {
    if courier.parcels > rules.most_parcels {
        courier.speed = 0.0;
    }
}

fn town(couriers: u32) -> Result<World, Box<dyn Error>> {
    let mut world = World::new();
    world.insert_resource(Rules { most_parcels: 200 });
    let places = [("Mill", [-40.0, -25.0]), ("Harbour", [40.0, -25.0]), ("Fish & <b>Chips</b>", [0.0, 35.0])];
    let depots = places.map(|(name, at)| world.spawn((Name::new(name), Position(at))));
    for nth in 0..depots.len() {
        world.insert(depots[nth], Depot { next: depots[(nth + 1) % depots.len()] })?;
    }
    let ada = Courier { speed: 20.0, parcels: 200, goal: depots[0] };
    let ada = world.spawn((Name::new("Ada"), Position([10.0, 15.0]), Walked(0.0), ada));
    world.relate(ada, depots[2], WorksFor { wage: 12 })?;
    for nth in 1..couriers {
        let (angle, radius) = (nth as f32 * 2.4, 50.0 * (nth as f32 / couriers as f32).sqrt());
        let courier = Courier { speed: 1.0 + (nth % 7) as f32 / 2.0, parcels: 0, goal: depots[nth as usize % 3] };
        let at = Position([radius * angle.cos(), radius * angle.sin()]);
        world.spawn((Name::new(format!("Courier {nth}")), at, Walked(0.0), courier));
    }
    Ok(world)
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut world = town(std::env::args().nth(1).map_or(Ok(200), |couriers| couriers.parse())?)?;
    let (mut schedule, mut registry) = (Schedule::builder().add((walk, unload)).build()?, Registry::new());
    registry.component::<Position>("position").component::<Courier>("courier").component::<Depot>("depot");
    registry.relation::<WorksFor>("works_for").resource::<Rules>("rules").transient::<Walked>();

    let mut inspector = Inspector::serve(0)?;
    println!("{}", inspector.url());
    while !inspector.has_page() {
        std::thread::sleep(FRAME);
    }
    loop {
        let start = Instant::now();
        inspector.tick(&mut schedule, &mut world, &registry, FRAME)?;
        std::thread::sleep(FRAME.saturating_sub(start.elapsed()));
    }
}
