//! One way of doing a job, and how to build it.

use std::time::{Duration, Instant};

/// A vector level, from narrowest to widest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Simd {
    /// What the compilation target guarantees.
    Baseline,
    /// 256 bits.
    Avx2,
    /// 512 bits.
    Avx512,
}

impl Simd {
    /// The widest level of this CPU.
    pub fn detect() -> Self {
        #[cfg(target_arch = "x86_64")]
        {
            use std::is_x86_feature_detected as has;
            if has!("avx512f") && has!("avx512bw") && has!("avx512dq") && has!("avx512vl") {
                return Self::Avx512;
            }
            if has!("avx2") {
                return Self::Avx2;
            }
        }
        Self::Baseline
    }
}

/// What a contestant is built for.
#[derive(Clone, Copy, Debug)]
pub struct Setup {
    /// The size of the job. The quick test and the scale mode change it.
    pub entities: usize,
    /// How many threads may work.
    pub threads: usize,
    /// The widest vector level that `ecs` and the hand-written loops may use.
    pub simd: Simd,
    /// How many archetypes the entities are spread over.
    pub archetypes: usize,
    /// How many further archetypes the world holds, which the job does not touch.
    pub idle_archetypes: usize,
}

impl Setup {
    /// One thread and one archetype, at this CPU's widest level.
    pub fn new(entities: usize) -> Self {
        Self { entities, threads: 1, simd: Simd::detect(), archetypes: 1, idle_archetypes: 0 }
    }
}

/// A job, set up and ready to run. Make one with [`contestant`] or [`prepared_contestant`].
pub trait Contestant {
    /// Does the job `steps` times, and returns how long that took.
    fn time(&mut self, steps: u64) -> Duration;

    /// A digest of the results so far, equal for all contestants after as many steps.
    fn checksum(&mut self) -> u64;
}

struct Closures<S, P, F, C> {
    state: S,
    prepare: Option<P>,
    step: F,
    checksum: C,
}

impl<S, P, F, C> Closures<S, P, F, C>
where
    F: FnMut(&mut S),
{
    // Never inlined, so that the optimiser cannot merge one step with the next.
    #[inline(never)]
    fn step(&mut self) {
        (self.step)(std::hint::black_box(&mut self.state));
    }

    fn time_back_to_back(&mut self, steps: u64) -> Duration {
        let start = Instant::now();
        (0..steps).for_each(|_| self.step());
        start.elapsed()
    }
}

impl<S, P, F, C> Contestant for Closures<S, P, F, C>
where
    P: FnMut(&mut S),
    F: FnMut(&mut S),
    C: FnMut(&mut S) -> u64,
{
    fn time(&mut self, steps: u64) -> Duration {
        if self.prepare.is_none() {
            return self.time_back_to_back(steps);
        }
        let mut total = Duration::ZERO;
        for _ in 0..steps {
            if let Some(prepare) = &mut self.prepare {
                prepare(&mut self.state);
            }
            total += self.time_back_to_back(1);
        }
        total
    }

    fn checksum(&mut self) -> u64 {
        (self.checksum)(&mut self.state)
    }
}

/// A contestant whose `step` on `state` is what gets timed.
pub fn contestant<S: 'static>(
    state: S,
    step: impl FnMut(&mut S) + 'static,
    checksum: impl FnMut(&mut S) -> u64 + 'static,
) -> Box<dyn Contestant> {
    let prepare = None::<fn(&mut S)>;
    Box::new(Closures { state, prepare, step, checksum })
}

/// Like [`contestant`], with work before each step that is not timed.
pub fn prepared_contestant<S: 'static>(
    state: S,
    prepare: impl FnMut(&mut S) + 'static,
    step: impl FnMut(&mut S) + 'static,
    checksum: impl FnMut(&mut S) -> u64 + 'static,
) -> Box<dyn Contestant> {
    let prepare = Some(prepare);
    Box::new(Closures { state, prepare, step, checksum })
}

/// Where a contestant's figure goes in the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The figure that targets judge; one per workload.
    Ours,
    /// Another library. The fastest is the best peer.
    Peer,
    /// A peer in the program that `--native` names. The fastest is shown, and no target judges it.
    Native,
    /// A hand-written program. The fastest is the limit.
    Limit,
    /// Listed under the table, and there for a target to name.
    Reference,
}

/// A contestant that is yet to be built.
pub struct Entry {
    pub(crate) role: Role,
    pub(crate) name: &'static str,
    pub(crate) checked: bool,
    pub(crate) build: Box<dyn Fn(Setup) -> Box<dyn Contestant>>,
}

impl Entry {
    /// `name` must be unique within the workload.
    pub fn new(role: Role, name: &'static str, build: impl Fn(Setup) -> Box<dyn Contestant> + 'static) -> Self {
        Self { role, name, checked: true, build: Box::new(build) }
    }

    /// Exempts a contestant that does only a part of the job from the checksum.
    pub fn partial(mut self) -> Self {
        assert_eq!(self.role, Role::Reference, "only a reference may skip work");
        self.checked = false;
        self
    }

    /// The name it goes by in reports.
    pub fn name(&self) -> &'static str {
        self.name
    }
}
