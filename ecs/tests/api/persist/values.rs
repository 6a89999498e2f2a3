//! Every shape of serde value comes back as it was, through a scene and through a save.

use super::*;
use crate::support::assert_mentions;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::CString;
use std::fmt::Debug;
use std::net::Ipv4Addr;

#[derive(Serialize, Deserialize, Clone, PartialEq, Debug)]
enum Shape {
    Point,
    Circle(f64),
    Line(i8, i8),
    Box { width: u16 },
}

#[derive(Component, Serialize, Deserialize, Clone, PartialEq, Debug)]
pub struct Everything {
    numbers: (u64, i64, u128, i128, f32, f64),
    words: (bool, char, String, CString),
    options: [Option<Frozen>; 2],
    shapes: Vec<Shape>,
    by_number: BTreeMap<i32, ()>,
    by_cell: HashMap<(i8, i8), String>,
    tags: HashSet<String>,
}

impl Everything {
    pub fn sample() -> Self {
        Self {
            numbers: (u64::MAX, i64::MIN, u128::MAX, i128::MIN, 0.1, -1e300),
            words: (true, '\u{1f98a}', "\"\\\n\0 é".into(), c"bytes".into()),
            options: [Some(Frozen), None],
            shapes: vec![Shape::Point, Shape::Circle(0.5), Shape::Line(-1, 1), Shape::Box { width: 2 }],
            by_number: [(-1, ()), (10, ())].into(),
            by_cell: (-9..9).map(|x| ((x, -x), x.to_string())).collect(),
            tags: ('a'..='z').map(String::from).collect(),
        }
    }
}

pub trait Data: Serialize + for<'a> Deserialize<'a> + Clone + PartialEq + Debug + Send + Sync + 'static {}
impl<T: Serialize + for<'a> Deserialize<'a> + Clone + PartialEq + Debug + Send + Sync + 'static> Data for T {}

pub fn through_save<T: Data>(value: &T) -> Result<T, PersistError> {
    let (registry, mut world) = (registry_of::<Any<T>>(), World::new());
    let entity = world.spawn(Any(value.clone()));
    let save = registry.save(&world)?;
    Ok(registry.load(&save).unwrap().remove::<Any<T>>(entity).unwrap().0)
}

pub fn through_scene<T: Data>(value: &T) -> Result<T, PersistError> {
    let (registry, mut world) = (registry_of::<Any<T>>(), World::new());
    world.spawn(Any(value.clone()));
    let scene = registry.write_scene(&world)?;
    let entity = registry.load_scene(&mut world, &scene).unwrap()[0];
    Ok(world.remove::<Any<T>>(entity).unwrap().0)
}

#[track_caller]
pub fn assert_survives<T: Data>(value: T) {
    assert_eq!(through_save(&value).unwrap(), value);
    assert_eq!(through_scene(&value).unwrap(), value);
}

#[test]
fn values_of_every_kind_survive() {
    assert_survives(Everything::sample());
    assert_survives(String::from_iter('\0'..='\u{a0}'));
    assert_survives(BTreeMap::from(["]", "\\", "\"}", "[{", ""].map(|text| (text.to_owned(), vec![text.to_owned()]))));
    let nested = vec![None, Some(None), Some(Some(None)), Some(Some(Some(())))];
    assert_eq!(through_save(&nested).unwrap(), nested);
}

#[test]
fn serdes_attributes_work_in_both_formats() {
    #[derive(Serialize, Deserialize, Clone, PartialEq, Debug)]
    #[serde(untagged)]
    enum Either {
        Address { at: Ipv4Addr },
        Number(i32),
    }
    #[derive(Serialize, Deserialize, Clone, PartialEq, Debug)]
    struct Dressed {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        rare: Option<u8>,
        either: Either,
        #[serde(flatten)]
        rest: HashMap<String, f32>,
    }
    let rest: HashMap<_, _> = [("a".to_owned(), 7.038_531e-26), ("b".to_owned(), 1.5)].into();
    assert_survives(vec![
        Dressed { rare: None, either: Either::Address { at: Ipv4Addr::LOCALHOST }, rest: rest.clone() },
        Dressed { rare: Some(1), either: Either::Number(-4), rest },
    ]);
}

