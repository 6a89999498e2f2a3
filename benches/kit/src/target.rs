//! What a workload's figure is held to.

/// The figure that ours is compared with, always from the same interleaved run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Baseline {
    /// The fastest peer.
    BestPeer,
    /// The fastest hand-written program.
    Limit,
    /// The contestant of this name in the same workload.
    Contestant(&'static str),
    /// Our figure in the workload of this name.
    Workload(&'static str),
}

/// A bound on our figure.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    /// Ours is at least this many times as fast.
    Faster(f64, Baseline),
    /// Ours takes at most this many times as long.
    Within(f64, Baseline),
    /// The baseline, a part of our work, takes at most this fraction of our time.
    Share(f64, Baseline),
    /// Ours is at most this many bytes per entity.
    Bytes(f64),
}

/// A target, judged.
pub(crate) struct Verdict {
    pub text: String,
    /// `None` if the baseline was not measured.
    pub met: Option<bool>,
}

impl Target {
    /// At least as fast as the best peer.
    pub const NO_SLOWER: Self = Self::Faster(1.0, Baseline::BestPeer);

    /// At least `factor` times as fast as the best peer.
    pub const fn times_best_peer(factor: f64) -> Self {
        Self::Faster(factor, Baseline::BestPeer)
    }

    pub(crate) fn baseline(self) -> Option<Baseline> {
        match self {
            Self::Faster(_, baseline) | Self::Within(_, baseline) | Self::Share(_, baseline) => Some(baseline),
            Self::Bytes(_) => None,
        }
    }

    /// `other` is the figure of the baseline.
    pub(crate) fn judge(self, ours: f64, other: Option<f64>) -> Verdict {
        let name = match self.baseline() {
            Some(Baseline::Contestant(name)) => name.to_owned(),
            Some(Baseline::Workload(name)) => format!("our `{name}`"),
            Some(Baseline::Limit) => "the limit".to_owned(),
            Some(Baseline::BestPeer) | None => "the best peer".to_owned(),
        };
        let is =
            |ratio: Option<f64>, unit: &str| ratio.map_or(String::new(), |ratio| format!(" (is {ratio:.2}{unit})"));
        let speedup = other.map(|other| other / ours);
        let (text, met) = match self {
            Self::Faster(factor, baseline) => {
                let text = match baseline {
                    // The table has a column for this ratio.
                    Baseline::BestPeer if factor == 1.0 => "no slower".to_owned(),
                    Baseline::BestPeer => format!("{factor}×"),
                    _ => format!("{factor}× {name}{}", is(speedup, "×")),
                };
                (text, speedup.map(|speedup| speedup >= factor))
            }
            Self::Within(factor, _) => {
                let slowdown = speedup.map(f64::recip);
                let text = format!("at most {factor}× {name}{}", is(slowdown, "×"));
                (text, slowdown.map(|slowdown| slowdown <= factor))
            }
            Self::Share(share, _) => {
                let percent = speedup.map(|part| part * 100.0);
                let text = format!("{name} under {:.0}%{}", share * 100.0, is(percent, "%"));
                (text, speedup.map(|part| part <= share))
            }
            Self::Bytes(bytes) => (format!("at most {bytes} B"), Some(ours <= bytes)),
        };
        Verdict { text, met }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_target_points_the_right_way() {
        let met = |target: Target, ours, other| target.judge(ours, Some(other)).met;
        let limit = Baseline::Limit;
        assert_eq!(met(Target::Faster(3.0, limit), 1.0, 3.1), Some(true));
        assert_eq!(met(Target::Faster(3.0, limit), 1.0, 2.9), Some(false));
        assert_eq!(met(Target::Within(2.0, limit), 1.9, 1.0), Some(true));
        assert_eq!(met(Target::Within(2.0, limit), 2.1, 1.0), Some(false));
        assert_eq!(met(Target::Share(0.03, limit), 100.0, 2.0), Some(true));
        assert_eq!(met(Target::Share(0.03, limit), 100.0, 4.0), Some(false));
        assert_eq!(met(Target::Bytes(32.5), 32.0, 1.0), Some(true));
        assert_eq!(met(Target::Bytes(32.5), 33.0, 99.0), Some(false));
    }

    #[test]
    fn a_target_without_its_baseline_is_not_judged() {
        assert_eq!(Target::NO_SLOWER.judge(1.0, None).met, None);
    }
}
