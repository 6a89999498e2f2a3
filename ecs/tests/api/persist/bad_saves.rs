//! Saves that are cut, damaged, newer, or made by hand.

use super::*;
use crate::support::assert_mentions;
use ecs::PersistErrorKind::{Corrupted, Invalid, Newer, Truncated};

const HEADER: usize = 28;

fn sample() -> Vec<u8> {
    std::fs::read(fixture("save-v1.bin")).unwrap()
}

/// A save with the right length and checksum for any body.
fn sealed(body: &[u8]) -> Vec<u8> {
    let (length, checksum) = (body.len() as u64, xxhash_rust::xxh64::xxh64(body, 0));
    [b"\x89ECS\r\n\x1a\n\x01\0\0\0", &length.to_le_bytes()[..], &checksum.to_le_bytes(), body].concat()
}

/// A body with no shapes, time or resources. The parts are CBOR in hex.
fn made_by_hand(generations: &str, free: &str, tables: &str, relations: &str) -> Result<World, PersistError> {
    let digits = format!("80 {generations} {free} f6 {tables} {relations} a0").replace(' ', "");
    let bytes = (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap());
    registry().load(&sealed(&bytes.collect::<Vec<_>>()))
}

fn damage(bytes: &mut Vec<u8>, rng: &mut fastrand::Rng) {
    let at = rng.usize(..bytes.len());
    let span = at..(at + rng.usize(1..12)).min(bytes.len());
    match rng.u8(..8) {
        0 | 1 => bytes[at] ^= 1 << rng.u8(..8),
        2 | 3 => bytes[at] = rng.u8(..8),
        4 => bytes[span].fill_with(|| rng.u8(..)),
        5 => drop(bytes.drain(span)),
        6 => drop(bytes.splice(at..at, bytes[span].to_vec())),
        _ => drop(bytes.splice(at..=at, [bytes[at] | 0x1b, 0x7f, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff])),
    }
}

#[test]
fn a_damaged_save_gives_only_errors() {
    let (clean, registry, mut rng) = (sample(), registry(), fastrand::Rng::with_seed(6));
    for _ in 0..10_000 {
        let mut save = clean.clone();
        (0..rng.u8(1..4)).for_each(|_| damage(&mut save, &mut rng));
        assert_eq!(registry.load(&save).is_ok(), save == clean);
    }
}

#[test]
fn damage_under_a_right_checksum_gives_an_error_or_a_sound_world() {
    let (clean, registry, mut rng) = (sample(), registry(), fastrand::Rng::with_seed(6));
    let mut opened = 0;
    for _ in 0..5000 {
        let mut body = clean[HEADER..].to_vec();
        damage(&mut body, &mut rng);
        let Ok(mut world) = registry.load(&sealed(&body)) else { continue };
        opened += 1;
        let again = registry.load(&registry.save(&world).unwrap()).unwrap();
        assert_eq!(registry.checksum(&again).unwrap(), registry.checksum(&world).unwrap());
        Schedule::builder().build().unwrap().tick(&mut world, Duration::from_secs(1)).unwrap();
        assert_eq!(visits(&world).len(), world.len());
        visits(&world).into_iter().for_each(|entity| _ = world.despawn(entity));
        assert!(world.is_empty() && world.pairs::<Hunting>().is_empty() && world.pairs::<Remembers>().is_empty());
    }
    assert!((100..2500).contains(&opened), "{opened}");
}

#[test]
fn a_cut_changed_newer_or_foreign_file_says_so() {
    let (clean, path) = (sample(), empty_folder("bad").join("slot.sav"));
    for len in 0..clean.len() {
        assert_eq!(registry().load(&clean[..len]).unwrap_err().kind(), Truncated);
    }
    let with = |at: usize, byte: u8| [&clean[..at], &[byte], &clean[at + 1..]].concat();
    for (save, kind, message) in [
        (clean[..100].to_vec(), Truncated, "the save is cut short: it has 100 of its"),
        (with(19, 0xff), Truncated, "the save is cut short"),
        (with(100, !clean[100]), Corrupted, "the save is corrupted: its checksum does not match"),
        ([&clean[..], &[0]].concat(), Corrupted, "the save is corrupted: it goes on past its end"),
        (with(8, 4), Newer, "the save has version 4, which is newer"),
        (b"\x89PNG\r\n\x1a\n".to_vec(), Invalid, "this is not a save"),
        (b"[]".to_vec(), Invalid, "this is not a save; if it is a scene, use `load_scene`"),
    ] {
        std::fs::write(&path, save).unwrap();
        let error = registry().load_file(&path).unwrap_err();
        assert_eq!(error.kind(), kind);
        assert_mentions(error, &[&format!("slot.sav: {message}")]);
    }
}

