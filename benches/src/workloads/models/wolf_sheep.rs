use bench_kit::jobs::checksum;
use bench_kit::jobs::wolf_sheep::{self, Animal, Species, is_dead};
use bench_kit::{Contestant, Setup};
use ecs::prelude::*;
use glam::IVec2;

use crate::support::{builder, new_world, ticking};

#[derive(Component, Clone, Copy)]
struct Tag(u32);

#[derive(Component, Clone, Copy)]
struct Cell(IVec2);

#[derive(Component, Clone, Copy)]
struct Energy(f32);

#[derive(Component, Clone, Copy, Default)]
struct Sheep;

#[derive(Component, Clone, Copy, Default)]
struct Wolf;

trait Kind: Component + Default {
    const SPECIES: Species;
}

impl Kind for Sheep {
    const SPECIES: Species = Species::Sheep;
}

impl Kind for Wolf {
    const SPECIES: Species = Species::Wolf;
}

#[derive(Resource)]
struct Meadow(wolf_sheep::Meadow);

#[inline(always)]
fn animal<K: Kind>((tag, cell, energy): Animal) -> (Tag, Cell, Energy, K) {
    (Tag(tag), Cell(cell), Energy(energy), K::default())
}

#[system]
fn walk(tag: &Tag, cell: &mut Cell, energy: &mut Energy, meadow: Res<Meadow>) {
    meadow.0.walk(tag.0, &mut cell.0, &mut energy.0);
}

#[system(scalar, With<K>)]
fn claim<K: Kind>(tag: &Tag, cell: &Cell, mut meadow: ResMut<Meadow>) {
    meadow.0.claim(K::SPECIES, tag.0, cell.0);
}

#[system(With<K>)]
fn feed<K: Kind>(tag: &Tag, cell: &Cell, energy: &mut Energy, meadow: Res<Meadow>) {
    meadow.0.feed(K::SPECIES, tag.0, cell.0, &mut energy.0);
}

#[system]
fn die(entity: Entity, energy: &Energy, mut commands: Commands) {
    if is_dead(energy.0) {
        commands.despawn(entity);
    }
}

#[system(With<K>)]
fn breed<K: Kind>(tag: &Tag, cell: &Cell, energy: &mut Energy, meadow: Res<Meadow>, mut commands: Commands) {
    if !is_dead(energy.0)
        && let Some(child) = meadow.0.breed(K::SPECIES, tag.0, cell.0, &mut energy.0)
    {
        commands.spawn(animal::<K>(child));
    }
}

#[exclusive]
fn grow(mut meadow: ResMut<Meadow>) {
    meadow.0.grow();
}

pub(super) fn build(setup: Setup) -> Box<dyn Contestant> {
    let (mut world, meadow) = (new_world(setup), wolf_sheep::Meadow::new(setup.entities));
    world.spawn_batch(meadow.founders(Species::Sheep).map(animal::<Sheep>));
    world.spawn_batch(meadow.founders(Species::Wolf).map(animal::<Wolf>));
    world.insert_resource(Meadow(meadow));
    let eating = (claim::<Sheep>, claim::<Wolf>, feed::<Sheep>, feed::<Wolf>);
    let systems = (walk, eating, die, breed::<Sheep>, breed::<Wolf>, grow);
    ticking(world, builder(setup).add(systems), |world| {
        let animals = world.query::<(&Tag, &Cell, &Energy)>();
        checksum(animals.iter().map(|(tag, cell, energy)| wolf_sheep::digest(tag.0, cell.0, energy.0)))
    })
}
