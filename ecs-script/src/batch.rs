//! One call of `update`: its entities, and its results while they wait to be written.
//!
//! Workers only read the world. What a call wrote is staged here, and reaches the world once every
//! call of its script has succeeded.

use crate::columns::{AlignedBytes, Run, ScalarType};
use crate::metrics::Tally;
use crate::program::Program;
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
        for runs in runs.chunk_by(|a, b| a.archetype == b.archetype) {
            let absent = match program.absent_from(&runs[0].archetype_in(world)) {
                Ok(absent) => absent,
                Err(missing) => {
                    on_missing(missing, &runs[0]);
                    continue;
                }
            };
            let mut open = batches.iter().rposition(|batch| batch.absent == absent);
            for run in runs {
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

/// What a call wrote. Its buffers are reused from frame to frame.
#[derive(Default)]
pub(crate) struct Staged {
    /// By column; empty for one that has not changed.
    values: Vec<AlignedBytes>,
}

impl Staged {
    /// Runs one call and keeps what it wrote.
    pub fn run(
        &mut self,
        vm: &mut dyn Vm,
        world: &World,
        program: &Program,
        batch: &Batch,
        call: &Call,
        tally: &mut Tally,
    ) -> Result<(), Failure> {
        self.values.resize_with(program.columns.len(), AlignedBytes::default);
        vm.call(&program.signature, call, &mut Copier { world, program, batch, staged: self, tally })
    }

    /// Writes the changed columns to the world.
    pub fn commit(&self, world: &mut World, program: &Program, batch: &Batch, tally: &mut Tally) {
        for (column, _) in program.signature.writable() {
            let values = self.values[column].bytes();
            if values.is_empty() {
                tally.skipped += 1;
            } else {
                program.columns[column].scatter(world, &batch.runs, values);
                tally.dirty += values.len();
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.memory() == 0
    }

    pub fn memory(&self) -> usize {
        self.values.iter().map(|values| values.bytes().len()).sum()
    }
}

struct Copier<'a> {
    world: &'a World,
    program: &'a Program,
    batch: &'a Batch,
    staged: &'a mut Staged,
    tally: &'a mut Tally,
}

impl Exchange for Copier<'_> {
    fn provide(&mut self, column: usize, values: &mut [u8]) {
        self.program.columns[column].gather(self.world, &self.batch.runs, values);
        self.tally.copied_in += values.len();
    }

    fn collect(&mut self, column: usize, values: &[u8]) -> Result<(), Failure> {
        self.tally.copied_out += values.len();
        let field = &self.program.columns[column];
        let (runs, staged) = (&self.batch.runs, &mut self.staged.values[column]);
        if !field.differs(self.world, runs, values) {
            staged.resize(0);
            return Ok(());
        }
        field.stage(self.world, runs, values, staged.resize(values.len())).map_err(|row| {
            let is_nan = match field.scalar() {
                ScalarType::F32 => bytemuck::cast_slice::<u8, f32>(values)[row].is_nan(),
                _ => bytemuck::cast_slice::<u8, f64>(values)[row].is_nan(),
            };
            let value = if is_nan { "NaN (not a number)" } else { "an infinite or too large number" };
            Failure::Stored(Cell { column, row }, value.to_owned())
        })
    }

    fn ran_for(&mut self, time: Duration) {
        self.tally.run += time;
    }
}
