//! A worker's share of one script: a VM, and the calls that it makes this frame.

use crate::Lang;
use crate::batch::{Batch, Staged};
use crate::columns::entity_at;
use crate::error::{ErrorKind, Fault};
use crate::metrics::Tally;
use crate::program::Program;
use crate::vm::{self, Budget, Call, Cell, Failure, Printed, Slip, Vm};
use ecs::World;
use std::sync::Arc;

/// The entities in the call that looks for slips, which is slow.
const REHEARSED: usize = 64;

/// One call, with its place among all the calls of its script this frame.
pub(crate) struct Job {
    pub chunk: usize,
    pub batch: Batch,
    pub call: Call,
}

#[derive(Default)]
pub(crate) struct Lane {
    /// Started when it is first needed.
    vm: Option<Box<dyn Vm>>,
    pub printed: Printed,
    pub jobs: Vec<Job>,
    /// The chunk and the fault of the job that ended this frame's work.
    pub failed: Option<(usize, Fault)>,
    pub tally: Tally,
    /// The first that its calls have shown.
    pub slip: Option<Slip>,
    staged: Vec<Staged>,
    /// The last bad store, and its line. Finding it is slow, and it tends to repeat every frame.
    blamed: Option<(Cell, Option<u32>)>,
}

impl Lane {
    pub fn new(vm: Box<dyn Vm>, printed: Printed) -> Self {
        Self { vm: Some(vm), printed, ..Self::default() }
    }

    /// Makes the calls in order, up to the first that fails.
    pub fn run(&mut self, world: &World, program: &Program, budget: &Arc<Budget>) {
        self.staged.resize_with(self.jobs.len(), Staged::default);
        for index in 0..self.jobs.len() {
            let Err(failure) = self.run_job(index, world, program, budget) else { continue };
            let fault = self.explain(failure, index, world, program, budget);
            if fault.kind == ErrorKind::Memory {
                // Only a fresh start frees what the script hoards in its globals.
                self.vm = None;
            }
            self.failed = Some((self.jobs[index].chunk, fault));
            return;
        }
        self.blamed = None;
    }

    fn run_job(&mut self, index: usize, world: &World, program: &Program, budget: &Arc<Budget>) -> Result<(), Failure> {
        let vm = match &mut self.vm {
            Some(vm) => vm,
            slot => {
                let loaded = vm::load(&program.source, budget, &self.printed, None);
                // The top level has had its say when the script was first loaded.
                self.printed.take();
                slot.insert(loaded?.0)
            }
        };
        let job = &self.jobs[index];
        self.staged[index].run(vm.as_mut(), world, program, &job.batch, &job.call, &mut self.tally)?;
        if self.slip.is_none() && program.source.lang == Lang::Lua {
            // A script that changes something has found its columns, whatever else it keeps in `ctx`.
            self.slip = vm.slip().filter(|slip| !matches!(slip, Slip::Context(_)) || self.staged[index].is_empty());
        }
        Ok(())
    }

    /// A JavaScript slip leaves no trace, so a part of the first call is made again in a VM that watches.
    pub fn rehearse(&mut self, world: &World, program: &Program, budget: &Arc<Budget>) {
        let Some(job) = self.jobs.first().filter(|_| program.source.lang == Lang::Js) else { return };
        let Ok((mut vm, _)) = vm::load(&program.source, budget, &Printed::default(), None) else { return };
        vm.watch_for_slips();
        let batch = job.batch.sample(REHEARSED);
        let call = Call { count: batch.count, ..job.call };
        let outcome = Staged::default().run(vm.as_mut(), world, program, &batch, &call, &mut Tally::default());
        // The real call had more rows, which the script may know by number.
        let is_real_row = |key: &str| key.parse().is_ok_and(|row| (batch.count + 1..job.batch.count).contains(&row));
        self.slip =
            vm.slip().filter(|slip| outcome.is_ok() && !matches!(slip, Slip::Outside { key, .. } if is_real_row(key)));
    }

    fn explain(
        &mut self,
        failure: Failure,
        index: usize,
        world: &World,
        program: &Program,
        budget: &Arc<Budget>,
    ) -> Fault {
        let job = &self.jobs[index];
        let place = |cell: Cell| {
            let scalar = program.columns[cell.column].scalar().name();
            format!("{} ({scalar}, entity {:?})", program.spell(cell), entity_at(world, &job.batch.runs, cell.row))
        };
        match failure {
            Failure::Fault(fault) => fault,
            Failure::Inexact(cell, value) => {
                let message = format!(
                    "{} is {value}, which a Lua number cannot hold exactly; use `mode = \"buffer\"`",
                    place(cell)
                );
                Fault::new(ErrorKind::BadValue, message).at(self.vm.as_ref().and_then(|vm| vm.blamed_line()))
            }
            Failure::Stored(cell, value) => {
                let known = self.blamed.filter(|(blamed, _)| *blamed == cell);
                let (_, line) = *self
                    .blamed
                    .insert(known.unwrap_or_else(|| (cell, line_of_store(cell, job, world, program, budget))));
                Fault::new(ErrorKind::BadValue, format!("stored {value} in {}", place(cell))).at(line)
            }
        }
    }

    pub fn commit(&mut self, world: &mut World, program: &Program) {
        for (job, staged) in self.jobs.iter().zip(&self.staged) {
            staged.commit(world, program, &job.batch, &mut self.tally);
        }
    }

    /// The bytes held in copies of columns.
    pub fn memory(&self) -> usize {
        self.vm.as_ref().map_or(0, |vm| vm.column_bytes()) + self.staged.iter().map(Staged::memory).sum::<usize>()
    }
}

/// A bad value shows only after the call, so the call is replayed in a VM that watches the cell.
fn line_of_store(cell: Cell, job: &Job, world: &World, program: &Program, budget: &Arc<Budget>) -> Option<u32> {
    let (mut tracer, _) = vm::load(&program.source, budget, &Printed::default(), Some(cell)).ok()?;
    // The replay is expected to fail, as the call did.
    let _ = Staged::default().run(tracer.as_mut(), world, program, &job.batch, &job.call, &mut Tally::default());
    tracer.blamed_line()
}
