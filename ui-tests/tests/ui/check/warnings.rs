//! The usual warnings reach the user.

#![deny(unused)]

use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Velocity(f32);

#[derive(Resource, Default)]
struct Score(f32);

#[system]
fn forgotten(_pos: &Position) {} //~

#[system]
fn idle(pos: &mut Position, vel: &Velocity) { //~
    pos.0 += 1.0;
}

impl Score {
    #[exclusive]
    fn reset(&mut self) { //~
        self.0 = 0.0;
    }
}

fn main() {
    let _ = Schedule::builder().add(idle);
    let _ = Velocity(0.0).0 + Score(0.0).0;
}
