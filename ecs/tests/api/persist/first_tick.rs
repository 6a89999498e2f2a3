//! What a system that a save does not know sees at first, and the built-in types that they need to go on.

use super::*;
use crate::support::{Seen, entities_seen, schedule_of, tick};
use ecs::{Random, Seed, Timer};

fn registry() -> Registry {
    let mut registry = Registry::new();
    registry.component::<Health>("health").component::<Frozen>("frozen").component::<Velocity>("velocity");
    registry.relation::<Hunting>("hunting");
    registry
}

/// The game has begun, with none of the systems that follow.
fn reloaded(mut world: World) -> World {
    tick(&mut schedule_of(Systems::default()), &mut world);
    let mut loaded = registry().load(&registry().save(&world).unwrap()).unwrap();
    loaded.insert_resource(Seen::<Entity>(Vec::new()));
    loaded
}

#[exclusive]
fn mourn(
    health: RemovedComponents<Health>,
    frozen: RemovedComponents<Frozen>,
    hunts: RemovedRelations<Hunting>,
    mut seen: ResMut<Seen<Entity>>,
) {
    seen.0.extend(health.read().chain(frozen.read()));
    seen.0.extend(hunts.read().filter(|(.., hunt)| hunt.speed == 2.0).map(|(hunter, ..)| hunter));
}

#[test]
fn removals_before_the_first_tick_are_kept_for_it() {
    let mut world = World::new();
    let [dies, loses, thaws, gives_up, bereaved] = [(); 5].map(|()| world.spawn(Health(1)));
    world.relate(gives_up, loses, Hunting { speed: 2.0 }).unwrap();
    world.relate(bereaved, dies, Hunting { speed: 2.0 }).unwrap();

    let mut world = reloaded(world);
    world.despawn(dies).unwrap();
    world.remove::<Health>(loses);
    world.insert(thaws, Frozen).unwrap();
    world.remove::<Frozen>(thaws);
    world.unrelate::<Hunting>(gives_up, loses);
    assert_eq!(entities_seen(&mut schedule_of(mourn), &mut world), [dies, loses, thaws, bereaved, gives_up]);

    // From then on they are kept only for a reader, as in any world.
    tick(&mut schedule_of(Systems::default()), &mut world);
    world.despawn(thaws).unwrap();
    assert_eq!(entities_seen(&mut schedule_of(mourn), &mut world), []);
}

#[test]
fn a_reader_that_starts_late_counts_only_what_was_added_since_the_load() {
    #[system(Added<Health>)]
    fn greet(entity: Entity, mut seen: ResMut<Seen<Entity>>) {
        seen.0.push(entity);
    }

    let mut world = World::new();
    let [overwritten, renewed, moved, replaced] = [(); 4].map(|()| world.spawn(Health(1)));
    let bare = world.spawn(Frozen);
    let mut world = reloaded(world);
    tick(&mut schedule_of(Systems::default()), &mut world);
    world.remove::<Health>(renewed);
    [overwritten, renewed, bare].into_iter().for_each(|entity| world.insert(entity, Health(2)).unwrap());
    world.insert(moved, Frozen).unwrap();
    world.despawn(replaced).unwrap();
    let heir = world.spawn(Health(3));
    assert_eq!(entities_seen(&mut schedule_of(greet), &mut world), [renewed, heir, bare]);
}

#[test]
fn timers_split_components_and_random_numbers_go_on_as_in_the_original() {
    #[derive(Component, Serialize, Deserialize, Clone, Copy)]
    #[component(split)]
    struct Dice {
        timer: Timer,
        face: u8,
    }
    #[system]
    fn roll(dice: &mut Dice, time: Res<Time>, mut random: Random) {
        if dice.timer.tick(time.delta()).just_finished() {
            dice.face = random.range(1..=200);
        }
    }

    let (mut registry, mut world, mut schedule) = (Registry::new(), World::new(), schedule_of(roll));
    registry.component::<Dice>("dice");
    let timer = r#"{ "duration": { "secs": 0, "nanos": 25000000 }, "repeating": true }"#;
    let scene = format!(r#"{{ "components": {{ "dice": {{ "timer": {timer}, "face": 0 }} }} }}"#);
    let dice = registry.load_scene(&mut world, &scene).unwrap()[0];
    world.insert_resource(Seed(77));
    (0..3).for_each(|_| tick(&mut schedule, &mut world));
    assert_ne!(world.get::<Dice>(dice).unwrap().face, 0);

    let (mut loaded, mut resumed) = (registry.load(&registry.save(&world).unwrap()).unwrap(), schedule_of(roll));
    for _ in 0..10 {
        assert_eq!(registry.checksum(&loaded).unwrap(), registry.checksum(&world).unwrap());
        tick(&mut schedule, &mut world);
        tick(&mut resumed, &mut loaded);
    }
    let mut staged = World::new();
    registry.load_scene(&mut staged, &registry.write_scene(&world).unwrap()).unwrap();
    assert_eq!(
        (staged.resource::<Seed>(), staged.query::<&Dice>().single().unwrap().timer),
        (&Seed(77), world.get::<Dice>(dice).unwrap().timer)
    );
}
