use std::time::Duration;

use ecs::prelude::*;
use everyday::parts::*;
use everyday::rule;

rule! {
    row: |dice| -> (Health, Speed) {
        (Health { current: dice.between(-10.0, 100.0), max: 100.0 }, Speed(dice.between(0.1, 2.0)))
    }
    #[system]
    fn regenerate(health: &mut Health, speed: &Speed; time: Res<Time>) {
        if health.current > 0.0 {
            health.current = (health.current + speed.0 * time.delta_secs()).min(health.max);
        }
    }
}

rule! {
    row: |dice| -> (HitPoints, Poison) {
        let [points, damage, armour] = [50_000.0, 20.0, 10.0].map(|most| dice.between(0.0, most) as u32);
        (HitPoints(points), Poison { damage, armour })
    }
    #[system]
    fn poison(points: &mut HitPoints, poison: &Poison) {
        points.0 = points.0.saturating_sub(poison.damage.saturating_sub(poison.armour).max(1));
    }
}

rule! {
    row: |dice| -> (Health, Level) { (Health { current: 1.0, max: 400.0 }, Level(dice.between(0.0, 49.9) as u32)) }
    #[system]
    fn look_up_table(health: &mut Health, level: &Level; curve: Res<Curve>, time: Res<Time>) {
        health.current += curve.0[level.0 as usize] * time.delta_secs();
    }
}

rule! {
    row: |dice| -> (Cooldown, Shots) {
        let period = Duration::from_secs_f32(dice.between(0.3, 3.0));
        (Cooldown { elapsed: period.mul_f32(dice.between(0.0, 0.99)), period }, Shots(0))
    }
    #[system]
    fn cooldown(cooldown: &mut Cooldown, shots: &mut Shots; time: Res<Time>) {
        cooldown.elapsed += time.delta();
        if cooldown.elapsed >= cooldown.period {
            cooldown.elapsed -= cooldown.period;
            shots.0 += 1;
        }
    }
}

// One entity in 1,200 goes in each tick, and another takes its place.
rule! {
    row: |dice| -> (Lifetime, Position) { (Lifetime(dice.between(0.0, 20.0)), Position(dice.vec2(500.0))) }
    #[system]
    fn rare_despawn(
        entity: Entity, lifetime: &mut Lifetime, position: &Position; mut commands: Commands, time: Res<Time>
    ) {
        lifetime.0 -= time.delta_secs();
        if lifetime.0 <= 0.0 {
            commands.despawn(entity);
            commands.spawn((Lifetime(20.0), *position));
        }
    }
}

// One entity in 600 sends one in each tick.
rule! {
    row: |dice| -> (Health, Level) {
        (Health { current: dice.between(0.0, 100.0), max: 100.0 }, Level(dice.between(1.0, 49.9) as u32))
    }
    #[system]
    fn rare_event(health: &mut Health, level: &Level; mut alerts: EventWriter<Alert>, time: Res<Time>) {
        health.current -= 10.0 * time.delta_secs();
        if health.current <= 0.0 {
            health.current = health.max;
            alerts.write(Alert(level.0));
        }
    }
}

// About one entity in five sends one in each tick.
rule! {
    row: |dice| -> (Lifetime, Speed) { (Lifetime(dice.between(0.0, 1.0)), Speed(dice.between(6.0, 18.0))) }
    #[system]
    fn frequent_event(stride: &mut Lifetime, speed: &Speed; mut alerts: EventWriter<Alert>, time: Res<Time>) {
        stride.0 -= speed.0 * time.delta_secs();
        if stride.0 <= 0.0 {
            stride.0 += 1.0;
            alerts.write(Alert(1));
        }
    }
}
