//! Every press and release reaches every script, and a wrong key's name is named.

use crate::rig::*;
use ecs_script::*;

fn counter(lang: Lang, tick_rate: u32) -> Rig {
    let mut rig = Rig::new();
    let lua = "local input = ctx.input
        if input.pressed.mouse_left then ctx.add('presses', 1); ctx.add('places', input.pointer.x) end
        if input.released.mouse_left then ctx.add('releases', 1) end";
    let js = "const input = ctx.input;
        if (input.pressed.mouse_left) { ctx.add('presses', 1); ctx.add('places', input.pointer.x); }
        if (input.released.mouse_left) ctx.add('releases', 1);";
    rig.install(lang, &script(lang, &format!("tick_rate: {tick_rate}"), pick(lang, lua, js)), 1);
    rig.world.init_resource::<ScriptInput>();
    rig
}

fn hold(rig: &mut Rig, is_down: bool, x: f32) {
    rig.world.resource_mut::<ScriptInput>().update(is_down.then_some("mouse_left"), [x, 0.0]);
}

fn counts(rig: &Rig) -> [Option<f64>; 3] {
    ["presses", "releases", "places"].map(|name| rig.shared(name))
}

#[test]
fn a_slow_script_sees_each_click_where_it_was_also_across_a_save() {
    for lang in LANGS {
        let mut rig = counter(lang, 4);
        for frame in 0..40_u8 {
            hold(&mut rig, frame < 24 && frame % 3 == 0, frame.into());
            rig.tick(1);
            if frame == 9 {
                rig.save_and_load();
            }
        }
        assert_eq!(counts(&rig), [8.0, 8.0, 84.0].map(Some));
    }
}

#[test]
fn a_click_counts_once_however_often_scripts_run_between_updates() {
    for lang in LANGS {
        let mut rig = counter(lang, 1);
        [true, false, true, false, true].into_iter().for_each(|is_down| hold(&mut rig, is_down, 1.0));
        rig.tick(5);
        assert_eq!(counts(&rig), [3.0, 2.0, 3.0].map(Some));
    }
}

#[test]
fn a_wrong_name_draws_a_notice_with_the_nearest_key() {
    for lang in LANGS {
        for (key, nearest) in [("held.spcae", "`space`"), ("pressed.ArrowLeft", "`left`"), ("released.KeyW", "`w`")] {
            let mut rig = Rig::new();
            rig.each(
                lang,
                "main",
                "",
                &format!("const wrong = ctx.input.{key}; const right = ctx.input.held.left_shift"),
            );
            rig.spawn(&file(lang), 2);
            rig.tick(2);
            let [notice] = &rig.printed()[..] else { panic!("expected one notice") };
            assert_mentions(notice, &format!("did you mean {nearest}?"));
        }
    }
}
