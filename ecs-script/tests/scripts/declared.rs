//! Components that a scene declares.

use crate::rig::*;
use ecs::prelude::*;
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

fn load(scene: &str) -> Result<(World, Vec<Entity>), SceneError> {
    let mut world = World::new();
    load_scene(&registry(), &mut world, scene).map(|entities| (world, entities))
}

#[test]
fn values_start_from_their_defaults_and_their_prefab() {
    let (world, entities) = load(SCENE).unwrap();
    let [boss, cub] = [0, 1].map(|nth| world.get::<ScriptData>(entities[nth]).unwrap());
    let health = |data: &ScriptData| ["hp", "team", "foe"].map(|field| data.get("Health", field).unwrap());
    assert_eq!(health(boss), [5.into(), 0.into(), Entity::PLACEHOLDER.into()]);
    assert_eq!(health(cub), [0.1_f32.into(), (-2).into(), entities[0].into()]);
    assert_eq!([boss.get("Ammo", "left"), boss.get("Ammo", "wet")], [Some(9.into()), Some(false.into())]);
    assert_eq!([boss.has("Shielded"), cub.has("Shielded"), cub.has("Ammo")], [false, true, false]);
}

#[test]
fn scenes_and_saves_carry_them() {
    let (world, _) = load(SCENE).unwrap();
    let written = write_scene(&registry(), &world).unwrap();
    assert_mentions(&written, r#""Health": { "foe": "boss", "hp": 0.1, "team": -2 }"#);
    let as_saved = format!("\u{feff}{}", SCENE.replace('\n', "\r\n"));
    let mut through_registry = World::new();
    registry().load_scene(&mut through_registry, &registry().write_scene(&world).unwrap()).unwrap();
    let saved = registry().load(&registry().save(&world).unwrap()).unwrap();
    for copy in [load(&written).unwrap().0, load(&as_saved).unwrap().0, through_registry, saved] {
        assert_eq!(registry().checksum(&copy).unwrap(), registry().checksum(&world).unwrap());
    }
}

#[test]
fn a_later_or_a_written_scene_lays_values_over_a_prefab_too() {
    let grunt = r#"{ "prefab": "grunt", "components": { "Shielded": {} } }"#;
    let (mut world, _) = load(SCENE).unwrap();
    let written =
        write_scene(&registry(), &world).unwrap().replace("\"entities\": [", &format!("\"entities\": [{grunt},"));
    let later = load_scene(&registry(), &mut world, grunt).unwrap();
    for (world, entities) in [(world, later), load(&written).unwrap()] {
        let data = world.get::<ScriptData>(entities[0]).unwrap();
        assert_eq!((data.get("Health", "hp"), data.has("Shielded")), (Some(5.into()), true));
    }
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (right, wrong, line, expected) in [
        (r#""hp": 0.1"#, r#""hpp": 1"#, 5, "`Health`: unknown field `hpp`; did you mean `hp`?"),
        (r#""hp": 0.1"#, r#""hp": 1e39"#, 5, "must be a number that fits an f32"),
        (r#""hp": 0.1"#, r#""hp": 1, "hp": 2"#, 5, "the key \"hp\" twice"),
        ("-2.0", "1.5", 5, "`Health.team` must be a whole number, but is 1.5"),
        (r#""left": 9"#, r#""left": 256"#, 3, "from 0 to 255"),
        (r#""foe": "boss""#, r#""foe": "bos""#, 5, "no entity in this scene is called \"bos\""),
        (r#""foe": "boss""#, r#""foe": 1"#, 5, "an entity's name in quotes"),
        (r#""Shielded": null"#, r#""Sheilded": {}"#, 6, "(declared: Ammo, Health, Shielded)"),
        (r#""transform": {}"#, r#""transform": 1"#, 6, "transform"),
        (r#""i32""#, r#""int""#, 11, "`Health.team`: unknown type `int`"),
        (r#""Shielded": {},"#, r#""velocity": {}"#, 13, "the name `velocity` is built in"),
        (r#""Shielded": {},"#, r#""Shielded": {} {}"#, 13, "not valid JSON"),
    ] {
        let mut world = World::new();
        let error = load_scene(&registry(), &mut world, &SCENE.replace(right, wrong)).unwrap_err();
        assert_mentions(&error, expected);
        assert_eq!((error.line(), world.len(), world.contains_resource::<ScriptTypes>()), (Some(line), 0, false));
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
        // It has no field set, and so has the defaults.
        let mut bare = ScriptData::default();
        bare.insert("Health");
        rig.world.insert(entities[41], bare).unwrap();
        rig.tick(1);
        let health = |nth: usize| ["hp", "team"].map(|field| rig.number(entities[nth], "Health", field).unwrap());
        assert_eq!([0, 40, 41, 80].map(health), [[59.0, -1.0], [61.0, 3.0], [59.0, -1.0], [100.0, 0.0]]);
        let [notice] = &rig.printed()[..] else { panic!("expected one notice") };
        assert_mentions(notice, "no `Health`");
    }
}
