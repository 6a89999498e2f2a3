use ecs::prelude::*;
use everyday::parts::*;
use everyday::rule;
use glam::{IVec2, Vec3Swizzles};

rule! {
    also: on_transform
    row: |dice| -> (Transform, Speed) { (dice.transform(), Speed(dice.between(1.0, 4.0))) }
    #[system(Without<Player>)]
    fn chase(transform: &mut Transform, speed: &Speed; player: Query<&Transform, With<Player>>, time: Res<Time>) {
        let Ok(player) = player.single() else { return };
        let direction = (player.translation - transform.translation).normalize_or_zero();
        transform.translation += direction * speed.0 * time.delta_secs();
    }
}

rule! {
    also: on_transform
    row: |dice| -> (Position, Motion) { (Position(dice.vec2(500.0)), Motion(dice.vec2(5.0))) }
    #[system]
    fn flee(position: &Position, motion: &mut Motion; player: Query<&Transform, With<Player>>) {
        let Ok(player) = player.single() else { return };
        let away = position.0 - player.translation.xy();
        if away.length() < 150.0 {
            motion.0 = away.normalize_or_zero() * 8.0;
        }
    }
}

rule! {
    row: |dice| -> (Heading, Position, Goal) { (Heading(0.0), Position(dice.vec2(500.0)), Goal(dice.vec2(500.0))) }
    #[system]
    fn face_target(heading: &mut Heading, position: &Position, goal: &Goal) {
        let towards = goal.0 - position.0;
        heading.0 = towards.y.atan2(towards.x);
    }
}

rule! {
    row: |dice| -> (Position, Motion, Goal) {
        (Position(dice.vec2(500.0)), Motion(dice.vec2(5.0)), Goal(dice.vec2(500.0)))
    }
    #[system]
    fn steer(position: &mut Position, motion: &mut Motion, goal: &Goal; time: Res<Time>) {
        let desired = (goal.0 - position.0).normalize_or_zero() * 6.0;
        motion.0 += (desired - motion.0).clamp_length_max(2.0) * time.delta_secs();
        position.0 += motion.0 * time.delta_secs();
    }
}

rule! {
    row: |dice| -> (Position, Goal) { (Position(dice.vec2(500.0)), Goal(dice.vec2(500.0))) }
    #[system]
    fn follow(position: &mut Position, goal: &Goal; time: Res<Time>) {
        position.0 = position.0.lerp(goal.0, 0.5 * time.delta_secs());
    }
}

rule! {
    row: |dice| -> (Mood, Speed) {
        let seconds = dice.between(0.0, 2.0);
        let moods = [Mood::Idle { seconds }, Mood::Patrol { seconds }, Mood::Attack { blows: (seconds * 30.0) as u32 }];
        (moods[dice.between(0.0, 2.9) as usize], Speed(0.0))
    }
    #[system]
    fn state_machine(mood: &mut Mood, speed: &mut Speed; time: Res<Time>) {
        (*mood, speed.0) = match *mood {
            Mood::Idle { seconds } if seconds <= 0.0 => (Mood::Patrol { seconds: 2.0 }, 2.0),
            Mood::Idle { seconds } => (Mood::Idle { seconds: seconds - time.delta_secs() }, 0.0),
            Mood::Patrol { seconds } if seconds <= 0.0 => (Mood::Attack { blows: 60 }, 5.0),
            Mood::Patrol { seconds } => (Mood::Patrol { seconds: seconds - time.delta_secs() }, 2.0),
            Mood::Attack { blows: 0 } => (Mood::Idle { seconds: 2.0 }, 0.0),
            Mood::Attack { blows } => (Mood::Attack { blows: blows - 1 }, 5.0),
        };
    }
}

rule! {
    row: |dice| -> (Cell, Position) { (Cell(IVec2::ZERO), Position(dice.vec2(500.0))) }
    #[system]
    fn grid_cell(cell: &mut Cell, position: &Position) {
        cell.0 = (position.0 / 32.0).floor().as_ivec2();
    }
}
