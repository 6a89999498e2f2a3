use ecs::prelude::*;

#[derive(Component)]
struct Health(i32);

fn main() {
    assert!(World::new().query::<&Health>().iter().all(|health| health.0 > 0));
}
