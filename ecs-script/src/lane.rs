//! A worker's share of one script: a VM, and the calls that it makes this frame.

use crate::Lang;
use crate::batch::{Batch, Staged, Subject};
use crate::columns::entity_at;
use crate::effects::Effect;
use crate::error::{ErrorKind, Fault, Place, describe};
use crate::metrics::Tally;
use crate::port::{Made, Port, Scenery};
use crate::program::Program;
use crate::value::likely_entity;
use crate::vm::{self, Budget, Call, Cell, Failure, Misfit, Mode, Slip, Vm};
use ecs::World;
use std::sync::Arc;
use std::time::Instant;

/// The entities in the call that looks for slips, which is slow.
const REHEARSED: usize = 64;

/// One call of `update`.
#[derive(Clone)]
pub(crate) struct Job {
    /// Its place among all the calls of its script this frame: the first chunk of the call that direct mode
    /// would have made, and its own.
    pub place: (usize, usize),
    pub batch: Batch,
    pub call: Call,
}

/// What all the lanes of a script work from in one frame.
pub(crate) struct Task<'a> {
    pub world: &'a World,
    pub program: &'a Program,
    pub budget: &'a Arc<Budget>,
    pub scenery: &'a Arc<Scenery>,
    /// The calls of `init` and `frame`.
    pub openings: &'a [Call],
}

/// A fault, and the place of its job, or `None` for one before all jobs.
pub(crate) struct Mishap {
    pub place: Option<(usize, usize)>,
    pub fault: Fault,
    /// A NaN or an infinity that no undefined name explains.
    pub is_arithmetic: bool,
}

#[derive(Default)]
pub(crate) struct Lane {
    /// Started when it is first needed.
    vm: Option<Box<dyn Vm>>,
    pub port: Arc<Port>,
    pub jobs: Vec<Job>,
    /// One for each job.
    pub staged: Vec<Staged>,
    /// The effects of `init` and `frame`.
    pub opened: Vec<Effect>,
    /// What ended this frame's work.
    pub failed: Option<Mishap>,
    /// The first row or effect that was skipped.
    pub skipped: Option<Mishap>,
    pub tally: Tally,
    /// What this frame's calls have shown.
    pub slips: Vec<Slip>,
    /// What the last replay was for, and found. A replay is slow, and a fault tends to repeat every frame.
    replayed: Option<(Clue, Vec<Place>)>,
}

#[derive(PartialEq)]
enum Clue {
    /// A column, and its row unless that changes nothing.
    Store(usize, Option<usize>),
    Throw(Vec<Place>),
}

impl Task<'_> {
    fn subject<'a>(&'a self, batch: &'a Batch) -> Subject<'a> {
        Subject { world: self.world, program: self.program, batch, skips_bad_rows: self.scenery.skips_bad_rows }
    }

    /// Makes a call again, after the openings, in a VM that is then thrown away. Returns the VM and how the call ended.
    fn replay(&self, mode: Mode, job: Option<(&Batch, &Call)>) -> Option<(Box<dyn Vm>, Result<(), Failure>)> {
        let port = Arc::default();
        let mut vm = vm::load(&self.program.source, self.budget, &port, mode).ok()?.vm;
        port.show(Some(Arc::clone(self.scenery)));
        let mut outcome = vm.begin(&self.program.signature, self.scenery);
        for opening in self.openings {
            outcome = outcome.and_then(|()| vm.open(opening));
        }
        if let Some((batch, call)) = job {
            let run = |()| Staged::default().run(vm.as_mut(), self.subject(batch), call, &mut Tally::default());
            outcome = outcome.and_then(run);
        }
        Some((vm, outcome))
    }

    /// Whether a call stores an id in a cell that holds what may be a rounded one.
    fn stores_id(&self, job: &Job, cell: Cell) -> bool {
        let stored = self.replay(Mode::Traced(cell), Some((&job.batch, &job.call))).and_then(|it| it.0.traced_number());
        stored.is_some_and(|number| f64::from(number as f32) != number && likely_entity(number, self.world).is_some())
    }
}

impl Lane {
    pub fn new(vm: Box<dyn Vm>, port: Arc<Port>) -> Self {
        Self { vm: Some(vm), port, ..Self::default() }
    }

