//! Printing an entity, and finding which system wrote its values.

use crate::support::{DT, eager, every_setting, panic_message, schedule_of, tick};
use ecs::inspect::Write;
use ecs::prelude::*;
use ecs::{ComponentType, Scalar, ScalarType};

#[derive(Component, Clone, Copy, PartialEq, Debug)]
struct Health(i32);

#[derive(Component, Clone, Copy, Debug)]
#[component(split)]
#[repr(align(32))]
struct Place {
    x: f32,
    floor: u8,
}

impl Point for Place {
    type Coords = [f32; 2];
    fn coords(&self) -> [f32; 2] {
        [self.x, self.floor.into()]
    }
}

#[derive(Component, Debug)]
#[component(sparse)]
enum Mood {
    Angry { _at: Entity },
}

#[derive(Component)]
struct Secret(#[allow(dead_code)] u8);

#[derive(Relation, Debug)]
struct Owes(u32);

fn lines(schedule: &Schedule) -> Vec<String> {
    schedule.writes().iter().map(Write::to_string).collect()
}

#[test]
fn an_entity_prints_every_kind_of_component_and_both_ends_of_its_pairs() {
    let mut world = World::new();
    let inn = world.spawn(Name::new("inn"));
    let guest = world.spawn((Secret(7), Place { x: 1.5, floor: 2 }, Health(3), Mood::Angry { _at: inn }));
    let purse = ComponentType::declare("purse", [("coins", ScalarType::U8, Scalar::Number(9.0))]).unwrap();
    world.insert_default(guest, purse).unwrap();
    world.relate(guest, inn, Owes(12)).unwrap();
    for _ in 0..18 {
        let flea = world.spawn(());
        world.relate(flea, guest, ChildOf).unwrap();
    }

    let text = world.inspect(guest).to_string();
    let (own, fleas) = text.rsplit_once('\n').unwrap();
    let expected = "1v1\n  Health(3)\n  Mood: Angry { _at: 0v1 }\n  Place { x: 1.5, floor: 2 }\n  Secret\n  \
                    purse { coins: 9 }\n  Owes -> 0v1 \"inn\": Owes(12)";
    assert_eq!(own, expected);
    assert!(fleas.starts_with("  ChildOf <- 2v1, 3v1, ") && fleas.ends_with("17v1 and 2 more"), "{fleas}");
    world.despawn(guest).unwrap();
    assert_eq!(world.inspect(guest).to_string(), "1v1 (not alive)");
}

#[test]
fn the_derive_finds_points_in_any_storage() {
    let mut world = World::new();
    let all: Vec<_> = (0..1500).map(|nth| world.spawn((Place { x: nth as f32, floor: 4 }, Health(0)))).collect();
    let points: Vec<_> = world.component_types().filter(|(ty, _)| ty.is_point()).collect();
    assert_eq!(points, [(ComponentType::of::<Place>(), 1500)]);

    let mut found = Vec::new();
    world.archetypes().for_each(|it| it.for_each_point(points[0].0, |entity, at| found.push((entity, at))));
    assert!(found.into_iter().eq(all.into_iter().map(|entity| (entity, [entity.index() as f32, 4.0, 0.0]))));
}

#[system]
fn poison(health: &mut Health) {
    health.0 -= 3;
}

#[system]
fn store_again(health: &mut Health) {
    *health = Health(health.0);
}

#[system]
fn heal(health: &mut Health, place: &mut Place) {
    health.0 += 1;
    place.x = (health.0 / 8) as f32;
}

#[system]
fn bury(entity: Entity, health: &Health, mut commands: Commands) {
    if health.0 < 7 {
        commands.despawn(entity);
    }
}

#[test]
fn each_write_has_its_own_system_on_any_settings_and_no_result_changes() {
    let play = |builder: ScheduleBuilder, is_watched: bool| {
        let mut world = World::new();
        let all: Vec<_> = (10..3000).map(|nth| world.spawn((Health(nth), Place { x: 1.0, floor: 0 }))).collect();
        let mut schedule = builder.add((poison, store_again, bury, heal)).build().unwrap();
        if is_watched {
            schedule.watch(all[0]);
            schedule.watch(all[0]);
        }
        (0..3).for_each(|_| tick(&mut schedule, &mut world));
        let values = world.query::<(Entity, &Health)>().iter().map(|(entity, health)| (entity, *health)).collect();
        (lines(&schedule), values)
    };
    let (none, plain): (_, Vec<_>) = play(eager(1), false);
    assert!(none.is_empty());
    for builder in every_setting() {
        let (writes, values) = play(builder, true);
        assert_eq!(values, plain);
        let expected = [
            "frame 1, poison: 0v1 Health: Health(10) -> Health(7)",
            "frame 1, heal: 0v1 Health: Health(7) -> Health(8)",
            "frame 2, poison: 0v1 Health: Health(8) -> Health(5)",
            "frame 2, heal: 0v1 Health: Health(5) -> Health(6)",
            "frame 2, heal: 0v1 Place: Place { x: 1.0, floor: 0 } -> Place { x: 0.0, floor: 0 }",
            "frame 2, bury: 0v1 Health: Health(6) -> (none)",
            "frame 2, bury: 0v1 Place: Place { x: 0.0, floor: 0 } -> (none)",
        ];
        assert_eq!(writes, expected);
    }
}

#[test]
fn writes_through_queries_pairs_and_the_world_are_seen_and_those_between_ticks_have_no_system() {
    #[exclusive]
    fn by_query(mut all: Query<&mut Health>) {
        all.iter_mut().for_each(|mut health| health.0 += 1);
    }
    #[for_each_pair(Owes)]
    fn by_pair(#[pair] debt: &mut Owes) {
        debt.0 *= 2;
    }
    #[exclusive]
    fn by_world(world: &mut World) {
        let entity = world.query_filtered::<Entity, With<Health>>().single().unwrap();
        world.insert(entity, Secret(1)).unwrap();
    }
    let (mut world, mut schedule) = (World::new(), schedule_of((by_query, by_pair, by_world)));
    let [guest, inn] = [world.spawn(Health(0)), world.spawn(())];
    world.relate(guest, inn, Owes(1)).unwrap();
    schedule.watch(guest);
    tick(&mut schedule, &mut world);
    world.get_mut::<Health>(guest).unwrap().0 = 50;
    tick(&mut schedule, &mut world);
    schedule.unwatch(guest);
    tick(&mut schedule, &mut world);
    let expected = [
        "frame 1, by_query: 0v1 Health: Health(0) -> Health(1)",
        "frame 1, by_pair: 0v1 Owes(1v1): Owes(1) -> Owes(2)",
        "frame 1, by_world: 0v1 Secret: (none) -> Secret",
        "frame 1, (outside the schedule): 0v1 Health: Health(1) -> Health(50)",
        "frame 2, by_query: 0v1 Health: Health(50) -> Health(51)",
        "frame 2, by_pair: 0v1 Owes(1v1): Owes(2) -> Owes(4)",
    ];
    assert_eq!(lines(&schedule), expected);
}

#[test]
fn a_despawn_on_leaving_a_mode_is_not_blamed_on_the_next_system() {
    let mut schedule = Schedule::builder().state(true).on_enter(false, store_again).add(store_again).build().unwrap();
    let mut world = World::new();
    let guest = world.spawn(DespawnOnExit(true));
    schedule.watch(guest);
    tick(&mut schedule, &mut world);
    world.resource_mut::<State<bool>>().set(false);
    tick(&mut schedule, &mut world);
    let [write] = schedule.writes() else { panic!("{:?}", schedule.writes()) };
    assert!(write.frame == 2 && write.after.is_none() && write.system == "change_mode", "{write}");
}

#[test]
fn the_log_is_bounded_and_keeps_the_latest() {
    let (mut world, mut schedule) = (World::new(), schedule_of(poison));
    (0..10).for_each(|_| schedule.watch(world.spawn(Health(0))));
    (0..1000).for_each(|_| tick(&mut schedule, &mut world));
    assert!((4096..8192).contains(&schedule.writes().len()));
    assert_eq!(schedule.writes().last().unwrap().after.as_deref(), Some("Health(-3000)"));
}

#[test]
fn watching_goes_on_after_a_panic_in_a_system_or_a_tracer() {
    #[system]
    fn choke(health: &Health) {
        assert!(health.0 != -3, "choked");
    }
    let (mut world, mut schedule) = (World::new(), schedule_of((poison, choke)));
    schedule.watch(world.spawn(Health(0)));
    assert_eq!(panic_message(|| schedule.tick(&mut world, DT)), "choked");
    assert_eq!(panic_message(|| schedule.tick_traced(&mut world, DT, &mut |_, _| panic!("peeked"))), "peeked");
    tick(&mut schedule, &mut world);
    assert_eq!(schedule.writes().iter().map(|write| write.frame).collect::<Vec<_>>(), [1, 2, 3]);
}

#[test]
fn an_entity_reads_back_from_its_text() {
    let entity = World::new().spawn(());
    assert_eq!([entity, Entity::PLACEHOLDER].map(|it| it.to_string().parse()), [Ok(entity), Ok(Entity::PLACEHOLDER)]);
    assert!(["", "3", "3v0", "v1", "3v1x", "4294967296v1"].iter().all(|text| text.parse::<Entity>().is_err()));
}
