//! Random numbers that are a function of who asks, so that they need no state.

use super::lend::lend;
use crate::param::hoist::Shared;
use crate::param::site::{Call, Site};
use crate::param::state::{Obstacle, Setup, Start, State};
use crate::param::steps::{Param, Sealed, same_for_all_lanes};
use crate::rules::term::Term;
use crate::storage::resources::Resource;
use crate::type_info::{TypeInfo, TypeKey};
use crate::types::clones::{Cloner, Clones};
use crate::types::looks::Looks;
use std::fmt;
use std::ops::{Range, RangeInclusive};
use std::ptr::NonNull;

/// The resource that chooses the numbers of every [`Random`]. Without it, the seed is 0.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct Seed(pub u64);

impl Resource for Seed {
    const KEY: TypeKey = TypeKey::new("Seed", "ecs::Seed");
    const CLONE: Cloner<Self> = Clones::COPY;
    const LOOKS: Looks<Self> = Looks::DEBUG;
}

/// Random numbers for one call. It stores nothing for an entity, so its loop can still use threads and vectors.
/// A loaded world draws what the original would have, and a pause changes no number. It is not for secrets.
///
/// A number is a function of the [`Seed`], the number of the system's run, its module, name and number among its
/// namesakes, which of its `Random`s this is, the visited entity or pair, and how many this call has drawn.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Heading(f32);
/// #[system]
/// fn wander(heading: &mut Heading, mut random: Random) {
///     if random.chance(0.1) {
///         heading.0 += random.range(-0.5..0.5);
///     }
/// }
/// ```
pub struct Random {
    /// Differs for each entity of a run.
    caller: u32,
    /// Moves on with each draw.
    draw: u32,
}

/// 2^32 divided by the golden ratio, whose multiples spread evenly.
const STEP: u32 = 0x9e37_79b9;

/// A permutation in which each bit affects all others. It uses only operations that every vector level has.
#[inline(always)]
fn mix(mut bits: u32) -> u32 {
    bits = (bits ^ bits >> 16).wrapping_mul(0x21f0_aaad);
    bits = (bits ^ bits >> 15).wrapping_mul(0x735a_2d97);
    bits ^ bits >> 15
}

/// Folds a number into a hash.
pub(crate) fn absorb(hash: u64, number: u64) -> u64 {
    let mut bits = hash.wrapping_add(0x9e37_79b9_7f4a_7c15) ^ number;
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

impl Random {
    /// For the entity in a slot, or for its pair with the one in another.
    #[inline(always)]
    fn new(key: u64, slot: u32, target: Option<u32>) -> Self {
        let source = mix(slot.wrapping_mul(STEP) ^ key as u32);
        let caller = target.map_or(source, |target| mix(source.wrapping_add(target.wrapping_mul(STEP))));
        Self { caller, draw: (key >> 32) as u32 }
    }

    /// Any 32 bits.
    #[inline(always)]
    pub fn u32(&mut self) -> u32 {
        self.draw = self.draw.wrapping_add(STEP);
        // The sum keeps it from being a permutation, in which no two entities would ever draw the same.
        mix(self.caller ^ mix(self.draw)).wrapping_add(self.caller)
    }

    /// From 0 up to, but not including, 1.
    #[inline(always)]
    pub fn f32(&mut self) -> f32 {
        (self.u32() >> 8) as i32 as f32 / (1 << 24) as f32
    }

    /// True with the probability `p`: never for 0 or less, and always for 1 or more.
    #[inline(always)]
    pub fn chance(&mut self, p: f32) -> bool {
        self.f32() < p
    }

    /// An integer or an `f32` within `a..b` or `a..=b`. An empty range gives `a`, since a way to panic would keep
    /// the loop from vectorising.
    #[inline(always)]
    pub fn range<T: Draw>(&mut self, range: impl Bounds<T>) -> T {
        let (start, end, is_inclusive) = range.bounds();
        T::between(self, start, end, is_inclusive)
    }

    /// From 0 to `most`. The odds of two results differ by one part in 65,536 at most, below 2^48.
    #[inline(always)]
    fn up_to(&mut self, most: u64) -> u64 {
        let high = u64::from(self.u32());
        if most < 1 << 16 {
            return (high * (most + 1)) >> 32;
        }
        let low = u64::from(self.u32());
        if most < 1 << 32 {
            return (high * (most + 1) + ((low * (most + 1)) >> 32)) >> 32;
        }
        ((u128::from(high << 32 | low) * (u128::from(most) + 1)) >> 64) as u64
    }
}

impl fmt::Debug for Random {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Random").finish_non_exhaustive()
    }
}

