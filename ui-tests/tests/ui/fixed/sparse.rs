use ecs::prelude::*;

#[derive(Component)]
#[component(sparse)]
struct Burning(f32);
#[derive(Component)]
struct Health(f32);

#[system]
fn burn(health: &mut Health, burning: &Burning) {
    health.0 -= burning.0;
}

#[system(Without<Burning>)]
fn heal(health: &mut Health) {
    health.0 += 1.0;
}

fn main() {}
