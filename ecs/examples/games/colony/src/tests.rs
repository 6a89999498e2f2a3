use crate::map::{BASES, TileMap};
use crate::modes::{App, Run, Tool};
use crate::parts::*;
use crate::selection::{select, send_to};
use crate::session::Session;
use crate::{Colony, STEP};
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

#[test]
fn an_order_goes_to_the_selected_soldiers_alone() {
    let (mut session, goal) = (Session::start(schedule(1)).unwrap(), Vec2::new(50.0, 50.0));
    select(&mut session.world, Faction::Blue, [Vec2::ZERO, Vec2::splat(400.0)]);
    select(&mut session.world, Faction::Red, [Vec2::new(400.0, 100.0), Vec2::ZERO]);
    send_to(&mut session.world, goal);
    let Session { world, .. } = played(session, 1);
    assert!((60..130).contains(&world.query::<&Selected>().count()));
    for (order, faction, is_selected) in world.query::<(&Order, &Faction, Has<Selected>)>() {
        assert_eq!(matches!(*order, Order::MoveTo(to) if to == goal), is_selected);
        assert!(!is_selected || *faction == Faction::Red);
    }
}

#[test]
fn a_pause_holds_the_picture_and_the_menu_ends_the_game() {
    let Session { mut world, mut schedule } = played(Session::start(schedule(1)).unwrap(), 40);
    schedule.tick(&mut world, STEP / 4).unwrap();
    world.resource_mut::<State<Run>>().set(Run::Paused);
    for _ in 0..5 {
        schedule.tick(&mut world, STEP / 3).unwrap();
        assert_eq!((world.resource::<Stats>().steps, world.resource::<Time>().overstep_fraction()), (41, 0.25));
        assert!(!world.contains_resource::<State<Tool>>());
    }
    world.resource_mut::<State<App>>().set(App::Menu);
    schedule.tick(&mut world, STEP).unwrap();
    assert!(world.is_empty() && !world.resource::<Time>().is_paused());
}

#[test]
fn health_from_the_first_version_gains_its_maximum() {
    let (mut registry, mut world) = (Registry::new(), World::new());
    schedule(1).register(&mut registry);
    let unit = registry.load_scene(&mut world, r#"{ "components": { "health": 40 } }"#).unwrap()[0];
    assert!(matches!(world.get::<Health>(unit), Some(Health { hp: 40.0, max: 100.0 })));
}
