//! `#[require(..)]`: what is inserted, which value wins, and what a panic leaves.

use crate::support::*;
use crate::tokens::{self, Token};
use ecs::prelude::*;

#[derive(Component, Default, PartialEq, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[require(A = A(1), B = B(1), Ship)]
struct Hull;

#[derive(Component, Clone, Copy, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[component(split)]
#[require(Hull, A = A(2))]
struct Ship(u32);

fn parts(world: &World, entity: Entity) -> Option<[u32; 3]> {
    world.get::<Hull>(entity)?;
    Some([world.get::<Ship>(entity)?.0, world.get::<A>(entity)?.0, world.get::<B>(entity)?.0])
}

#[test]
fn the_bundle_wins_and_then_the_nearest_requirement() {
    let mut world = World::new();
    let mut entities = vec![world.spawn(Ship(7)), world.spawn(Hull), world.spawn((Ship(7), B(9)))];
    entities.extend(world.spawn_batch([Ship(5), Ship(6)]));
    let found: Vec<_> = entities.iter().map(|&entity| parts(&world, entity).unwrap()).collect();
    assert_eq!(found, [[7, 2, 1], [0, 1, 1], [7, 2, 9], [5, 2, 1], [6, 2, 1]]);
    assert_eq!(world.archetypes().count(), 2, "an entity takes one move");
}

#[test]
fn an_insert_adds_only_what_is_missing_and_marks_only_that() {
    #[system(Added<B>)]
    fn added(b: &B, mut seen: ResMut<Seen<u32>>) {
        seen.0.push(b.0);
    }

    let (mut world, mut schedule) = (new_world(), schedule_of((watch, added)));
    let entity = world.spawn(A(9));
    entities_seen(&mut schedule, &mut world);
    for ship in [1, 2] {
        world.insert(entity, Ship(ship)).unwrap();
        assert_eq!(parts(&world, entity), Some([ship, 9, 1]));
        assert_eq!((entities_seen(&mut schedule, &mut world), take_seen::<u32>(&mut world)), (vec![], vec![1]));
        assert_eq!(world.remove::<B>(entity), Some(B(1)));
    }
}

#[test]
fn a_constructor_that_panics_leaves_no_row() {
    #[derive(Component)]
    #[require(Token = Token::new(1), B = panic!("no B"))]
    struct Doomed(#[expect(dead_code)] Token);

    let mut world = World::new();
    let entity = world.spawn(A(0));
    assert_eq!(panic_message(|| world.spawn(Doomed(Token::new(0)))), "no B");
    assert_eq!(panic_message(|| world.spawn_batch([Doomed(Token::new(0))]).len()), "no B");
    assert_eq!(panic_message(|| world.insert(entity, (A(1), Doomed(Token::new(0))))), "no B");
    assert_eq!((world.len(), values(&world), tokens::live()), (1, vec![0], 0));
    world.insert(entity, (B(0), Doomed(Token::new(0)))).unwrap();
    assert_eq!(tokens::live(), 2);
}

#[test]
#[cfg(feature = "serde")]
fn a_scene_adds_them_and_so_does_a_save_that_left_them_out() {
    let (mut world, mut registry) = (World::new(), Registry::new());
    registry.component::<Ship>("ship").component::<Hull>("hull").transient::<A>().transient::<B>();
    let ships =
        registry.load_scene(&mut world, r#"[{"components": {"ship": 3}}, {"components": {"ship": 4}}]"#).unwrap();
    assert_eq!([0, 1].map(|at| parts(&world, ships[at])), [Some([3, 2, 1]), Some([4, 2, 1])]);
    assert_eq!(values(&registry.load(&registry.save(&world).unwrap()).unwrap()), [1, 1]);
}

#[test]
fn an_override_holds_if_its_base_is_named_again_or_is_in_the_bundle() {
    #[derive(Component, Default)]
    #[require(A = A(10))]
    struct Unit;
    #[derive(Component, Default)]
    #[require(A = A(500), Unit)]
    struct Boss;
    #[derive(Component, Default)]
    #[require(Boss, Unit)]
    struct Dragon;
    #[derive(Component, Default)]
    #[require(Dragon, Unit)]
    struct Elder;

    let mut world = World::new();
    let all = [
        world.spawn(Dragon),
        world.spawn(Elder),
        world.spawn((Unit, Boss)),
        world.spawn((Unit, Elder)),
        world.spawn(Unit),
    ];
    assert_eq!(all.map(|it| world.get::<A>(it).unwrap().0), [500, 500, 500, 500, 10]);
}
