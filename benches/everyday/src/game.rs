//! A running rule, and how its results are compared.

use std::time::Duration;

use bench_kit::jobs::Digest;
use bench_kit::{Contestant, contestant};

/// The length of a tick.
pub(crate) const DELTA: Duration = Duration::from_nanos(16_666_667);

/// A world with one rule.
pub trait Game {
    /// Runs the rule over all entities, and handles what it sent.
    fn tick(&mut self);

    /// Every number in the world, column by column.
    fn values(&self) -> Vec<f64>;
}

impl dyn Game {
    /// A contestant whose checksum has every bit of the values, in their order.
    pub fn contestant(self: Box<Self>) -> Box<dyn Contestant> {
        let checksum = |values: Vec<f64>| values.iter().fold(0, |sum, value| (sum, value.to_bits()).digest());
        contestant(self, |game| game.tick(), move |game| checksum(game.values()))
    }
}

/// A component that can be compared.
pub trait Part: ecs::Component + Copy {
    /// Appends its numbers.
    fn observe(&self, values: &mut Vec<f64>);
}

/// Implements [`Part`], given each type's numbers as an array.
#[macro_export]
macro_rules! parts {
    ($($Part:ty: |$part:ident| $numbers:expr;)+) => {$(
        impl $crate::Part for $Part {
            fn observe(&self, values: &mut Vec<f64>) {
                let $part = self;
                values.extend($numbers.map(f64::from));
            }
        }
    )+};
}

/// The components of an entity.
pub trait Row: ecs::Bundle + hecs::Bundle + 'static {
    /// Appends the numbers of each column.
    fn observe_ecs(world: &ecs::World, values: &mut Vec<f64>);

    /// Appends the numbers of each column.
    fn observe_hecs(world: &hecs::World, values: &mut Vec<f64>);
}

macro_rules! rows {
    ($(($($P:ident)+))+) => {$(
        impl<$($P: Part),+> Row for ($($P,)+) {
            fn observe_ecs(world: &ecs::World, values: &mut Vec<f64>) {
                $(world.query::<&$P>().iter().for_each(|part| part.observe(values));)+
            }

            fn observe_hecs(world: &hecs::World, values: &mut Vec<f64>) {
                $(world.query::<&$P>().iter().for_each(|part| part.observe(values));)+
            }
        }
    )+};
}

rows!((A)(A B)(A B C));

/// How near an advised rule's values must be to those of the rule as written.
#[derive(Clone, Copy, Debug)]
pub enum Likeness {
    /// Equal.
    Same,
    /// Each within a thousandth, or that share of its size: for other rounding.
    Close,
    /// The root mean squares within 2%: for other random numbers.
    Alike,
}

impl Likeness {
    /// Says where the values differ by too much.
    pub fn check(self, advised: &[f64], written: &[f64]) -> Result<(), String> {
        let near = |a: f64, b: f64, share: f64| (a - b).abs() <= share * b.abs().max(1.0);
        let size =
            |values: &[f64]| (values.iter().map(|value| value * value).sum::<f64>() / values.len() as f64).sqrt();
        let each = |share| advised.iter().copied().zip(written.iter().copied()).find(|&(a, b)| !near(a, b, share));
        let difference = match self {
            _ if advised.len() != written.len() => {
                return Err(format!("it has {} values, not {}", advised.len(), written.len()));
            }
            Self::Same => each(0.0),
            Self::Close => each(1e-3),
            Self::Alike => Some((size(advised), size(written))).filter(|&(a, b)| !near(a, b, 0.02)),
        };
        difference.map_or(Ok(()), |(advised, written)| Err(format!("it gives {advised}, not {written}")))
    }
}

#[cfg(test)]
mod tests {
    use super::Likeness::{Alike, Close, Same};

    #[test]
    fn each_likeness_allows_its_own_kind_of_difference() {
        let verdicts =
            |values: &[f64]| [Same, Close, Alike].map(|likeness| likeness.check(values, &[3.0, 4.0]).is_ok());
        assert_eq!(verdicts(&[3.0, 4.0]), [true; 3]);
        assert_eq!(verdicts(&[3.0, 4.001]), [false, true, true]);
        assert_eq!(verdicts(&[-4.0, 3.0]), [false, false, true]);
        for wrong in [&[3.0, 5.0][..], &[3.0, f64::NAN], &[3.0]] {
            assert_eq!(verdicts(wrong), [false; 3]);
        }
    }
}
