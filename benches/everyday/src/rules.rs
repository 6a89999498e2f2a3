//! The rows of the table.

use std::cell::OnceCell;

use bench_kit::{ADVISED, Entry, ON_TRANSFORM, Role, Setup, Workload};
use everyday::on_transform::Port;
use everyday::parts::Player;
use everyday::{Dice, Game, Likeness, on_ecs};

use crate::advised::{self, Advise};
use crate::written;

const ENTITIES: usize = 20_000;
const WARM_UP: u64 = 120;
/// A minute. Much later the chasers have arrived and the scales are subnormal.
const LIFESPAN: u64 = 3_600;
/// So that no contestant is judged by a quiet tick.
const SAMPLE_STEPS: u64 = 4;

type Build = fn(Setup) -> Box<dyn Game>;

/// Every rule, with our side as written, as advised, or both. The systems of a set that is left out are not compiled.
pub fn all<const AS_WRITTEN: bool, const AS_ADVISED: bool>() -> Vec<Workload> {
    macro_rules! rules {
        ($($name:ident $(: $likeness:ident)? $(+ $ported:ident)?,)+) => {
            vec![$({
                let hecs: Build = written::$name::on_hecs;
                let mut rule = rule(stringify!($name), hecs);
                if const { AS_WRITTEN || <[&str]>::is_empty(&[$(stringify!($likeness))?]) } {
                    rule = rule.ours(|setup| {
                        let rows = Dice::rows(setup.entities, written::$name::row);
                        on_ecs::game(setup, Player::TRANSFORM, rows, written::$name::$name).contestant()
                    });
                }
                $(if const { AS_WRITTEN } {
                    rule = rule.against([twin(ON_TRANSFORM, stringify!($name), hecs, Likeness::$ported, |setup| {
                        let rows = Dice::rows(setup.entities, written::$name::row).map(Port::ported);
                        on_ecs::game(setup, Player::TRANSFORM.ported(), rows, written::$name::on_transform::$name)
                    })]);
                })?
                $(if AS_ADVISED {
                    rule = rule.against([twin(ADVISED, stringify!($name), hecs, Likeness::$likeness, |setup| {
                        let rows = Dice::rows(setup.entities, written::$name::row).map(Advise::advised);
                        on_ecs::game(setup, Player::TRANSFORM.advised(), rows, advised::$name)
                    })]);
                })?
                rule
            }),+]
        };
    }
    // A likeness says that `advised` has a twin of that name. Any other rule is in both sets as it was written.
    // One after a `+` is that of the rule as written on `ecs::transform`.
    rules! {
        translate: Same + Same,
        shrink: Same + Same,
        bounce: Same + Same,
        spin: Close + Close,
        fly_forward: Close + Close,
        fall,
        drag: Close,
        orbit: Close + Same,
        wrap_screen: Same,
        random_walk: Alike,
        float_sum: Same,
        chase: Same + Same,
        flee + Same,
        face_target: Close,
        steer,
        follow,
        state_machine: Same,
        grid_cell: Same,
        regenerate,
        poison,
        look_up_table: Same,
        cooldown: Same,
        rare_despawn,
        rare_event,
        frequent_event,
        animate_sprite: Same,
        cull: Same + Same,
        bob: Close + Same,
        fade: Same,
        attenuate: Close,
        other_crate: Same,
    }
}

fn rule(name: &'static str, hecs: Build) -> Workload {
    let rule = Workload::new(name, ENTITIES).warm_up(WARM_UP).lifespan(LIFESPAN).sample_steps(SAMPLE_STEPS);
    rule.with(Role::Peer, "hecs", move |setup| hecs(setup).contestant())
}

/// A twin's bits may differ, so it is held to its likeness in place of the checksum.
fn twin(name: &'static str, rule: &'static str, hecs: Build, likeness: Likeness, twin: Build) -> Entry {
    let checked = OnceCell::new();
    let build = move |setup| {
        checked.get_or_init(|| {
            let [twin, written] = [twin, hecs].map(|build| {
                let mut game = build(setup);
                (0..WARM_UP).for_each(|_| game.tick());
                game.values()
            });
            likeness.check(&twin, &written).unwrap_or_else(|why| panic!("`{rule}` of {name} is wrong: {why}"));
        });
        twin(setup).contestant()
    };
    Entry::new(Role::Reference, name, build).partial()
}
