//! Random numbers, and the worker pool.

use crate::rig::*;
use ecs_script::{ErrorKind, Lang, POOL_CHUNK_SIZE, Velocity2D};

const CROWD: usize = 2 * POOL_CHUNK_SIZE + 5;

/// The draws of each entity on two frames.
fn draws(lang: Lang, name: &str, seed: u64, workers: usize) -> [Vec<f32>; 2] {
    let mut rig = Rig::with(|builder| builder.workers(workers));
    rig.scripts().set_scene_seed(seed);
    let path = format!("{name}.{lang}");
    rig.write(&path, for_each(lang, MOVES, "px[i] = Math.random()"));
    let entities = rig.spawn(&path, CROWD);
    [(); 2].map(|()| {
        rig.tick(1);
        rig.xs(&entities)
    })
}

#[test]
fn random_numbers_follow_from_seed_frame_path_and_chunk() {
    for lang in LANGS {
        let [first, second] = draws(lang, "a", 7, 1);
        assert_eq!(first, draws(lang, "a", 7, 1)[0]);
        assert_ne!(first, second);
        assert_ne!(first, draws(lang, "a", 7 + (1 << 40), 1)[0]);
        assert_ne!(first, draws(lang, "b", 7, 1)[0]);
        assert_ne!(first[..5], first[POOL_CHUNK_SIZE..][..5]);

        assert!(first.iter().all(|draw| (0.0..=1.0).contains(draw)));
        assert!((first.iter().sum::<f32>() / CROWD as f32 - 0.5).abs() < 0.02);
    }
}

#[test]
fn lua_draws_integers_in_both_forms() {
    for (call, expected) in [("math.random(3)", [1.0, 2.0, 3.0]), ("math.random(-1, 1)", [-1.0, 0.0, 1.0])] {
        let mut rig = Rig::new();
        let entities = rig.install(Lang::Lua, &for_each(Lang::Lua, MOVES, &format!("px[i] = {call}")), 100);
        rig.tick(1);
        let mut drawn = rig.xs(&entities);
        drawn.sort_by(f32::total_cmp);
        drawn.dedup();
        assert_eq!(drawn, expected);
    }
}

#[test]
fn any_number_of_workers_gives_the_same_results() {
    for lang in LANGS {
        let alone = draws(lang, "a", 1, 1);
        assert_eq!(draws(lang, "a", 1, 2), alone);
        assert_eq!(draws(lang, "a", 1, 5), alone);
    }
}

#[test]
fn every_worker_draws_the_same_at_the_top_level() {
    for lang in LANGS {
        let mut rig = Rig::with(|builder| builder.workers(3));
        let top_level = pick(lang, "OFFSET = math.random()", "const OFFSET = Math.random();");
        let entities = rig.install(lang, &(for_each(lang, MOVES, "px[i] = OFFSET") + top_level), CROWD);
        rig.tick(1);
        let offsets = rig.xs(&entities);
        assert!(offsets[0] > 0.0 && offsets.iter().all(|offset| *offset == offsets[0]));
    }
}

#[test]
fn only_the_pool_cuts_chunks_and_not_for_a_whole_batch() {
    for lang in LANGS {
        for (workers, whole, expected) in
            [(0, false, [CROWD; 2]), (2, true, [CROWD; 2]), (2, false, [POOL_CHUNK_SIZE, 5])]
        {
            let mut rig = Rig::with(|builder| builder.workers(workers));
            let entities =
                rig.install(lang, &for_each(lang, &format!("{MOVES}, whole_batch: {whole}"), "px[i] = q.count"), CROWD);
            rig.tick(1);
            assert_eq!(rig.xs(&[entities[0], entities[CROWD - 1]]), expected.map(|count| count as f32));
            let metrics = rig.scripts().take_frame_metrics();
            assert_eq!(
                metrics.script_worker_memory_bytes_total > metrics.script_worker_memory_bytes_max,
                expected[0] < CROWD
            );
        }
    }
}

#[test]
fn one_failing_chunk_keeps_all_from_writing() {
    for lang in LANGS {
        let mut rig = Rig::with(|builder| builder.workers(2).memory_budget(1 << 20));
        let lua = "px[i] = 1; while q.read.Velocity2D.x[i] == 3000 do hoard = { hoard } end";
        let js = "px[i] = 1; while (q.read.Velocity2D.x[i] === 3000) globalThis.hoard = [globalThis.hoard];";
        let entities = rig.install(lang, &for_each(lang, MOVES, pick(lang, lua, js)), CROWD);
        assert_eq!(rig.fail().kind(), ErrorKind::Memory);
        assert_eq!(rig.xs(&entities), [0.0; CROWD]);

        rig.world.despawn(entities[3000]).unwrap();
        rig.tick(1);
        assert_eq!(rig.xs(&entities[..3000]), [1.0; 3000]);
    }
}

#[test]
fn entities_of_alternating_scripts_keep_their_own_rows_in_every_chunk() {
    for workers in [0, 2] {
        let mut rig = Rig::with(|builder| builder.workers(workers));
        rig.write("main.lua", for_each(Lang::Lua, MOVES, "px[i] += q.read.Velocity2D.x[i]"));
        rig.write("main.js", for_each(Lang::Js, MOVES, "px[i] += 1 / (q.read.Velocity2D.x[i] + 1)"));
        // Stretches of every length, from single entities to long spans.
        let stretches = (0..3000).map(|index| (LANGS[index % 2], if index % 1001 < 2 { 70 } else { 1 + index % 3 }));
        let groups = Vec::from_iter(stretches.map(|(lang, count)| (lang, rig.spawn(&file(lang), count))));
        rig.tick(1);
        for (lang, entities) in &groups {
            let expected = (0..entities.len()).map(|speed| pick(*lang, speed as f32, 1.0 / (speed + 1) as f32));
            assert_eq!(rig.xs(entities), Vec::from_iter(expected));
        }

        let victim = groups[2997].1[0];
        rig.world.insert(victim, Velocity2D { x: -1.0, y: 0.0 }).unwrap();
        assert_mentions(rig.fail(), &format!("entity {victim:?})"));
    }
}
