use crate::Colony;
use crate::map::{BASES, TileMap};
use crate::parts::*;
use crate::session::Session;
use ecs::prelude::*;
use glam::{IVec2, Vec2};

const UNITS: u32 = 400;

fn schedule(threads: usize) -> Schedule {
    Schedule::builder().plugin(Colony(UNITS)).threads(threads).build().unwrap()
}

fn played(mut session: Session, steps: u64) -> Session {
    (0..steps).for_each(|_| session.step().unwrap());
    session
}

#[test]
fn armies_fight_while_workers_make_ingots() {
    let session = played(Session::start(schedule(1)).unwrap(), 400);
    let (world, stats) = (&session.world, session.stats());
    assert!(stats.kills > 0 && stats.ingots > 0 && stats.delivered >= stats.ingots, "{stats:?}");
    assert_eq!(world.query::<&Unit>().count() as u32, UNITS - stats.kills);
    let armed = world.query_filtered::<&Unit, Without<Worker>>().count();
    assert_eq!(world.query::<&Turret>().count(), armed);
    let mut items = world.query_filtered::<Entity, With<Item>>().into_iter();
    assert!(items.all(|item| world.pairs::<Reserves>().sources(item).len() <= 1));
}

#[test]
fn orders_reach_units_buildings_and_the_map() {
    let Session { world, .. } = played(Session::start(schedule(1)).unwrap(), 80);
    let soldiers = world.query_filtered::<(&Faction, &Order), Without<Worker>>();
    for (faction, order) in soldiers.iter() {
        let is_sent = matches!(*order, Order::MoveTo(to) if to == Vec2::new(200.0, 8.0));
        assert_eq!(is_sent, *faction == Faction::Red);
    }
    assert_eq!(world.query_filtered::<&OnTile, With<SwitchedOff>>().single().unwrap().0, BASES[0]);
    assert!(world.resource::<TileMap>().blocked(IVec2::new(160, 40)));
}

#[test]
fn a_loaded_game_goes_on_as_the_original_on_any_threads() {
    let original = played(Session::start(schedule(1)).unwrap(), 30);
    let mut registry = Registry::new();
    original.schedule.register(&mut registry);
    let world = registry.load(&registry.save(&original.world).unwrap()).unwrap();
    let loaded = Session { world, schedule: schedule(2) };
    let [original, loaded] =
        [original, loaded].map(|session| registry.fingerprint(&played(session, 60).world).unwrap());
    assert_eq!(original, loaded);
}
