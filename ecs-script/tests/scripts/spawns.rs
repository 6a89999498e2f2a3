//! The handle that a spawn returns, parents, and the events that find their target's row.

use crate::rig::*;
use ecs::prelude::*;
use ecs_script::*;

const TYPES: &str = r#""types": { "Link": { "to": "entity" }, "Tag": {}, "hit": { "target": "entity", "damage": 1 }, "ping": {} },
    "prefabs": { "dot": { "components": { "transform": {} } } }"#;

fn entity_in(rig: &Rig, entity: Entity, component: &str, field: &str) -> Entity {
    value_of(&rig.world, entity, component, field).unwrap().as_entity().unwrap()
}

#[test]
fn a_handle_stands_for_its_entity_in_effects_events_and_columns_on_any_workers() {
    for (lang, workers) in [(Lang::Lua, 0), (Lang::Lua, 2), (Lang::Js, 0)] {
        let mut rig = Rig::with(|builder| builder.workers(workers));
        let body = r#"const gone = ctx.spawn("dot"); const body = ctx.spawn("dot", { Link: { to: q.entity[i] } });
            const arm = ctx.spawn("dot", { parent: body, Link: { to: body } }); ctx.insert(body, "Tag"); ctx.despawn(gone);
            ctx.emit("hit", { target: arm }); q.write.Link.to[i] = arm"#;
        rig.each(lang, "maker", r#"query: { write: ["Link"] }"#, body);
        let count = if workers > 0 { POOL_CHUNK_SIZE + 2 } else { 2 };
        let maker =
            format!(r#"{{ "count": {count}, "components": {{ "Link": {{}}, "batch_script": "maker.LANG" }} }}"#);
        let makers = rig.load(lang, &format!(r#"{{ {TYPES}, "entities": [{maker}] }}"#));
        rig.tick(1);
        assert_eq!(rig.world.len(), 3 * count);
        let scene = registry().write_scene(&rig.world).unwrap();
        assert_eq!(scene.matches(r#""entity":"#).count(), count, "each event has an entity as its target");
        for maker in makers {
            let arm = entity_in(&rig, maker, "Link", "to");
            let body = entity_in(&rig, arm, "Link", "to");
            assert!(has(&rig.world, body, "Tag") && rig.world.pairs::<ChildOf>().get(arm, body).is_some());
            assert_eq!(entity_in(&rig, body, "Link", "to"), maker);
        }
    }
}

#[test]
fn a_handle_does_not_outlast_its_frame_or_fit_a_float() {
    for lang in LANGS {
        let mut rig = Rig::new();
        rig.load(lang, &format!("{{ {TYPES} }}"));
        let keeps = pick(
            lang,
            "kept = kept or ctx.spawn('dot'); ctx.insert(kept, 'Tag')",
            "ctx.insert(globalThis.kept ??= ctx.spawn('dot'), 'Tag')",
        );
        rig.install(lang, &script(lang, "", keeps), 1);
        rig.tick(1);
        assert_mentions(rig.fail(), "a handle from an earlier frame");

        let mut rig = Rig::new();
        rig.load(lang, &format!("{{ {TYPES} }}"));
        rig.install(lang, &script(lang, "", &spelled(lang, "ctx.emit('hit', { damage: ctx.spawn('dot') })")), 1);
        assert_mentions(rig.fail(), "`hit.damage` is given the handle of a spawn");
    }
}

#[test]
fn a_child_is_placed_within_its_parents_as_the_frame_began() {
    for lang in LANGS {
        let mut rig = Rig::new();
        rig.each(lang, "a_moves", r#"query: { write: ["Position2D"] }"#, "q.write.Position2D.x[i] += 100");
        let header = r#"query: { read: ["WorldPosition2D", "WorldRotation2D"] }, others: { all: { read: ["WorldPosition2D"] } }"#;
        let body = "const at = q.read.WorldPosition2D; const near = ctx.others.all.nearest(at.x[i], at.y[i], 0.5);
            console.log(Math.round(at.x[i]), Math.round(at.y[i]), Math.round(q.read.WorldRotation2D.angle[i] * 10), ctx.others.all.entity[near] == q.entity[i])";
        rig.each(lang, "b_looks", header, body);
        rig.load(lang, r#"[
            { "name": "tank", "components": { "batch_script": "a_moves.LANG", "transform": { "position": [10, 0], "rotation": 1.5708, "scale": [2, 2] } } },
            { "name": "turret", "pairs": { "child_of": "tank" }, "components": { "transform": { "position": [1, 0] } } },
            { "pairs": { "child_of": "turret" }, "components": { "batch_script": "b_looks.LANG", "transform": { "position": [3, 0], "rotation": 1 } } }
        ]"#);
        rig.tick(2);
        assert_eq!(rig.printed(), ["10 8 26 true", "110 8 26 true"]);

        rig.install(lang, &script(lang, r#"query: { write: ["WorldPosition2D"] }"#, ""), 1);
        assert_mentions(rig.fail(), "`WorldPosition2D` can only be read; change `Position2D`");
    }
}

#[test]
fn a_parent_can_be_changed_and_removed_but_makes_no_cycle() {
    for lang in LANGS {
        let mut rig = Rig::new();
        let adopts = "ctx.insert(q.entity[i], { parent: q.read.Link.to[i] })";
        rig.each(lang, "adopts", r#"query: { read: ["Link"] }"#, adopts);
        rig.each(lang, "leaves", "", "ctx.remove(q.entity[i], 'parent')");
        let linked = |name, to| {
            format!(
                r#"{{ "name": "{name}", "components": {{ "Link": {{ "to": "{to}" }}, "batch_script": "adopts.LANG" }} }}"#
            )
        };
        let both =
            rig.load(lang, &format!(r#"{{ {TYPES}, "entities": [{}, {}] }}"#, linked("a", "b"), linked("b", "a")));
        assert_mentions(rig.fail(), r#"entity "a" cannot be the parent of "b""#);
        assert!(rig.world.pairs::<ChildOf>().get(both[0], both[1]).is_some());
        both.iter().for_each(|&it| rig.world.insert(it, BatchScript::new(format!("leaves.{lang}"))).unwrap());
        rig.tick(1);
        assert!(rig.world.pairs::<ChildOf>().is_empty());
    }
}

#[test]
fn an_event_comes_once_to_the_call_and_the_row_of_its_target() {
    for (lang, workers) in [(Lang::Lua, 0), (Lang::Lua, 3), (Lang::Js, 2)] {
        let mut rig = Rig::with(|builder| builder.workers(workers));
        rig.load(lang, &format!("{{ {TYPES} }}"));
        let header =
            r#"query: { write: ["Position2D"], read_optional: ["Wind2D"] }, events: ["ping", "hit"], tick_rate: 2"#;
        let lua = "for _, hit in q.events.hit do px[hit.row] = px[hit.row] * 10 + hit.damage end";
        let js = "for (const hit of q.events.hit) px[hit.row] = px[hit.row] * 10 + hit.damage;";
        rig.write(&file(lang), script(lang, header, pick(lang, lua, js)));
        rig.each(lang, "idle", "", "");
        // Two scripts take turns in one table, and an optional component splits the calls further.
        let mut entities = Vec::new();
        for nth in 0..POOL_CHUNK_SIZE + 50 {
            entities.extend(rig.spawn(&file(lang), 1));
            rig.spawn(&format!("idle.{lang}"), usize::from(nth < 40));
        }
        rig.world.insert(entities[7], Wind2D::default()).unwrap();
        let (stranger, dead) = (rig.world.spawn(()), rig.world.spawn(()));
        rig.world.despawn(dead).unwrap();
        let hit = |nth: usize| entities[nth];
        let last = entities.len() - 2;
        for (target, damage) in [(hit(last), 1), (hit(3), 2), (stranger, 3), (hit(7), 4), (dead, 5), (hit(3), 6)] {
            rig.world.send_event(ScriptEvent::new("hit").with("target", target).with("damage", damage));
        }
        rig.tick(4);
        let hurt = Vec::from_iter(rig.xs(&entities).into_iter().enumerate().filter(|(_, x)| *x != 0.0));
        assert_eq!(hurt, [(3, 26.0), (7, 4.0), (last, 1.0)]);
    }
}

#[test]
fn a_copy_of_a_prefab_keeps_the_fields_and_the_script_that_it_does_not_override() {
    let mut rig = Rig::new();
    let scene = r#"{ "types": { "Health": { "hp": 10, "armor": 0 } },
        "prefabs": { "boss": { "components": { "Health": { "hp": 500 }, "transform": { "rotation": 2 },
            "batch_script": { "path": "boss.lua", "state": { "rage": 1, "calm": 2 } } } } },
        "entities": [{ "prefab": "boss", "components": { "Health": { "armor": 3 }, "transform": { "position": [4, 0] },
            "batch_script": { "state": { "rage": 9 } } } }] }"#;
    let boss = rig.load(Lang::Lua, scene)[0];
    assert_eq!(["hp", "armor"].map(|field| rig.number(boss, "Health", field)), [Some(500.0), Some(3.0)]);
    assert_eq!(rig.world.get::<Transform>(boss), Some(&Transform::from_xy(4.0, 0.0).with_rotation(2.0)));
    assert_eq!(["rage", "calm"].map(|field| rig.state(boss, field)), [Some(9.0), Some(2.0)]);
}

#[test]
fn a_copy_inherits_the_script_that_a_prefab_gives_as_a_bare_path() {
    let mut rig = Rig::new();
    let scene = r#"{ "prefabs": {
            "orc": { "components": { "batch_script": "orc.lua" } },
            "chief": { "prefab": "orc", "components": { "batch_script": { "state": { "rage": 5 } } } } },
        "entities": [
            { "prefab": "orc", "components": { "batch_script": { "state": { "rage": 9 } } } },
            { "prefab": "chief", "components": { "batch_script": { "state": { "calm": 1 } } } },
            { "prefab": "orc", "components": { "batch_script": { "path": "elf.lua", "state": { "rage": 2 } } } }] }"#;
    let mut copies = rig.load(Lang::Lua, scene);
    let chief = rig.world.resource::<Prefabs>().get("chief").unwrap().clone();
    copies.push(rig.world.spawn_prefab(&chief, ()));
    let path = |copy| rig.world.get::<ecs_script::BatchScript>(copy).unwrap().path();
    let found = Vec::from_iter(copies.iter().map(|&copy| (path(copy), rig.state(copy, "rage").unwrap())));
    assert_eq!(found, [("orc.lua", 9.0), ("orc.lua", 5.0), ("elf.lua", 2.0), ("orc.lua", 5.0)]);
}

#[test]
fn the_plugin_runs_scripts_and_motion_in_each_world_and_hands_over_requests() {
    let rig = Rig::new();
    rig.write(
        "a.lua",
        script(Lang::Lua, "", "ctx.save(); ctx.save(); ctx.load('slot-2'); assert(not pcall(ctx.save, '../x'))"),
    );
    let mut schedule = Schedule::builder().plugin(Scripts::builder(rig.root.path()).build().unwrap()).build().unwrap();
    let (mut registry, mut world) = (Registry::new(), World::new());
    schedule.register(&mut registry);
    let scene = r#"{ "components": { "transform": {}, "velocity": { "x": 2 }, "batch_script": "a.lua" } }"#;
    let entity = registry.load_scene(&mut world, scene).unwrap()[0];
    for x in [2.0, 4.0] {
        schedule.tick(&mut world, std::time::Duration::from_secs(1)).unwrap();
        let mut scripts = world.resource_mut::<Scripts>();
        assert_eq!(scripts.take_errors(), []);
        assert_eq!(scripts.take_requests(), [ScriptRequest::Save("game".into()), ScriptRequest::Load("slot-2".into())]);
        assert_eq!(world.get::<Transform>(entity).unwrap().position.x, x);
        world = registry.load(&registry.save(&world).unwrap()).unwrap();
        schedule = Schedule::builder().plugin(Scripts::builder(rig.root.path()).build().unwrap()).build().unwrap();
    }
}
