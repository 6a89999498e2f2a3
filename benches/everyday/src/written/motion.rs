use ecs::prelude::*;
use everyday::parts::*;
use everyday::rule;
use glam::{Quat, Vec2, Vec3};

rule! {
    also: on_transform
    row: |dice| -> (Transform, Velocity) { (dice.transform(), Velocity(dice.vec3(5.0))) }
    #[system]
    fn translate(transform: &mut Transform, velocity: &Velocity; time: Res<Time>) {
        transform.translation += velocity.0 * time.delta_secs();
    }
}

rule! {
    also: on_transform
    row: |dice| -> (Transform, Speed) { (dice.transform(), Speed(dice.between(0.01, 0.1))) }
    #[system]
    fn shrink(transform: &mut Transform, speed: &Speed; time: Res<Time>) {
        transform.scale *= 1.0 - speed.0 * time.delta_secs();
    }
}

rule! {
    also: on_transform
    row: |dice| -> (Transform, Velocity) { (dice.transform(), Velocity(dice.vec3(200.0))) }
    #[system]
    fn bounce(transform: &mut Transform, velocity: &mut Velocity; time: Res<Time>) {
        transform.translation += velocity.0 * time.delta_secs();
        if transform.translation.x.abs() > 500.0 {
            transform.translation.x = transform.translation.x.clamp(-500.0, 500.0);
            velocity.0.x = -velocity.0.x;
        }
        if transform.translation.y.abs() > 500.0 {
            transform.translation.y = transform.translation.y.clamp(-500.0, 500.0);
            velocity.0.y = -velocity.0.y;
        }
    }
}

rule! {
    also: on_transform
    row: |dice| -> (Transform, Speed) { (dice.transform(), Speed(dice.between(-3.0, 3.0))) }
    #[system]
    fn spin(transform: &mut Transform, speed: &Speed; time: Res<Time>) {
        transform.rotation = Quat::from_rotation_z(speed.0 * time.delta_secs()) * transform.rotation;
    }
}

rule! {
    also: on_transform
    row: |dice| -> (Transform, Speed) { (dice.transform(), Speed(dice.between(1.0, 9.0))) }
    #[system]
    fn fly_forward(transform: &mut Transform, speed: &Speed; time: Res<Time>) {
        let forward = transform.rotation * Vec3::Y;
        transform.translation += forward * speed.0 * time.delta_secs();
    }
}

rule! {
    row: |dice| -> (Position, Motion) { (Position(dice.vec2(50.0).abs()), Motion(dice.vec2(9.0))) }
    #[system]
    fn fall(position: &mut Position, motion: &mut Motion; time: Res<Time>) {
        motion.0.y -= 9.81 * time.delta_secs();
        position.0 += motion.0 * time.delta_secs();
        if position.0.y < 0.0 {
            position.0.y = 0.0;
            motion.0.y *= -0.9;
        }
    }
}

rule! {
    row: |dice| -> (Velocity, Mass) { (Velocity(dice.vec3(50.0)), Mass(dice.between(1.0, 9.0))) }
    #[system]
    fn drag(velocity: &mut Velocity, mass: &Mass; time: Res<Time>) {
        velocity.0 *= (-0.5 / mass.0 * time.delta_secs()).exp();
    }
}

rule! {
    also: on_transform
    row: |dice| -> (Transform, Orbit) {
        let (radius, angle) = (dice.between(5.0, 90.0), dice.between(0.0, 6.0));
        (dice.transform(), Orbit { radius, angle, speed: dice.between(0.2, 2.0) })
    }
    #[system]
    fn orbit(transform: &mut Transform, orbit: &mut Orbit; time: Res<Time>) {
        orbit.angle += orbit.speed * time.delta_secs();
        transform.translation.x = orbit.angle.cos() * orbit.radius;
        transform.translation.y = orbit.angle.sin() * orbit.radius;
    }
}

rule! {
    row: |dice| -> (Position, Motion) { (Position(dice.vec2(720.0).abs()), Motion(dice.vec2(200.0))) }
    #[system]
    fn wrap_screen(position: &mut Position, motion: &Motion; time: Res<Time>) {
        let moved = position.0 + motion.0 * time.delta_secs();
        position.0 = Vec2::new(moved.x.rem_euclid(1280.0), moved.y.rem_euclid(720.0));
    }
}

rule! {
    row: |dice| -> (Position, Speed) { (Position(Vec2::ZERO), Speed(dice.between(50.0, 150.0))) }
    #[system]
    fn random_walk(position: &mut Position, speed: &Speed; mut rng: ResMut<Rng>, time: Res<Time>) {
        let step = Vec2::new(rng.f32(), rng.f32()) * 2.0 - 1.0;
        position.0 += step * speed.0 * time.delta_secs();
    }
}

rule! {
    row: |dice| -> (Velocity, Mass) { (Velocity(dice.vec3(5.0)), Mass(dice.between(1.0, 9.0))) }
    #[system]
    fn float_sum(velocity: &Velocity, mass: &Mass; mut energy: ResMut<Energy>) {
        energy.0 += 0.5 * mass.0 * velocity.0.length_squared();
    }
}
