//! Types that a derive cannot work on.

use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Player;

#[derive(Bundle)]
enum Stance { //~
    Idle,
}

#[derive(Bundle)]
struct Mover {
    pos: Position,
    speed: f32, //~
}

#[derive(Bundle)]
struct Twins(Position, (Player, Position)); //~

#[derive(SystemSet)]
struct Layer(u8); //~

#[derive(Component)]
struct Counter(std::cell::Cell<u32>); //~

#[exclusive]
fn draw() {}

fn main() {
    World::new().spawn((Stance::Idle, Mover { pos: Position(0.0), speed: 1.0 }, Counter(0.into())));
    let _ = draw.in_set(Layer(0));
}
