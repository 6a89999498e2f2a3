//! One call of `update`: its entities, and its results while they wait to be written.
//!
//! Workers only read the world. What a call wrote is staged here, and reaches the world once every
//! script has run, if every call of its own has succeeded.

use crate::columns::{AlignedBytes, Run};
use crate::metrics::Tally;
use crate::port::Made;
use crate::program::Program;
use crate::terms::Verdict;
use crate::vm::{Call, Cell, Exchange, Failure, Vm};
use ecs::World;
use std::time::Duration;

/// The entities of one call.
#[derive(Clone, Debug)]
pub(crate) struct Batch {
    pub runs: Vec<Run>,
    pub count: usize,
    /// A bit for each optional component that they lack.
    pub absent: u32,
}

impl Batch {
    /// Cuts a script's entities into calls of at most `max_count`, each uniform in its optional
    /// components. `on_missing` hears of each required component that keeps entities out.
    pub fn cut(
        world: &World,
        program: &Program,
        runs: &[Run],
        max_count: usize,
        mut on_missing: impl FnMut(&str, &Run),
    ) -> Vec<Self> {
        let mut batches: Vec<Self> = Vec::new();
        let by_archetype = runs.chunk_by(|a, b| a.archetype == b.archetype);
        for (verdict, runs) in by_archetype.flat_map(|runs| program.terms.sort(world, runs)) {
            let absent = match verdict {
                Verdict::Match(absent) => absent,
                Verdict::Lacks(missing) => {
                    on_missing(&program.terms.required[missing].name, &runs[0]);
                    continue;
                }
                Verdict::Excluded => continue,
            };
            let mut open = batches.iter().rposition(|batch| batch.absent == absent);
            for run in &runs {
                let mut dealt = 0;
                while dealt < run.rows.len() {
                    let index = open.filter(|&index| batches[index].count < max_count).unwrap_or_else(|| {
                        batches.push(Self { runs: Vec::new(), count: 0, absent });
                        batches.len() - 1
                    });
                    open = Some(index);
                    dealt += batches[index].take_from(run, dealt, max_count);
                }
            }
        }
        batches
    }

    /// Its first few entities.
    pub fn sample(&self, max_count: usize) -> Self {
        let mut sample = Self { runs: Vec::new(), count: 0, absent: self.absent };
        for run in &self.runs {
            if sample.count < max_count {
                sample.take_from(run, 0, max_count);
            }
        }
        sample
    }

    /// Takes as many of the rows of `run` after the first `dealt` as fit, and returns how many.
    fn take_from(&mut self, run: &Run, dealt: usize, max_count: usize) -> usize {
        let taken = (run.rows.len() - dealt).min(max_count - self.count);
        self.runs.push(run.part(dealt..dealt + taken));
        self.count += taken;
        taken
    }
}

/// What a call runs on.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub world: &'a World,
    pub program: &'a Program,
    pub batch: &'a Batch,
    pub skips_bad_rows: bool,
}

/// What a call wrote and asked for. Its buffers are reused from frame to frame.
#[derive(Default)]
pub(crate) struct Staged {
    /// By column; empty for one that has not changed.
    values: Vec<AlignedBytes>,
    /// By column, what the world held, where another script may write there first.
    before: Vec<AlignedBytes>,
    scratch: AlignedBytes,
    pub made: Made,
    /// The rows that keep their old values, and the first bad store among them.
    pub skipped_rows: Vec<usize>,
    pub first_skipped: Option<(Cell, String)>,
}

