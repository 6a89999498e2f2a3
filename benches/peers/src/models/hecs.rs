use super::*;
use ::hecs::{Entity, With, World};
use bench_kit::jobs::{checksum, schelling, wolf_sheep};
use bench_kit::{Contestant, Setup, contestant};

pub(crate) fn flocking(setup: Setup) -> Box<dyn Contestant> {
    let (mut world, (mut sky, birds)) = (World::new(), Sky::new(setup.entities));
    world.spawn_batch(birds);
    let step = move |world: &mut World| {
        sky.velocities.build(world.query_mut::<(&Position, &Velocity)>().into_iter().map(|(at, it)| (at.0, it.0)));
        let birds = world.query_mut::<(&mut Position, &mut Velocity)>();
        birds.into_iter().for_each(|(at, velocity)| sky.fly(at, velocity));
    };
    contestant(world, step, |world| {
        checksum(world.query_mut::<(&Position, &Velocity)>().into_iter().map(|(at, it)| flocking::digest(at.0, it.0)))
    })
}

impl<const IS_WOLF: bool> Herd<Entity, IS_WOLF> {
    fn claim(&self, world: &mut World, meadow: &mut Meadow) {
        let animals = world.query_mut::<With<(&Tag, &Cell), &Kind<IS_WOLF>>>();
        animals.into_iter().for_each(|(tag, cell)| meadow.claim(Self::SPECIES, tag.0, cell.0));
    }

    fn turn_over(&mut self, world: &mut World, meadow: &Meadow) {
        let animals = world.query_mut::<With<(&Tag, &Cell, &mut Energy), &Kind<IS_WOLF>>>();
        animals.into_iter().for_each(|(tag, cell, energy)| meadow.feed(Self::SPECIES, tag.0, cell.0, &mut energy.0));
        let animals = world.query_mut::<With<(Entity, &Tag, &Cell, &mut Energy), &Kind<IS_WOLF>>>();
        animals.into_iter().for_each(|(entity, tag, cell, energy)| self.live(meadow, entity, tag, cell, energy));
        self.dead.drain(..).for_each(|entity| world.despawn(entity).expect("it is listed once"));
        world.spawn_batch(self.born.drain(..));
    }
}

pub(crate) fn wolf_sheep(setup: Setup) -> Box<dyn Contestant> {
    let (mut world, mut meadow) = (World::new(), Meadow::new(setup.entities));
    let (mut sheep, mut wolves) = (Herd::<Entity, false>::new(&meadow), Herd::<Entity, true>::new(&meadow));
    world.spawn_batch(sheep.born.drain(..));
    world.spawn_batch(wolves.born.drain(..));
    let step = move |world: &mut World| {
        let animals = world.query_mut::<(&Tag, &mut Cell, &mut Energy)>();
        animals.into_iter().for_each(|(tag, cell, energy)| meadow.walk(tag.0, &mut cell.0, &mut energy.0));
        sheep.claim(world, &mut meadow);
        wolves.claim(world, &mut meadow);
        sheep.turn_over(world, &meadow);
        wolves.turn_over(world, &meadow);
        meadow.grow();
    };
    contestant(world, step, |world| {
        let animals = world.query_mut::<(&Tag, &Cell, &Energy)>();
        checksum(animals.into_iter().map(|(tag, cell, energy)| wolf_sheep::digest(tag.0, cell.0, energy.0)))
    })
}

pub(crate) fn schelling(setup: Setup) -> Box<dyn Contestant> {
    let (mut world, (mut town, agents)) = (World::new(), town(setup.entities));
    world.spawn_batch(agents);
    let step = move |world: &mut World| {
        let agents = world.query_mut::<(&mut Home, &Group, &mut Happy)>();
        agents.into_iter().for_each(|(home, group, happy)| town.settle(&mut home.0, group.0, &mut happy.0));
    };
    contestant(world, step, |world| {
        let agents = world.query_mut::<(&Home, &Group, &Happy)>();
        checksum(agents.into_iter().map(|(home, group, happy)| schelling::digest(home.0, group.0, happy.0)))
    })
}
