//! A run that is saved and loaded goes on as if it had never stopped.

use super::*;
use crate::support::{eager, schedule_of, tick};

/// Folds in whatever systems see, in the order they see it, and is the source of all chance.
#[derive(Resource, Serialize, Deserialize, Default)]
struct Trace {
    hash: u64,
    startups: u32,
    births: u32,
}

impl Trace {
    fn note(&mut self, value: u64) -> u64 {
        self.hash = fastrand::Rng::with_seed(self.hash ^ value).u64(..);
        self.hash
    }
}

#[exclusive]
fn populate(mut trace: ResMut<Trace>, mut commands: Commands) {
    trace.startups += 1;
    for nth in 0..60 {
        commands.spawn((Velocity { x: nth as f32, y: 1.0 }, Health(nth)));
    }
}

#[system]
fn fall(velocity: &mut Velocity, time: Res<Time>) {
    velocity.y -= 9.8 * time.dt() + time.elapsed().as_secs_f32() * time.frame() as f32 * 1e-4;
}

#[for_each_pair(Hunting)]
fn bite(hunter: Entity, #[target] prey: &mut Health, #[pair] hunt: &mut Hunting, mut trace: ResMut<Trace>) {
    prey.0 = prey.0.wrapping_add(trace.note(hunter.to_bits()) as u8);
    hunt.speed *= 0.99;
}

#[exclusive]
fn churn(world: &mut World) {
    let mut rng = fastrand::Rng::with_seed(world.resource::<Trace>().hash);
    let entities = visits(world);
    for _ in 0..40 {
        let (a, b) = (entities[rng.usize(..entities.len())], entities[rng.usize(..entities.len())]);
        match rng.u8(..16) {
            0..3 => _ = world.spawn((Health(rng.u8(..)), Velocity { x: rng.f32(), y: 0.0 })),
            3 | 4 => _ = world.despawn(a),
            5 => _ = world.insert(a, Frozen),
            6 => _ = (world.remove::<Frozen>(a), world.remove::<Follow>(b), world.remove::<Velocity>(a)),
            7 => _ = (world.insert(a, Follow(b)), world.insert(b, Order::Guard { ward: a, radius: rng.f32() })),
            8 => _ = world.relate(a, b, ChildOf),
            9 | 10 => _ = world.relate(a, b, Remembers(rng.u32(..))),
            11 => _ = sources::<Hunting>(world, b).pop().map(|hunter| world.unrelate::<Hunting>(hunter, b)),
            12 => _ = targets::<Remembers>(world, a).first().map(|&old| world.unrelate::<Remembers>(a, old)),
            _ => _ = world.relate(a, b, Hunting { speed: rng.f32() }),
        }
    }
}

#[system(Added<Health>)]
fn christen(entity: Entity, mut trace: ResMut<Trace>) {
    trace.note(entity.to_bits());
    trace.births += 1;
}

#[exclusive]
fn observe(world: &mut World) {
    let mut seen = vec![u64::from(world.resource::<Time>().overstep_fraction().to_bits())];
    for entity in visits(world) {
        let remembered = targets::<Remembers>(world, entity);
        let witnesses = remembered.iter().flat_map(|&target| sources::<Remembers>(world, target));
        let others = sources::<Hunting>(world, entity).into_iter().chain(sources::<ChildOf>(world, entity));
        seen.extend(others.chain(witnesses).chain([entity]).map(Entity::to_bits));
        seen.extend(world.get::<Follow>(entity).map(|follow| u64::from(world.contains(follow.0))));
    }
    seen.into_iter().for_each(|value| _ = world.resource_mut::<Trace>().note(value));
}

fn run(world: &mut World, ticks: usize) {
    let builder = eager(2).fixed_step(Duration::from_millis(7)).add_to(Stage::Startup, populate);
    let builder = builder.add_to(Stage::FixedUpdate, fall).add((bite, churn));
    let mut schedule = builder.add_to(Stage::Last, (christen, observe)).build().unwrap();
    (0..ticks).for_each(|_| tick(&mut schedule, world));
}

#[test]
fn a_hundred_ticks_a_save_and_a_hundred_more_equal_two_hundred() {
    let mut registry = registry();
    registry.resource::<Trace>("trace");
    for hash in 0..3 {
        let [mut unbroken, mut halted] = [200, 100].map(|ticks| {
            let mut world = World::new();
            world.insert_resource(Trace { hash, ..Trace::default() });
            run(&mut world, ticks);
            world
        });
        let save = registry.save(&halted).unwrap();
        let mut resumed = registry.load(&save).unwrap();
        assert!(registry.save(&resumed).unwrap() == save);
        assert_eq!(registry.checksum(&resumed).unwrap(), registry.checksum(&halted).unwrap());
        assert!(halted.resource::<Time>().overstep_fraction() > 0.0);

        run(&mut resumed, 100);
        assert_eq!(registry.checksum(&resumed).unwrap(), registry.checksum(&unbroken).unwrap());
        assert_ne!(registry.checksum(&resumed).unwrap(), registry.checksum(&halted).unwrap());
        let trace = resumed.resource::<Trace>();
        assert!(trace.startups == 1 && trace.births > 1000 && resumed.pairs::<Hunting>().len() > 100);
        let ids = next_ids(&mut unbroken);
        assert_eq!(next_ids(&mut resumed), ids);
        assert_ne!(next_ids(&mut halted), ids);
    }
}

