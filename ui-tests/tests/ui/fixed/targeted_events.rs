use ecs::{On, prelude::*};

#[derive(Component)]
struct Health(i32);
#[derive(Event)]
struct Hit {
    #[target]
    victim: Entity,
}

#[system]
fn hurt(health: &mut Health, _hit: On<Hit>) {
    health.0 -= 1;
}

#[exclusive]
fn once(hits: EventReader<Hit>) {
    println!("{}", hits.read().count());
}

fn main() {}
