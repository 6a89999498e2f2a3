//! Components that a scene declares.

use crate::rig::*;
use ecs::prelude::*;
#[cfg(feature = "lua")]
use ecs_script::*;

const SCENE: &str = r#"{
  "entities": [
    { "name": "boss", "prefab": "grunt", "components": { "Ammo": { "left": 9 } } },
    { "name": "cub", "components": {
      "Health": { "hp": 0.1, "team": -2.0, "foe": "boss" }, // in the middle
      "transform": {}, /* , */ "Shielded": null
    } }
  ],
  "prefabs": { "grunt": { "components": { "Health": { "hp": 5 }, "Ammo": { "wet": true } } } },
  "types": {
    "Health": { "hp": 100, "team": "i32", "foe": "entity" },
    "Ammo": { "left": "u8", "wet": false },
    "Shielded": {},
  },
}"#;

fn load(scene: &str) -> Result<(World, Vec<Entity>), ecs::PersistError> {
    let mut world = World::new();
    registry().load_scene(&mut world, scene).map(|entities| (world, entities))
}

#[test]
fn values_start_from_their_defaults_and_their_prefab() {
    let (world, entities) = load(SCENE).unwrap();
    let (boss, cub) = (entities[0], entities[1]);
    let health = |entity| ["hp", "team", "foe"].map(|field| value_of(&world, entity, "Health", field).unwrap());
    assert_eq!(health(boss), [5.into(), 0.into(), Entity::PLACEHOLDER.into()]);
    assert_eq!(health(cub), [0.1_f32.into(), (-2).into(), boss.into()]);
    assert_eq!(["left", "wet"].map(|field| value_of(&world, boss, "Ammo", field)), [Some(9.into()), Some(true.into())]);
    let present = [(boss, "Shielded"), (cub, "Shielded"), (cub, "Ammo")].map(|(it, name)| has(&world, it, name));
    assert_eq!(present, [false, true, false]);
}

