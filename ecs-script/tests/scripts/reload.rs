//! Editing a script while it runs.

use crate::rig::*;
use ecs_script::{ErrorKind, POOL_CHUNK_SIZE};

#[test]
fn an_edit_keeps_state_by_name() {
    for lang in LANGS {
        let mut rig = Rig::new();
        let entity = rig.install(lang, &for_each(lang, "state: { heat: 1, old: 2 }", "q.state.heat[i] += 1"), 1)[0];
        rig.tick(2);
        rig.write(&file(lang), for_each(lang, "state: { ammo: 7, heat: 100 }", "q.state.heat[i] *= 10"));
        rig.tick(1);
        assert_eq!(["ammo", "heat", "old"].map(|field| rig.state(entity, field)), [Some(7.0), Some(30.0), None]);
        let notices = rig.scripts().take_notices();
        assert_eq!(notices[0], format!("main.{lang}: reloaded"));
        assert_mentions(&notices[1], "`old` is dropped");
    }
}

#[test]
fn a_broken_edit_is_reported_once_while_the_last_good_version_runs_on() {
    for lang in LANGS {
        let mut rig = Rig::new();
        let entities = rig.install(lang, &for_each(lang, MOVES, "px[i] += 1"), 1);
        rig.tick(1);
        rig.write(&file(lang), for_each(lang, MOVES, "px[i] += ="));
        assert_eq!(rig.fail().kind(), ErrorKind::Load);
        rig.tick(1);
        std::fs::remove_file(rig.root.path().join(file(lang))).unwrap();
        assert_mentions(rig.fail(), "cannot read");
        assert_eq!(rig.xs(&entities), [4.0]);
        rig.write(&file(lang), for_each(lang, MOVES, "px[i] += 5"));
        rig.tick(1);
        assert_eq!(rig.xs(&entities), [9.0]);
    }
}

#[test]
fn a_script_that_starts_broken_keeps_its_state_until_it_is_mended() {
    for lang in LANGS {
        let mut rig = Rig::new();
        let entity = rig.spawn(&file(lang), 1)[0];
        rig.world.get_mut::<ecs_script::BatchScript>(entity).unwrap().set_state("heat", 5.0);
        assert_mentions(rig.fail(), "cannot read");
        rig.write(&file(lang), for_each(lang, "state: { heat: 0 }", "q.state.heat[i] += 1"));
        rig.tick(1);
        assert_eq!(rig.state(entity, "heat"), Some(6.0));
    }
}

#[test]
fn an_edit_of_the_same_size_and_time_reaches_every_worker() {
    for lang in LANGS {
        let mut rig = Rig::with(|builder| builder.workers(2));
        let entities = rig.install(lang, &for_each(lang, MOVES, "px[i] = 1"), POOL_CHUNK_SIZE + 1);
        let saved = std::fs::File::options().write(true).open(rig.root.path().join(file(lang))).unwrap();
        // A time that stays recent, however slowly the test runs.
        let time = std::time::SystemTime::now() + std::time::Duration::from_secs(600);
        saved.set_modified(time).unwrap();
        rig.tick(1);
        rig.write(&file(lang), for_each(lang, MOVES, "px[i] = 2"));
        saved.set_modified(time).unwrap();
        rig.tick(1);
        assert_eq!(rig.xs(&entities), [2.0; POOL_CHUNK_SIZE + 1]);
    }
}

#[test]
fn an_edit_to_an_old_file_is_seen_unless_hot_reload_is_off() {
    for (enabled, expected) in [(true, 2.0), (false, 1.0)] {
        let (mut rig, lang) = (Rig::with(|builder| builder.hot_reload(enabled)), LANGS[1]);
        let entities = rig.install(lang, &for_each(lang, MOVES, "px[i] = 1"), 1);
        let saved = std::fs::File::options().write(true).open(rig.root.path().join(file(lang))).unwrap();
        saved.set_modified(std::time::UNIX_EPOCH).unwrap();
        rig.tick(2);
        rig.write(&file(lang), for_each(lang, MOVES, "px[i] = 2"));
        rig.tick(1);
        assert_eq!(rig.xs(&entities), [expected]);
    }
}

#[test]
fn an_edit_whose_first_update_fails_costs_neither_state_nor_a_frame() {
    for (lang, workers) in LANGS.into_iter().flat_map(|lang| [(lang, 0), (lang, 2)]) {
        let mut rig = Rig::with(|builder| builder.workers(workers));
        let version = |field| for_each(lang, &format!("state: {{ {field}: 0 }}"), "q.state.heat[i] += ctx.dt * 4");
        let entity = rig.install(lang, &version("heat"), POOL_CHUNK_SIZE + 1)[POOL_CHUNK_SIZE];
        rig.write(&format!("other.{lang}"), for_each(lang, MOVES, "px[i] += 1"));
        let other = rig.spawn(&format!("other.{lang}"), 1);
        rig.tick(2);
        rig.write(&file(lang), version("haet"));
        assert_mentions(rig.fail(), "the last good version runs on");
        assert_eq!(["heat", "haet"].map(|field| rig.state(entity, field)), [Some(3.0), None]);
        rig.tick(1);
        assert_eq!(rig.scripts().take_notices(), [""; 0]);

        rig.write(&file(lang), version("heat"));
        rig.tick(1);
        assert_eq!((rig.state(entity, "heat"), rig.xs(&other)), (Some(5.0), vec![5.0]));
        assert_eq!(rig.scripts().take_notices(), [format!("main.{lang}: reloaded")]);
    }
}

#[test]
fn state_outlasts_a_version_that_has_not_run() {
    for lang in LANGS {
        let mut rig = Rig::new();
        let version = |header| for_each(lang, header, "q.state.heat[i] += 1");
        let entity = rig.install(lang, &version("state: { jeat: 0 }"), 1)[0];
        rig.world.get_mut::<ecs_script::BatchScript>(entity).unwrap().set_state("heat", 5.0);
        assert_eq!([rig.fail().kind(), rig.fail().kind()], [ErrorKind::Runtime; 2]);
        for (header, expected) in
            [("state: { heat: 0 }", 6.0), ("state: { haet: 0 }, tick_rate: 100", 6.0), ("state: { heat: 0 }", 7.0)]
        {
            rig.write(&file(lang), version(header));
            rig.tick(1);
            assert_eq!(rig.state(entity, "heat"), Some(expected));
        }
        assert_eq!(["jeat", "haet"].map(|field| rig.state(entity, field)), [None; 2]);
    }
}
