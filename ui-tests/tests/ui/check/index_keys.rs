use ecs::prelude::*;

#[derive(Component, Clone, PartialEq)]
struct Place(f32);
#[derive(Clone, PartialEq, Eq, Hash)]
struct Tile(i32);

#[exclusive]
fn find(_places: Index<Place>) {} //~

#[exclusive]
fn click(_tiles: Index<Tile>) {} //~

fn main() {
    World::new().index::<Place>(); //~
}
