//! What a script does to no effect draws one notice.

use crate::rig::*;
use ecs_script::Lang;

fn notices(lang: Lang, text: &str, count: usize) -> Vec<String> {
    let mut rig = Rig::new();
    rig.install(lang, text, count);
    rig.tick(3);
    rig.scripts().take_notices()
}

#[test]
fn a_store_outside_a_column() {
    for count in [1, 16, 100, 1000] {
        for (lang, body, expected) in [
            (
                Lang::Lua,
                "for i = 0, q.count - 1 do px[i] = 1 end",
                "q.write.Position2D.x, to no effect: its rows go from 1",
            ),
            (Lang::Lua, "px[q.count + 1] = 1", "from 1 to q.count"),
            (Lang::Lua, "if ctx.frame == 2 then q.state.heat[-1] = 1 end", "q.state.heat"),
            (
                Lang::Js,
                "for (let i = 1; i <= q.count; i++) px[i] += 1;",
                "x, to no effect: its rows go from 0 to q.count - 1",
            ),
            (Lang::Js, "q.state.heat[0.5] = 1;", "not 0.5"),
        ] {
            let notices = notices(lang, &script(lang, &format!("{MOVES}, state: {{ heat: 0 }}"), body), count);
            assert_eq!(notices.len(), 1, "{body}: {notices:?}");
            assert_mentions(&notices[0], expected);
        }
    }
}

#[test]
fn an_update_that_expects_other_arguments() {
    for (lang, update, key) in [
        (Lang::Js, "function update(entity, dt) { entity.x += entity.vx * dt; }", "`x`"),
        (Lang::Js, "function update(entity, dt) { if (entity.health < 0) console.log('dead'); }", "`health`"),
        (Lang::Js, "function update(q) { for (let i = 0; i < q.count; i++) q.write.Position2D.x[i]++; }", "`count`"),
        (Lang::Lua, "function update(entity, dt) entity.x = 5 end", "`x`"),
    ] {
        let header = script(lang, MOVES, "").lines().next().unwrap().to_owned();
        let notices = notices(lang, &format!("{header}\n{update}"), 2);
        assert_eq!(notices.len(), 1, "{update}: {notices:?}");
        assert_mentions(&notices[0], key);
        assert_mentions(&notices[0], "update(ctx, q)");
    }
}

#[test]
fn a_local_frame_that_nothing_calls() {
    let local = |update: &str| format!("local function frame(ctx) end\n{}", script(Lang::Lua, "", update));
    assert_mentions(&notices(Lang::Lua, &local("local _ = ctx.frame"), 1)[0], "`frame` is `local`, so it never runs");
    assert_eq!(notices(Lang::Lua, &local("frame(ctx)"), 1), [""; 0]);
}

#[test]
fn a_sound_script_draws_none_and_is_heard_once() {
    for lang in LANGS {
        let statement = format!("ctx.step = 2; px[i] += ctx.step; px[99] = 0; {}", pick(lang, "", "px.fill(3, 0, 1);"));
        let text = for_each(lang, MOVES, &statement) + pick(lang, "print('hello')", "console.log('hello');");
        assert_eq!(notices(lang, &text, 100), [format!("main.{lang}: hello")]);
    }
}

#[test]
fn a_store_to_no_effect_on_a_later_frame() {
    let header = format!(r#"{MOVES}, others: {{ all: {{ read: ["Position2D"] }} }}"#);
    for (lang, mode, count, store, expected) in [
        (Lang::Lua, "", 3, "q.read.Velocity2D.y[2] = 1", "q.read.Velocity2D.y"),
        (Lang::Lua, "", 5000, "for i = 1, q.count do q.read.Velocity2D.y[i] = 1 end", "q.read.Velocity2D.y"),
        (Lang::Lua, ", mode: 'buffer'", 3, "buffer.writef32(q.read.Velocity2D.y, 8, 1)", "q.read.Velocity2D.y"),
        (Lang::Js, "", 5000, "q.read.Velocity2D.y[4000] = 1", "q.read.Velocity2D.y"),
        (Lang::Js, "", 3, "ctx.others.all.read.Position2D.y[0] = 1", "ctx.others.all.read.Position2D.y"),
        (Lang::Js, "", 3, "px[q.count] = 1", "outside q.write.Position2D.x"),
    ] {
        let body = pick(lang, format!("if ctx.frame == 2 then {store} end"), format!("if (ctx.frame === 2) {store};"));
        let notices = notices(lang, &script(lang, &format!("{header}{mode}"), &body), count);
        assert_eq!(notices.len(), 1, "{store}: {notices:?}");
        assert_mentions(&notices[0], expected);
    }
}
