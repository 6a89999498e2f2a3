//! Hooks: what they see, and when their commands apply. The model test follows them along every path.

use crate::support::*;
use ecs::prelude::*;

/// Reports each `A` that comes, and 100 more for one that goes.
fn hooked() -> World {
    let mut world = new_world();
    world.on_insert::<A>(|hook, _, a| hook.resource_mut::<Seen<u32>>().0.push(a.0));
    world.on_discard::<A>(|hook, _, a| hook.resource_mut::<Seen<u32>>().0.push(a.0 + 100));
    world
}

#[test]
fn each_value_is_heard_of_twice_unless_it_is_written_in_place_or_dropped_with_the_world() {
    let mut world = hooked();
    let entity = world.spawn(A(1));
    world.insert(entity, B(0)).unwrap();
    world.insert(entity, (A(2), Tag)).unwrap();
    world.get_mut::<A>(entity).unwrap().0 = 3;
    world.clone_entity(entity).unwrap();
    world.remove::<A>(entity);
    assert_eq!(take_seen::<u32>(&mut world), [1, 101, 2, 3, 103]);
    world.on_insert::<A>(|hook, _, a| hook.send_event(Ping(a.0)));
    assert_eq!(world.events::<Ping>().as_slice(), [Ping(3)]);
    assert_eq!(take_seen::<u32>(&mut world), []);
    world.on_discard::<A>(|_, _, _| panic!("a world that drops calls no hook"));
}

#[test]
fn a_hook_sees_the_whole_bundle_and_the_whole_cascade() {
    #[derive(Component)]
    #[require(A = A(7))]
    struct Joint(Entity);

    let mut world = hooked();
    let report = |hook: &mut ecs::Hook, entity, joint: &Joint| {
        let sum = hook.get::<A>(entity).unwrap().0 + hook.get::<B>(joint.0).unwrap().0;
        hook.resource_mut::<Seen<u32>>().0.push(sum);
    };
    world.on_insert(report);
    world.on_discard(report);
    for end in [|world: &mut World, parent| world.despawn(parent).unwrap(), |world: &mut World, _| world.clear()] {
        let (parent, child) = (world.spawn(B(10)), world.spawn(()));
        world.insert(child, Joint(parent)).unwrap();
        world.relate(child, parent, ChildOf).unwrap();
        end(&mut world, parent);
        assert_eq!(take_seen::<u32>(&mut world), [7, 17, 107, 17]);
    }
}

#[test]
fn commands_apply_when_the_operation_has_ended() {
    let mut world = hooked();
    world.on_insert::<A>(|hook, entity, a| match a.0 {
        0 => hook.commands().despawn(entity),
        1 => hook.commands().insert(entity, (A(3), Tag)),
        2 => {
            let child = hook.commands().spawn(A(4));
            hook.commands().relate(child, entity, ChildOf);
        }
        _ => {}
    });
    let batch = spawn_numbered(&mut world, 3);
    assert_eq!(take_seen::<u32>(&mut world), [0, 1, 2, 100, 101, 3, 4]);
    assert_eq!(batch.iter().map(|&it| world.get::<A>(it).copied()).collect::<Vec<_>>(), [None, Some(A(3)), Some(A(2))]);
    assert_eq!(world.pairs::<ChildOf>().sources(batch[2]).len(), 1);
}

#[test]
fn a_long_chain_of_hooks_needs_no_stack() {
    #[derive(Component)]
    struct Next(Entity);

    let mut world = World::new();
    world.on_discard::<Next>(|hook, _, next| hook.commands().despawn(next.0));
    let head = (0..120_000).fold(Entity::PLACEHOLDER, |next, _| world.spawn(Next(next)));
    world.despawn(head).unwrap();
    assert!(world.is_empty());
}

#[test]
fn a_hook_that_triggers_itself_without_end_is_stopped() {
    for offspring in [1, 2] {
        let mut world = World::new();
        world.on_insert::<A>(move |hook, _, _| (0..offspring).for_each(|_| _ = hook.commands().spawn(A(0))));
        assert_mentions(panic_message(|| world.spawn(A(0))), &["a hook of `A`", "without end"]);
        let before = world.len();
        world.spawn(B(0));
        assert_eq!(world.len(), before + 1);
    }
}

#[test]
fn a_refused_command_is_not_passed_over() {
    let mut world = World::new();
    world.on_insert::<A>(|hook, entity, _| hook.commands().relate(entity, entity, ChildOf));
    assert_mentions(panic_message(|| world.spawn(A(0))), &["a command of a hook", "ChildOf"]);
}

#[test]
fn a_command_may_swap_the_world() {
    #[derive(Resource)]
    struct Old(World);

    let mut world = World::new();
    world.on_insert::<A>(|hook, _, _| {
        hook.commands().queue(|world| {
            let old = std::mem::take(world);
            world.insert_resource(Old(old));
        });
    });
    world.on_insert::<B>(|hook, entity, _| hook.commands().despawn(entity));
    world.spawn(A(0));
    let Old(mut old) = world.remove_resource().unwrap();
    old.spawn(B(0));
    assert_eq!(old.len(), 1);
}

#[test]
#[cfg(feature = "serde")]
fn a_hook_sees_the_whole_scene() {
    #[derive(Component, serde::Serialize, serde::Deserialize)]
    struct Follow(Entity);

    let (mut world, mut registry) = (new_world(), Registry::new());
    registry.component::<Follow>("follow");
    world.on_insert::<Follow>(|hook, _, follow| {
        let letters = hook.get::<Name>(follow.0).unwrap().len();
        hook.resource_mut::<Total>().0 += letters as u32;
    });
    registry.load_scene(&mut world, r#"[{"components": {"follow": "hare"}}, {"name": "hare"}]"#).unwrap();
    assert_eq!(world.resource::<Total>().0, 4);
}

#[test]
fn a_hook_that_multiplies_its_kind_is_refused_before_memory_runs_out() {
    for more in [40, 3000] {
        let mut world = World::new();
        world.on_insert::<A>(move |hook, _, _| (0..more).for_each(|_| _ = hook.commands().spawn(A(0))));
        assert_mentions(panic_message(|| world.spawn(A(0))), &["`A`", "without end"]);
        assert!(world.len() < 200_000);
    }
}
