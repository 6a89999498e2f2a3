//! A struct that derives `SystemParam` acts as its fields would.

use crate::support::*;
use ecs::prelude::*;
use ecs::{BuildError, Single, SystemParam};

#[derive(SystemParam)]
struct Output<'w> {
    commands: Commands<'w>,
    pings: EventWriter<'w, Ping>,
    total: Reduce<'w, Total>,
}

impl Output<'_> {
    fn report(&mut self, entity: Entity, value: u32) {
        self.commands.insert(entity, B(value));
        self.pings.write(Ping(value));
        self.total.0 += value;
    }
}

#[derive(SystemParam)]
struct Nested<'w>(Output<'w>, Option<Res<'w, Gate>>);

#[derive(SystemParam)]
struct All<'w, T: Component> {
    items: Query<'w, &'static mut T>,
}

#[test]
fn outputs_keep_their_order_in_every_loop_and_on_threads() {
    #[system(parallel)]
    fn rows(entity: Entity, a: &A, mut nested: Nested) {
        if nested.1.is_some() {
            nested.0.report(entity, a.0);
        }
    }

    for builder in every_setting() {
        let (mut world, mut schedule) = (new_world(), builder.add((rows, hear)).build().unwrap());
        spawn_numbered(&mut world, MANY);
        (0..CONTEST).for_each(|_| assert!(numbers_seen(&mut schedule, &mut world).into_iter().eq(0..MANY)));
        assert_eq!(world.resource::<Total>().0, (0..MANY).sum::<u32>() * CONTEST);
        assert_eq!(world.query::<(&A, &B)>().iter().filter(|(a, b)| a.0 == b.0).count(), MANY as usize);
    }
}

#[test]
fn a_pair_loop_and_a_condition_take_one() {
    #[derive(SystemParam)]
    struct Hero<'w>(Single<'w, &'static A, With<Tag>>);
    #[exclusive]
    fn is_ready(hero: Hero) -> bool {
        hero.0.0 > 0
    }
    #[for_each_pair(Likes)]
    fn pairs(entity: Entity, #[target] a: &A, mut output: Output) {
        output.report(entity, a.0);
    }

    let (mut world, mut schedule) = (new_world(), schedule_of((pairs.run_if(is_ready), hear)));
    let [source, target] = spawn_array(&mut world);
    world.relate(source, target, Likes(0)).unwrap();
    assert_eq!(numbers_seen(&mut schedule, &mut world), []);
    world.insert(target, Tag).unwrap();
    assert_eq!(numbers_seen(&mut schedule, &mut world), [1]);
}

#[test]
fn a_generic_one_shows_its_access() {
    #[exclusive]
    fn count<T: Component>(mut all: All<T>, mut total: ResMut<Total>) {
        total.0 = all.items.iter_mut().count() as u32;
    }

    let (mut world, mut schedule) = (new_world(), schedule_of(count::<A>));
    spawn_numbered(&mut world, 3);
    tick(&mut schedule, &mut world);
    assert_eq!(world.resource::<Total>().0, 3);
    assert_eq!(schedule.explain().systems[0].writes, ["A", "Total"]);
}

#[test]
fn build_finds_the_conflicts_that_the_compiler_cannot() {
    #[derive(Component)]
    struct Generic<T>(T);
    #[derive(SystemParam)]
    struct Twice<'w> {
        _first: All<'w, Generic<u8>>,
        _second: All<'w, Generic<u8>>,
    }
    #[exclusive]
    fn within(_: Res<Total>, _twice: Twice) {}
    #[system]
    fn beside(_own: &Generic<u8>, _all: All<Generic<u8>>) {}

    let error = eager(1).add(within).build().unwrap_err();
    assert!(matches!(error, BuildError::Parameters { .. }));
    assert_mentions(error, &["`_twice`", "Generic<u8>"]);
    assert_mentions(eager(1).add(beside).build().unwrap_err(), &["`_own` and `_all`"]);
}