    /// Makes the calls in order, up to the first that fails. Only the script's first lane is heard in the openings.
    pub fn run(&mut self, task: &Task<'_>, is_first: bool) {
        let start = Instant::now();
        self.staged.resize_with(self.jobs.len(), Staged::default);
        self.port.show(Some(Arc::clone(task.scenery)));
        let mut outcome = self.open(task, is_first).map_err(|failure| (None, failure));
        for index in 0..self.jobs.len() {
            outcome = outcome.and_then(|()| self.run_job(index, task).map_err(|failure| (Some(index), failure)));
        }
        self.port.show(None);
        self.slips.extend(self.port.take_doubtful_keys().into_iter().map(Slip::Key));
        match outcome {
            Ok(()) if self.skipped.is_none() => self.replayed = None,
            Ok(()) => {}
            Err((index, failure)) => {
                let mishap = self.explain(failure, index, task);
                if mishap.fault.kind == ErrorKind::Memory {
                    // Only a fresh start frees what the script hoards in its globals.
                    self.vm = None;
                }
                self.failed = Some(mishap);
            }
        }
        self.tally.all += start.elapsed();
    }

    fn open(&mut self, task: &Task<'_>, is_first: bool) -> Result<(), Failure> {
        let vm = match &mut self.vm {
            Some(vm) => vm,
            slot => {
                let loaded = vm::load(&task.program.source, task.budget, &self.port, Mode::Fast);
                // The top level has had its say when the script was first loaded.
                self.port.take_printed();
                slot.insert(loaded?.vm)
            }
        };
        vm.begin(&task.program.signature, task.scenery)?;
        self.tally.copied_in += task.scenery.others.iter().map(|others| others.bytes()).sum::<usize>();
        self.opened.clear();
        if task.openings.is_empty() {
            return Ok(());
        }
        let start = Instant::now();
        let outcome = task.openings.iter().try_for_each(|call| vm.open(call));
        self.tally.run += start.elapsed();
        if !is_first {
            self.port.take_printed();
        }
        let Made { effects, skipped } = outcome.and_then(|()| take_effects(&self.port))?;
        if is_first {
            self.note_skipped_effect(skipped, None);
            self.opened = effects;
        }
        Ok(())
    }

    fn run_job(&mut self, index: usize, task: &Task<'_>) -> Result<(), Failure> {
        let vm = self.vm.as_mut().expect("the frame has been opened");
        let (job, staged) = (&self.jobs[index], &mut self.staged[index]);
        let subject = task.subject(&job.batch);
        staged.run(vm.as_mut(), subject, &job.call, &mut self.tally)?;
        // A replay is slow, so the first of each column speaks for the rest.
        for cells in std::mem::take(&mut staged.possible_ids).chunk_by(|a, b| a.column == b.column) {
            if task.stores_id(job, cells[0]) {
                cells.iter().try_for_each(|&cell| staged.reject(subject, cell, Misfit::Id))?;
            }
        }
        staged.undo_skipped_rows(subject);
        staged.made = take_effects(&self.port)?;
        // A script that changes something has found its columns, whatever else it keeps in `ctx`.
        self.slips.extend(vm.slips().into_iter().filter(|it| !matches!(it, Slip::Context(_)) || staged.is_empty()));
        let (store, effect, place) = (staged.first_skipped.take(), staged.made.skipped.take(), job.place);
        if let Some((cell, value)) = store.filter(|_| self.skipped.is_none()) {
            self.skipped = Some(self.explain(Failure::Stored(cell, value), Some(index), task));
        }
        self.note_skipped_effect(effect, Some(place));
        Ok(())
    }

    fn note_skipped_effect(&mut self, message: Option<String>, place: Option<(usize, usize)>) {
        if let Some(message) = message.filter(|_| self.skipped.is_none()) {
            self.skipped = Some(Mishap { place, fault: Fault::new(ErrorKind::BadValue, message), is_arithmetic: true });
        }
    }

    /// Some JavaScript slips leave no trace, so a part of the first call is made again in a VM that watches.
    pub fn rehearse(&mut self, task: &Task<'_>) {
        let Some(job) = self.jobs.first().filter(|_| task.program.source.lang == Lang::Js) else { return };
        let batch = job.batch.sample(REHEARSED);
        let call = Call { count: batch.count, ..job.call.clone() };
        // The real call had more rows, which the script may know by number.
        let is_real_row = |key: &str| key.parse().is_ok_and(|row| (batch.count + 1..job.batch.count).contains(&row));
        let is_real = |slip: &Slip| !matches!(slip, Slip::Outside { key, .. } if is_real_row(key));
        match task.replay(Mode::Slips, Some((&batch, &call))) {
            Some((vm, Ok(()))) => self.slips.extend(vm.slips().into_iter().filter(is_real)),
            // Those rows are `undefined` here.
            Some((_, Err(Failure::Stored(cell, Misfit::Type(value))))) if value != "undefined" => {
                self.slips.push(Slip::Converted(cell, value));
            }
            _ => {}
        }
    }