#[test]
fn floats_keep_their_bits() {
    let mut rng = fastrand::Rng::with_seed(6);
    let edges = (0..32).map(|shift| 1 << shift).chain([0, f32::MAX.to_bits()]);
    let bits = edges.chain((0..5000).map(|_| rng.u32(..)));
    let mut floats: Vec<_> = bits
        .map(|bits| (f32::from_bits(bits), f64::from_bits(fastrand::Rng::with_seed(bits.into()).u64(..))))
        .collect();
    floats.extend([(-0.0, -0.0), (f32::NEG_INFINITY, 5e-324), (f32::from_bits(0xffc0_1234), f64::MAX)]);
    let to_bits = |floats: &[(f32, f64)]| floats.iter().map(|(a, b)| (a.to_bits(), b.to_bits())).collect::<Vec<_>>();

    assert!(to_bits(&through_save(&floats).unwrap()) == to_bits(&floats));
    floats.retain(|(a, b)| a.is_finite() && b.is_finite());
    assert!(to_bits(&through_scene(&floats).unwrap()) == to_bits(&floats));
}

#[test]
fn hashed_collections_give_the_same_bytes_whatever_their_order() {
    let files = || {
        let mut world = World::new();
        world.spawn(Everything::sample());
        (
            registry().write_scene(&world).unwrap(),
            registry().save(&world).unwrap(),
            registry().checksum(&world).unwrap(),
        )
    };
    assert_eq!(files(), files());
}

#[test]
fn what_can_be_written_can_be_read_however_deep() {
    #[derive(Serialize, Deserialize, Clone, PartialEq, Debug)]
    struct Nest(Vec<Nest>);
    let nest = |depth| (1..depth).fold(Nest(Vec::new()), |inner, _| Nest(vec![inner]));

    assert_eq!(through_save(&nest(128)).unwrap(), nest(128));
    assert_eq!(through_scene(&nest(124)).unwrap(), nest(124));
    assert_mentions(through_save(&nest(129)).unwrap_err(), &["entity 0v1, components.it", "128 levels"]);
    assert_mentions(through_scene(&nest(125)).unwrap_err(), &["entity 0v1, components.it", "128 levels"]);
}

#[test]
fn a_type_that_recurses_without_reading_is_an_error() {
    #[derive(Component, Serialize, Deserialize)]
    struct Chain(Option<Box<Chain>>);
    let error = registry_of::<Chain>().load_scene(&mut World::new(), r#"{"components": {"it": 1}}"#).unwrap_err();
    assert_mentions(error, &["128 levels"]);
}

#[test]
fn a_map_refuses_a_key_that_would_overwrite_another() {
    let registry = registry_of::<Any<BTreeMap<u8, u8>>>();
    for (map, message) in [(r#"{"1": 1, "01": 2}"#, r#"found the text "01""#), ("[[1, 1], [1, 2]]", "given twice")] {
        let scene = format!(r#"{{"components": {{"it": {map}}}}}"#);
        assert_mentions(registry.load_scene(&mut World::new(), &scene).unwrap_err(), &[message]);
    }
}

#[test]
fn outside_a_scene_an_entity_is_its_bits() {
    use serde::de::value::{Error, U64Deserializer};
    let entity = World::new().spawn(());
    assert!(load(r#"{"components": {"follow": "nobody"}}"#).is_err());
    assert_eq!(Entity::deserialize(U64Deserializer::<Error>::new(entity.to_bits())), Ok(entity));
    assert!(Entity::deserialize(U64Deserializer::<Error>::new(7)).is_err());
}
