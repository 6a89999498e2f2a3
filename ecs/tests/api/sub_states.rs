//! States that exist within one mode of another.

use crate::support::*;
use ecs::BuildError;
use ecs::prelude::*;
use fastrand::Rng;

macro_rules! modes {
    ($($State:ident { $($Mode:ident),* })*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        enum $State { $($Mode),* }
    )*};
}
modes! { App { Menu, InGame } Run { Playing, Paused } Tool { Select, Build } }

#[derive(Resource, Default)]
struct Story<const SCHEDULE: u8>(Vec<&'static str>);

macro_rules! narrated {
    ($builder:expr, $SCHEDULE:ident, $($State:ident::$Mode:ident),*) => {{
        let mut builder = $builder;
        $(
            {
                #[exclusive]
                fn enter<const S: u8>(mut story: ResMut<Story<S>>) {
                    story.0.push(concat!("+", stringify!($Mode)));
                }
                #[exclusive]
                fn exit<const S: u8>(mut story: ResMut<Story<S>>) {
                    story.0.push(concat!("-", stringify!($Mode)));
                }
                builder = builder.on_enter($State::$Mode, enter::<$SCHEDULE>).on_exit($State::$Mode, exit::<$SCHEDULE>);
            }
        )*
        builder
    }};
}

/// The states are added children first, which must not matter.
fn builder<const S: u8>() -> ScheduleBuilder {
    let states = eager(1).sub_state(Run::Playing, Tool::Select).sub_state(App::InGame, Run::Playing).state(App::Menu);
    narrated!(states, S, App::Menu, App::InGame, Run::Playing, Run::Paused, Tool::Select, Tool::Build)
}

fn world() -> World {
    let mut world = new_world();
    world.init_resource::<Story<0>>();
    world.init_resource::<Story<1>>();
    world
}

fn story<const S: u8>(schedule: &mut Schedule, world: &mut World) -> String {
    tick(schedule, world);
    std::mem::take(&mut world.resource_mut::<Story<S>>().0).join(" ")
}

fn set<M: ecs::StateMode>(world: &mut World, mode: M) {
    world.get_resource_mut::<State<M>>().into_iter().for_each(|mut state| state.set(mode));
}

#[test]
fn it_enters_after_its_parent_and_exits_before_it_in_the_same_tick() {
    let (mut world, mut schedule) =
        (world(), builder::<0>().add(say::<1>.run_if(in_state(Run::Playing))).build().unwrap());
    let mut expect = |change: &dyn Fn(&mut World), expected: &str| {
        change(&mut world);
        assert_eq!(story::<0>(&mut schedule, &mut world), expected);
        let run = world.get_resource::<State<Run>>().map(State::get);
        assert_eq!(run.is_some(), world.resource::<State<App>>().get() == App::InGame);
        assert_eq!(world.contains_resource::<State<Tool>>(), run == Some(Run::Playing));
        assert_eq!(take_seen::<u32>(&mut world).len(), usize::from(run == Some(Run::Playing)));
    };
    expect(&|_| {}, "+Menu");
    expect(&|world| set(world, App::InGame), "-Menu +InGame +Playing +Select");
    expect(&|world| set(world, Tool::Build), "-Select +Build");
    expect(&|world| set(world, Run::Paused), "-Build -Playing +Paused");
    expect(&|world| set(world, App::InGame), "-Paused -InGame +InGame +Playing +Select");
    // The parent's `set` overrules those below it.
    let all = |world: &mut World| _ = (set(world, Tool::Build), set(world, Run::Paused), set(world, App::InGame));
    expect(&all, "-Select -Playing -InGame +InGame +Playing +Select");
    expect(&|world| set(world, App::Menu), "-Select -Playing -InGame +Menu");
    expect(&|_| {}, "");
    let ahead = |world: &mut World| _ = (world.insert_resource(State::new(Run::Paused)), set(world, App::InGame));
    expect(&ahead, "-Menu +InGame +Paused");
}

#[test]
fn a_set_in_startup_takes_it_through_its_first_mode() {
    #[exclusive]
    fn leave(mut app: ResMut<State<App>>) {
        app.set(App::Menu);
    }
    let (mut world, mut schedule) = (world(), builder::<0>().add_to(Stage::Startup, leave).build().unwrap());
    world.insert_resource(State::new(App::InGame));
    assert_eq!(story::<0>(&mut schedule, &mut world), "+InGame +Playing +Select -Select -Playing -InGame +Menu");
}

#[test]
fn its_entities_and_its_events_end_with_it() {
    let (mut world, mut schedule) = (world(), builder::<0>().add(hear.run_if(in_state(Run::Playing))).build().unwrap());
    world.insert_resource(State::new(App::InGame));
    world.spawn(DespawnOnExit(Tool::Select));
    tick(&mut schedule, &mut world);
    set(&mut world, App::Menu);
    tick(&mut schedule, &mut world);
    assert!(world.is_empty());
    world.send_event(Ping(1));
    set(&mut world, App::InGame);
    tick(&mut schedule, &mut world);
    world.send_event(Ping(2));
    assert_eq!(numbers_seen(&mut schedule, &mut world), [2]);
}

#[test]
fn a_schedule_that_lags_goes_through_every_change_and_one_without_the_state_still_ends_it() {
    for seed in seeds(30) {
        let (mut rng, mut world) = (Rng::with_seed(seed), world());
        let (mut first, mut second) = (builder::<0>().build().unwrap(), builder::<1>().build().unwrap());
        let mut plain = eager(1).state(App::Menu).build().unwrap();
        let mut stories = [story::<0>(&mut first, &mut world), story::<1>(&mut second, &mut world)];
        for turn in 0..40 {
            match rng.u8(..4) {
                0 => set(&mut world, rng.choice([App::Menu, App::InGame, App::InGame]).unwrap()),
                1 => set(&mut world, rng.choice([Run::Playing, Run::Paused]).unwrap()),
                _ => set(&mut world, rng.choice([Tool::Select, Tool::Build]).unwrap()),
            }
            if rng.bool() {
                tick(&mut plain, &mut world);
                assert_eq!(
                    world.contains_resource::<State<Run>>(),
                    world.resource::<State<App>>().get() == App::InGame
                );
            }
            stories[0] = format!("{} {}", stories[0], story::<0>(&mut first, &mut world));
            if rng.u8(..5) == 0 || turn == 39 {
                stories[1] = format!("{} {}", stories[1], story::<1>(&mut second, &mut world));
            }
        }
        assert!(stories[0].split_whitespace().eq(stories[1].split_whitespace()), "seed {seed}: {stories:#?}");
    }
}

#[test]
fn a_missing_parent_a_cycle_and_two_parents_fail_the_build() {
    let error = |builder: ScheduleBuilder| {
        let error = builder.build().unwrap_err();
        assert!(matches!(error, BuildError::SubState { .. }));
        error
    };
    let run = || Schedule::builder().sub_state(App::InGame, Run::Playing);
    assert_mentions(error(run()), &["`Run`", "`App`", "never added"]);
    assert_mentions(error(run().sub_state(Run::Paused, App::Menu)), &["cycle"]);
    assert_mentions(error(run().sub_state(App::Menu, Run::Playing)), &["App::InGame", "App::Menu"]);
    assert_mentions(error(run().state(Run::Playing)), &["no parent"]);
    run().sub_state(App::InGame, Run::Playing).state(App::Menu).build().unwrap();
}