#[test]
fn scenes_and_saves_carry_them() {
    let (world, _) = load(SCENE).unwrap();
    let written = registry().write_scene(&world).unwrap();
    assert_mentions(&written, r#""Health": { "foe": "boss", "hp": 0.1, "team": -2 }"#);
    let as_saved = format!("\u{feff}{}", SCENE.replace('\n', "\r\n"));
    let saved = registry().load(&registry().save(&world).unwrap()).unwrap();
    for copy in [load(&written).unwrap().0, load(&as_saved).unwrap().0, saved] {
        assert_eq!(registry().checksum(&copy).unwrap(), registry().checksum(&world).unwrap());
    }
}

#[test]
fn a_later_or_a_written_scene_lays_values_over_a_prefab_too() {
    let grunt = r#"{ "prefab": "grunt", "components": { "Shielded": {} } }"#;
    let (mut world, _) = load(SCENE).unwrap();
    let written =
        registry().write_scene(&world).unwrap().replace("\"entities\": [", &format!("\"entities\": [{grunt},"));
    let later = registry().load_scene(&mut world, grunt).unwrap();
    for (world, entities) in [(world, later), load(&written).unwrap()] {
        assert_eq!(value_of(&world, entities[0], "Health", "hp"), Some(5.into()));
        assert!(has(&world, entities[0], "Shielded"));
    }
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (right, wrong, line, expected) in [
        (r#""hp": 0.1"#, r#""hpp": 1"#, 5, "Health: unknown field \"hpp\"; did you mean \"hp\"?"),
        (r#""hp": 0.1"#, r#""hp": 1e39"#, 5, "Health.hp: the number is too large"),
        (r#""hp": 0.1"#, r#""hp": 1, "hp": 2"#, 5, "the key \"hp\" is given twice"),
        ("-2.0", "1.5", 5, "Health.team: expected a whole number"),
        (r#""left": 9"#, r#""left": 256"#, 3, "fits `u8`, found 256"),
        (r#""foe": "boss""#, r#""foe": "bos""#, 5, "no entity in this scene is called \"bos\""),
        (r#""foe": "boss""#, r#""foe": 1"#, 5, "expected the name of an entity"),
        (r#""Shielded": null"#, r#""Sheilded": {}"#, 6, "did you mean \"Shielded\"?"),
        (r#""transform": {}"#, r#""transform": 1"#, 6, "transform"),
        (r#""i32""#, r#""int""#, 11, "Health.team: unknown type \"int\""),
        (r#""Shielded": {},"#, r#""velocity": {}"#, 13, "belongs to the component `Velocity2D`"),
        (r#""Shielded": {},"#, r#""Shielded": {}, "Position2D": {}"#, 13, "is built in"),
        (r#""Shielded": {},"#, r#""Shielded": {}, "state": {}"#, 13, "is built in"),
        (r#""Shielded": {},"#, r#""Shielded": {} {}"#, 13, "not valid JSON"),
    ] {
        let mut world = World::new();
        let error = registry().load_scene(&mut world, &SCENE.replace(right, wrong)).unwrap_err();
        assert_mentions(&error, expected);
        assert_eq!(
            (error.line(), world.len(), world.contains_resource::<ecs::DeclaredTypes>()),
            (Some(line), 0, false)
        );
    }
}

#[test]
fn scripts_query_them_like_any_component() {
    let entity =
        |parts: &str| format!(r#"{{ "count": 40, "components": {{ {parts}, "batch_script": ["main.LANG"] }} }}"#);
    let kinds = [
        r#""Health": {}"#,
        r#""Health": {}, "Ammo": { "left": 3 }"#,
        r#""Health": {}, "Shielded": {}"#,
        r#""Ammo": {}"#,
    ];
    for lang in LANGS.into_iter().filter(|lang| lang.is_available()) {
        let mut rig = Rig::new();
        let header = r#"query: { write: ["Health"], read_optional: ["Ammo"], without: ["Shielded"] }"#;
        let left = pick(lang, "(ammo and ammo.left[i])", "ammo?.left[i]");
        let body = format!(
            "const ammo = q.read_optional.Ammo; const h = q.write.Health; h.hp[i] -= q.count; h.team[i] = {left} ?? -1"
        );
        rig.each(lang, "main", header, &body);
        rig.load(lang, SCENE);
        let entities = rig.load(lang, &format!("[{}]", kinds.map(entity).join(",")));
        rig.tick(1);
        let health = |nth: usize| ["hp", "team"].map(|field| rig.number(entities[nth], "Health", field).unwrap());
        assert_eq!([0, 40, 80].map(health), [[60.0, -1.0], [60.0, 3.0], [100.0, 0.0]]);
        let [notice] = &rig.printed()[..] else { panic!("expected one notice") };
        assert_mentions(notice, "no `Health`");
    }
}

#[cfg(feature = "lua")]
#[test]
fn a_script_follows_a_type_that_is_declared_anew_and_keeps_its_globals_through_another() {
    let mut rig = Rig::new();
    let scene = r#"{ "types": { "Gold": { "n": "u8" } },
        "entities": [{ "components": { "Gold": { "n": 254 }, "batch_script": "main.lua" } }] }"#;
    rig.each(Lang::Lua, "main", r#"query: { write: ["Gold"] }"#, "q.write.Gold.n[i] += 1");
    let entity = rig.load(Lang::Lua, scene)[0];
    rig.load(Lang::Lua, r#"{ "types": { "Other": {} }, "entities": [] }"#);
    rig.tick(1);
    rig.load(Lang::Lua, r#"{ "types": { "Third": {} }, "entities": [] }"#);
    assert_mentions(rig.fail(), "256");
    assert_eq!(rig.printed(), [""; 0]);
    rig.load(Lang::Lua, r#"{ "types": { "Gold": { "n": "u16" } }, "entities": [] }"#);
    rig.tick(2);
    assert_eq!((rig.number(entity, "Gold", "n"), rig.printed()), (Some(257.0), vec!["reloaded".to_owned()]));
}
