//! One script on one worker: a VM, and the calls that it makes in this frame.
//!
//! A fast VM cannot tell on which line a bad value was stored. To explain an error, an instance therefore *replays* the
//! call: it makes it again in a slower VM that watches, and throws that VM away.

use super::batch::Batch;
use super::metrics::Counters;
use super::staged::{CallTarget, Staged};
use crate::call::mistakes::{Element, Failure, SilentMistake, UnfitValue};
use crate::call::signature::Call;
use crate::call::{Mode, Vm};
use crate::columns::segment::entity_at;
use crate::error::{ErrorDetail, ErrorKind, SourceLine};
use crate::host::effects::Effect;
use crate::host::link::{CallEffects, HostLink};
use crate::host::view::ScriptView;
use crate::lang::Lang;
use crate::load::program::Program;
use crate::text::describe;
use crate::value::id::likely_entity;
use crate::vm::VmFactory;
use ecs::World;
use std::sync::Arc;
use std::time::Instant;

/// How many entities the replay that looks for silent mistakes gets, since that is slow.
const WATCHED_SAMPLE: usize = 64;

/// One call of `update`.
#[derive(Clone)]
pub(crate) struct Job {
    /// Sorts a script's jobs as direct mode would have run their entities. It is the number of the first job with
    /// the same `params` and optional components, and then the job's own.
    pub order: (usize, usize),
    pub batch: Batch,
    pub call: Call,
}

/// What all the instances of a script work from in one frame.
pub(crate) struct RunInputs<'a> {
    pub world: &'a World,
    pub program: &'a Program,
    pub vms: &'a VmFactory,
    pub view: &'a Arc<ScriptView>,
    /// The calls of `init` and `frame`.
    pub setup_calls: &'a [Call],
}

/// The error of one call.
pub(crate) struct CallError {
    /// The [`Job::order`] of the call, or `None` for `init` and `frame`, which come before all jobs.
    pub order: Option<(usize, usize)>,
    pub error: ErrorDetail,
    /// Whether the cause is a NaN or an infinity that no undefined name explains.
    pub is_arithmetic: bool,
}

#[derive(Default)]
pub(crate) struct Instance {
    /// Started when it is first needed.
    vm: Option<Box<dyn Vm>>,
    pub link: Arc<HostLink>,
    pub jobs: Vec<Job>,
    /// One for each job.
    pub staged: Vec<Staged>,
    /// The effects of `init` and `frame`.
    pub setup_effects: Vec<Effect>,
    /// What ended this frame's work.
    pub failed: Option<CallError>,
    /// The first row or effect that was skipped.
    pub skipped: Option<CallError>,
    pub counters: Counters,
    /// The silent mistakes of this frame's calls.
    pub mistakes: Vec<SilentMistake>,
    /// What the last replay was for, and found. A replay is slow, and an error tends to repeat every frame.
    replayed: Option<(ReplayKey, Vec<SourceLine>)>,
}

/// What a replay was made to explain.
#[derive(PartialEq)]
enum ReplayKey {
    /// A column, and its row unless that changes nothing.
    Store(usize, Option<usize>),
    Throw(Vec<SourceLine>),
}

impl RunInputs<'_> {
    fn target<'a>(&'a self, batch: &'a Batch) -> CallTarget<'a> {
        CallTarget { world: self.world, program: self.program, batch, view: self.view }
    }

    /// Makes a call again, after `init` and `frame`, in a VM that is then thrown away. Returns the VM and how the call
    /// ended.
    fn replay(&self, mode: Mode, job: Option<(&Batch, &Call)>) -> Option<(Box<dyn Vm>, Result<(), Failure>)> {
        let link = Arc::<HostLink>::default();
        let mut vm = self.vms.load(&self.program.source, &link, mode).ok()?.vm;
        link.show(Some(Arc::clone(self.view)));
        let mut outcome = vm.begin(&self.program.signature, self.view);
        for setup_call in self.setup_calls {
            link.begin_call(setup_call.number);
            outcome = outcome.and_then(|()| vm.call_setup(setup_call));
        }
        if let Some((batch, call)) = job {
            link.begin_call(call.number);
            let run = |()| Staged::default().run(vm.as_mut(), self.target(batch), call, &mut Counters::default());
            outcome = outcome.and_then(run);
        }
        Some((vm, outcome))
    }

    /// Whether an `f32` element that looks like a rounded id was indeed given an id.
    fn stores_id(&self, job: &Job, element: Element) -> bool {
        let stored =
            self.replay(Mode::Traced(element), Some((&job.batch, &job.call))).and_then(|it| it.0.traced_number());
        stored.is_some_and(|number| f64::from(number as f32) != number && likely_entity(number, self.world).is_some())
    }
}

impl Instance {
    pub fn new(vm: Box<dyn Vm>, link: Arc<HostLink>) -> Self {
        Self { vm: Some(vm), link, ..Self::default() }
    }

