//! What a checksum notices, and what it does not.

use super::*;

fn checksum_after(change: fn(&mut World, Entity, Entity)) -> u64 {
    let mut world = sample_world();
    let zoe = named(&world, "Zoë");
    let wolf = sources::<Hunting>(&world, zoe)[0];
    change(&mut world, zoe, wolf);
    registry().checksum(&world).unwrap()
}

#[test]
fn every_change_to_registered_data_gives_another_checksum() {
    let changes: [fn(&mut World, Entity, Entity); _] = [
        |_, _, _| {},
        |world, _, _| _ = world.spawn(()),
        |world, zoe, _| world.insert(zoe, Frozen).unwrap(),
        |world, _, wolf| world.insert(wolf, Name::new("Fox")).unwrap(),
        |world, zoe, _| world.get_mut::<Velocity>(zoe).unwrap().x = 0.0,
        |world, zoe, _| world.get_mut::<Velocity>(zoe).unwrap().x = -0.0,
        |world, zoe, wolf| _ = world.remove::<Health>(zoe).map(|health| world.insert(wolf, health)),
        |world, zoe, wolf| world.pair_mut::<Hunting>(wolf, zoe).unwrap().speed = 1.0,
        |world, _, wolf| {
            let first = targets::<Hunting>(world, wolf)[0];
            let hunt = world.unrelate::<Hunting>(wolf, first).unwrap();
            world.relate(wolf, first, hunt).unwrap();
        },
        |world, _, wolf| {
            let pack = targets::<ChildOf>(world, wolf)[0];
            let eldest = sources::<ChildOf>(world, pack)[0];
            world.unrelate::<ChildOf>(eldest, pack).unwrap();
            world.relate(eldest, pack, ChildOf).unwrap();
        },
        |world, _, _| world.resource_mut::<Game>().score += 1,
        |world, _, _| world.insert_resource(Time::from_dt(1.0)),
    ];
    let checksums: std::collections::HashSet<u64> = changes.map(checksum_after).into();
    assert_eq!(checksums.len(), changes.len());
}

#[test]
fn nans_count_alike_and_unnamed_types_not_at_all() {
    assert_eq!(
        checksum_after(|world, zoe, _| world.get_mut::<Velocity>(zoe).unwrap().x = f32::NAN),
        checksum_after(|world, zoe, _| world.get_mut::<Velocity>(zoe).unwrap().x = f32::from_bits(0xffc0_1234)),
    );
    assert_eq!(checksum_after(|world, zoe, _| world.insert(zoe, Any(1_u8)).unwrap()), checksum_after(|_, _, _| {}));
}
