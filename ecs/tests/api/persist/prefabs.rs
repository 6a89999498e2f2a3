//! Prefabs, and what scenes gain with them: `prefab`, `count`, comments and trailing commas.

use crate::support::{A, Seen, assert_mentions, new_world, take_seen};
use ecs::prelude::*;
use ecs::{Prefab, Prefabs};
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Copy, PartialEq, Debug, Serialize, Deserialize)]
#[component(split)]
struct Damage(u32);

#[derive(Component, PartialEq, Debug, Serialize, Deserialize)]
struct NoClone(String);

#[derive(Component, Clone, PartialEq, Debug, Serialize, Deserialize)]
struct Aims(Entity);

#[derive(Component, Clone, Serialize, Deserialize)]
#[require(Damage = Damage(99), A = A(5))]
struct Armed;

#[derive(Relation, PartialEq, Debug, Serialize, Deserialize)]
struct Feeds(u32);

fn registry() -> Registry {
    let mut registry = Registry::new();
    registry.component::<Damage>("damage").component::<NoClone>("no_clone").component::<Aims>("aims");
    registry.component::<Armed>("armed").relation::<Feeds>("feeds");
    registry
}

const LIBRARY: &str = r#""prefabs": {
    "ship": [
        { "id": "hull", "components": { "damage": 1, "aims": "gun" } }, // a "comment"
        { "id": "gun", "prefab": "gun", "components": { "damage": 2, }, "pairs": { "child_of": "hull" } },
    ],
    /* Defined after its use,
       with é. */
    "gun": [
        { "id": "gun", "components": { "damage": 3, "no_clone": "a\"//b,]" } },
        { "count": 2, "components": { "aims": "gun" }, "pairs": { "child_of": "gun", "feeds": { "target": "gun", "value": 7 } } }
    ]
}"#;

fn damage(world: &World, entity: Entity) -> u32 {
    world.get::<Damage>(entity).unwrap().0
}

/// Checks that a ship has parts of its own, and gives its damage.
fn check_ship(world: &World, hull: Entity) -> u32 {
    let gun = world.get::<Aims>(hull).unwrap().0;
    assert!(world.pairs::<ChildOf>().sources(hull).map(|(child, _)| child).eq([gun]));
    assert_eq!((damage(world, gun), &*world.get::<NoClone>(gun).unwrap().0), (2, "a\"//b,]"));
    let barrels = world.pairs::<Feeds>().sources(gun).map(|(barrel, feeds)| (world.get::<Aims>(barrel), feeds.0));
    assert!(barrels.eq([(Some(&Aims(gun)), 7); 2]));
    assert_eq!(world.pairs::<ChildOf>().descendants(hull).count(), 3);
    damage(world, hull)
}

