//! Transforms, and how they are carried down a hierarchy.

use crate::support::*;
use ecs::glam::{Affine3, Quat, Vec2, Vec3};
use ecs::prelude::*;
use ecs::transform::{self, GlobalTransform, GlobalTransform2D, Transform, Transform2D, TransformPlugin};
use fastrand::Rng;
use std::collections::BTreeMap;
use std::f32::consts::{FRAC_PI_2, PI};

#[system(Changed<GlobalTransform>)]
fn watch_globals(entity: Entity, mut seen: ResMut<Seen<Entity>>) {
    seen.0.push(entity);
}

fn random_transform(rng: &mut Rng) -> Transform {
    let mut vector = || Vec3::new(rng.f32(), rng.f32(), rng.f32()) + 0.5;
    Transform {
        translation: vector(),
        rotation: transform::rotation(vector().normalize(), vector().x),
        scale: vector(),
    }
}

fn expected(world: &World, entity: Entity) -> Option<Affine3> {
    let Some(local) = world.get::<Transform>(entity) else {
        return world.get::<GlobalTransform>(entity).map(|it| it.affine());
    };
    let parent = world.pairs::<ChildOf>().targets(entity).next().and_then(|(parent, _)| expected(world, parent));
    Some(parent.map_or(local.compute_affine(), |parent| parent * local.compute_affine()))
}

/// Few edits take the walk, and many the loop.
#[test]
fn globals_agree_with_a_recursion_after_any_edit_and_change_only_where_they_differ() {
    for (seed, builder) in (0..).zip(every_setting()) {
        let (mut rng, mut world, mut all) = (Rng::with_seed(seed), new_world(), Vec::<Entity>::new());
        let mut schedule = builder.plugin(TransformPlugin).add_to(Stage::Last, watch_globals).build().unwrap();
        for _ in 0..MANY {
            let entity = *all.push_mut(world.spawn(random_transform(&mut rng)));
            _ = (rng.u8(..20) > 0).then(|| world.relate(entity, all[rng.usize(..all.len())], ChildOf));
        }
        let mut before = BTreeMap::new();
        for _ in 0..20 {
            let mut touched = Vec::new();
            for _ in 0..rng.choice([0, 1, 1, 5, 600]).unwrap() {
                let (entity, other) = (all[rng.usize(..all.len())], all[rng.usize(..all.len())]);
                let parent = world.pairs::<ChildOf>().targets(entity).next().map(|(parent, _)| parent);
                match rng.u8(..12) {
                    0 | 1 => _ = world.relate(entity, other, ChildOf),
                    2 => _ = parent.map(|parent| world.unrelate::<ChildOf>(entity, parent)),
                    3 => all.extend(world.spawn_child(entity, random_transform(&mut rng))),
                    4 => touched.extend(world.remove::<(Transform, GlobalTransform)>(entity).map(|_| entity)),
                    5 => {
                        world.remove::<Transform>(entity);
                        _ = world.insert(entity, GlobalTransform::from(random_transform(&mut rng)));
                    }
                    _ => _ = world.insert(entity, random_transform(&mut rng)),
                }
                touched.push(entity);
            }
            let mut changed = entities_seen(&mut schedule, &mut world);
            changed.sort_unstable();
            let now: BTreeMap<_, _> =
                world.query::<(Entity, &GlobalTransform)>().iter().map(|(it, at)| (it, *at)).collect();
            for &entity in &all {
                assert_eq!(now.get(&entity).map(GlobalTransform::affine), expected(&world, entity), "seed {seed}");
                let differs = now.get(&entity).is_some_and(|now| before.get(&entity) != Some(now));
                assert!(differs == changed.binary_search(&entity).is_ok() || touched.contains(&entity), "seed {seed}");
            }
            before = now;
        }
    }
}

