use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Player;

type Place = Position;
type Others<'w> = Query<'w, &'static Place>;

#[system]
fn twice(pos: &mut Position) {
    pos.0 += pos.0;
}

#[system]
fn read_first(_pos: Mut<Position>) {}

#[system]
fn two_writes(_a: &mut Position) {}

#[system(With<Player>)]
fn flock(_pos: &mut Position, _others: Query<&Position, Without<Player>>) {}

#[system]
fn watch(_pos: &Position, _others: Others) {}

#[exclusive]
fn within(_all: Query<&mut Position>) {}

#[exclusive]
fn only_by_or(_a: Query<&mut Position, With<Player>>, _b: Query<&Position, Without<Player>>) {}

#[test]
fn main() {
    Schedule::builder().add((twice, read_first, two_writes, flock, watch, within, only_by_or)).build().unwrap();
}
