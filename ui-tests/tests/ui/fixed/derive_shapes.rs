use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Velocity(f32);

#[derive(Component)]
struct Player;

#[derive(Component)]
enum Stance {
    Idle,
}

#[derive(Bundle)]
struct Mover {
    pos: Position,
    speed: Velocity,
}

#[derive(Bundle)]
struct Twins(Position, (Player, Velocity));

#[derive(SystemSet)]
enum Layer {
    Back,
}

#[derive(Component)]
struct Counter(std::sync::atomic::AtomicU32);

#[exclusive]
fn draw() {}

#[test]
fn main() {
    let mut world = World::new();
    world.spawn((Stance::Idle, Mover { pos: Position(0.0), speed: Velocity(1.0) }, Counter(0.into())));
    world.spawn(Twins(Position(0.0), (Player, Velocity(0.0))));
    world.run(draw.in_set(Layer::Back)).unwrap();
}
