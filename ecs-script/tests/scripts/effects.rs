//! Spawning, despawning, inserting and removing; `shared`; `frame`; and their limits.

use crate::rig::*;
use ecs::prelude::*;
use ecs_script::*;

const SCENE: &str = r#"{
    "types": { "Health": { "hp": 100, "team": "u8" }, "Shielded": {} },
    "prefabs": {
        "spark": { "components": { "transform": { "position": [1, 2] }, "batch_script": { "path": "spark.LANG" } } },
        "pair": [{ "id": "a", "components": { "transform": {} } }, { "pairs": { "child_of": "a" } }],
    },
    "entities": [{ "components": { "transform": {}, "velocity": {}, "batch_script": { "path": "main.LANG" } } }]
}"#;

fn game(lang: Lang, rig: Rig, header: &str, js: &str) -> (Rig, Entity) {
    let mut rig = rig;
    rig.each(lang, "main", header, js);
    rig.each(lang, "spark", "state: { life: 5, age: 0 }", "q.state.age[i] += 1");
    let entity = rig.load(lang, SCENE)[0];
    (rig, entity)
}

fn others(rig: &Rig, except: Entity) -> Vec<Entity> {
    rig.world.query::<Entity>().iter().filter(|&entity| entity != except).collect()
}

#[test]
fn a_spawn_is_its_prefab_with_the_given_fields() {
    for lang in LANGS {
        let spawn = r#"ctx.spawn("spark", { Position2D: { y: 7 }, Rotation2D: { angle: 3 }, Wind2D: { x: 4 },
            Health: { team: 2 }, state: { life: 9 } }); ctx.despawn(q.entity[i])"#;
        let (mut rig, spawner) = game(lang, Rig::new(), "", spawn);
        rig.tick(3);
        let [spark] = others(&rig, spawner)[..] else { panic!("expected one spark") };
        assert!(!rig.world.contains(spawner));
        assert_eq!(
            rig.world.get::<Transform>(spark),
            Some(&Transform { rotation: 3.0, ..Transform::from_xy(1.0, 7.0) })
        );
        assert_eq!(rig.world.get::<Wind2D>(spark), Some(&Wind2D { x: 4.0, y: 0.0 }));
        assert_eq!(["hp", "team"].map(|field| rig.number(spark, "Health", field)), [Some(100.0), Some(2.0)]);
        assert_eq!(["life", "age"].map(|field| rig.state(spark, field)), [Some(9.0), Some(2.0)]);
    }
}

