use super::game::{Enemy, Health, Hero, Horde, Slowed};
use super::session::{Session, keys};
use ecs::prelude::*;

const ENEMIES: u32 = 200;

fn played(mut session: Session, held: u8, frames: u32) -> Session {
    (0..frames).for_each(|_| session.step(held).unwrap());
    session
}

fn fingerprint(session: &Session) -> u64 {
    session.registry.fingerprint(&session.world).unwrap()
}

#[test]
fn a_rewound_or_loaded_game_goes_on_as_the_original() {
    let session = played(Session::new(ENEMIES), keys::RIGHT, 120);
    assert!(!session.world.query::<&Slowed>().is_empty());
    let loaded = session.load(&session.registry.save(&session.world).unwrap()).unwrap();
    let expected = fingerprint(&played(loaded, keys::UP, 20));

    let detour = played(session, keys::LEFT, 21);
    assert_ne!(fingerprint(&detour), expected);
    assert_eq!(fingerprint(&played(played(detour, keys::REWIND, 7), keys::UP, 20)), expected);
}

#[test]
fn the_dead_are_replaced_and_a_lost_game_starts_again() {
    let counts = |Session { world, .. }: &Session| {
        (world.query::<&Hero>().count(), world.query::<&Enemy>().count() as u32, world.resource::<Horde>().kills)
    };
    let mut session = played(Session::new(ENEMIES), 0, 1);
    session.world.query_filtered_mut::<&mut Health, With<Enemy>>().into_iter().take(3).for_each(|mut it| it.0 = 0.0);
    session = played(session, 0, 1);
    assert_eq!(counts(&session), (1, ENEMIES, 3));
    session.world.query_filtered_mut::<&mut Health, With<Hero>>().single_mut().unwrap().0 = 0.0;
    session = played(session, 0, 2);
    assert!(session.world.is_empty());
    assert_eq!(counts(&played(session, keys::CONFIRM, 2)), (1, ENEMIES, 0));
}
