//! Fields of text, and the pictures that sprites name in them.

use crate::rig::*;
use ecs_script::*;

const SCENE: &str = r#"{
    "types": { "Sign": { "name": { "type": "text", "default": "größe" } }, "shout": { "words": "text" } },
    "prefabs": { "dot": {} },
    "entities": [{ "components": { "Sign": {}, "script::text": {}, "script::sprite": {}, "batch_script": "main.LANG" } }]
}"#;

#[test]
fn text_passes_through_columns_others_effects_and_events() {
    for (lang, mode) in [(Lang::Lua, ""), (Lang::Lua, ", mode: 'buffer'"), (Lang::Js, "")] {
        let mut rig = Rig::new();
        let header =
            r#"query: { read: ["Sign"], write: ["Text2D"] }, others: { all: { read: ["Sign"] } }, events: ["shout"]"#;
        let body = "const last = ctx.events.shout[0] ?? { words: '' };
            q.write.Text2D.text[i] = q.read.Sign.name[i] + ctx.others.all.read.Sign.name[i] + last.words;
            ctx.emit('shout', { words: '!' }); ctx.insert(ctx.others.all.entity[i], 'Sign', { name: 'b' })";
        rig.each(lang, "main", &format!("{header}{mode}"), &body.replace('+', pick(lang, "..", "+")));
        let entity = rig.load(lang, SCENE)[0];
        for expected in ["größegröße", "bb!"] {
            rig.tick(1);
            assert_eq!(rig.world.get::<Text2D>(entity).unwrap().text.as_str(), expected);
        }
        assert_eq!(rig.printed(), [""; 0]);
    }
}

#[test]
fn a_wrong_text_or_picture_is_an_error_on_the_line_that_asks() {
    let long = format!("'{}'", "x".repeat(257));
    let cases = [
        ("q.write.Sign.name[i] = 5".to_owned(), "stored a number in q.write.Sign.name["),
        (format!("q.write.Sign.name[i] = {long}"), "a text of 257 bytes, over the limit of 256"),
        (format!("ctx.emit('shout', {{ words: {long} }})"), "must be a text of at most 256 bytes"),
        (
            "q.write.Sprite2D.image[i] = 'lost.png'".to_owned(),
            r#"cannot use the picture "lost.png": cannot read the file"#,
        ),
        ("ctx.spawn('dot', { Sprite2D: { image: 'wide.png' } })".to_owned(), "4097 by 1 pixels, and the limit is 4096"),
        ("ctx.spawn('dot', { Sprite2D: { image: 'cut.png' } })".to_owned(), "not a sound PNG"),
        ("ctx.spawn('dot', { Sprite2D: { image: '../good.png' } })".to_owned(), "inside the script root"),
    ];
    for lang in LANGS {
        for (statement, expected) in &cases {
            let mut rig = Rig::new();
            rig.write("good.png", png(1, &[9; 4]));
            rig.write("wide.png", png(4097, &[0; 4 * 4097]));
            rig.write("cut.png", &png(1, &[9; 4])[..45]);
            let body = format!("q.write.Sprite2D.image[i] = 'good.png';\n{statement};\nq.write.Sprite2D.size[i] = 1");
            rig.each(lang, "main", r#"query: { write: ["Sign", "Sprite2D"] }"#, &body);
            rig.load(lang, SCENE);
            let error = rig.fail();
            assert_mentions(&error, expected);
            assert_eq!(error.line(), Some(BODY_LINE + 1), "{error}");
        }
    }
}

#[test]
fn a_scene_may_still_declare_a_type_under_the_name_of_a_text_or_a_sprite() {
    let mut rig = Rig::new();
    rig.each(Lang::Lua, "main", r#"query: { write: ["Sprite2D"] }"#, "q.write.Sprite2D.cell[i] += 1");
    let scene = r#"{ "types": { "Sprite2D": { "cell": 1 } }, "entities": [{ "components": { "Sprite2D": {}, "batch_script": "main.lua" } }] }"#;
    let entity = rig.load(Lang::Lua, scene)[0];
    rig.tick(1);
    assert_eq!(rig.number(entity, "Sprite2D", "cell"), Some(2.0));
}
