//! Numbers that are equal, but spelled or stored in different ways.

use super::*;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;

fn read<T: Serialize + DeserializeOwned + Copy + Send + Sync + 'static>(number: &str) -> Option<T> {
    let (mut registry, mut world) = (Registry::new(), World::new());
    registry.component::<Any<T>>("hp");
    let scene = format!(r#"{{"version": 1, "entities": [{{"components": {{"hp": {number}}}}}]}}"#);
    registry.load_scene(&mut world, &scene).ok()?;
    world.query::<&Any<T>>().iter().next().map(|hp| hp.0)
}

#[test]
fn an_integer_may_be_spelled_in_any_way_that_json_allows() {
    for thousand in ["1000", "1000.0", "1e3", "1E+3", "1.0e3", "0.001e6", "10000e-1", "1e003"] {
        assert_eq!(read::<u16>(thousand), Some(1000), "{thousand}");
        assert_eq!(read::<i64>(&format!("-{thousand}")), Some(-1000), "{thousand}");
        assert_eq!(read::<u128>(thousand), Some(1000), "{thousand}");
    }
    for zero in ["-0", "-0.0", "0e5", "0.0e-5", "0e99999999999999999999"] {
        assert_eq!(read::<u8>(zero), Some(0), "{zero}");
    }
    assert_eq!(read::<u64>("1.8446744073709551615e19"), Some(u64::MAX));
    assert_eq!(read::<i64>("-9.223372036854775808e18"), Some(i64::MIN));
    assert_eq!(read::<u128>("1e30"), Some(10_u128.pow(30)));
    assert_eq!(read::<i128>("-100000000000000000000.0"), Some(-(10_i128.pow(20))));
    assert_eq!(read::<i128>("-1.70141183460469231731687303715884105728e38"), Some(i128::MIN));
}

#[test]
fn a_fraction_or_an_overflow_is_no_integer() {
    for number in
        ["1.5", "1e-1", "1.2345e3", "1.0000000000000000000001", "1e-400", "1e20", "1e400", "1e99999999999", "-1e0"]
    {
        assert_eq!(read::<u64>(number), None, "{number}");
    }
    assert_eq!((read::<u8>("2.56e2"), read::<u128>("1e39"), read::<i128>("2e38")), (None, None, None));
}

#[derive(Component, Resource, Relation, Serialize, Deserialize, Clone)]
struct Fixed(f32, f64);

#[derive(Component, Resource, Relation, Serialize, Deserialize, Clone)]
struct Growing(Vec<f32>, BTreeMap<u8, f64>);

#[test]
fn a_fingerprint_counts_both_zeros_alike_and_a_save_keeps_them_apart() {
    let mut registry = Registry::new();
    registry.component::<Fixed>("fixed").resource::<Fixed>("fixed resource").relation::<Fixed>("fixed pair");
    registry
        .component::<Growing>("growing")
        .resource::<Growing>("growing resource")
        .relation::<Growing>("growing pair");
    let [positive, negative, tiny] = [0.0, -0.0, f32::from_bits(1)].map(|x| {
        let (fixed, growing) = (Fixed(x, x.into()), Growing(vec![x, 1.0], [(1, x.into())].into()));
        let mut world = World::new();
        let [a, b] = [(); 2].map(|()| world.spawn((fixed.clone(), growing.clone())));
        world.relate(a, b, fixed.clone()).unwrap();
        world.relate(a, b, growing.clone()).unwrap();
        world.insert_resource(fixed);
        world.insert_resource(growing);
        world
    });
    assert_eq!(registry.fingerprints(&positive).unwrap(), registry.fingerprints(&negative).unwrap());
    assert_ne!(registry.fingerprint(&positive).unwrap(), registry.fingerprint(&tiny).unwrap());
    assert!(registry.load(&registry.save(&negative).unwrap()).unwrap().resource::<Fixed>().0.is_sign_negative());
}
