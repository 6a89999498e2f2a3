//! A save holds what belongs to systems, whenever it is made.

use super::*;
use crate::support::{DT, assert_mentions, eager, tick};
use ecs::{DespawnOnExit, PersistErrorKind, ScheduleBuilder, State, SystemParam, in_state};
use std::sync::Mutex;

#[derive(Resource, Serialize, Deserialize, Default, PartialEq, Debug)]
struct Diary(Vec<u32>);

#[derive(Event, Serialize, Deserialize)]
struct Hit(u32);

#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
enum Level {
    One,
    Two,
}

/// Where a system puts its save.
#[derive(Resource, Default)]
#[resource(transient)]
struct Disk(Mutex<Vec<Result<Vec<u8>, PersistError>>>);

fn registry() -> Registry {
    let mut registry = super::registry();
    registry.resource::<Diary>("diary").state::<Level>("level");
    registry
}

fn new_world() -> World {
    let mut world = World::new();
    world.init_resource::<Diary>();
    world.init_resource::<Disk>();
    world
}

fn load(save: &[u8]) -> World {
    let mut world = registry().load(save).unwrap();
    world.init_resource::<Disk>();
    world
}

fn reloaded(world: &World) -> World {
    load(&registry().save(world).unwrap())
}

fn diary(world: &World) -> &[u32] {
    &world.resource::<Diary>().0
}

/// The diary after some ticks, which must be the same with a save and a load before each.
#[track_caller]
fn played(builder: ScheduleBuilder, ticks: u32) -> Vec<u32> {
    let (mut world, mut schedule, mut broken) = (new_world(), builder.clone().build().unwrap(), new_world());
    let mut _last;
    for _ in 0..ticks {
        broken = reloaded(&broken);
        _last = builder.clone().build().unwrap();
        assert_eq!(_last.tick(&mut broken, DT).is_ok(), schedule.tick(&mut world, DT).is_ok());
    }
    assert_eq!(diary(&broken), diary(&world));
    diary(&world).to_vec()
}

#[exclusive]
fn note<const N: u32>(mut diary: ResMut<Diary>) {
    diary.0.push(N);
}

#[exclusive]
fn count(mut runs: Local<u32>, mut diary: ResMut<Diary>) {
    *runs += 1;
    diary.0.push(*runs);
}

#[exclusive]
fn hurt(hits: EventReader<Hit>, mut diary: ResMut<Diary>) {
    diary.0.extend(hits.read().map(|hit| hit.0));
}

#[exclusive]
fn spawn(mut commands: Commands) {
    commands.spawn(Health(0));
}

#[exclusive]
fn autosave(world: &World, disk: Res<Disk>) {
    disk.0.lock().unwrap().push(registry().save(world));
}

fn take_saves(world: &World) -> Vec<Result<Vec<u8>, PersistError>> {
    std::mem::take(&mut world.resource::<Disk>().0.lock().unwrap())
}

#[test]
fn a_spawn_is_added_for_its_initialiser() {
    #[system(Added<Health>)]
    fn initialise(health: &mut Health, mut diary: ResMut<Diary>) {
        health.0 = 100;
        diary.0.push(100);
    }
    assert_eq!(played(eager(1).add((spawn, initialise)), 3), [100, 100]);
}

#[test]
fn an_event_waits_for_a_reader_in_an_earlier_stage() {
    #[exclusive]
    fn shoot(mut hits: EventWriter<Hit>, time: Res<Time>) {
        hits.write(Hit(time.frame() as u32));
    }
    assert_eq!(played(eager(1).add(shoot).add_to(Stage::FixedUpdate, hurt).fixed_step(DT * 2), 5), [1, 2, 3]);
}

#[test]
fn removals_wait_for_their_readers() {
    #[exclusive]
    fn score(dead: RemovedComponents<Health>, hunts: RemovedRelations<Hunting>, mut diary: ResMut<Diary>) {
        diary.0.extend(dead.read().map(|_| 1).chain(hunts.read().map(|(.., hunt)| hunt.speed as u32)));
    }
    #[exclusive]
    fn kill(mut commands: Commands) {
        let (fox, hare) = (commands.spawn(()), commands.spawn(Health(1)));
        commands.relate(fox, hare, Hunting { speed: 7.0 });
        commands.despawn(hare);
    }
    assert_eq!(played(eager(1).add((score, kill)), 3), [1, 7, 1, 7]);
}

