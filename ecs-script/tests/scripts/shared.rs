//! Plain data in `ctx.shared`.

use crate::rig::*;
use ecs::prelude::*;
use ecs_script::*;

/// Writes a script whose `frame` has this body from line 3 on, and gives it an entity.
fn install(rig: &mut Rig, lang: Lang, name: &str, lua: &str, js: &str) -> Entity {
    let lua = format!("system = {{}}\nfunction frame(ctx) local shared = ctx.shared\n{lua}\nend");
    let js = format!("const system = {{}};\nfunction frame(ctx) {{ const {{ shared }} = ctx;\n{js}\n}}");
    rig.write(&format!("{name}.{lang}"), pick(lang, lua, js));
    rig.spawn(&format!("{name}.{lang}"), 1)[0]
}

fn value(world: &World, name: &str) -> Option<ScriptValue> {
    world.resource::<ScriptSharedData>().get(name).cloned()
}

#[test]
fn a_grid_is_changed_in_place_seen_by_later_scripts_saved_and_rolled_back() {
    for (writer, reader) in [(Lang::Lua, Lang::Js), (Lang::Js, Lang::Lua)] {
        let mut rig = Rig::with(|builder| builder.workers(2));
        let lua = "shared.level = shared.level or { grid = { { 0, 0 }, { 0, 0 } }, name = 'moor', open = true, log = {} }
            shared.level.grid[2][1] += 1; table.insert(shared.level.log, 'é'); shared.gone = if ctx.frame == 1 then 'x' else nil";
        let js = "shared.level ??= { grid: [[0, 0], [0, 0]], name: 'moor', open: true, log: [] };
            shared.level.grid[1][0] += 1; shared.level.log.push('é'); if (ctx.frame == 1) shared.gone = 'x'; else delete shared.gone;";
        install(&mut rig, writer, "a", lua, js);
        let lua = "local n, level = 0, shared.level; for _ in shared do n += 1 end
            print(n, level.grid[2][1], level.name, level.open, table.concat(level.log))";
        let js = "const { level } = shared;
            console.log(Object.keys(shared).length, level.grid[1][0], level.name, level.open, level.log.join(''));";
        install(&mut rig, reader, "b", lua, js);
        rig.tick(2);
        assert_eq!(rig.printed(), ["2 1 moor true é", "1 2 moor true éé"]);

        let snapshot = rig.schedule.snapshot(&mut rig.world).unwrap();
        rig.tick(2);
        rig.schedule.restore(&mut rig.world, &snapshot).unwrap();
        rig.printed();
        rig.tick(1);
        assert_eq!(rig.printed(), ["1 3 moor true ééé"]);
        rig.save_and_load();
        rig.tick(1);
        assert_eq!(rig.printed(), ["1 4 moor true éééé"]);
    }
}

