//! A script that keeps something in its globals is named once the world is saved or snapshotted.

use crate::rig::*;
use ecs_script::*;

pub fn counting(lang: Lang) -> String {
    for_each(lang, MOVES, "runs += 1; px[i] = runs") + pick(lang, "runs = 0", "let runs = 0;")
}

pub fn caching(lang: Lang) -> String {
    let lua = "squares[i] = squares[i] or i * i; px[i] += squares[i] * GAIN + math.random()";
    let js = "squares[i] ??= i * i; px[i] += squares[i] * GAIN + Math.random()";
    let top_level = pick(lang, "squares, GAIN = {}, math.random()", "const squares = [], GAIN = Math.random();");
    for_each(lang, MOVES, pick(lang, lua, js)) + top_level
}

#[test]
fn a_counter_is_named_once_and_a_cache_is_not() {
    let copies: [fn(&mut Rig); 2] =
        [|rig| drop(registry().save(&rig.world).unwrap()), |rig| drop(rig.schedule.snapshot(&mut rig.world).unwrap())];
    for (lang, copy) in LANGS.into_iter().flat_map(|lang| copies.map(|copy| (lang, copy))) {
        for (workers, frames_before) in [(0, 0), (2, 3)] {
            let mut rig = Rig::with(|builder| builder.workers(workers));
            let entities = rig.install(lang, &counting(lang), 1);
            rig.write(&format!("cache.{lang}"), caching(lang));
            rig.spawn(&format!("cache.{lang}"), 3);
            rig.tick(frames_before);
            assert_eq!(rig.printed(), [""; 0]);
            for _ in frames_before..9 {
                copy(&mut rig);
                rig.tick(1);
            }
            let [notice] = &rig.scripts().take_notices()[..] else { panic!("expected one notice") };
            [&*file(lang), "`state`", "`ctx.shared`"].into_iter().for_each(|word| assert_mentions(notice, word));
            assert_eq!(rig.xs(&entities), [9.0]);
        }
    }
}
