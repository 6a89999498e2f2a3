use ecs::prelude::*;

#[derive(Resource)]
struct Paused(bool);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Menu,
}

struct Physics;

#[exclusive]
fn draw() {}

fn main() {
    let _ = Schedule::builder().state(Mode::Menu); //~
    let _ = Schedule::builder().plugin(Physics); //~
    let _ = draw.run_if(|paused: &Paused| paused.0); //~
}