#[test]
fn locals_go_on_also_in_namesakes_conditions_and_structs() {
    #[derive(SystemParam)]
    struct Tally<'w> {
        names: Local<'w, Vec<String>>,
    }
    #[exclusive]
    fn is_third(mut tally: Tally) -> bool {
        tally.names.push("tick".into());
        tally.names.len() == 3
    }
    assert_eq!(played(eager(1).add((count, count.run_if(is_third))), 4), [1, 2, 3, 1, 4]);
}

#[test]
fn what_was_seen_does_not_count_as_changed_again() {
    #[exclusive]
    fn watch(changed: Query<(), Changed<Health>>, game: Res<Game>, mut diary: ResMut<Diary>) {
        diary
            .0
            .push(changed.iter().count() as u32 * 100 + u32::from(game.is_added()) * 10 + u32::from(game.is_changed()));
    }
    #[exclusive]
    fn begin(world: &mut World) {
        world.insert_resource(Game { score: 0, player: None });
    }
    #[exclusive]
    fn score(mut game: ResMut<Game>, time: Res<Time>) {
        if time.frame() == 2 {
            game.score += 1;
        }
    }
    assert_eq!(played(eager(1).add_to(Stage::Startup, (begin, spawn)).add((watch, score)), 4), [111, 0, 1, 0]);
}

#[test]
fn startup_and_on_enter_go_on_from_the_system_that_failed() {
    #[exclusive]
    fn fails_until<const FRAME: u64>(time: Res<Time>) -> Result<(), String> {
        if time.frame() < FRAME { Err("not yet".into()) } else { Ok(()) }
    }
    let builder = eager(1).state(Level::One).add_to(Stage::Startup, (note::<1>, fails_until::<2>, note::<2>));
    assert_eq!(played(builder.on_enter(Level::One, (note::<3>, fails_until::<4>, note::<4>)), 5), [1, 2, 3, 4]);
}

#[test]
fn an_autosave_has_the_commands_of_the_systems_before_it() {
    let (mut world, builder) = (new_world(), eager(2).add((note::<100>, spawn, autosave)));
    tick(&mut builder.build().unwrap(), &mut world);
    let loaded = load(take_saves(&world)[0].as_ref().unwrap());
    assert_eq!((diary(&loaded), loaded.len()), (&[100][..], 1));
}

#[test]
fn a_save_from_on_exit_finishes_the_change_of_mode() {
    #[exclusive]
    fn build_level(mut commands: Commands, level: Res<State<Level>>) {
        commands.spawn((Health(level.get() as u8 + 1), DespawnOnExit(level.get())));
    }
    let builder = eager(1).state(Level::One).on_enter(Level::One, build_level).on_enter(Level::Two, build_level);
    let builder =
        builder.on_exit(Level::One, (note::<1>, autosave, note::<2>)).add(note::<3>.run_if(in_state(Level::Two)));
    let (mut world, mut schedule) = (new_world(), builder.clone().build().unwrap());
    tick(&mut schedule, &mut world);
    world.resource_mut::<State<Level>>().set(Level::Two);
    tick(&mut schedule, &mut world);

    let mut loaded = load(take_saves(&world)[0].as_ref().unwrap());
    tick(&mut builder.build().unwrap(), &mut loaded);
    assert_eq!(loaded.query::<&Health>().iter().collect::<Vec<_>>(), [&Health(2)]);
    assert_eq!((diary(&loaded), take_saves(&loaded).len()), (&[1, 2, 3][..], 0));
}

#[test]
fn a_system_that_saves_has_read_its_input_and_keeps_its_local_as_its_run_began() {
    #[exclusive]
    fn is_asked(hits: EventReader<Hit>) -> bool {
        !hits.is_empty()
    }
    #[exclusive]
    fn save_twice(world: &mut World, mut saves: Local<Vec<u32>>) {
        saves.push(1);
        world.resource_mut::<Diary>().0.push(saves.len() as u32);
        world.run(autosave).unwrap();
    }
    let builder = eager(1).add(save_twice.run_if(is_asked));
    let (mut world, mut schedule) = (new_world(), builder.clone().build().unwrap());
    for _ in 0..3 {
        world.send_event(Hit(0));
        tick(&mut schedule, &mut world);
    }
    let (mut loaded, mut schedule) = (load(take_saves(&world)[2].as_ref().unwrap()), builder.build().unwrap());
    tick(&mut schedule, &mut loaded);
    assert_eq!(diary(&loaded), [1, 2, 3]);
    loaded.send_event(Hit(0));
    tick(&mut schedule, &mut loaded);
    assert_eq!(diary(&loaded), [1, 2, 3, 3]);
}

