//! Scenes that are refused: what the message says, and that the world stays as it was.

use super::*;
use crate::support::assert_mentions;
use ecs::PersistErrorKind;

/// Loads into a world that has entities, a free slot and a resource.
#[track_caller]
fn refusal(scene: &str) -> PersistError {
    let (mut world, entities) = load(&std::fs::read_to_string(fixture("scene-v1.json")).unwrap()).unwrap();
    world.despawn(entities[4]).unwrap();
    let before = registry().save(&world).unwrap();
    let error = registry().load_scene(&mut world, scene).unwrap_err();
    assert!(registry().save(&world).unwrap() == before, "{error} changed the world");
    error
}

#[test]
fn a_fault_in_an_entity_names_its_line_the_entity_and_the_field() {
    for (part, message) in [
        (r#""components": {"velocty": {}}"#, r#", components: unknown component "velocty"; did you mean "velocity"?"#),
        (
            r#""components": {"sprite": {}}"#,
            r#", components: unknown component "sprite"; the known ones are "everything", "follow", "frozen", "health", "order", "velocity""#,
        ),
        (
            r#""components": {"velocity": {"x": 0, "Y": 0}}"#,
            r#", components.velocity: unknown field "Y"; did you mean "y"?"#,
        ),
        (r#""components": {"velocity": {"x": 0}}"#, r#", components.velocity: the field "y" is missing"#),
        (
            r#""components": {"velocity": {"x": "fast"}}"#,
            r#", components.velocity.x: expected a number, found the text "fast""#,
        ),
        (r#""components": {"velocity": {"x": 1e39}}"#, ", components.velocity.x: the number is too large for its type"),
        (
            r#""components": {"velocity": 3}"#,
            r#", components.velocity: expected an object with the fields "x", "y", found 3"#,
        ),
        (r#""components": {"velocity": [1, 2, 3]}"#, ", components.velocity: expected a list of 2, found a list of 3"),
        (r#""components": {"health": 256}"#, ", components.health: expected a whole number that fits `u8`, found 256"),
        (r#""components": {"health": 1.5}"#, ", components.health: expected a whole number that fits `u8`, found 1.5"),
        (r#""components": {"frozen": false}"#, ", components.frozen: expected {}, as it has no fields, found false"),
        (r#""components": {"health": 1, "health": 2}"#, r#", components: the key "health" is given twice"#),
        (r#""components": {"velocity": {"x": 0, "x": 1}}"#, r#", components.velocity: the key "x" is given twice"#),
        (r#""components": ["health"]"#, ", components: expected an object of components by name, found a list of 1"),
        (r#""component": {}"#, r#": unknown key "component"; did you mean "components"?"#),
        (
            r#""components": {"follow": "hair"}"#,
            r#", components.follow: no entity in this scene is called "hair"; did you mean "hare"?"#,
        ),
        (
            r#""components": {"follow": 4294967296}"#,
            ", components.follow: expected the name of an entity, found 4294967296",
        ),
        (
            r#""components": {"order": {"type": "Gaurd"}}"#,
            r#", components.order.type: unknown variant "Gaurd"; did you mean "Guard"?"#,
        ),
        (
            r#""pairs": {"child_of": "twin"}"#,
            r#", pairs.child_of: several entities are called "twin"; give the one you mean an "id", and refer to that"#,
        ),
        (r#""pairs": {"childof": "hare"}"#, r#", pairs: unknown relation "childof"; did you mean "child_of"?"#),
        (r#""pairs": {"hunting": "hare"}"#, r#", pairs.hunting: the pair needs data: {"target": "hare", "value": …}"#),
        (r#""pairs": {"hunting": {}}"#, r#", pairs.hunting: expected a name as the "target", found nothing"#),
        (r#""pairs": {"child_of": "fox"}"#, ", pairs.child_of: only a reflexive relation pairs an entity with itself"),
        (r#""pairs": {"child_of": "cub"}"#, ", pairs.child_of: this pair closes a cycle, and the relation is acyclic"),
        (r#""pairs": {"child_of": ["hare", "hare"]}"#, ", pairs.child_of[1]: this target is listed twice"),
        (
            r#""pairs": {"child_of": ["hare", "cub"]}"#,
            ", pairs.child_of[1]: the relation is exclusive, so an entity has one target at most",
        ),
        (
            r#""pairs": {"child_of": "ghost"}"#,
            ", pairs.child_of: the target is dead, and the relation does not keep such pairs",
        ),
        (r#""id": "cub""#, r#", id: another entity has the id "cub""#),
    ] {
        let scene = format!(
            r#"{{"resources": {{"game": {{"score": 1}}}}, "dead": ["ghost"], "entities": [
                {{"name": "hare"}}, {{"name": "twin"}}, {{"name": "twin"}}, {{"id": "cub", "pairs": {{"child_of": "fox"}}}},
                {{"name": "fox",
                {part}}}
            ]}}"#
        );
        let error = refusal(&scene);
        assert_eq!(error.to_string(), format!(r#"line 4: entity 5 ("fox"){message}"#));
        assert_eq!((error.kind(), error.line()), (PersistErrorKind::Invalid, Some(4)));
    }
}

#[test]
fn a_fault_in_the_outline_or_the_syntax_names_its_line() {
    use PersistErrorKind::{Invalid, Newer, Truncated};
    for (scene, kind, message) in [
        ("{\"shards\": [],\n\"version\": 2}", Newer, "line 2: the scene has version 2, which is newer"),
        (r#"{"version": "1"}"#, Invalid, r#"line 1: version: expected 1, found the text "1""#),
        (r#"{"version": 0}"#, Invalid, "version: expected 1, found 0"),
        (r#"{"entites": []}"#, Invalid, r#"did you mean "entities"?"#),
        (r#"{"compnents": {}}"#, Invalid, r#"did you mean "components"?"#),
        (r#"{"entities": {}}"#, Invalid, "entities: expected a list of entities, found an object"),
        ("{\"entities\": [],\n\"entities\": []}", Invalid, r#"line 2: the key "entities" is given twice"#),
        (r#"{"resources": {"gaem": {}}}"#, Invalid, r#"resources: unknown resource "gaem"; did you mean "game"?"#),
        (r#"{"resources": {"game": {"score": -1}}}"#, Invalid, "resources.game.score: expected a whole number"),
        ("[{},\n7]", Invalid, "line 2: entity 2: expected an entity"),
        (r#"[{"name": 7}]"#, Invalid, "entity 1, name: expected text in quotes, found 7"),
        ("7", Invalid, "expected a scene, a list of entities or an entity, found 7"),
        (" \n", Truncated, "the scene is empty"),
        ("[{},\n{\"name\": \"a", Truncated, "line 2: the scene is cut short"),
        ("[{},\r\n{},,\r\n]", Invalid, "line 2: not valid JSON at column 4: expected a value"),
        ("[,]", Invalid, "column 2: expected a value"),
        ("[ // a hare\n# a fox\n{}]", Invalid, "line 2: not valid JSON at column 1: a comment starts with //"),
        ("[/* a\nhare */] /* a fox", Invalid, "line 2: not valid JSON at column 10: this comment is not closed"),
        ("{“name”: 1}", Invalid, "column 2: JSON needs straight double quotes"),
        (r#"{"name": "scripts\mover"}"#, Invalid, r"a backslash is written \\"),
        ("[\n{\"name\": \"\\ud800\"}]", Invalid, "line 2: not valid JSON"),
        ("[\n{\"name\": \"a}\n]", Invalid, "line 2: not valid JSON at column 13: a quote is not closed"),
        ("[{}\n{}]", Invalid, "line 2: not valid JSON at column 1: expected a comma"),
        ("[-Infinity]", Invalid, "JSON has no NaN and no infinity"),
        ("{name: 1}", Invalid, "column 2: expected a key in quotes"),
        ("{\"name\": hare}", Invalid, "column 10: expected a value"),
        ("[\u{a0}]", Invalid, "column 2: this is a special space"),
        ("[]\n[]", Invalid, "line 2: not valid JSON"),
        (&("[".repeat(100_000) + &"]".repeat(100_000)), Invalid, "more than 128 levels"),
    ] {
        let error = refusal(scene);
        assert_eq!(error.kind(), kind, "{error}");
        assert_mentions(error, &[message]);
    }
}

#[test]
fn a_scene_that_is_cut_anywhere_says_so() {
    let scene = r#"[{"name": "é\n\u00e9", "id": null, "components": {"a": [true, -1.5e3]}}]"#;
    for (len, _) in scene.char_indices() {
        assert_eq!(refusal(&scene[..len]).kind(), PersistErrorKind::Truncated, "{}", &scene[..len]);
    }
}

#[test]
fn an_error_names_the_file() {
    let path = empty_folder("named").join("level.json");
    let load = || registry().load_scene_file(&mut World::new(), &path).unwrap_err();
    assert_eq!(load().io_error().unwrap().kind(), std::io::ErrorKind::NotFound);
    assert_mentions(load(), &["level.json: cannot read the file"]);

    std::fs::write(&path, "[\n{\"nmae\": \"a\"}]").unwrap();
    assert_eq!(load().path(), Some(&*path));
    assert_mentions(load(), &["level.json:2: entity 1: unknown key \"nmae\"; did you mean \"name\"?"]);

    std::fs::write(&path, b"[\n{\"name\": \"Zo\xeb\"}]").unwrap();
    assert_mentions(load(), &["level.json:2: the text is not UTF-8"]);

    std::fs::File::create(&path).unwrap().set_len((1 << 30) + 1).unwrap();
    assert_mentions(load(), &["level.json: the scene is over the limit of 1 GiB"]);
    std::fs::remove_file(&path).unwrap();
}

#[test]
fn a_scene_with_random_slips_loads_or_is_refused_whole() {
    let clean: Vec<char> = std::fs::read_to_string(fixture("scene-v1.json")).unwrap().chars().collect();
    let (mut rng, registry, mut refused) = (fastrand::Rng::with_seed(6), registry(), 0);
    for _ in 0..3000 {
        let mut scene = clean.clone();
        let (at, from) = (rng.usize(..clean.len() - 30), rng.usize(..clean.len() - 30));
        scene.splice(at..at + rng.usize(..30), clean[from..from + rng.usize(..30)].iter().copied());
        let mut world = World::new();
        if let Err(error) = registry.load_scene(&mut world, &String::from_iter(scene)) {
            assert!(error.line().is_some() && world.is_empty() && !world.contains_resource::<Game>(), "{error}");
            refused += 1;
        }
    }
    assert!((1000..3000).contains(&refused), "{refused}");
}

#[test]
fn a_lower_limit_holds_for_loading_and_for_writing() {
    let (world, path) = (sample_world(), empty_folder("limit").join("level.json"));
    let (mut registry, scene) = (registry(), registry().write_scene(&world).unwrap());
    registry.max_scene_bytes(scene.len() as u64).write_scene_file(&world, &path).unwrap();
    registry.load_scene_file(&mut World::new(), &path).unwrap();

    for limit in [scene.len() as u64 - 1, 1200, 100, 0] {
        registry.max_scene_bytes(limit);
        for error in [
            registry.write_scene(&world).unwrap_err(),
            registry.load_scene(&mut World::new(), &scene).unwrap_err(),
            registry.load_scene_file(&mut World::new(), &path).unwrap_err(),
        ] {
            assert_mentions(error, &[&format!("over the limit of {limit} bytes")]);
        }
    }
}
