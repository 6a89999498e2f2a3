use super::*;
use crate::sky::checksum;
use bench_kit::jobs::{schelling, wolf_sheep};
use bench_kit::{Contestant, Setup, contestant};
use sky_ecs::{EntityId, With, World};

pub(crate) fn flocking(setup: Setup) -> Box<dyn Contestant> {
    let (mut world, (mut sky, birds)) = (World::new(), Sky::new(setup.entities));
    world.spawn_batch(birds);
    let step = move |world: &mut World| {
        world.query::<(&Position, &Velocity)>().for_each(|at, velocity| sky.velocities.add(at.0, velocity.0));
        sky.velocities.sort();
        world.query_mut::<(&mut Position, &mut Velocity)>().for_each(|at, velocity| sky.fly(at, velocity));
    };
    contestant(world, step, |world| checksum!(world, |at: Position, it: Velocity| flocking::digest(at.0, it.0)))
}

impl<const IS_WOLF: bool> Herd<EntityId, IS_WOLF> {
    fn claim(&self, world: &World, meadow: &mut Meadow) {
        let animals = world.query::<(&Tag, &Cell)>().filter::<With<Kind<IS_WOLF>>>();
        animals.for_each(|tag, cell| meadow.claim(Self::SPECIES, tag.0, cell.0));
    }

    fn turn_over(&mut self, world: &mut World, meadow: &Meadow) {
        let mut animals = world.query_mut::<(&Tag, &Cell, &mut Energy)>().filter::<With<Kind<IS_WOLF>>>();
        animals.for_each(|tag, cell, energy| meadow.feed(Self::SPECIES, tag.0, cell.0, &mut energy.0));
        animals.for_each_with_entity(|entity, tag, cell, energy| self.live(meadow, entity, tag, cell, energy));
        self.dead.drain(..).for_each(|entity| assert!(world.despawn(entity)));
        world.spawn_batch(self.born.drain(..));
    }
}

pub(crate) fn wolf_sheep(setup: Setup) -> Box<dyn Contestant> {
    let (mut world, mut meadow) = (World::new(), Meadow::new(setup.entities));
    let (mut sheep, mut wolves) = (Herd::<EntityId, false>::new(&meadow), Herd::<EntityId, true>::new(&meadow));
    world.spawn_batch(sheep.born.drain(..));
    world.spawn_batch(wolves.born.drain(..));
    let step = move |world: &mut World| {
        let mut animals = world.query_mut::<(&Tag, &mut Cell, &mut Energy)>();
        animals.for_each(|tag, cell, energy| meadow.walk(tag.0, &mut cell.0, &mut energy.0));
        sheep.claim(world, &mut meadow);
        wolves.claim(world, &mut meadow);
        sheep.turn_over(world, &meadow);
        wolves.turn_over(world, &meadow);
        meadow.grow();
    };
    contestant(world, step, |world| {
        checksum!(world, |tag: Tag, cell: Cell, energy: Energy| wolf_sheep::digest(tag.0, cell.0, energy.0))
    })
}

pub(crate) fn schelling(setup: Setup) -> Box<dyn Contestant> {
    let (mut world, (mut town, agents)) = (World::new(), town(setup.entities));
    world.spawn_batch(agents);
    let step = move |world: &mut World| {
        let mut agents = world.query_mut::<(&mut Home, &Group, &mut Happy)>();
        agents.for_each(|home, group, happy| town.settle(&mut home.0, group.0, &mut happy.0));
    };
    contestant(world, step, |world| {
        checksum!(world, |home: Home, group: Group, happy: Happy| schelling::digest(home.0, group.0, happy.0))
    })
}
