use ecs::prelude::*;

#[derive(Resource)]
struct Paused(bool);

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Mode {
    Menu,
}

struct Physics;

impl ecs::Plugin for Physics {}

#[exclusive]
fn draw() {}

#[test]
fn it_builds() {
    let draw = draw.run_if(ecs::when(|paused: &Paused| paused.0));
    Schedule::builder().state(Mode::Menu).plugin(Physics).add(draw).build().unwrap();
}