#[test]
fn what_was_loaded_counts_as_changed_but_not_as_added() {
    #[derive(Resource, Default, PartialEq, Debug)]
    struct Seen(Vec<(&'static str, u8)>);

    #[system(Added<Health>)]
    fn added(health: &Health, mut seen: ResMut<Seen>) {
        seen.0.push(("added", health.0));
    }
    #[system(Changed<Health>)]
    fn changed(health: &Health, mut seen: ResMut<Seen>) {
        seen.0.push(("changed", health.0));
    }
    #[exclusive]
    fn game(game: Res<Game>, mut seen: ResMut<Seen>) {
        seen.0.push(("game", u8::from(game.is_changed()) + 2 * u8::from(game.is_added())));
    }

    let mut world = registry().load(&registry().save(&sample_world()).unwrap()).unwrap();
    world.insert(named(&world, "Zoë"), Frozen).unwrap();
    world.spawn(Health(9));
    world.insert_resource(Seen::default());
    let mut schedule = schedule_of((added, changed, game));
    (0..2).for_each(|_| tick(&mut schedule, &mut world));
    assert_eq!(world.resource::<Seen>().0, [("added", 9), ("changed", 3), ("changed", 9), ("game", 1), ("game", 0)]);
}

#[test]
fn an_empty_archetype_keeps_its_place_in_the_order_of_visits() {
    let mut world = World::new();
    let [unnamed, early] = [world.spawn((Any(0_u8), Velocity { x: 0.0, y: 0.0 })), world.spawn(Frozen)];
    let middle = world.spawn(Health(0));
    [unnamed, early].into_iter().for_each(|entity| world.despawn(entity).unwrap());

    let loaded = registry().load(&registry().save(&world).unwrap()).unwrap();
    for mut world in [world, loaded] {
        let (last, first) = (world.spawn(Velocity { x: 0.0, y: 0.0 }), world.spawn(Frozen));
        assert_eq!(visits(&world), [first, middle, last]);
    }
}

#[test]
fn the_dead_stay_dead_and_keep_their_pairs_beside_the_next_user_of_their_slot() {
    let mut world = World::new();
    let mourner = world.spawn(());
    let lives = [0, 1, 2].map(|life| {
        let friend = world.spawn(Health(life));
        world.relate(mourner, friend, Remembers(life.into())).unwrap();
        if life < 2 {
            world.insert(mourner, Follow(friend)).unwrap();
            world.despawn(friend).unwrap();
        }
        friend
    });

    let mut world = registry().load(&registry().save(&world).unwrap()).unwrap();
    assert_eq!(targets::<Remembers>(&world, mourner), lives);
    assert_eq!(
        lives.map(|life| (world.contains(life), sources::<Remembers>(&world, life).len())),
        [(false, 1), (false, 1), (true, 1)]
    );
    assert_eq!(world.get::<Follow>(mourner), Some(&Follow(lives[1])));

    #[for_each_pair(Remembers)]
    fn greet(#[target] friend: &mut Health) {
        friend.0 += 10;
    }
    world.run(greet).unwrap();
    assert_eq!(world.get::<Health>(lives[2]), Some(&Health(12)));
    assert_eq!(world.unrelate(mourner, lives[0]), Some(Remembers(0)));
    world.despawn(mourner).unwrap();
    assert!(world.pairs::<Remembers>().is_empty());
}

#[test]
fn a_dead_target_is_not_mistaken_for_the_next_entity_in_its_slot() {
    let mut world = World::new();
    let (gone, mourner) = (world.spawn(()), world.spawn(Velocity { x: 0.0, y: 0.0 }));
    world.relate(mourner, gone, Remembers(0)).unwrap();
    world.despawn(gone).unwrap();
    let from_save = registry().load(&registry().save(&world).unwrap()).unwrap();
    let (from_scene, _) = load(&registry().write_scene(&world).unwrap()).unwrap();

    for mut world in [world, from_save, from_scene] {
        let mourner = visits(&world)[0];
        // The newcomer takes the dead one's slot, and the first row of the only table with `Health`.
        let newcomer = world.spawn((Health(5), Velocity { x: 0.0, y: 0.0 }));
        assert_eq!(targets::<Remembers>(&world, mourner)[0].index(), newcomer.index());
        world.insert(mourner, Health(5)).unwrap();
        world.run(trade_health).unwrap();
        assert_eq!(world.query::<&Health>().iter().collect::<Vec<_>>(), [&Health(5); 2]);
    }
}
