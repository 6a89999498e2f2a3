//! A row of the table: a job at one size, its contestants and its targets.

use crate::{Contestant, Entry, Role, Setup, Simd, Target};

/// What a workload's figure is, and how it should change with the number of entities.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cost {
    /// Time, in proportion to the entities.
    PerEntity,
    /// Time, the same however many entities there are.
    PerStep,
    /// Resident bytes per entity, once the contestant is built.
    Memory,
}

/// A row of the table.
///
/// ```
/// use bench_kit::{Baseline, Role, Setup, Target, Workload, contestant};
///
/// let count_by = |stride: usize| move |setup: Setup| {
///     let step = move |total: &mut usize| (0..setup.entities / stride).for_each(|_| *total += stride);
///     contestant(0, step, |total| *total as u64)
/// };
/// let workload = Workload::new("count/1k", 1_000)
///     .ours(count_by(10))
///     .with(Role::Reference, "by ones", count_by(1))
///     .target(Target::Faster(2.0, Baseline::Contestant("by ones")));
/// bench_kit::verify(&workload).unwrap();
/// ```
pub struct Workload {
    pub(crate) name: &'static str,
    pub(crate) setup: Setup,
    pub(crate) entries: Vec<Entry>,
    targets: Vec<(Option<Simd>, Target)>,
    pub(crate) cost: Cost,
    pub(crate) sample_steps: u64,
    pub(crate) warm_up: u64,
    pub(crate) lifespan: u64,
    pub(crate) spreadable: bool,
    pub(crate) is_scaled: bool,
}

impl Workload {
    /// A workload on one thread and one archetype, whose time follows its entities.
    pub fn new(name: &'static str, entities: usize) -> Self {
        Self {
            name,
            setup: Setup::new(entities),
            entries: Vec::new(),
            targets: Vec::new(),
            cost: Cost::PerEntity,
            sample_steps: 1,
            warm_up: 0,
            lifespan: u64::MAX,
            spreadable: false,
            is_scaled: true,
        }
    }

    /// Adds the contestant that the targets judge.
    pub fn ours(self, build: impl Fn(Setup) -> Box<dyn Contestant> + 'static) -> Self {
        self.with(Role::Ours, "ecs", build)
    }

    /// Adds a contestant.
    pub fn with(self, role: Role, name: &'static str, build: impl Fn(Setup) -> Box<dyn Contestant> + 'static) -> Self {
        self.against([Entry::new(role, name, build)])
    }

    /// Adds several contestants.
    pub fn against(mut self, entries: impl IntoIterator<Item = Entry>) -> Self {
        self.entries.extend(entries);
        self
    }

    /// Adds a target.
    pub fn target(mut self, target: Target) -> Self {
        self.targets.push((None, target));
        self
    }

    /// Adds a target that holds at one vector level only.
    pub fn target_at(mut self, simd: Simd, target: Target) -> Self {
        self.targets.push((Some(simd), target));
        self
    }

    /// Sets [`Setup::threads`].
    pub fn threads(mut self, threads: usize) -> Self {
        self.setup.threads = threads;
        self
    }

    /// Sets [`Setup::archetypes`].
    pub fn archetypes(mut self, archetypes: usize) -> Self {
        self.setup.archetypes = archetypes;
        self
    }

    /// Sets what is measured.
    pub fn cost(mut self, cost: Cost) -> Self {
        self.cost = cost;
        self
    }

    /// Makes each sample the mean of at least so many steps, for a job whose steps differ in cost.
    pub fn sample_steps(mut self, steps: u64) -> Self {
        self.sample_steps = steps;
        self
    }

    /// Gives each contestant so many steps before it is checked or timed.
    pub fn warm_up(mut self, steps: u64) -> Self {
        self.warm_up = steps;
        self
    }

    /// Rebuilds a contestant after so many steps, for a job that turns into another as it runs.
    pub fn lifespan(mut self, steps: u64) -> Self {
        self.lifespan = steps;
        self
    }

    /// Lets the scale mode spread our entities over 10,000 archetypes.
    pub fn spreadable(mut self) -> Self {
        self.spreadable = true;
        self
    }

    /// Keeps it out of the scale mode: ten times the size would be another job, or another row has the same one.
    pub fn unscaled(mut self) -> Self {
        self.is_scaled = false;
        self
    }

    /// The name of the row.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Whether the figure is a time.
    pub fn is_timed(&self) -> bool {
        self.cost != Cost::Memory
    }

    /// All contestants.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The same workload with at most `entities`, for tests.
    pub fn shrunk(mut self, entities: usize) -> Self {
        self.setup.entities = self.setup.entities.min(entities);
        self
    }

    pub(crate) fn first(&self, role: Role) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.role == role)
    }

    /// The targets that hold at the vector level in use.
    pub(crate) fn targets(&self) -> impl Iterator<Item = Target> {
        let applies = |level: Option<Simd>| level.is_none_or(|level| level == self.setup.simd);
        self.targets.iter().filter(move |(level, _)| applies(*level)).map(|(_, target)| *target)
    }
}
