use ecs::prelude::*;

#[derive(Component, Clone, PartialEq, Eq, Hash)]
struct Place(i32);
#[derive(Component, Clone, PartialEq, Eq, Hash)]
struct Tile(i32);

#[exclusive]
fn find(_places: Index<Place>) {}

#[exclusive]
fn click(_tiles: Index<Tile>) {}

fn main() {
    World::new().index::<Place>();
}
