//! Saves that a release has written. They open in every later one.

use super::*;
use ecs::{DespawnOnExit, Random, Seed, State, every, in_state};

#[derive(Component, Serialize, Deserialize, Clone, Copy, PartialEq, Debug)]
#[component(sparse)]
struct Burning(u32);

#[derive(Component, Serialize, Deserialize, Clone, Copy, PartialEq, Debug)]
#[require(Health = Health(10))]
struct Wolf;

#[derive(Resource, Serialize, Deserialize, Default, PartialEq, Debug)]
struct Diary(Vec<u32>);

#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
enum Mode {
    Menu,
    Playing,
}

#[exclusive]
fn populate(world: &mut World) {
    let wolves: Vec<Entity> = world.spawn_batch((0..4).map(|_| (Wolf, DespawnOnExit(Mode::Playing)))).collect();
    world.insert(wolves[2], Burning(7)).unwrap();
    world.insert(wolves[0], Burning(5)).unwrap();
    world.remove::<Health>(wolves[1]);
    world.relate(wolves[0], wolves[2], Hunting { speed: 1.5 }).unwrap();
    world.despawn(wolves[3]).unwrap();
    world.insert_resource(Seed(9));
    world.init_resource::<Diary>();
}

#[exclusive]
fn note<const N: u32>(mut diary: ResMut<Diary>) {
    diary.0.push(N);
}

#[exclusive]
fn roll(mut random: Random, mut diary: ResMut<Diary>) {
    diary.0.push(random.range(100..1000));
}

fn game() -> (Registry, Schedule) {
    let mut registry = registry();
    registry.component::<Burning>("burning").component::<Wolf>("wolf").resource::<Diary>("diary").state::<Mode>("mode");
    let builder = Schedule::builder().state(Mode::Playing).add_to(Stage::Startup, populate);
    let builder = builder.on_enter(Mode::Playing, note::<1>).on_exit(Mode::Playing, note::<2>);
    let builder =
        builder.add((roll.run_if(in_state(Mode::Playing)), note::<3>.run_if(every(Duration::from_millis(40)))));
    (registry, builder.add_to(Stage::FixedUpdate, roll).fixed_step(Duration::from_millis(25)).build().unwrap())
}

fn play(schedule: &mut Schedule, world: &mut World, ticks: u32) {
    (0..ticks).for_each(|_| schedule.tick(world, Duration::from_millis(10)).unwrap());
}

/// The file holds the third tick of `game`. The diary is the one that the unbroken run of that release wrote.
#[test]
fn the_save_of_version_2_opens_and_goes_on_as_it_did() {
    let (registry, mut schedule) = game();
    let mut world = registry.load_file(fixture("save-v2.bin")).unwrap();
    assert_eq!(registry.checksum(&world).unwrap(), 2_473_007_703_367_601_319);
    let wolves = world.query::<(Option<&Health>, Option<&Burning>)>();
    let wolves: Vec<_> = wolves.iter().map(|(health, fire)| (health.map(|it| it.0), fire.map(|it| it.0))).collect();
    assert_eq!(wolves, [(Some(10), Some(5)), (Some(10), Some(7)), (None, None)]);

    play(&mut schedule, &mut world, 2);
    world.resource_mut::<State<Mode>>().set(Mode::Menu);
    play(&mut schedule, &mut world, 1);
    assert_eq!(world.resource::<Diary>().0, [1, 700, 925, 913, 247, 721, 3, 250, 100, 2]);
    assert!(world.is_empty());
}
