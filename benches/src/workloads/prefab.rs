use bench_kit::jobs::checksum;
use bench_kit::{Baseline, Contestant, Role, Setup, Target, Workload, prepared_contestant};
use ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::hint::black_box;

use crate::support::new_world;

pub(super) fn workloads() -> Vec<Workload> {
    vec![
        Workload::new("prefab", 10_000)
            .ours(from_prefab)
            .with(Role::Limit, "a cloned bundle", from_bundle)
            .target(Target::Within(3.0, Baseline::Limit)),
    ]
}

#[derive(Component)]
struct Position([f32; 3]);

#[derive(Component, Clone, Serialize, Deserialize)]
struct Velocity([f32; 3]);

#[derive(Component, Clone, Serialize, Deserialize)]
struct Damage(u32);

#[derive(Component, Clone, Serialize, Deserialize)]
struct Lifetime(f32);

#[derive(Component, Clone, Serialize, Deserialize)]
struct Bullet;

const BULLET: &str = r#"{ "components": { "velocity": [0, 9, 0], "damage": 3, "lifetime": 2.5, "bullet": {} } }"#;

/// Fires bullets one at a time, each from another place.
fn firing(setup: Setup, fire: impl Fn(&mut World, Position) + 'static) -> Box<dyn Contestant> {
    prepared_contestant(
        new_world(setup),
        World::clear,
        move |world| (0..setup.entities).for_each(|index| fire(world, Position([index as f32, 0.0, 0.0]))),
        |world| {
            let rows = world.query_filtered::<(&Position, &Velocity, &Damage, &Lifetime), With<Bullet>>();
            checksum(rows.iter().map(|(at, velocity, damage, lifetime)| {
                ((at.0[0].to_bits(), velocity.0[1].to_bits()), (damage.0, lifetime.0.to_bits()))
            }))
        },
    )
}

fn from_prefab(setup: Setup) -> Box<dyn Contestant> {
    let mut registry = Registry::new();
    registry.component::<Velocity>("velocity").component::<Damage>("damage");
    registry.component::<Lifetime>("lifetime").component::<Bullet>("bullet");
    let bullet = registry.prefab(BULLET).unwrap();
    firing(setup, move |world, at| _ = world.spawn_prefab(&bullet, at))
}

fn from_bundle(setup: Setup) -> Box<dyn Contestant> {
    let bullet = black_box((Velocity([0.0, 9.0, 0.0]), Damage(3), Lifetime(2.5), Bullet));
    firing(setup, move |world, at| _ = world.spawn((bullet.clone(), at)))
}
