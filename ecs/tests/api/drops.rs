//! Every value drops once, whatever panics on the way.

use crate::support::*;
use crate::tokens::*;
use ecs::prelude::*;

fn spawn_tokens(world: &mut World) -> [Entity; 3] {
    [1, 2, 3].map(|value| world.spawn((Token::new(value), Large::make(value))))
}

fn read(world: &World, entity: Entity) -> (u8, u8) {
    (world.get::<Token>(entity).unwrap().read(), world.get::<Large>(entity).unwrap().read())
}

#[test]
fn an_overwrite_finishes_when_the_old_values_panic() {
    let mut world = World::new();
    let [entity, ..] = spawn_tokens(&mut world);
    arm(0, 2);
    assert_eq!(panic_message(|| world.insert(entity, (Token::new(8), Large::make(9), A(1)))), DROP_PANIC);
    assert_eq!((read(&world, entity), world.get::<A>(entity), live()), ((8, 9), Some(&A(1)), 6));
}

#[test]
fn a_despawn_finishes_when_its_values_panic() {
    let mut world = World::new();
    let [first, second, third] = spawn_tokens(&mut world);
    arm(0, 2);
    assert_eq!(panic_message(|| world.despawn(first)), DROP_PANIC);
    assert!(!world.contains(first));
    assert_eq!((read(&world, second), read(&world, third), live()), ((2, 2), (3, 3), 4));
}

#[test]
fn a_cascade_finishes_when_values_and_payloads_panic() {
    let mut world = World::new();
    let [root, child, bystander] = spawn_tokens(&mut world);
    world.relate(child, root, ChildOf).unwrap();
    world.relate(bystander, root, Token::new(0)).unwrap();
    world.relate(child, bystander, Token::new(0)).unwrap();
    arm(0, 6);
    assert_eq!(panic_message(|| world.despawn(root)), DROP_PANIC);
    assert!(world.pairs::<Token>().is_empty() && world.pairs::<ChildOf>().is_empty());
    assert_eq!((world.len(), read(&world, bystander), live()), (1, (3, 3), 2));
}

#[test]
fn clear_finishes_when_values_panic() {
    let mut world = World::new();
    spawn_tokens(&mut world);
    world.spawn(Empty::make(0));
    arm(1, 6);
    assert_eq!(panic_message(|| world.clear()), DROP_PANIC);
    assert_eq!((world.len(), live()), (0, 0));
    let [entity, ..] = spawn_tokens(&mut world);
    assert_eq!(read(&world, entity), (1, 1));
}

#[test]
fn dropping_a_world_drops_everything_when_components_panic() {
    let mut world = World::new();
    let [source, target, _] = spawn_tokens(&mut world);
    world.spawn(Empty::make(0));
    world.relate(source, target, Token::new(0)).unwrap();
    world.insert_resource(Token::new(0));
    world.send_event(Token::new(0));
    arm(0, 7);
    assert_eq!(panic_message(|| drop(world)), DROP_PANIC);
    assert_eq!(live(), 0);
}

#[test]
fn a_payload_or_a_resource_is_replaced_when_the_old_one_panics() {
    let mut world = World::new();
    let [source, target] = spawn_array(&mut world);
    world.relate(source, target, Token::new(1)).unwrap();
    world.insert_resource(Token::new(2));
    arm(0, 2);
    panic_message(|| world.relate(source, target, Token::new(3)));
    panic_message(|| world.insert_resource(Token::new(4)));
    let payload = world.pairs::<Token>().get(source, target).unwrap();
    assert_eq!((payload.read(), world.resource::<Token>().read(), live()), (3, 4, 2));
}

#[test]
fn a_tick_drops_all_old_events_when_they_panic() {
    let (mut world, mut schedule) = (new_world(), schedule_of(hear));
    (0..3).for_each(|value| world.send_event(Token::new(value)));
    world.send_event(Empty::make(0));
    arm(0, 4);
    assert_eq!(panic_message(|| schedule.tick(&mut world, DT)), DROP_PANIC);
    assert_eq!(live(), 0);
    world.send_event(Ping(1));
    assert_eq!(numbers_seen(&mut schedule, &mut world), [1]);
}