#[test]
fn inserts_and_removals_apply_in_order_and_a_stale_id_is_harmless() {
    for lang in LANGS {
        let effects = r#"const me = q.entity[i];
            ctx.insert(me, "Health", { hp: 3 }); ctx.insert(me, { Health: { team: 1 }, Shielded: {} });
            ctx.remove(me, "Velocity2D"); ctx.remove(me, "Shielded"); ctx.remove(me, "Drag2D");
            ctx.despawn(0); ctx.insert(ctx.shared.stale, "Shielded"); ctx.despawn(ctx.shared.stale)"#;
        let mut rig = Rig::new();
        rig.each(lang, "doomed", "", r#"ctx.add("stale", q.entity[i]); ctx.despawn(q.entity[i])"#);
        let doomed = rig.spawn(&format!("doomed.{lang}"), 1)[0];
        rig.tick(1);
        let (mut rig, entity) = game(lang, rig, "", effects);
        assert_eq!(entity.index(), doomed.index());
        rig.tick(1);
        assert_eq!(["hp", "team"].map(|field| rig.number(entity, "Health", field)), [Some(3.0), Some(1.0)]);
        assert!(!has(&rig.world, entity, "Shielded"));
        assert_eq!(rig.world.get::<Velocity2D>(entity), None);
    }
}

#[test]
fn a_wrong_request_is_an_error_on_its_line_and_the_script_has_no_effect() {
    let cases = [
        (r#"ctx.spawn("sparc")"#, "ctx.spawn: unknown prefab `sparc`; did you mean `spark`?"),
        (r#"ctx.spawn("spark", { Position: {} })"#, "did you mean `Position2D`?"),
        (r#"ctx.spawn("spark", { Health: { hpp: 1 } })"#, "`Health`: unknown field `hpp`; did you mean `hp`?"),
        (
            r#"ctx.spawn("spark", { Health: { team: 256 } })"#,
            "`Health.team` must be a number from 0 to 255, but is 256",
        ),
        (r#"ctx.spawn("spark", { Position2D: { x: 0 / 0 } })"#, "`Position2D.x` must be a number"),
        (r#"const ring = {}; ring.Health = ring; ctx.spawn("spark", ring)"#, "unknown field `Health`"),
        ("ctx.despawn(1)", "must be an entity's id"),
        (r#"ctx.emit("boom")"#, "unknown event `boom`"),
        (r#"ctx.add("score", "1")"#, "`score` must be a finite number"),
        ("ctx.shared.score = 1", "use `ctx.add(name, amount)`"),
    ];
    for (lang, (request, expected)) in LANGS.into_iter().flat_map(|lang| cases.map(|case| (lang, case))) {
        let (mut rig, entity) = game(lang, Rig::new(), MOVES, &format!(r#"px[i] = 1; ctx.spawn("spark"); {request}"#));
        let error = rig.fail();
        assert_mentions(&error, expected);
        assert_eq!((error.line(), rig.world.len(), rig.xs(&[entity])), (Some(BODY_LINE), 1, vec![0.0]));
    }
    let mut rig = Rig::new();
    rig.install(Lang::Lua, &script(Lang::Lua, MOVES, "ctx:despawn(q.entity[1])"), 1);
    assert_mentions(rig.fail(), "with a dot and not a colon");
}

#[test]
fn a_wrong_store_into_shared_is_an_error_on_its_line() {
    for (lang, value) in LANGS.into_iter().flat_map(|lang| ["0 / 0", "1 / 0"].map(|it| (lang, it))) {
        let mut rig = Rig::new();
        let body = format!("ctx.shared.score = 1; ctx.add('score', 1);\nctx.shared.score = {value};\nctx.add('a', 1)");
        rig.install(lang, &(script(lang, "", "") + &frame(lang, &body)), 1);
        let error = rig.fail();
        assert_mentions(&error, "`score` must be a finite number");
        assert_eq!((error.line(), rig.shared("score")), (Some(BODY_LINE + 3), None));
    }
}

#[test]
fn a_runaway_spawn_is_an_error() {
    for lang in LANGS {
        let (mut rig, _) = game(lang, Rig::with(|builder| builder.max_effects(50)), "", "");
        let endless = pick(lang, "while true do ctx.spawn('spark') end", "for (;;) ctx.spawn('spark');");
        let caught = pick(
            lang,
            "for _ = 1, 60 do pcall(ctx.spawn, 'spark') end",
            "for (let n = 0; n < 60; n++) try { ctx.spawn('spark'); } catch {}",
        );
        for body in [endless, caught] {
            rig.write(&file(lang), script(lang, MOVES, body));
            assert_mentions(rig.fail(), "over the limit of 50 effects");
            assert_eq!(rig.world.len(), 1);
        }

        let (mut rig, _) = game(lang, Rig::with(|builder| builder.max_entities(5)), "", r#"ctx.spawn("pair")"#);
        rig.tick(2);
        assert_mentions(rig.fail(), "over the limit of 5 entities");
        assert_eq!(rig.world.len(), 5);
    }
}

#[test]
fn the_limit_is_for_all_of_a_scripts_calls_together() {
    for (workers, count, errors) in [(0, 3001, 1), (1, 3001, 1), (2, 3001, 1), (2, 3000, 0)] {
        let mut rig = Rig::with(|builder| builder.workers(workers).max_effects(3000));
        rig.each(Lang::Lua, "main", "", r#"ctx.add("calls", 1)"#);
        rig.spawn("main.lua", count);
        assert_eq!((rig.try_tick().len(), rig.shared("calls")), (errors, Some(3000.0).filter(|_| errors == 0)));
    }
}

#[test]
fn effects_apply_by_path_and_then_by_row_on_any_number_of_workers() {
    for lang in LANGS {
        let order = |workers| {
            let (mut rig, _) = game(lang, Rig::with(|builder| builder.workers(workers)), "", "");
            let header = r#"query: { read: ["Velocity2D"], read_optional: ["Wind2D"] }"#;
            for (name, sign) in [("b", 1), ("a", -1)] {
                let spawn =
                    format!(r#"ctx.spawn("pair", {{ Position2D: {{ x: {sign} * (q.read.Velocity2D.x[i] + 1) }} }})"#);
                rig.each(lang, name, header, &spawn);
            }
            let late = rig.spawn(&format!("b.{lang}"), POOL_CHUNK_SIZE + 3);
            // An archetype with the optional component, between two without.
            rig.world.insert(late[POOL_CHUNK_SIZE + 2], Wind2D::default()).unwrap();
            rig.world.insert(late[POOL_CHUNK_SIZE + 1], Drag2D::default()).unwrap();
            rig.world.insert(late[POOL_CHUNK_SIZE], Drag2D::default()).unwrap();
            rig.spawn(&format!("a.{lang}"), 2);
            rig.tick(1);
            let spawned = rig.world.query_filtered::<&Transform, Without<BatchScript>>();
            Vec::from_iter(spawned.iter().map(|transform| transform.position.x))
        };
        let direct = order(0);
        assert_eq!((&direct[..4], direct.len()), (&[-1.0, -2.0, 1.0, 2.0][..], POOL_CHUNK_SIZE + 5));
        assert!([1, 2, 7].into_iter().all(|workers| order(workers) == direct));
    }
}

#[test]
fn frame_runs_in_every_vm_and_is_heard_once() {
    for (lang, workers) in LANGS.into_iter().flat_map(|lang| [(lang, 0), (lang, 3)]) {
        let mut rig = Rig::with(|builder| builder.workers(workers));
        let opening = r#"sum += ctx.time + Math.random(); ctx.shared.runs = (ctx.shared.runs ?? 0) + 1;
            ctx.add("runs", 10); console.log(ctx.shared.runs)"#;
        let update = spelled(lang, "px[i] = sum; q.write.Position2D.y[i] = ctx.shared.runs ?? -1");
        let text = for_each(lang, &format!("{MOVES}, frame: true"), &update) + &frame(lang, opening);
        let mut entities = rig.install(lang, &format!("{}{text}", pick(lang, "sum = 0 ", "let sum = 0;")), 1);
        rig.tick(1);
        entities.extend(rig.spawn(&file(lang), 2 * POOL_CHUNK_SIZE));
        rig.tick(1);
        let sums = rig.xs(&entities);
        assert!(sums[0] > 3.0 * DT && sums.iter().all(|sum| *sum == sums[0]));
        assert_eq!(rig.world.get::<Transform>(entities[0]).unwrap().position.y, 22.0);
        assert_eq!((rig.shared("runs"), rig.printed()), (Some(22.0), vec!["11".into(), "22".into()]));
    }
}

#[test]
fn frame_is_not_called_if_the_header_declines_and_needs_no_update() {
    for lang in LANGS {
        let mut rig = Rig::new();
        let helper = pick(lang, "function frame(n) return n * 2 end", "function frame(n) { return n * 2; }");
        let entities =
            rig.install(lang, &(for_each(lang, &format!("{MOVES}, frame: false"), "px[i] += frame(4)") + helper), 1);
        let header = script(lang, "", "").lines().next().unwrap().to_owned();
        rig.write(&format!("alone.{lang}"), format!("{header}\n{}", frame(lang, r#"ctx.add("time", ctx.time)"#)));
        let alone = rig.spawn(&format!("alone.{lang}"), 2);
        rig.tick(2);
        alone.into_iter().for_each(|entity| rig.world.despawn(entity).unwrap());
        rig.tick(1);
        assert_eq!((rig.xs(&entities), rig.shared("time")), (vec![24.0], Some(0.75)));

        rig.write(&format!("alone.{lang}"), script(lang, "frame: true", ""));
        assert_mentions(rig.fail(), "the header asks for `frame`");
    }
}