    /// Makes the calls in order, up to the first that fails. Every instance runs `init` and `frame`,
    /// but their effects and prints count only in the one that `is_first`.
    pub fn run(&mut self, inputs: &RunInputs<'_>, is_first: bool) {
        let start = Instant::now();
        self.staged.resize_with(self.jobs.len(), Staged::default);
        self.link.show(Some(Arc::clone(inputs.view)));
        let mut outcome = self.begin_frame(inputs, is_first).map_err(|failure| (None, failure));
        for index in 0..self.jobs.len() {
            outcome = outcome.and_then(|()| self.run_job(index, inputs).map_err(|failure| (Some(index), failure)));
        }
        self.link.show(None);
        self.vm.iter_mut().for_each(|vm| vm.end());
        self.mistakes.extend(self.link.take_doubtful_keys().into_iter().map(SilentMistake::Key));
        match outcome {
            Ok(()) if self.skipped.is_none() => self.replayed = None,
            Ok(()) => {}
            Err((index, failure)) => {
                let failed = self.explain(failure, index, inputs);
                if failed.error.kind == ErrorKind::Memory {
                    // Only a fresh start frees what the script hoards in its globals.
                    self.vm = None;
                }
                self.failed = Some(failed);
            }
        }
        self.counters.all += start.elapsed();
    }

    fn begin_frame(&mut self, inputs: &RunInputs<'_>, is_first: bool) -> Result<(), Failure> {
        let vm = match &mut self.vm {
            Some(vm) => vm,
            slot => {
                let loaded = inputs.vms.load(&inputs.program.source, &self.link, Mode::Fast);
                // What the top level prints was reported when the script was first loaded.
                self.link.take_printed();
                slot.insert(loaded?.vm)
            }
        };
        vm.begin(&inputs.program.signature, inputs.view)?;
        self.counters.copied_in += inputs.view.others.iter().map(|others| others.bytes()).sum::<usize>();
        self.setup_effects.clear();
        if inputs.setup_calls.is_empty() {
            return Ok(());
        }
        let start = Instant::now();
        let outcome = inputs.setup_calls.iter().try_for_each(|call| {
            self.link.begin_call(call.number);
            vm.call_setup(call)
        });
        self.counters.run += start.elapsed();
        if !is_first {
            self.link.take_printed();
        }
        let CallEffects { effects, skipped } = outcome.and_then(|()| take_effects(&self.link))?;
        if is_first {
            self.note_skipped_effect(skipped, None);
            self.setup_effects = effects;
        }
        Ok(())
    }

    fn run_job(&mut self, index: usize, inputs: &RunInputs<'_>) -> Result<(), Failure> {
        let vm = self.vm.as_mut().expect("`begin_frame` has started the VM");
        let (job, staged) = (&self.jobs[index], &mut self.staged[index]);
        let target = inputs.target(&job.batch);
        self.link.begin_call(job.call.number);
        staged.run(vm.as_mut(), target, &job.call, &mut self.counters)?;
        // A replay is slow, so the first of each column speaks for the rest.
        for elements in std::mem::take(&mut staged.possible_ids).chunk_by(|a, b| a.column == b.column) {
            if inputs.stores_id(job, elements[0]) {
                elements.iter().try_for_each(|&element| staged.reject(target, element, UnfitValue::Id))?;
            }
        }
        staged.undo_skipped_rows(target);
        staged.requested = take_effects(&self.link)?;
        // A script that changes something has found its columns, whatever else it keeps in `ctx`.
        self.mistakes.extend(
            vm.mistakes().into_iter().filter(|it| !matches!(it, SilentMistake::Context(_)) || staged.is_empty()),
        );
        let (store, effect, order) = (staged.first_skipped.take(), staged.requested.skipped.take(), job.order);
        if let Some((element, value)) = store.filter(|_| self.skipped.is_none()) {
            self.skipped = Some(self.explain(Failure::Stored(element, value), Some(index), inputs));
        }
        self.note_skipped_effect(effect, Some(order));
        Ok(())
    }

    fn note_skipped_effect(&mut self, message: Option<String>, order: Option<(usize, usize)>) {
        if let Some(message) = message.filter(|_| self.skipped.is_none()) {
            self.skipped =
                Some(CallError { order, error: ErrorDetail::new(ErrorKind::BadValue, message), is_arithmetic: true });
        }
    }

    /// Some mistakes in JavaScript leave no trace, so a part of the first call is made again in a VM that watches.
    pub fn look_for_mistakes(&mut self, inputs: &RunInputs<'_>) {
        let Some(job) = self.jobs.first().filter(|_| inputs.program.source.lang == Lang::Js) else { return };
        let batch = job.batch.sample(WATCHED_SAMPLE);
        let call = Call { count: batch.count, ..job.call.clone() };
        // The real call had more rows, which the script may know by number.
        let is_real_row = |key: &str| key.parse().is_ok_and(|row| (batch.count + 1..job.batch.count).contains(&row));
        let is_real =
            |mistake: &SilentMistake| !matches!(mistake, SilentMistake::Outside { key, .. } if is_real_row(key));
        match inputs.replay(Mode::Mistakes, Some((&batch, &call))) {
            Some((vm, Ok(()))) => self.mistakes.extend(vm.mistakes().into_iter().filter(is_real)),
            // Those rows are `undefined` here.
            Some((_, Err(Failure::Stored(element, UnfitValue::Type(value))))) if value != "undefined" => {
                self.mistakes.push(SilentMistake::Converted(element, value));
            }
            _ => {}
        }
    }

