//! Mines drop ore, workers carry it to smelters, and those make ingots of it.

use crate::map::centre;
use crate::modes::App;
use crate::parts::*;
use ecs::prelude::*;
use glam::IVec2;

type FreeOre = (With<Item>, With<OnTile>, Not<TargetOf<Reserves>>);
type WorkingSmelter = (With<Smelter>, Without<SwitchedOff>);

#[system(Without<SwitchedOff>)]
pub(crate) fn dig(mine: &mut Mine, tile: &OnTile, time: Res<Time>, mut random: Random, mut commands: Commands) {
    if mine.work.tick(time.delta()).just_finished() {
        let at = tile.0 + IVec2::new(random.range(-3..4), random.range(-3..4));
        commands.spawn((Item::Ore, OnTile(at), Transform { pos: centre(at), rot: 0.0 }, DespawnOnExit(App::InGame)));
    }
}

/// An idle worker takes the nearest ore that nobody has reserved. Of several that ask in one step, the first gets it.
#[system(With<Worker>, Not<SourceOf<Reserves>>, Not<TargetOf<HeldBy>>, scalar)]
pub(crate) fn reserve(me: Entity, transform: &Transform, free: Nearby<Transform, FreeOre>, mut commands: Commands) {
    if let Some((item, _)) = free.nearest(transform.coords(), 120.0) {
        commands.relate(me, item, Reserves);
    }
}

#[for_each_pair(Reserves, target(With<OnTile>), scalar)]
pub(crate) fn fetch(
    me: Entity,
    transform: &Transform,
    order: &mut Order,
    #[target] item: Entity,
    #[target] at: &Transform,
    mut commands: Commands,
) {
    *order = Order::MoveTo(at.pos);
    if transform.pos.distance(at.pos) < 1.5 {
        commands.remove::<(OnTile, Transform)>(item);
        commands.unrelate::<Reserves>(me, item);
        commands.relate(item, me, HeldBy);
    }
}

#[system(With<Worker>, TargetOf<HeldBy>, scalar)]
pub(crate) fn deliver(
    me: Entity,
    transform: &Transform,
    order: &mut Order,
    held: PairReader<HeldBy>,
    smelters: Nearby<Transform, WorkingSmelter>,
    mut stats: ResMut<Stats>,
    mut commands: Commands,
) {
    let Some((smelter, at)) = smelters.nearest(transform.coords(), 150.0) else { return };
    *order = Order::MoveTo(at.pos);
    if transform.pos.distance(at.pos) < 2.0 {
        for (item, _) in held.sources(me) {
            commands.relate(item, smelter, HeldBy);
            stats.delivered += 1;
        }
        *order = Order::Hold;
    }
}

#[system(Without<SwitchedOff>, scalar)]
pub(crate) fn smelt(
    me: Entity,
    smelter: &mut Smelter,
    held: PairReader<HeldBy>,
    mut items: Query<&mut Item>,
    mut stats: ResMut<Stats>,
    time: Res<Time>,
) {
    if smelter.work.tick(time.delta()).just_finished() {
        let ore = held.sources(me).map(|(item, _)| item).find(|&item| items.get(item) == Ok(&Item::Ore));
        if let Some(ore) = ore {
            *items.get_mut(ore).expect("it was just found") = Item::Ingot;
            stats.ingots += 1;
        }
    }
}
