use ecs::prelude::*;

#[derive(Component)]
struct Health(i32);

fn main() {
    assert!(World::new().query::<Ref<Health>>().iter().all(|health| health.0 > 0)); //~
}