#[diagnostic::on_unimplemented(message = "`range` takes `a..b` or `a..=b`, not `{Self}`")]
pub trait Bounds<T> {
    /// The start, the end, and whether that is included.
    fn bounds(self) -> (T, T, bool);
}

impl<T> Bounds<T> for Range<T> {
    #[inline(always)]
    fn bounds(self) -> (T, T, bool) {
        (self.start, self.end, false)
    }
}

impl<T: Copy> Bounds<T> for RangeInclusive<T> {
    #[inline(always)]
    fn bounds(self) -> (T, T, bool) {
        (*self.start(), *self.end(), true)
    }
}

#[diagnostic::on_unimplemented(message = "`range` draws integers and `f32`, not `{Self}`")]
pub trait Draw {
    fn between(random: &mut Random, start: Self, end: Self, is_inclusive: bool) -> Self;
}

impl Draw for f32 {
    #[inline(always)]
    fn between(random: &mut Random, start: f32, end: f32, is_inclusive: bool) -> f32 {
        // In halves, so that the width of a huge range does not overflow.
        let half = (end * 0.5 - start * 0.5) * random.f32();
        let drawn = start + half + half;
        // Rounding can reach the end.
        if drawn >= start && (drawn < end || (is_inclusive && drawn == end)) { drawn } else { start }
    }
}

macro_rules! draw_integers {
    ($($Integer:ty)*) => {$(
        impl Draw for $Integer {
            #[inline(always)]
            fn between(random: &mut Random, start: Self, end: Self, is_inclusive: bool) -> Self {
                let most = if start < end { end.abs_diff(start) as u64 - u64::from(!is_inclusive) } else { 0 };
                start.wrapping_add(random.up_to(most) as Self)
            }
        }
    )*};
}
draw_integers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

pub struct RandomState {
    identity: u64,
    /// For this run.
    key: u64,
}

impl RandomState {
    pub(super) fn new(setup: &mut Setup<'_>) -> Self {
        setup.world.count_runs(setup.reader, setup.identity);
        setup.identity = absorb(setup.identity, 0);
        Self { identity: setup.identity, key: 0 }
    }
}

impl State for RandomState {
    #[inline]
    fn begin(&mut self, start: &mut Start<'_>) -> Result<(), Obstacle> {
        let seed = start.world.get_resource::<Seed>().map_or(0, |seed| seed.0);
        self.key = absorb(absorb(self.identity, seed), start.reader.runs().wrapping_add(1));
        Ok(())
    }
}

lend! {
    // SAFETY: it reads only the slots of the rows, and its item borrows nothing.
    unsafe impl [] Random => Self, Term::Random(&[TypeInfo::resource::<Seed>()]);
    init |setup| -> RandomState { RandomState::new(setup) }
    open |_, site| -> Shared<[u32]> {
        // A service visits no entity, and none has the last slot.
        Shared(NonNull::from(site.table.map_or(&[u32::MAX][..], |table| &table.slots()[site.rows.start..])))
    }
    type Context = u64;
    type Held = (u64, u32);

    #[inline(always)]
    unsafe fn context(state: &RandomState, _: &Site<'_>) -> u64 {
        state.key
    }

    #[inline(always)]
    unsafe fn hold(slots: Self::Base, key: &mut u64, call: Call) -> Self::Held {
        // SAFETY: the row is in use, and a service's call has the offset 0.
        (*key, unsafe { slots.0.cast::<u32>().add(call.offset).read() })
    }

    #[inline(always)]
    unsafe fn item(&mut (key, slot): &mut Self::Held, call: Call) -> Self {
        match call.ends {
            Some([source, target]) => Self::new(key, source, Some(target)),
            None => Self::new(key, slot, None),
        }
    }
}