#[test]
fn the_bundle_wins_over_the_prefab_and_that_over_a_requirement() {
    let registry = registry();
    let armed = registry.prefab(r#"{ "components": { "armed": {}, "damage": 3, "no_clone": "x" } }"#).unwrap();
    let plain = registry.prefab(r#"{ "components": { "damage": 4 } }"#).unwrap();
    let twin = registry.prefab(r#"{ "components": { "damage": 6 } }"#).unwrap();
    for mut world in [World::new(), new_world()] {
        let spawned = [
            world.spawn_prefab(&armed, ()),
            world.spawn_prefab(&armed, (Damage(1), A(2))),
            world.spawn_prefab(&plain, Armed),
            world.spawn_prefab(&twin, Armed),
        ];
        assert_eq!(
            spawned.map(|it| (damage(&world, it), world.get::<A>(it).unwrap().0)),
            [(3, 5), (1, 2), (4, 5), (6, 5)]
        );
        assert_eq!(world.get::<NoClone>(spawned[1]).unwrap().0, "x");
    }
}

#[test]
fn children_and_references_are_made_anew_also_by_commands_and_for_hooks() {
    #[derive(Resource)]
    struct Ship(Prefab);
    #[exclusive]
    fn launch(ship: Res<Ship>, mut commands: Commands) {
        let hull = commands.spawn_prefab(&ship.0, Damage(8));
        commands.with_id(hull, |world, hull| assert_eq!(check_ship(world, hull), 8));
    }

    let ship = registry().prefab(&format!(r#"{{ {LIBRARY}, "entities": [{{ "prefab": "ship" }}] }}"#)).unwrap();
    let mut world = new_world();
    world.on_insert::<Aims>(|hook, _, aims| {
        let damage = hook.get::<Damage>(aims.0).unwrap().0;
        hook.resource_mut::<Seen<u32>>().0.push(damage);
    });
    let first = world.spawn_prefab(&ship, ());
    let second = world.spawn_prefab(&ship, ());
    assert_eq!([first, second].map(|hull| check_ship(&world, hull)), [1, 1]);
    world.despawn(first).unwrap();
    world.insert_resource(Ship(ship));
    world.run(launch).unwrap();
    assert_eq!((world.len(), take_seen::<u32>(&mut world)), (8, vec![2; 9]));
}

#[test]
fn a_scene_gives_each_copy_and_its_prefabs_last_through_files() {
    let (registry, mut world) = (registry(), World::new());
    let entities = r#""entities": [
        { "prefab": "ship", "count": 2, "components": { "damage": 5 }, "pairs": { "child_of": "flagship" } },
        { "count": 0 },
        { "name": "flagship", "prefab": "ship", "pairs": { "feeds": { "target": "rock", "value": 1 } } },
        { "id": "rock" },
    ]"#;
    let loaded = registry.load_scene(&mut world, &format!("{{ {entities}, {LIBRARY} }}")).unwrap();
    assert_eq!((loaded.len(), world.len()), (4, 13));
    assert_eq!([0, 1].map(|at| check_ship(&world, loaded[at])), [5, 5]);
    assert_eq!(world.pairs::<ChildOf>().descendants(loaded[2]).count(), 11);
    assert_eq!(world.pairs::<Feeds>().get(loaded[2], loaded[3]), Some(&Feeds(1)));

    let (saved, mut written) = (registry.load(&registry.save(&world).unwrap()).unwrap(), World::new());
    registry.load_scene(&mut written, &registry.write_scene(&world).unwrap()).unwrap();
    for mut world in [world, saved, written] {
        let ship = world.resource::<Prefabs>().get("ship").unwrap().clone();
        let hulls =
            [world.spawn_prefab(&ship, ()), registry.load_scene(&mut world, r#"{"prefab": "ship"}"#).unwrap()[0]];
        assert_eq!(hulls.map(|hull| check_ship(&world, hull)), [1, 1]);
        assert_mentions(
            world.resource::<Prefabs>().get("shop").unwrap_err(),
            &[r#"unknown prefab "shop""#, r#""ship"?"#],
        );

        // A later scene replaces a part of an earlier prefab.
        let ships = registry.load_scene(&mut world, r#"{"prefabs": {"gun": {}}, "entities": [{"prefab": "ship"}]}"#);
        assert_eq!(world.pairs::<ChildOf>().descendants(ships.unwrap()[0]).count(), 1);
    }
}

#[test]
fn mistakes_are_refused_with_their_place_and_leave_the_world_alone() {
    let nest = |next: fn(usize) -> usize, count: usize| {
        let all = (1..50).map(|at| format!(r#""{at:02}": {{"prefab": "{:02}", "count": {count}}}, "#, next(at)));
        format!(r#"{{"prefabs": {{{} "00": {{}}, "50": {{}}}}}}"#, all.collect::<String>())
    };
    let large = format!(r#"{{"count": 1000000, "components": {{"no_clone": "{}"}}}}"#, "x".repeat(2000));
    for (scene, message) in [
        (
            r#"{"prefabs": {"bullet": {}}, "entities": [{"prefab": "bulet"}]}"#,
            r#"unknown prefab "bulet"; did you mean "bullet"?"#,
        ),
        (r#"{"prefabs": {"a": {"prefab": "c"}}}"#, r#"prefab "a": entity 1, prefab: unknown prefab "c""#),
        (
            "{\"prefabs\": {\n\"a\": [{},\n{\"components\": {\"damage\": true}}]}}",
            r#"line 3: prefab "a": entity 2, components.damage"#,
        ),
        (
            r#"{"prefabs": {"a": {"prefab": "b"}, "b": [{}, {"prefab": "a"}]}}"#,
            r#"contains itself: "a" holds "b" holds "a""#,
        ),
        (r#"{"prefabs": {"a": []}}"#, "needs one entity"),
        (r#"{"prefabs": {"a": {"entities": [{}], "dead": ["x"]}}}"#, "belongs in a scene"),
        (r#"{"prefabs": {"a": {"components": {"aims": "x"}}}, "entities": [{"id": "x"}]}"#, "no entity in this scene"),
        (r#"{"id": "a", "count": 1}"#, r#"cannot go with a "count""#),
        (r#"[{"name": "a", "count": 2}, {"components": {"aims": "a"}}]"#, "several entities are called"),
        (r#"{"count": -1}"#, "count: "),
        (r#"{"count": 18446744073709551615}"#, "over the limit of 10000000 entities"),
        (&large, "over the limit of 1073741824 bytes"),
        (&nest(|at| at + 1, 1), "nested more than 32 deep"),
        (&nest(|at| at - 1, 1), "nested more than 32 deep"),
        (&nest(|at| at - 1, 400), "over the limit of 100000 entities"),
    ] {
        let mut world = World::new();
        assert_mentions(registry().load_scene(&mut world, scene).unwrap_err(), &[message]);
        assert!(world.is_empty() && !world.contains_resource::<Prefabs>());
    }
}

#[derive(Component, Clone, PartialEq, Debug, Serialize, Deserialize)]
struct Monster {
    hp: u32,
    home: Entity,
    prey: Entity,
    mood: Mood,
    loot: std::collections::BTreeMap<String, u8>,
}

#[derive(Clone, PartialEq, Debug, Serialize, Deserialize)]
enum Mood {
    Calm { naps: u8, dreams: u8 },
    Wild { rage: u8 },
}

const MONSTERS: &str = r#""types": { "Armor": { "front": 1, "back": 1, "smith": "entity" } },
"prefabs": {
    "orc": [
        { "components": {
            "monster": { "hp": 10, "home": "it", "prey": null, "mood": { "Calm": { "naps": 1, "dreams": 2 } }, "loot": { "gold": 1 } },
            "Armor": { "front": 5, "smith": "it" } } },
        { "name": "it" }
    ],
    "boss": { "prefab": "orc", "components": { "monster": { "hp": 500, "mood": { "Calm": { "naps": 7 } } }, "Armor": { "back": 6 } } }
}"#;

#[test]
fn a_copy_keeps_the_fields_that_it_does_not_override_and_each_text_keeps_its_names() {
    let (mut registry, mut world) = (registry(), new_world());
    registry.component::<Monster>("monster");
    let own = r#""monster": { "prey": "it", "mood": { "Wild": { "rage": 9 } }, "loot": { "gem": 2 } }, "Armor": { "front": 8 }"#;
    let scene = format!(
        r#"{{ {MONSTERS}, "entities": [{{ "prefab": "boss", "components": {{ {own} }} }}, {{ "name": "it" }}] }}"#
    );
    let [copy, hero] = registry.load_scene(&mut world, &scene).unwrap()[..] else { panic!("there are two") };
    let boss = world.resource::<Prefabs>().get("boss").unwrap().clone();
    let boss = world.spawn_prefab(&boss, ());

    let armor = world.resource::<ecs::DeclaredTypes>().get("Armor").unwrap();
    let armor_of =
        |entity| ["front", "back", "smith"].map(|name| world.get_field(entity, armor.field(name).unwrap()).unwrap());
    let [of_copy, of_boss] = [copy, boss].map(|entity| world.get::<Monster>(entity).unwrap().clone());
    assert_eq!((of_copy.hp, of_copy.prey, of_copy.mood, of_copy.loot.len()), (500, hero, Mood::Wild { rage: 9 }, 2));
    assert_eq!((of_boss.hp, of_boss.mood), (500, Mood::Calm { naps: 7, dreams: 2 }));
    assert!(world.contains(of_copy.home) && ![hero, copy, of_boss.home].contains(&of_copy.home));
    let number = ecs::Scalar::Number;
    assert_eq!(armor_of(copy), [number(8.0), number(6.0), ecs::Scalar::Entity(of_copy.home)]);
    assert_eq!(armor_of(boss), [number(5.0), number(6.0), ecs::Scalar::Entity(of_boss.home)]);

    let scene = format!(
        r#"{{ {MONSTERS}, "entities": [{{ "prefab": "boss", "components": {{ "monster": {{ "hp": -1 }} }} }}] }}"#
    );
    assert_mentions(registry.load_scene(&mut new_world(), &scene).unwrap_err(), &["entity 1, components.monster.hp"]);
}