    /// The effects of this frame's calls.
    pub fn effects(&self) -> impl Iterator<Item = &Effect> + Clone {
        self.setup_effects.iter().chain(self.staged.iter().flat_map(|staged| &staged.requested.effects))
    }

    /// Whether a fresh VM gives other results for the calls that this instance, its script's first, has just made.
    pub fn differs_in_fresh_vm(&self, inputs: &RunInputs<'_>) -> bool {
        let mut fresh = Self { jobs: self.jobs.clone(), ..Self::default() };
        fresh.run(inputs, true);
        match fresh.failed {
            // Filling its caches may take it past a budget.
            Some(CallError { error, .. }) => matches!(error.kind, ErrorKind::Runtime | ErrorKind::BadValue),
            None => {
                fresh.setup_effects != self.setup_effects
                    || fresh.staged.iter().zip(&self.staged).any(|(a, b)| !a.is_like(b))
            }
        }
    }

    /// Drops the counters, the prints and the notices of the last run, and keeps only `failed`.
    pub fn forget_reports(&mut self) {
        (self.skipped, self.counters, self.mistakes) = Default::default();
        self.link.take_printed();
    }

    /// Gives a failure of the job at `index` its line, its entity and a hint.
    fn explain(&mut self, failure: Failure, index: Option<usize>, inputs: &RunInputs<'_>) -> CallError {
        let (job, program) = (index.map(|index| &self.jobs[index]), inputs.program);
        let spell = |element: Element| {
            let entity =
                job.map(|job| describe(inputs.world, entity_at(inputs.world, &job.batch.segments, element.row)));
            let scalar = program.signature.columns[element.column].scalar.name();
            format!("{} ({scalar}, entity {})", program.spell(element), entity.unwrap_or_default())
        };
        let mut trace = |key: ReplayKey, find: &dyn Fn() -> Vec<SourceLine>| match &mut self.replayed {
            Some((known, trace)) if *known == key => trace.clone(),
            slot => slot.insert((key, find())).1.clone(),
        };
        let replay = |mode| inputs.replay(mode, job.map(|job| (&job.batch, &job.call)));
        let mut is_arithmetic = false;
        let mut error = match failure {
            // Luau inlines small functions, and so loses the line of their call. In both languages, a wrong store into
            // `ctx.shared` may show only after the call, when it has no line at all.
            Failure::Error(error)
                if error.kind == ErrorKind::Runtime && (program.source.lang == Lang::Lua || is_of_shared(&error)) =>
            {
                let is_same = |again: &ErrorDetail| match again.trace.first().zip(error.trace.first()) {
                    Some((a, b)) if !is_of_shared(&error) => a.is(b),
                    _ => again.message == error.message,
                };
                let found = trace(ReplayKey::Throw(error.trace.clone()), &|| match replay(Mode::Plain) {
                    Some((_, Err(Failure::Error(again)))) if is_same(&again) => again.trace,
                    _ => error.trace.clone(),
                });
                error.at(found)
            }
            Failure::Error(error) => error,
            Failure::Inexact(element, value) => {
                let message = format!(
                    "{} is {value}, which a Lua number cannot hold exactly; use `mode = \"buffer\"`",
                    spell(element)
                );
                ErrorDetail::new(ErrorKind::BadValue, message).at(self.vm.iter().flat_map(|vm| vm.blamed()))
            }
            // A bad value shows only after the call, so that is replayed in a VM that watches the element.
            Failure::Stored(element, value) => {
                let (value, advice) = value.describe();
                is_arithmetic = value.contains("NaN") || value.contains("infinite");
                let key = ReplayKey::Store(element.column, Some(element.row).filter(|_| !inputs.view.skips_bad_rows));
                let found = trace(key, &|| replay(Mode::Traced(element)).map_or(Vec::new(), |(vm, _)| vm.blamed()));
                ErrorDetail::new(ErrorKind::BadValue, format!("stored {value} in {}{advice}", spell(element))).at(found)
            }
        };
        if let Some(miss) = self
            .vm
            .as_ref()
            .and_then(|vm| vm.missing_name())
            .filter(|_| error.may_come_from_missing_name(program.source.lang))
        {
            error.message += &format!(" ({})", program.hint(&miss));
            is_arithmetic = false;
        }
        CallError { order: job.map(|job| job.order), error, is_arithmetic }
    }

    /// The bytes held in copies of columns.
    pub fn memory(&self) -> usize {
        self.vm.as_ref().map_or(0, |vm| vm.column_bytes()) + self.staged.iter().map(Staged::memory).sum::<usize>()
    }
}

fn is_of_shared(error: &ErrorDetail) -> bool {
    error.message.trim_start_matches("TypeError: ").starts_with("ctx.shared: ")
}

fn take_effects(link: &HostLink) -> Result<CallEffects, Failure> {
    link.take_effects().map_err(|message| ErrorDetail::new(ErrorKind::Runtime, message).into())
}
