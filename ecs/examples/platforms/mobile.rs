//! Trees of transforms that tumble, by the arithmetic that glam would otherwise do in SSE or NEON registers.

use ecs::glam::{Mat2, Mat3A, Mat4, Quat, Vec2, Vec3, Vec3A, Vec4};
use ecs::prelude::*;
use ecs::transform::{GlobalTransform, Transform, Transform2D, TransformPlugin, rotation};
use std::time::Duration;

fn vector(random: &mut Random) -> Vec3 {
    Vec3::new(random.range(0.5..1.5), random.range(0.5..1.5), random.range(0.5..1.5))
}

#[exclusive]
fn build(mut random: Random, mut commands: Commands) {
    let mut part = || {
        let (translation, scale) = (vector(&mut random), vector(&mut random));
        let flat = Transform2D::from_position(translation.truncate()).with_scale(scale.truncate());
        (Transform { translation, rotation: Quat::IDENTITY, scale }, flat)
    };
    for _ in 0..40 {
        let root = commands.spawn(part());
        (0..4).fold(root, |parent, _| commands.spawn_child(parent, part()));
    }
}

#[system]
fn tumble(transform: &mut Transform, flat: &mut Transform2D, mut random: Random) {
    let turned = rotation(vector(&mut random).normalize(), random.f32()) * transform.rotation;
    transform.rotation = transform.rotation.lerp(turned, 0.7).normalize();
    flat.rotation += transform.rotation.dot(turned.inverse());
    let matrix = Mat2::from_cols(flat.direction() * 2.0, flat.direction().perp());
    flat.position = (matrix.inverse() * flat.position + Vec2::ONE).normalize();
}

/// Feeds what the matrices give back into the world, where the fingerprint sees it.
#[system(scalar)]
fn swing(transform: &mut Transform, global: &GlobalTransform) {
    let matrix = global.to_matrix() * Mat4::from_quat(transform.rotation);
    let far = matrix.inverse() * Vec4::new(1.0, 2.0, 3.0, matrix.determinant());
    let near = Mat3A::from_mat4(matrix).inverse() * (transform.rotation * Vec3A::X).cross(Vec3A::ONE);
    transform.translation = far.normalize().truncate() + Vec3::from(near.normalize());
    transform.look_at(global.compute_transform().forward(), transform.up());
}

pub fn fingerprint() -> u64 {
    let builder = Schedule::builder().plugin(TransformPlugin).add_to(Stage::Startup, build).add((swing, tumble));
    let (mut schedule, mut world) = (builder.build().expect("the systems fit together"), World::new());
    let mut registry = Registry::new();
    schedule.register(&mut registry);
    (0..60).for_each(|_| schedule.tick(&mut world, Duration::ZERO).expect("no system fails"));
    // All NaNs count alike, and so would hide a difference.
    assert!(world.query::<&GlobalTransform>().iter().all(|global| global.affine().is_finite()));
    registry.fingerprint(&world).expect("every type is named")
}
