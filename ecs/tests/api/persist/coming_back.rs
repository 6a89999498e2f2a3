//! What a writer accepts, the loader gives back.

use super::values::{Data, assert_survives, through_save, through_scene};
use super::*;
use crate::support::assert_mentions;
use ecs::PersistErrorKind;
use std::collections::BTreeMap;

macro_rules! data {
    ($($item:item)*) => {$(#[derive(Serialize, Deserialize, Clone, PartialEq, Debug)] $item)*};
}

#[track_caller]
fn assert_comes_back_as<T: Data>(value: T, expected: T) {
    assert_eq!(through_save(&value).unwrap(), expected);
    assert_eq!(through_scene(&value).unwrap(), expected);
}

#[track_caller]
fn assert_refused<T: Data>(value: T, cause: &str) {
    for error in [through_save(&value).unwrap_err(), through_scene(&value).unwrap_err()] {
        assert_eq!(error.kind(), PersistErrorKind::Unwritable);
        assert_mentions(error, &["entity 0v1, components.it", cause]);
    }
}

data! {
    struct Cached {
        #[serde(alias = "health")]
        hp: u8,
        #[serde(skip_deserializing)]
        cache: u8,
        #[serde(skip_deserializing, skip_serializing_if = "Vec::is_empty")]
        path: Vec<u8>,
    }
    #[serde(tag = "type")]
    struct Tagged {
        hp: u8,
    }
    struct Unit;
}

fn cached(cache: u8) -> Cached {
    Cached { hp: 3, cache, path: vec![7; cache.into()] }
}

#[test]
fn a_field_that_a_type_writes_and_never_reads_is_no_error() {
    data! {
        enum Plain {
            It { hp: u8, #[serde(skip_deserializing)] cache: Option<u8> },
        }
        #[serde(tag = "kind")]
        enum Buffered {
            It { all: Vec<Cached>, #[serde(skip_deserializing)] seen: BTreeMap<String, u8> },
        }
    }
    assert_comes_back_as(cached(2), cached(0));
    assert_survives(vec![Tagged { hp: 1 }, Tagged { hp: 2 }]);
    assert_comes_back_as(Plain::It { hp: 1, cache: Some(1) }, Plain::It { hp: 1, cache: None });
    assert_comes_back_as(
        Buffered::It { all: vec![cached(1), cached(0), cached(2)], seen: [("a".into(), 1)].into() },
        Buffered::It { all: vec![cached(0); 3], seen: [].into() },
    );
}

#[test]
fn files_of_the_first_release_with_such_fields_open() {
    let mut registry = Registry::new();
    registry.component::<Any<Cached>>("cached").component::<Any<Tagged>>("tagged");
    let mut world = registry.load_file(fixture("save-v1-unread-fields.bin")).unwrap();
    let scene =
        r#"{"components": {"cached": {"hp": 3, "cache": 1, "path": [7]}, "tagged": {"type": "Tagged", "hp": 4}}}"#;
    registry.load_scene(&mut world, scene).unwrap();
    let loaded: Vec<_> = world.query::<(&Any<Cached>, &Any<Tagged>)>().iter().collect();
    assert_eq!(loaded, [(&Any(cached(0)), &Any(Tagged { hp: 4 })); 2]);
}

#[test]
fn any_other_field_is_still_unknown() {
    let registry = registry_of::<Any<(Cached, Tagged)>>();
    for (value, message) in [
        (r#"[{"hp": 1, "cahce": 1}, {"hp": 1}]"#, r#"it[0]: unknown field "cahce""#),
        (r#"[{"hp": 1, "cache": 1}, {"hp": 1, "cache": 1}]"#, r#"it[1]: unknown field "cache""#),
        (r#"[{"hp": 1}, {"type": "Tagged", "HP": 1}]"#, r#"unknown field "HP"; did you mean "hp"?"#),
        (r#"[{"hp": 1}, {"life": 1}]"#, r#"unknown field "life"; the known ones are "hp"; the field "hp" is missing"#),
        (r#"[{"hp": 1}, {"type": "Tagged", "hp": -1}]"#, "it[1].hp: expected a whole number"),
    ] {
        let scene = format!(r#"{{"components": {{"it": {value}}}}}"#);
        assert_mentions(registry.load_scene(&mut World::new(), &scene).unwrap_err(), &[message]);
    }
}

#[test]
fn a_value_that_would_not_load_is_refused() {
    data! {
        #[serde(tag = "type")]
        enum Generator {
            Pcg { state: u128 },
        }
        struct Wide {
            state: i128,
        }
        struct Flat<T> {
            hp: u8,
            #[serde(flatten)]
            rest: T,
        }
        struct Cells {
            cells: BTreeMap<(u8, u8), u8>,
        }
        struct Unwritten {
            #[serde(skip_serializing)]
            hp: u8,
        }
        #[serde(rename_all(serialize = "UPPERCASE"))]
        struct Misnamed {
            title: Option<String>,
        }
        #[serde(deny_unknown_fields, tag = "type")]
        struct Strict {
            hp: u8,
        }
        enum OneWay {
            #[serde(skip_deserializing)]
            Gone,
        }
    }
    assert_refused(Generator::Pcg { state: u128::MAX }, "would not load again: u128");
    assert_refused(Flat { hp: 0, rest: Wide { state: -1 } }, "would not load again: i128");
    assert_refused(Flat { hp: 0, rest: BTreeMap::from([("hp".to_owned(), 1)]) }, r#""hp" is given twice"#);
    assert_refused(vec![Unwritten { hp: 1 }], r#"it[0]: the value would not load again: the field "hp" is missing"#);
    assert_refused(Misnamed { title: Some("Sir".into()) }, r#"unknown field "TITLE""#);
    assert_refused(Strict { hp: 1 }, r#"unknown field "type""#);
    assert_refused(OneWay::Gone, r#"unknown variant "Gone""#);
    assert_refused(Flat { hp: 0, rest: Some(Wide { state: 1 }) }, "would load as a different one");

    let cells = Flat { hp: 0, rest: Cells { cells: [((1, 2), 3)].into() } };
    assert_eq!(through_save(&cells).unwrap(), cells);
    assert_mentions(through_scene(&cells).unwrap_err(), &["would not load again"]);
}

#[test]
fn a_value_that_would_load_as_another_is_refused() {
    data! {
        #[serde(untagged)]
        enum Either<A, B> {
            First(A),
            Second(B),
        }
        struct Holder<T> {
            it: T,
        }
        struct Other;
        struct Short {
            x: f32,
        }
        struct Shifted(#[serde(default, skip_serializing_if = "Option::is_none")] Option<u8>, #[serde(default)] u8);
        struct Lives {
            #[serde(default = "three", skip_serializing_if = "Option::is_none")]
            left: Option<u8>,
        }
    }
    fn three() -> Option<u8> {
        Some(3)
    }
    const CAUSE: &str = "would load as a different one";
    assert_refused(Holder { it: Either::<f64, i64>::Second(3) }, "it.it: the value would load as a different one");
    assert_refused(Either::<u8, u64>::Second(3), CAUSE);
    assert_refused(Either::<Unit, Other>::Second(Other), CAUSE);
    assert_refused(Either::<u128, f64>::First(1), CAUSE);
    assert_refused(Either::<Short, Velocity>::Second(Velocity { x: 1.0, y: 2.0 }), CAUSE);
    assert_refused(Shifted(None, 5), CAUSE);
    assert_refused(Lives { left: None }, CAUSE);
    assert_survives((Either::<u8, u64>::Second(300), Shifted(Some(1), 5), Lives { left: Some(0) }));
}

#[test]
fn a_unit_struct_survives_inside_an_untagged_enum() {
    data! {
        #[serde(untagged)]
        #[derive(Relation)]
        enum Loose {
            Number(u8),
            Marker(Unit),
        }
        #[derive(Relation)]
        struct Notes(BTreeMap<String, u8>);
    }
    assert_survives((Loose::Marker(Unit), Loose::Number(1), Some(Unit), Unit));

    let (mut registry, mut world) = (Registry::new(), World::new());
    registry.relation::<Loose>("loose").relation::<Notes>("notes");
    let (a, b) = (world.spawn(()), world.spawn(()));
    world.relate(a, b, Loose::Marker(Unit)).unwrap();
    world.relate(a, b, Notes([].into())).unwrap();
    let (scene, mut loaded) = (registry.write_scene(&world).unwrap(), World::new());
    registry.load_scene(&mut loaded, &scene).unwrap();
    assert_eq!(
        (loaded.pairs().get(a, b), loaded.pairs().get(a, b)),
        (Some(&Loose::Marker(Unit)), Some(&Notes([].into())))
    );
}

#[test]
fn a_type_may_adjust_its_own_numbers() {
    data! {
        #[serde(from = "f32")]
        struct Fraction(f32);
        #[serde(tag = "type")]
        enum Fade {
            To { level: Fraction },
        }
    }
    impl From<f32> for Fraction {
        fn from(value: f32) -> Self {
            Self(value.min(1.0))
        }
    }
    assert_comes_back_as(Fade::To { level: Fraction(1.5) }, Fade::To { level: Fraction(1.0) });
}

#[test]
fn a_refused_resource_leaves_the_old_file() {
    data! {
        #[derive(Resource)]
        #[serde(tag = "type")]
        enum Dice {
            Loaded,
            Fair { state: u128 },
        }
    }
    let (mut registry, mut world, path) = (Registry::new(), World::new(), empty_folder("refused").join("a"));
    registry.resource::<Dice>("dice");
    world.insert_resource(Dice::Loaded);
    registry.save_file(&world, &path).unwrap();
    world.insert_resource(Dice::Fair { state: 1 });
    assert_mentions(registry.save_file(&world, &path).unwrap_err(), &["resources.dice"]);
    assert_mentions(registry.write_scene_file(&world, &path).unwrap_err(), &["resources.dice"]);
    assert_eq!(registry.load_file(&path).unwrap().resource::<Dice>(), &Dice::Loaded);
}
