use crate::game::{Enemy, Horde, Slowed};
use crate::keys::{self, Recording, Rules};
use crate::night::*;
use crate::play::{Play, Screen};
use crate::session::Session;
use crate::view::{self, Controls};
use ecs::prelude::*;

const ENEMIES: u32 = 200;

fn played(mut session: Session, held: u8, frames: u32) -> Session {
    (0..frames).for_each(|_| session.step(held).unwrap());
    session
}

fn fingerprint(session: &Session) -> u64 {
    session.registry.fingerprint(&session.world).unwrap()
}

/// Returns how many of the frames were played.
fn offer(play: &mut Play, held: u8, frames: u32) -> usize {
    (0..frames).filter_map(|_| play.admit(held).map(|played| play.session.step(played).unwrap())).count()
}

fn kill_hero(session: &mut Session) {
    session.world.query_filtered_mut::<&mut Health, With<Hero>>().single_mut().unwrap().0 = 0.0;
}

#[test]
fn a_rewound_or_loaded_game_goes_on_as_the_original() {
    let session = played(Session::stress(ENEMIES), keys::RIGHT, 120);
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
    let mut session = played(Session::stress(ENEMIES), 0, 1);
    session.world.query_filtered_mut::<&mut Health, With<Enemy>>().into_iter().take(3).for_each(|mut it| it.0 = 0.0);
    session = played(session, 0, 1);
    assert_eq!(counts(&session), (1, ENEMIES, 3));
    kill_hero(&mut session);
    session = played(session, 0, 2);
    assert!(session.world.is_empty());
    assert_eq!(counts(&played(session, keys::CONFIRM, 2)), (1, ENEMIES, 0));
}

/// An earlier release wrote both files, and gave both checksums. The keys rewind twice, once past the start.
#[test]
fn old_keys_and_saves_play_in_the_stress_mode() {
    let checksum = |session: &Session| session.registry.checksum(&session.world).unwrap();
    let recording = Recording::from_bytes(include_bytes!("release.keys")).unwrap();
    assert_eq!(recording.rules, Rules::Stress);
    let replayed = recording.frames.iter().fold(Session::stress(ENEMIES), |session, &held| played(session, held, 1));
    assert_eq!(checksum(&replayed), 0x5697_fff4_dc15_8984);

    let loaded = Session::new(Rules::Night).load(include_bytes!("release.sav")).unwrap();
    assert_eq!(loaded.rules(), Rules::Stress);
    assert_eq!(checksum(&played(loaded, keys::DOWN, 20)), 0x6e99_3bd0_eb57_a6c4);
}

#[test]
fn a_file_of_keys_names_its_rules() {
    let recording = Recording { rules: Rules::Night, frames: vec![keys::LEFT, keys::TENFOLD] };
    assert_eq!(Recording::from_bytes(&recording.to_bytes()), Ok(recording));
    assert!(Recording::from_bytes(include_bytes!("release.sav")).unwrap_err().contains("not a file of keys"));
}

#[test]
fn a_rewound_or_loaded_night_goes_on_as_the_original() {
    let session = played(Session::new(Rules::Night), keys::RIGHT, 101);
    assert!(session.world.resource::<Progress>().gems > 0);
    let loaded = Session::stress(ENEMIES).load(&session.registry.save(&session.world).unwrap()).unwrap();
    let expected = fingerprint(&played(loaded, keys::UP, 20));
    let rewound = played(played(session, keys::LEFT, 21), keys::REWIND, 7);
    assert_eq!(fingerprint(&played(rewound, keys::UP, 20)), expected);
}

#[test]
fn gems_bring_weapons_and_dawn_wins() {
    let mut session = Session::new(Rules::Night);
    session.world.spawn_batch([(Loot::Gem, Position(glam::Vec2::ZERO)); 5]).for_each(drop);
    session = played(session, 0, 2);
    assert_eq!((session.world.resource::<Progress>().level, session.world.query::<&Blade>().count()), (1, 2));
    session.world.resource_mut::<Progress>().seconds = DAWN;
    assert_eq!(played(session, 0, 2).phase(), Phase::Won);
}

#[test]
fn an_ended_game_waits_and_a_rewind_stays_within_its_game() {
    for session in [Session::new(Rules::Night), Session::stress(ENEMIES)] {
        let mut play = Play::new(session, true);
        assert_eq!((offer(&mut play, 0, 5), play.screen()), (0, Screen::Start));
        offer(&mut play, keys::LEFT, 20);
        kill_hero(&mut play.session);
        assert_eq!((offer(&mut play, 0, 1000), play.screen()), (2, Screen::Lost));
        offer(&mut play, keys::REWIND, 100);
        assert_eq!((play.screen(), play.session.world.query::<&Hero>().count()), (Screen::Rewinding, 1));

        kill_hero(&mut play.session);
        offer(&mut play, 0, 10);
        offer(&mut play, keys::CONFIRM, 1);
        assert_eq!(offer(&mut play, 0, 9), 9);
        assert!(offer(&mut play, keys::REWIND, 100) <= 3);
        assert_eq!((play.screen(), play.session.frames_to_rewind()), (Screen::Rewinding, 0));
    }
}

#[test]
fn the_tenfold_horde_comes_once_for_a_press_and_rewinds_as_fast() {
    let mut play = Play::new(Session::new(Rules::Night), true);
    assert_eq!((offer(&mut play, keys::TENFOLD, 4), play.session.world.query::<&Foe>().count()), (1, 15_000));
    offer(&mut play, keys::UP, 29);
    assert_eq!((play.session.frames_to_rewind(), offer(&mut play, keys::REWIND, 20)), (15, 5));
}

#[test]
fn a_picture_of_any_size_can_be_drawn() {
    let play = Play::new(Session::new(Rules::Night), true);
    for (width, height) in [(1, 1), (900, 3), (3, 900), (390, 844)] {
        let mut pixels = vec![u32::MAX; width * height];
        view::draw(&play, Controls::Touch, &mut pixels, width);
        assert!(!pixels.contains(&u32::MAX));
    }
}