#[test]
fn ids_in_tables_and_as_keys_stay_right_in_a_written_scene() {
    for lang in LANGS {
        let mut rig = Rig::new();
        let lua = "if not shared.by_id then
                local boss = ctx.spawn('orc'); shared.boss, shared.by_id = boss, { [boss] = { entity = boss, hp = 3 }, [0] = 'none' }
            else print(shared.by_id[shared.boss].entity == shared.boss, shared.by_id[0]); ctx.despawn(shared.by_id[shared.boss].entity) end";
        let js = "if (!shared.by_id) { shared.boss = ctx.spawn('orc'); shared.by_id = { [shared.boss]: { entity: shared.boss, hp: 3 }, 0: 'none' }; }
            else { console.log(shared.by_id[shared.boss].entity === shared.boss, shared.by_id[0]); ctx.despawn(shared.by_id[shared.boss].entity); }";
        install(&mut rig, lang, "a", lua, js);
        rig.load(lang, r#"{ "prefabs": { "orc": { "name": "orc" } } }"#);
        rig.tick(1);

        let scene = registry().write_scene(&rig.world).unwrap();
        let scripts = rig.world.remove_resource::<Scripts>().unwrap();
        (rig.world, rig.schedule) = (World::new(), Schedule::builder().add(run_scripts).build().unwrap());
        rig.world.insert_resource(scripts);
        (0..5).for_each(|_| _ = rig.world.spawn(()));
        registry().load_scene(&mut rig.world, &scene).unwrap();
        assert_eq!(rig.world.query::<&Name>().iter().count(), 1);
        rig.tick(1);
        assert_eq!((rig.printed(), rig.world.query::<&Name>().iter().count()), (vec!["true none".to_owned()], 0));
    }
}

#[test]
fn what_is_no_plain_data_is_an_error_on_the_line_that_stores_it_and_nothing_is_kept() {
    let cases = [
        ("local t = {}; t.me = { t }; shared.a = t", "const t = {}; t.me = [t]; shared.a = t", "cannot be cyclic"),
        ("shared.grid.me = shared.grid", "shared.grid.me = shared.grid", "`grid.me` is a table that holds itself"),
        ("shared.a = table.create(300000, 1)", "shared.a = Array(300000).fill(1)", "`a` is too large"),
        ("shared.grid.text = ('x'):rep(5e6)", "shared.grid.text = 'x'.repeat(5e6)", "`grid` is too large"),
        ("shared.a = ('x'):rep(3e6)", "shared.a = 'x'.repeat(3e6)", "`a` is too large"),
        (
            "shared.grid.f = print",
            "shared.grid.f = () => 1",
            "`grid.f` must be a number, a flag, a text, an id or a table",
        ),
        ("shared.grid.far = 1 / 0", "shared.grid.far = 1 / 0", "`grid.far` must be a finite number"),
        ("shared.a = setmetatable({}, {})", "shared.a = new Map()", "`a` must be a number"),
        (
            "local t = {}; for _ = 1, 40 do t = { t } end; shared.a = t",
            "let t = []; for (let n = 0; n < 40; n++) t = [t]; shared.a = t",
            "32 tables deep",
        ),
        ("ctx.add('grid', 1)", "ctx.add('grid', 1)", "`grid` must be a number"),
    ];
    for lang in LANGS {
        for (lua, js, expected) in cases {
            let mut rig = Rig::new();
            rig.load(lang, r#"{ "resources": { "script::shared": { "grid": { "rows": [[1]] } } } }"#);
            rig.world.resource_mut::<ScriptSharedData>().set("big", "y".repeat(2_000_000)).unwrap();
            let before = rig.world.resource::<ScriptSharedData>().clone();
            let around = |line| format!("shared.grid.seen = true;\n{line};\nshared.last = shared.grid.seen;");
            install(&mut rig, lang, "a", &around(lua), &around(js));
            let error = rig.fail();
            assert_mentions(&error, expected);
            assert_eq!(error.line(), Some(4), "{error}");
            assert!(*rig.world.resource::<ScriptSharedData>() == before);
        }
    }
}

#[test]
fn update_sees_what_frame_has_changed_and_cannot_change_it() {
    for lang in LANGS {
        let mut rig = Rig::new();
        rig.load(lang, r#"{ "resources": { "script::shared": { "rows": [[1]], "door": { "is_open": false } } } }"#);
        let body =
            spelled(lang, "console.log(ctx.shared.rows[0][0]); if (ctx.frame > 1) ctx.shared.door.is_open = true");
        let body = pick(lang, body.replace("1) ctx", "1) then ctx") + " end", body);
        rig.install(lang, &(script(lang, "", &body) + &frame(lang, "ctx.shared.rows[0][0] += 1")), 1);
        rig.tick(1);
        assert_eq!(rig.printed(), ["2"]);
        let error = rig.fail();
        assert_mentions(&error, "`init` and `frame`");
        assert_eq!(error.line(), Some(BODY_LINE));
        assert_eq!(value(&rig.world, "door").unwrap().get("is_open"), Some(&false.into()));
    }
}

#[test]
fn two_places_that_were_given_one_table_part_once_the_call_has_ended() {
    for lang in LANGS {
        let mut rig = Rig::new();
        rig.load(lang, r#"{ "resources": { "script::shared": { "rows": [[0], [0]] } } }"#);
        let lua = "if ctx.frame == 1 then shared.rows[1] = shared.rows[2] else shared.rows[1][1] += 1 end";
        let js = "if (ctx.frame == 1) shared.rows[0] = shared.rows[1]; else shared.rows[0][0] += 1;";
        install(&mut rig, lang, "a", lua, js);
        rig.tick(3);
        let row = |number: i32| ScriptValue::List(vec![number.into()]);
        assert_eq!(value(&rig.world, "rows"), Some(ScriptValue::List(vec![row(2), row(0)])));
    }
}