#[test]
fn a_save_from_a_command_is_refused_only_if_others_wait() {
    #[exclusive]
    fn save_later(mut commands: Commands) {
        commands.queue(|world| world.resource::<Disk>().0.lock().unwrap().push(registry().save(world)));
    }
    let mut world = new_world();
    tick(&mut eager(1).add((save_later, spawn, save_later)).build().unwrap(), &mut world);
    let [early, last] = &take_saves(&world)[..] else { panic!("there are two saves") };
    assert_mentions(early.as_ref().unwrap_err(), &["commands are waiting", "`&World`"]);
    assert_eq!(load(last.as_ref().unwrap()).len(), 1);
}

#[test]
fn what_cannot_be_written_is_named_with_both_fixes() {
    #[derive(Default)]
    struct Cache;
    #[derive(Event)]
    struct Click;
    #[exclusive]
    fn plan(_: Local<Cache>) {}
    #[exclusive]
    fn listen(_: EventReader<Click>) {}

    let (mut world, mut schedule) = (new_world(), eager(1).add((plan, listen)).build().unwrap());
    world.send_event(Click);
    assert_mentions(registry().save(&world).unwrap_err(), &["first tick", "`Click`"]);
    tick(&mut schedule, &mut world);
    let error = registry().save(&world).unwrap_err();
    assert_eq!(error.kind(), PersistErrorKind::Unwritable);
    assert_mentions(error, &["`plan`", "`Local` of `Cache`", "`Serialize`", "transient::<Cache>"]);
    world.transient::<Cache>();
    registry().save(&world).unwrap();
    world.send_event(Click);
    assert_mentions(
        registry().save(&world).unwrap_err(),
        &["`listen`", "`Click`", "`Serialize`", "transient::<Click>"],
    );
    registry().transient::<Click>().save(&world).unwrap();
}

#[test]
fn a_generic_event_is_found_and_the_local_of_a_generic_system_is_declared() {
    #[derive(Event, Serialize, Deserialize)]
    struct Letter<T>(T);
    #[exclusive]
    fn read(letters: EventReader<Letter<u32>>, mut diary: ResMut<Diary>) {
        diary.0.extend(letters.read().map(|letter| letter.0));
    }
    #[exclusive]
    fn add_up<T: Default + Send + Copy + From<u8> + Into<u32> + std::ops::AddAssign>(
        mut sum: Local<T>,
        mut diary: ResMut<Diary>,
    ) {
        *sum += 5.into();
        diary.0.push((*sum).into());
    }
    let (builder, mut registry) = (eager(1).add((read, add_up::<u16>)), registry());
    let (mut world, mut schedule) = (new_world(), builder.clone().build().unwrap());
    tick(&mut schedule, &mut world);
    world.send_event(Letter(1_u32));
    assert_mentions(registry.save(&world).unwrap_err(), &["saveable::<u16>"]);
    registry.saveable::<u16>();
    let mut loaded = registry.load(&registry.save(&world).unwrap()).unwrap();
    loaded.send_event(Letter(2_u32));
    tick(&mut builder.build().unwrap(), &mut loaded);
    assert_eq!(diary(&loaded), [5, 1, 2, 10]);
}

#[test]
fn a_later_version_drops_the_state_that_it_has_no_use_for() {
    fn first() -> Systems {
        #[exclusive]
        fn retyped(mut text: Local<String>) {
            text.push('x');
        }
        (retyped, hurt, count).into_systems()
    }
    fn second() -> Systems {
        #[exclusive]
        fn retyped(number: Local<u32>, mut diary: ResMut<Diary>) {
            diary.0.push(50 + *number);
        }
        (count, note::<9>, retyped).into_systems()
    }
    let (mut world, mut schedule) = (new_world(), eager(1).add(first()).build().unwrap());
    tick(&mut schedule, &mut world);
    world.send_event(Hit(70));
    // A world that is saved again before its first tick loses nothing.
    let mut loaded = reloaded(&reloaded(&world));
    let mut later = eager(1).add(second()).add_to(Stage::Startup, note::<8>).build().unwrap();
    (0..2).for_each(|_| tick(&mut later, &mut loaded));
    assert_eq!(diary(&loaded), [1, 2, 9, 50, 3, 9, 50]);
    loaded.send_event(Hit(71));
    assert_eq!(loaded.events::<Hit>().len(), 1, "nothing is kept for the reader that is gone");
}