#[cfg(feature = "serde")]
#[test]
fn a_new_parent_counts_across_a_save_a_load_and_a_restore() {
    let build = || eager(1).plugin(TransformPlugin).build().unwrap();
    let (mut world, mut schedule, mut registry) = (World::new(), build(), Registry::new());
    schedule.register(&mut registry);
    let scene = r#"[{ "count": 3, "components": { "transform": { "position": [1, 0] } } }]"#;
    let [a, b, c] = registry.load_scene(&mut world, scene).unwrap()[..] else { panic!() };
    let x_after_tick = |schedule: &mut Schedule, world: &mut World| {
        tick(schedule, world);
        world.get::<GlobalTransform2D>(c).unwrap().position.x
    };
    (0..2).for_each(|_| tick(&mut schedule, &mut world));
    world.relate(c, b, ChildOf).unwrap();
    let (save, snapshot) = (registry.save(&world).unwrap(), schedule.snapshot(&mut world).unwrap());
    assert_eq!(x_after_tick(&mut schedule, &mut world), 2.0);
    schedule.restore(&mut world, &snapshot).unwrap();
    assert_eq!(x_after_tick(&mut schedule, &mut world), 2.0);
    let mut loaded = registry.load(&save).unwrap();
    loaded.relate(b, a, ChildOf).unwrap();
    assert_eq!(x_after_tick(&mut build(), &mut loaded), 3.0);

    let save = registry.save(&world).unwrap();
    let mut loaded = registry.load(&save).unwrap();
    loaded.unrelate::<ChildOf>(c, b).unwrap();
    assert_eq!(x_after_tick(&mut build(), &mut loaded), 1.0);

    // A write that hides from the unbroken game hides from a loaded one too.
    world.get_mut::<Transform2D>(c).unwrap().bypass_change_detection().position.x = 5.0;
    let mut loaded = registry.load(&registry.save(&world).unwrap()).unwrap();
    assert_eq!([x_after_tick(&mut schedule, &mut world), x_after_tick(&mut build(), &mut loaded)], [2.0; 2]);
}

#[test]
fn any_relative_component_counts_as_changed_with_a_new_parent() {
    #[derive(Component)]
    #[component(relative, sparse)]
    struct Offset;

    #[system(Changed<Offset>)]
    fn watch_offsets(entity: Entity, mut seen: ResMut<Seen<Entity>>) {
        seen.0.push(entity);
    }

    let (mut world, mut schedule) = (World::new(), eager(1).add(watch_offsets).build().unwrap());
    let [parent, child] = [(); 2].map(|()| world.spawn(Offset));
    let mut seen_after_tick = |world: &mut World| {
        world.insert_resource(Seen::<Entity>(Vec::new()));
        tick(&mut schedule, world);
        world.resource::<Seen<Entity>>().0.clone()
    };
    assert_eq!(seen_after_tick(&mut world), [parent, child]);
    world.relate(child, parent, ChildOf).unwrap();
    assert_eq!(seen_after_tick(&mut world), [child]);
    assert_eq!(seen_after_tick(&mut world), []);
    world.unrelate::<ChildOf>(child, parent).unwrap();
    assert_eq!(seen_after_tick(&mut world), [child]);
}

#[test]
fn in_the_plane_a_child_follows_the_matrices_of_its_parents_also_in_a_mirror() {
    for scale in [Vec2::splat(2.0), Vec2::new(-2.0, 2.0), Vec2::splat(-2.0)] {
        let parent = Transform2D::from_xy(5.0, 1.0).with_rotation(FRAC_PI_2).with_scale(scale);
        let child = Transform2D::from_xy(1.0, 3.0).with_rotation(0.3).with_scale(Vec2::new(1.0, 3.0));
        let mut world = World::new();
        let root = world.spawn((parent, GlobalTransform2D::default()));
        let leaf = world.spawn_child(root, (child, GlobalTransform2D::default())).unwrap();
        world.run(transform::propagate()).unwrap();
        let found = world.get::<GlobalTransform2D>(leaf).unwrap().compute_affine();
        assert!(found.abs_diff_eq(parent.compute_affine() * child.compute_affine(), 1e-5), "{scale}");
    }
}

#[test]
fn turning_looking_and_blending_give_what_they_say() {
    let axis = Vec3::new(1.0, 2.0, -2.0) / 3.0;
    assert!(transform::rotation(axis, 2.5).abs_diff_eq(Quat::from_axis_angle(axis, 2.5), 1e-6));
    for target in [Vec3::new(4.0, 0.0, 1.0), Vec3::new(1.0, 9.0, 1.0)] {
        let eye = Transform::from_xyz(1.0, 1.0, 1.0).looking_at(target, Vec3::Y);
        assert!(eye.forward().abs_diff_eq((target - Vec3::ONE).normalize(), 1e-5));
    }
    let [own, parent] = [1, 2].map(|seed| random_transform(&mut Rng::with_seed(seed)).with_scale(Vec3::splat(2.0)));
    let local = GlobalTransform::from(own).reparented_to(&parent.into());
    assert!((parent.compute_affine() * local.compute_affine()).abs_diff_eq(own.compute_affine(), 1e-4));

    let [from, to] = [PI - 0.1, 0.1 - PI].map(|angle| Transform2D::IDENTITY.with_rotation(angle));
    assert!((from.lerp(to, 0.5).rotation - PI).abs() < 1e-5);
}
