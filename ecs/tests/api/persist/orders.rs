//! A collection keeps its order if it has one, and is sorted if not, whatever its type is called.

use super::values::{Data, assert_survives};
use super::*;
use serde::de::{MapAccess, Visitor};
use serde::ser::SerializeSeq;
use serde::{Deserializer, Serializer};
use std::collections::{BTreeSet, BinaryHeap, HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, RandomState};

/// Serializes as `DashSet` does.
#[derive(Deserialize, Clone, Debug)]
#[serde(bound = "T: Deserialize<'de> + Hash + Eq, S: BuildHasher + Default")]
struct Bag<T, S = RandomState>(HashSet<T, S>);

impl<T: Serialize, S> Serialize for Bag<T, S> {
    fn serialize<Z: Serializer>(&self, serializer: Z) -> Result<Z::Ok, Z::Error> {
        let mut list = serializer.serialize_seq(Some(self.0.len()))?;
        self.0.iter().try_for_each(|item| list.serialize_element(item))?;
        list.end()
    }
}

/// A map in the order of insertion, as `IndexMap` is.
#[derive(Clone, PartialEq, Debug, Default)]
struct LinkedHashMap(Vec<(String, u8)>);

impl Serialize for LinkedHashMap {
    fn serialize<Z: Serializer>(&self, serializer: Z) -> Result<Z::Ok, Z::Error> {
        serializer.collect_map(self)
    }
}

impl IntoIterator for &LinkedHashMap {
    type Item = (String, u8);
    type IntoIter = std::vec::IntoIter<(String, u8)>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.clone().into_iter()
    }
}

impl<'de> Deserialize<'de> for LinkedHashMap {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for LinkedHashMap {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Self)
    }
}

#[derive(Serialize, Deserialize, Clone, PartialEq, Debug)]
struct Flat<T> {
    own: u8,
    #[serde(flatten)]
    rest: T,
}

#[derive(Serialize, Deserialize, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
enum Piece {
    Pawn,
    Knight,
    Rook { moved: bool },
    Line(Vec<i8>),
}

/// The checksum, which a load must not change, and both files.
fn outputs<T: Serialize + for<'a> Deserialize<'a> + Send + Sync + 'static>(value: T) -> (u64, Vec<u8>, String) {
    let (registry, mut world) = (registry_of::<Any<T>>(), World::new());
    world.spawn(Any(value));
    let (checksum, save) = (registry.checksum(&world).unwrap(), registry.save(&world).unwrap());
    assert_eq!(registry.checksum(&registry.load(&save).unwrap()).unwrap(), checksum);
    (checksum, save, registry.write_scene(&world).unwrap())
}

fn pieces() -> [Piece; 6] {
    use Piece::{Knight, Line, Pawn, Rook};
    [Line(vec![3, -1]), Pawn, Rook { moved: true }, Line(vec![9]), Knight, Rook { moved: false }]
}

#[test]
fn a_hashed_collection_of_any_name_is_written_as_a_hash_set_is() {
    #[derive(Serialize, Deserialize, Clone)]
    #[serde(into = "Vec<u32>")]
    struct Listed(HashSet<u32>);
    impl From<Listed> for Vec<u32> {
        fn from(set: Listed) -> Self {
            set.0.into_iter().collect()
        }
    }
    let set = |len| (0..len).collect::<HashSet<u32>>();
    for len in [2, 2, 2, 2, 3, 3, 3, 50] {
        assert_eq!(outputs(Bag(set(len))), outputs(set(len)));
        assert_eq!(outputs(Listed(set(len))), outputs(set(len)));
        let mut roomy = HashSet::with_capacity_and_hasher(1000, BuildHasherDefault::<DefaultHasher>::new());
        roomy.extend(0..len);
        assert_eq!(outputs(Bag(roomy)), outputs(set(len)));
        assert_eq!(outputs(Bag(pieces().into())), outputs(HashSet::from(pieces())));
    }
}

#[test]
fn a_list_around_or_beside_a_hashed_collection_keeps_its_order() {
    #[derive(Serialize, Deserialize)]
    #[serde(transparent)]
    struct Row<T>(Vec<T>);
    let set = |items: [u8; 2]| HashSet::from(items);
    for _ in 0..20 {
        let rows = || [set([3, 4]), set([1, 2]), set([1, 2])];
        assert_eq!(
            outputs((Row(vec![2, 1]), Row(rows().map(Bag).into()), Bag(set([2, 1])))),
            outputs((vec![2, 1], Vec::from(rows()), set([2, 1]))),
        );
    }
}

#[test]
fn a_map_with_an_order_keeps_it_even_when_flattened() {
    fn check<T: Data>(wrap: fn(LinkedHashMap) -> T) {
        assert_survives(wrap(LinkedHashMap(["z", "a", "q", "b"].map(|key| (key.to_owned(), 1)).into())));
    }
    check(|map| map);
    check(|rest| Flat { own: 1, rest });
}

#[test]
fn a_flattened_hash_map_is_sorted() {
    for _ in 0..20 {
        let flat = |keys: &str| Flat { own: 1, rest: HashMap::<_, _>::from_iter(keys.chars().map(|key| (key, 0))) };
        let scene = outputs([flat("a"), flat("cb")]).2;
        assert!(scene.contains(r#"[{ "own": 1, "a": 0 }, { "own": 1, "b": 0, "c": 0 }]"#), "{scene}");
    }
}

/// The first release gave these.
#[test]
fn checksums_that_were_stable_keep_their_values() {
    let linked = || LinkedHashMap(vec![("z".into(), 1), ("a".into(), 2)]);
    let checksums = [
        outputs(pieces()).0,
        outputs(HashSet::from(pieces())).0,
        outputs(BTreeSet::from(pieces())).0,
        outputs(std::sync::Mutex::new(BTreeSet::from(pieces()))).0,
        outputs(std::sync::Mutex::new(BinaryHeap::from(pieces()))).0,
        outputs(HashMap::from(pieces().map(|piece| (piece, -0.5)))).0,
        outputs((linked(), Flat { own: 1, rest: linked() })).0,
    ];
    let expected = [
        329784743773971182,
        5603290824454804189,
        6063157802848804423,
        6063157802848804423,
        4441361560068901197,
        6539733206061248619,
        4794609702755157174,
    ];
    assert_eq!(checksums, expected);
}