#[test]
fn every_slot_is_live_free_or_retired_exactly_once() {
    let (two_slots, one_row) = ("82 01 01", "81 82 81 00 a0");
    assert_eq!(made_by_hand(two_slots, "81 01", one_row, "a0").unwrap().len(), 1);
    for (free, tables) in [
        ("80", one_row),
        ("82 01 00", one_row),
        ("82 00 01", one_row),
        ("82 01 01", one_row),
        ("81 01", "81 82 82 00 00 a0"),
        ("81 01", "82 82 81 00 a0 82 81 00 a0"),
        ("81 01", "81 82 82 00 02 a0"),
    ] {
        assert_mentions(made_by_hand(two_slots, free, tables, "a0").unwrap_err(), &["corrupted: the entity slot"]);
    }
}

#[test]
fn a_retired_slot_stays_retired() {
    let mut world = made_by_hand("81 1a ffffffff", "81 00", "80", "a0").unwrap();
    let (last, mourner) = (world.spawn(()), world.spawn(()));
    world.relate(mourner, last, Remembers(0)).unwrap();
    world.despawn(last).unwrap();

    let mut world = registry().load(&registry().save(&world).unwrap()).unwrap();
    assert_eq!((last.generation(), world.len(), world.spawn(()).index()), (u32::MAX, 1, 2));
    assert_eq!(targets::<Remembers>(&world, mourner), [last]);
}

#[test]
fn a_count_is_never_believed() {
    let huge = "9b 0fffffffffffffff";
    let health = |value: &str| format!("81 82 81 00 a1 66 6865616c7468 81 {value}");
    assert_eq!(made_by_hand("81 01", "80", &health("07"), "a0").unwrap().query::<&Health>().iter().count(), 1);
    for result in [
        made_by_hand(huge, "80", "80", "a0"),
        made_by_hand("80", huge, "80", "a0"),
        made_by_hand("80", "80", huge, "a0"),
        made_by_hand("80", "80", &format!("81 82 {huge}"), "a0"),
        made_by_hand("80", "80", "80", &format!("a1 68 6368696c645f6f66 {huge}")),
        made_by_hand("81 01", "80", &health(huge), "a0"),
        made_by_hand("81 01", "80", &health("5b 0fffffffffffffff"), "a0"),
        made_by_hand("81 01", "80", &health(&"81".repeat(100_000)), "a0"),
    ] {
        assert_eq!(result.unwrap_err().kind(), Corrupted);
    }
}

#[test]
fn pairs_that_break_their_relations_rules_are_refused() {
    let children = |pairs: &[(u8, u8)]| {
        let pair = |(child, parent): &(u8, u8)| format!("84 d827 82 {child:02} 01 d827 82 {parent:02} 01 00 f6");
        let relations =
            format!("a1 68 6368696c645f6f66 8{} {}", pairs.len(), String::from_iter(pairs.iter().map(pair)));
        made_by_hand("84 01 01 01 02", "81 03", "81 82 83 00 01 01 a0", &relations)
    };
    assert_eq!(children(&[(0, 1), (1, 2)]).unwrap().pairs::<ChildOf>().len(), 2);
    for (pairs, message) in [
        (&[(0, 0)][..], "entity 0v1, pairs.child_of: only a reflexive"),
        (&[(0, 1), (0, 2)], "exclusive"),
        (&[(0, 1), (1, 2), (0, 1)], "not listed together"),
        (&[(0, 1), (1, 2), (2, 0)], "cycle"),
        (&[(0, 3)], "the target is dead"),
        (&[(3, 0)], "does not exist"),
        (&[(0, 9)], "does not exist"),
    ] {
        assert_mentions(children(pairs).unwrap_err(), &[message]);
    }
}

#[test]
fn a_source_in_the_slot_of_its_own_dead_target_is_not_both_ends() {
    let (one_row, pair) = ("81 82 81 00 a1 66 6865616c7468 81 07", "84 d827 82 00 02 d827 82 00 01 00 00");
    let mut world = made_by_hand("81 02", "80", one_row, &format!("a1 69 72656d656d62657273 81 {pair}")).unwrap();
    world.run(trade_health).unwrap();
    assert_eq!((world.pairs::<Remembers>().len(), world.query::<&Health>().single()), (1, Ok(&Health(7))));
}