    /// The effects of this frame's calls.
    pub fn effects(&self) -> impl Iterator<Item = &Effect> + Clone {
        self.opened.iter().chain(self.staged.iter().flat_map(|staged| &staged.made.effects))
    }

    /// Whether a fresh VM gives other results for the calls that this lane, its script's first, has just made.
    pub fn differs_in_fresh_vm(&self, task: &Task<'_>) -> bool {
        let mut fresh = Self { jobs: self.jobs.clone(), ..Self::default() };
        fresh.run(task, true);
        match fresh.failed {
            // Filling its caches may take it past a budget.
            Some(Mishap { fault, .. }) => matches!(fault.kind, ErrorKind::Runtime | ErrorKind::BadValue),
            None => fresh.opened != self.opened || fresh.staged.iter().zip(&self.staged).any(|(a, b)| !a.is_like(b)),
        }
    }

    /// Drops what the last run has to tell, but for a failure.
    pub fn forget_reports(&mut self) {
        (self.skipped, self.tally, self.slips) = Default::default();
        self.port.take_printed();
    }

    fn explain(&mut self, failure: Failure, index: Option<usize>, task: &Task<'_>) -> Mishap {
        let (job, program) = (index.map(|index| &self.jobs[index]), task.program);
        let spell = |cell: Cell| {
            let entity = job.map(|job| describe(task.world, entity_at(task.world, &job.batch.runs, cell.row)));
            let scalar = program.columns[cell.column].scalar().name();
            format!("{} ({scalar}, entity {})", program.spell(cell), entity.unwrap_or_default())
        };
        let mut trace = |clue: Clue, find: &dyn Fn() -> Vec<Place>| match &mut self.replayed {
            Some((known, trace)) if *known == clue => trace.clone(),
            slot => slot.insert((clue, find())).1.clone(),
        };
        let replay = |mode| task.replay(mode, job.map(|job| (&job.batch, &job.call)));
        let mut is_arithmetic = false;
        let mut fault = match failure {
            // Luau inlines small functions, and so loses the line of their call. A wrong store into `ctx.shared`
            // shows only after the call, and has no line at all.
            Failure::Fault(fault) if fault.kind == ErrorKind::Runtime && program.source.lang == Lang::Lua => {
                let is_same = |again: &Fault| match again.trace.first().zip(fault.trace.first()) {
                    Some((a, b)) => a.is(b),
                    None => again.message == fault.message,
                };
                let found = trace(Clue::Throw(fault.trace.clone()), &|| match replay(Mode::Plain) {
                    Some((_, Err(Failure::Fault(again)))) if is_same(&again) => again.trace,
                    _ => fault.trace.clone(),
                });
                fault.at(found)
            }
            Failure::Fault(fault) => fault,
            Failure::Inexact(cell, value) => {
                let message = format!(
                    "{} is {value}, which a Lua number cannot hold exactly; use `mode = \"buffer\"`",
                    spell(cell)
                );
                Fault::new(ErrorKind::BadValue, message).at(self.vm.iter().flat_map(|vm| vm.blamed()))
            }
            // A bad value shows only after the call, so that is replayed in a VM that watches the cell.
            Failure::Stored(cell, value) => {
                let (value, advice) = value.describe();
                is_arithmetic = value.contains("NaN") || value.contains("infinite");
                let clue = Clue::Store(cell.column, Some(cell.row).filter(|_| !task.scenery.skips_bad_rows));
                let found = trace(clue, &|| replay(Mode::Traced(cell)).map_or(Vec::new(), |(vm, _)| vm.blamed()));
                Fault::new(ErrorKind::BadValue, format!("stored {value} in {}{advice}", spell(cell))).at(found)
            }
        };
        if let Some(miss) =
            self.vm.as_ref().and_then(|vm| vm.miss()).filter(|_| fault.may_follow_a_miss(program.source.lang))
        {
            fault.message += &format!(" ({})", program.hint(&miss));
            is_arithmetic = false;
        }
        Mishap { place: job.map(|job| job.place), fault, is_arithmetic }
    }

    /// The bytes held in copies of columns.
    pub fn memory(&self) -> usize {
        self.vm.as_ref().map_or(0, |vm| vm.column_bytes()) + self.staged.iter().map(Staged::memory).sum::<usize>()
    }
}

fn take_effects(port: &Port) -> Result<Made, Failure> {
    port.take_effects().map_err(|message| Fault::new(ErrorKind::Runtime, message).into())
}
