use super::{laid_out, options};
use crate::input::Input;
use glam::Vec2;
use particles::physics::{Position, Velocity};
use std::time::Duration;

/// The position and velocity of one particle after `seconds`, taken in so many frames.
fn after(start: (Vec2, Vec2), seconds: u64, frames: u32, ask: fn(&mut Input)) -> (Vec2, Vec2) {
    let (mut simulation, mut input) = laid_out(&options("--count 1 --size 12x8"));
    for (mut position, mut velocity) in simulation.world.query_mut::<(&mut Position, &mut Velocity)>().iter_mut() {
        (position.0, velocity.0) = start;
    }
    for _ in 0..frames {
        ask(&mut input);
        simulation.step(input.take(), Duration::from_secs(seconds) / frames).unwrap();
    }
    let (position, velocity) = simulation.world.query::<(&Position, &Velocity)>().iter().next().unwrap();
    (position.0, velocity.0)
}

const FLYING: (Vec2, Vec2) = (Vec2::new(500.0, 0.0), Vec2::new(300.0, 0.0));

#[test]
fn the_pull_is_towards_the_pointer() {
    let pull = |input: &mut Input| (input.pulling, input.pointer) = (true, Vec2::new(9.0, 0.0));
    let (position, velocity) = after((Vec2::ZERO, Vec2::ZERO), 1, 30, pull);
    assert!(velocity.normalize().abs_diff_eq(Vec2::new(0.6, -0.8), 1e-3), "{velocity}");
    assert!((380.0..410.0).contains(&position.length()), "{position}");

    let on_the_pointer = (Vec2::new(300.0, -400.0), Vec2::ZERO);
    assert_eq!(after(on_the_pointer, 1, 2, pull), on_the_pointer);
}

#[test]
fn friction_does_not_depend_on_the_frame_rate() {
    for frames in [1, 7, 144] {
        assert!((after(FLYING, 1, frames, |_| {}).1.x - 264.75).abs() < 0.01);
        assert!((after(FLYING, 1, frames, |input| input.braking = true).1.x - 2.021).abs() < 0.001);
    }
}

#[test]
fn braking_ends_at_rest() {
    assert_eq!(after(FLYING, 4, 20, |input| input.braking = true).1, Vec2::ZERO);
}

#[test]
fn particles_bounce_only_when_asked_to() {
    let (free, bounced) = (after(FLYING, 1, 10, |_| {}), after(FLYING, 1, 10, |input| input.bouncing = true));
    assert!(free.0.x > 700.0);
    assert!((bounced.0.x - (1200.0 - free.0.x)).abs() < 0.01 && bounced.1 == -free.1, "{bounced:?}");

    let far_out = (Vec2::new(-9000.0, 5000.0), Vec2::ZERO);
    assert!(after(far_out, 1, 1, |input| input.bouncing = true).0.abs().cmple(Vec2::new(600.0, 400.0)).all());
}