#[test]
fn two_schedules_keep_their_own_state_whichever_ticks_first() {
    let builders = [eager(1).add((count, note::<10>)), eager(1).add((count, hurt))];
    let (mut world, [mut game, mut view]) = (new_world(), builders.clone().map(|builder| builder.build().unwrap()));
    (0..3).for_each(|_| tick(&mut game, &mut world));
    tick(&mut view, &mut world);
    world.send_event(Hit(70));
    for first in [0, 1] {
        let (mut loaded, mut schedules) = (reloaded(&world), builders.clone().map(|builder| builder.build().unwrap()));
        loaded.resource_mut::<Diary>().0.clear();
        [first, first, 1 - first].into_iter().for_each(|it| tick(&mut schedules[it], &mut loaded));
        assert_eq!(
            diary(&loaded),
            if first == 0 { [4, 10, 5, 10, 2, 70].to_vec() } else { [2, 70, 3, 4, 10].to_vec() }
        );
    }
}

#[test]
fn a_load_adds_required_components_that_are_transient_or_new() {
    #[derive(Component, Default)]
    #[component(transient)]
    struct Sprite;
    #[derive(Component, Serialize, Deserialize)]
    #[require(Health = Health(5))]
    struct OldHero;
    #[derive(Component, Serialize, Deserialize)]
    #[require(Health = Health(5), Sprite, Velocity = Velocity { x: 1.0, y: 0.0 })]
    struct Hero;

    let mut world = World::new();
    let [whole, hollow] = [(); 2].map(|()| world.spawn(OldHero));
    world.remove::<Health>(hollow);
    let save = registry().component::<OldHero>("hero").save(&world).unwrap();
    let loaded = registry().component::<Hero>("hero").load(&save).unwrap();
    assert_eq!(loaded.query::<(&Hero, &Sprite, &Velocity)>().count(), 2);
    assert_eq!([whole, hollow].map(|it| loaded.get::<Health>(it).is_some()), [true, false]);
}

#[test]
fn a_save_of_version_1_gains_a_new_requirement() {
    #[derive(Component, Serialize, Deserialize, Default)]
    struct Stamina(u32);
    #[derive(Component, Serialize, Deserialize)]
    #[require(Stamina)]
    struct Vitals(u8);

    let mut later = Registry::new();
    later.component::<Velocity>("velocity").component::<Vitals>("health").component::<Frozen>("frozen");
    later.component::<Follow>("follow").component::<Order>("order").resource::<Game>("game");
    later.component::<values::Everything>("everything").component::<Stamina>("stamina");
    later.relation::<Hunting>("hunting").relation::<Remembers>("remembers");
    let world = later.load_file(fixture("save-v1.bin")).unwrap();
    assert!(!world.query::<&Vitals>().is_empty());
    assert_eq!(world.query::<&Stamina>().count(), world.query::<&Vitals>().count());
}

#[test]
fn a_restore_keeps_the_saved_events_of_a_schedule_that_first_ticked_after_the_snapshot() {
    #[derive(Event, Clone, Serialize, Deserialize)]
    struct Shot(u32);
    #[derive(Resource, Default)]
    #[resource(transient)]
    struct Screen(bool, Vec<u32>);
    #[exclusive]
    fn show(shots: EventReader<Shot>, mut screen: ResMut<Screen>) {
        screen.1.extend(shots.read().map(|shot| shot.0));
    }
    let new_view = || eager(1).add(show.run_if(when(|screen: &Screen| screen.0))).build().unwrap();
    let (mut world, mut view) = (World::new(), new_view());
    world.init_resource::<Screen>();
    tick(&mut view, &mut world);
    world.send_event(Shot(7));

    let (mut world, mut game, mut view) = (reloaded(&world), eager(1).build().unwrap(), new_view());
    world.init_resource::<Screen>();
    let snapshot = game.snapshot(&mut world).unwrap();
    tick(&mut view, &mut world);
    world.send_event(Shot(8));
    game.restore(&mut world, &snapshot).unwrap();
    world.resource_mut::<Screen>().0 = true;
    tick(&mut view, &mut world);
    game.restore(&mut world, &snapshot).unwrap();
    tick(&mut view, &mut world);
    assert_eq!(world.resource::<Screen>().1, [7]);
}