#[test]
fn a_refused_value_is_dropped() {
    let mut world = World::new();
    let (alive, dead) = (world.spawn(()), dead_entity(&mut world));
    assert!(world.insert(dead, Token::new(0)).is_err());
    assert!(world.relate(alive, dead, Token::new(0)).is_err());
    assert!(world.relate(alive, alive, Token::new(0)).is_err());
    assert_eq!(live(), 0);
}

#[test]
fn a_batch_keeps_the_rows_from_before_its_iterator_panicked() {
    let (mut world, mut schedule) = (new_world(), schedule_of(watch));
    tick(&mut schedule, &mut world);
    let bundles = (0..100).map(|value| if value < 70 { (A(value.into()), Token::new(value)) } else { panic!("dry") });
    assert_eq!(panic_message(|| world.spawn_batch(bundles).count()), "dry");
    assert!(world.query::<&Token>().iter().map(Token::read).eq(0..70));
    assert_eq!((world.len(), live(), entities_seen(&mut schedule, &mut world).len()), (70, 70, 70));
}

#[test]
fn a_batch_goes_by_what_its_iterator_yields_not_by_what_it_claims() {
    struct Liar {
        values: std::ops::Range<u8>,
        claim: usize,
    }

    impl Iterator for Liar {
        type Item = Token;

        fn next(&mut self) -> Option<Token> {
            self.values.next().map(Token::new)
        }

        fn size_hint(&self) -> (usize, Option<usize>) {
            (self.claim, Some(self.claim))
        }
    }

    for claim in [0, 3, 5000, usize::MAX] {
        let mut world = World::new();
        assert_eq!(world.spawn_batch(Liar { values: 0..50, claim }).len(), 50);
        assert!(world.query::<&Token>().iter().map(Token::read).eq(0..50));
        assert_eq!((world.len(), live()), (50, 50));
    }
}

#[exclusive]
fn hand_out_tokens(entities: Res<Seen<Entity>>, mut commands: Commands) {
    let entity = entities.0[0];
    commands.insert(entity, Token::new(1));
    commands.relate(entity, entity, Token::new(2));
    commands.insert(entity, Aligned::make(3));
    commands.insert(entity, Empty::make(4));
}

#[test]
fn commands_on_a_dead_entity_drop_their_values() {
    let mut world = World::new();
    let dead = dead_entity(&mut world);
    world.insert_resource(Seen(vec![dead]));
    world.run(hand_out_tokens).unwrap();
    assert_eq!(live(), 0);
}

#[test]
fn output_that_a_panic_cancels_is_dropped() {
    #[exclusive]
    fn write_and_panic(mut events: EventWriter<Token>) {
        events.write(Token::new(0));
        panic!("on purpose");
    }

    let mut world = World::new();
    let entity = world.spawn(());
    world.insert_resource(Seen(vec![entity]));
    let mut schedule = schedule_of((hand_out_tokens, write_and_panic));
    arm(0, 5);
    assert_eq!(panic_message(|| schedule.tick(&mut world, DT)), "on purpose");
    assert_eq!((live(), world.events::<Token>().len()), (0, 0));
}

#[test]
fn the_commands_after_one_that_panics_are_dropped() {
    let mut world = World::new();
    let entity = world.spawn(Token::new(0));
    world.insert_resource(Seen(vec![entity]));
    let mut schedule = schedule_of(hand_out_tokens);
    arm(0, 1);
    assert_eq!(panic_message(|| schedule.tick(&mut world, DT)), DROP_PANIC);
    assert_eq!((world.get::<Token>(entity).unwrap().read(), live()), (1, 1));
}

#[test]
fn dropping_a_schedule_drops_its_locals() {
    #[exclusive]
    fn hoard(mut tokens: Local<Vec<Token>>) {
        tokens.push(Token::new(0));
    }

    let (mut world, mut schedule) = (World::new(), schedule_of(hoard));
    (0..3).for_each(|_| tick(&mut schedule, &mut world));
    assert_eq!(live(), 3);
    drop(schedule);
    assert_eq!(live(), 0);
}
