//! Writes go through slices and bypass change detection, which nothing here reads.

use super::*;
use bench_kit::jobs::{checksum, schelling, wolf_sheep};
use bench_kit::{Contestant, Setup, contestant};
use bevy_ecs::prelude::{Entity, QueryState, With, World};

const DENSE: &str = "the components are in tables";

pub(crate) fn flocking(setup: Setup) -> Box<dyn Contestant> {
    let (mut world, (mut sky, birds)) = (World::new(), Sky::new(setup.entities));
    world.spawn_batch(birds);
    let mut birds = world.query::<(&mut Position, &mut Velocity)>();
    let step = move |world: &mut World| {
        sky.velocities.build(birds.iter(world).map(|(at, velocity)| (at.0, velocity.0)));
        for (mut places, mut velocities) in birds.contiguous_iter_mut(world).expect(DENSE) {
            let rows = places.bypass_change_detection().iter_mut().zip(velocities.bypass_change_detection());
            rows.for_each(|(at, velocity)| sky.fly(at, velocity));
        }
    };
    contestant(world, step, |world| {
        checksum(world.query::<(&Position, &Velocity)>().iter(world).map(|(at, it)| flocking::digest(at.0, it.0)))
    })
}

type Members<const IS_WOLF: bool> =
    QueryState<(Entity, &'static Tag, &'static Cell, &'static mut Energy), With<Kind<IS_WOLF>>>;

impl<const IS_WOLF: bool> Herd<Entity, IS_WOLF> {
    fn claim(&self, members: &mut Members<IS_WOLF>, world: &World, meadow: &mut Meadow) {
        members.iter(world).for_each(|(_, tag, cell, _)| meadow.claim(Self::SPECIES, tag.0, cell.0));
    }

    fn turn_over(&mut self, members: &mut Members<IS_WOLF>, world: &mut World, meadow: &Meadow) {
        for (entities, tags, cells, mut energies) in members.contiguous_iter_mut(world).expect(DENSE) {
            let rows = tags.iter().zip(cells).zip(energies.bypass_change_detection());
            rows.for_each(|((tag, cell), energy)| meadow.feed(Self::SPECIES, tag.0, cell.0, &mut energy.0));
            let rows = entities.iter().zip(tags).zip(cells.iter().zip(energies.bypass_change_detection()));
            rows.for_each(|((&entity, tag), (cell, energy))| self.live(meadow, entity, tag, cell, energy));
        }
        self.dead.drain(..).for_each(|entity| assert!(world.despawn(entity)));
        world.spawn_batch(self.born.drain(..));
    }
}

pub(crate) fn wolf_sheep(setup: Setup) -> Box<dyn Contestant> {
    let (mut world, mut meadow) = (World::new(), Meadow::new(setup.entities));
    let (mut sheep, mut wolves) = (Herd::<Entity, false>::new(&meadow), Herd::<Entity, true>::new(&meadow));
    world.spawn_batch(sheep.born.drain(..));
    world.spawn_batch(wolves.born.drain(..));
    let (mut flock, mut pack) = (world.query_filtered(), world.query_filtered());
    let mut animals = world.query::<(&Tag, &mut Cell, &mut Energy)>();
    let step = move |world: &mut World| {
        for (tags, mut cells, mut energies) in animals.contiguous_iter_mut(world).expect(DENSE) {
            let rows = tags.iter().zip(cells.bypass_change_detection()).zip(energies.bypass_change_detection());
            rows.for_each(|((tag, cell), energy)| meadow.walk(tag.0, &mut cell.0, &mut energy.0));
        }
        sheep.claim(&mut flock, world, &mut meadow);
        wolves.claim(&mut pack, world, &mut meadow);
        sheep.turn_over(&mut flock, world, &meadow);
        wolves.turn_over(&mut pack, world, &meadow);
        meadow.grow();
        world.clear_trackers();
    };
    contestant(world, step, |world| {
        let mut animals = world.query::<(&Tag, &Cell, &Energy)>();
        checksum(animals.iter(world).map(|(tag, cell, energy)| wolf_sheep::digest(tag.0, cell.0, energy.0)))
    })
}

pub(crate) fn schelling(setup: Setup) -> Box<dyn Contestant> {
    let (mut world, (mut town, agents)) = (World::new(), town(setup.entities));
    world.spawn_batch(agents);
    let mut agents = world.query::<(&mut Home, &Group, &mut Happy)>();
    let step = move |world: &mut World| {
        for (mut homes, groups, mut moods) in agents.contiguous_iter_mut(world).expect(DENSE) {
            let rows = homes.bypass_change_detection().iter_mut().zip(groups).zip(moods.bypass_change_detection());
            rows.for_each(|((home, group), happy)| town.settle(&mut home.0, group.0, &mut happy.0));
        }
    };
    contestant(world, step, |world| {
        let mut agents = world.query::<(&Home, &Group, &Happy)>();
        checksum(agents.iter(world).map(|(home, group, happy)| schelling::digest(home.0, group.0, happy.0)))
    })
}