impl Staged {
    /// Runs one call and keeps what it wrote.
    pub fn run(
        &mut self,
        vm: &mut dyn Vm,
        subject: Subject<'_>,
        call: &Call,
        tally: &mut Tally,
    ) -> Result<(), Failure> {
        let Subject { world, program, batch, .. } = subject;
        self.values.resize_with(program.columns.len(), AlignedBytes::default);
        self.before.clear();
        self.skipped_rows.clear();
        self.first_skipped = None;
        vm.call(&program.signature, call, &mut Copier { subject, staged: self, tally })?;

        self.skipped_rows.sort_unstable();
        self.skipped_rows.dedup();
        for (values, column) in self.values.iter_mut().zip(&program.columns) {
            let (values, size) = (values.bytes_mut(), column.scalar().size());
            if !values.is_empty() && !self.skipped_rows.is_empty() {
                let old = self.scratch.resize(values.len());
                column.gather(world, &batch.runs, old);
                for element in self.skipped_rows.iter().map(|row| row * size..(row + 1) * size) {
                    values[element.clone()].copy_from_slice(&old[element]);
                }
            }
        }
        Ok(())
    }

    /// Makes [`commit`](Self::commit) leave alone the values that this call did not change.
    pub fn note_old_values(&mut self, world: &World, program: &Program, batch: &Batch) {
        self.before.resize_with(self.values.len(), AlignedBytes::default);
        for ((before, values), column) in self.before.iter_mut().zip(&self.values).zip(&program.columns) {
            if !values.bytes().is_empty() {
                column.gather(world, &batch.runs, before.resize(values.bytes().len()));
            }
        }
    }

    /// Writes the changed columns to the world.
    pub fn commit(&mut self, world: &mut World, program: &Program, batch: &Batch, tally: &mut Tally) {
        for (index, spec) in program.signature.writable() {
            let (column, values) = (&program.columns[index], self.values[index].bytes_mut());
            if values.is_empty() {
                tally.skipped += 1;
                continue;
            }
            if let Some(before) = self.before.get(index) {
                let now = self.scratch.resize(values.len());
                column.gather(world, &batch.runs, now);
                spec.scalar.rebase(values, before.bytes(), now);
            }
            column.scatter(world, &batch.runs, values);
            tally.dirty += values.len();
        }
    }

    pub fn is_empty(&self) -> bool {
        self.memory() == 0 && self.made.effects.is_empty()
    }

    pub fn memory(&self) -> usize {
        self.values.iter().map(|values| values.bytes().len()).sum()
    }
}

struct Copier<'a> {
    subject: Subject<'a>,
    staged: &'a mut Staged,
    tally: &'a mut Tally,
}

impl Exchange for Copier<'_> {
    fn provide(&mut self, column: usize, values: &mut [u8]) {
        let Subject { world, program, batch, .. } = self.subject;
        program.columns[column].gather(world, &batch.runs, values);
        self.tally.copied_in += values.len();
    }

    fn collect(&mut self, column: usize, values: &[u8]) -> Result<(), Failure> {
        let Subject { world, program, batch, .. } = self.subject;
        self.tally.copied_out += values.len();
        let (field, staged) = (&program.columns[column], &mut self.staged.values[column]);
        if !field.differs(world, &batch.runs, values) {
            staged.resize(0);
            return Ok(());
        }
        staged.resize(values.len()).copy_from_slice(values);
        let (scalar, size) = (field.scalar(), field.scalar().size());
        if scalar.are_sound(values) {
            return Ok(());
        }
        // What the component held already is not the script's doing.
        let mut old = AlignedBytes::default();
        field.gather(world, &batch.runs, old.resize(values.len()));
        for (row, (new, old)) in values.chunks(size).zip(old.bytes().chunks(size)).enumerate() {
            if !scalar.are_sound(new) && !scalar.are_alike(new, old) {
                self.reject(Cell { column, row }, scalar.flaw(new))?;
            }
        }
        Ok(())
    }

    fn reject(&mut self, cell: Cell, value: String) -> Result<(), Failure> {
        if !self.subject.skips_bad_rows {
            return Err(Failure::Stored(cell, value));
        }
        self.staged.skipped_rows.push(cell.row);
        self.staged.first_skipped.get_or_insert((cell, value));
        Ok(())
    }

    fn ran_for(&mut self, time: Duration) {
        self.tally.run += time;
    }
}
