//! `Timer`, beside the same rules in plain arithmetic.

use ecs::Timer;
use std::time::Duration;

#[test]
fn it_is_exact_at_every_scale() {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut nanos = move || rng.u64(..) >> rng.u32(2..64);
    for _ in 0..20_000 {
        let duration = nanos() + 1;
        let (mut once, mut repeating) =
            (Timer::once(Duration::from_nanos(duration)), Timer::repeating(Duration::from_nanos(duration)));
        let (mut total, mut rest) = (0_u64, 0);
        for delta in [nanos(), duration - 1, 1, duration, nanos()] {
            let (was_finished, times) = (total >= duration, (rest + delta) / duration);
            (total, rest) = (total.saturating_add(delta), (rest + delta) % duration);
            once.tick(Duration::from_nanos(delta));
            assert_eq!(
                (once.is_finished(), once.just_finished()),
                (total >= duration, total >= duration && !was_finished)
            );
            assert_eq!(once.remaining(), Duration::from_nanos(duration.saturating_sub(total)));

            assert_eq!(
                u64::from(repeating.tick(Duration::from_nanos(delta)).times_finished()),
                times.min(u32::MAX.into())
            );
            if times >= 1 << 49 {
                rest = repeating.elapsed().as_nanos() as u64;
            }
            assert_eq!(
                (repeating.remaining(), repeating.is_finished()),
                (Duration::from_nanos(duration - rest), times > 0)
            );
        }
    }
}

#[test]
fn no_length_and_no_end() {
    let (mut default, mut endless) = (Timer::default(), Timer::once(Duration::MAX));
    assert!(!default.is_finished() && default.tick(Duration::ZERO).just_finished() && default.fraction() == 1.0);
    assert!(!default.tick(Duration::ZERO).just_finished() && default.is_finished());
    assert_eq!(Timer::repeating(Duration::ZERO).tick(Duration::ZERO).times_finished(), u32::MAX);
    assert!(!endless.tick(Duration::from_secs(100 * 365 * 86_400)).is_finished());
    assert!(endless.tick(Duration::MAX).just_finished());
}

#[test]
fn a_new_duration_keeps_the_elapsed_time_and_a_reset_does_not() {
    let mut timer = Timer::repeating(Duration::from_secs(8));
    assert_eq!(timer.tick(Duration::from_secs(6)).fraction(), 0.75);
    timer.set_duration(Duration::from_secs(2));
    assert_eq!((timer.remaining(), timer.fraction()), (Duration::ZERO, 1.0));
    assert_eq!((timer.tick(Duration::from_secs(1)).times_finished(), timer.fraction()), (3, 0.5));
    timer.reset();
    assert_eq!(timer, Timer::repeating(Duration::from_secs(2)));
}
