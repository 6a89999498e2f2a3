//! The entities of one call of `update`, and how a script's entities are cut into calls.

use crate::columns::aligned::AlignedBytes;
use crate::columns::exposed::Exposed;
use crate::columns::segment::Segment;
use crate::columns::terms::Verdict;
use crate::load::program::Program;
use ecs::World;
use std::sync::Arc;

/// The entities of one call.
#[derive(Clone)]
pub(crate) struct Batch {
    pub segments: Vec<Segment>,
    pub count: usize,
    /// A bit for each optional component that they lack.
    pub absent: u32,
    /// By column, the values as the frame began, of those that an earlier script may change.
    kept_reads: Vec<Option<Arc<AlignedBytes>>>,
}

impl Batch {
    /// Cuts a script's entities into calls of at most `max_count`, each uniform in its optional
    /// components. `on_missing` hears of each required component that keeps entities out.
    pub fn cut(
        world: &World,
        program: &Program,
        segments: &[Segment],
        max_count: usize,
        mut on_missing: impl FnMut(&str, &Segment),
    ) -> Vec<Self> {
        let mut batches: Vec<Self> = Vec::new();
        let by_archetype = segments.chunk_by(|a, b| a.archetype == b.archetype);
        for (verdict, segments) in by_archetype.flat_map(|segments| program.terms.sort(world, segments)) {
            let absent = match verdict {
                Verdict::Match(absent) => absent,
                Verdict::Lacks(missing) => {
                    on_missing(&program.terms.required[missing].name, &segments[0]);
                    continue;
                }
                Verdict::Excluded => continue,
            };
            let mut open = batches.iter().rposition(|batch| batch.absent == absent);
            for segment in &segments {
                let mut skipped = 0;
                while skipped < segment.rows.len() {
                    let index = open.filter(|&index| batches[index].count < max_count).unwrap_or_else(|| {
                        batches.push(Self { segments: Vec::new(), count: 0, absent, kept_reads: Vec::new() });
                        batches.len() - 1
                    });
                    open = Some(index);
                    skipped += batches[index].take_from(segment, skipped, max_count);
                }
            }
        }
        batches
    }

    /// Copies the columns that the script only reads, of the components that are `written_first`, that is, by a script
    /// that runs earlier in the frame. A computed column also depends on other entities, so it is always copied.
    pub fn keep_reads(&mut self, world: &World, program: &Program, written_first: &[Exposed]) {
        let may_change =
            |read: &Exposed| read.is_computed() || written_first.iter().any(|it| it.shares_values_with(read));
        let reads = program.reads.iter().filter(|(read, _)| may_change(read));
        for index in reads.flat_map(|(_, columns)| columns.clone()) {
            if program.signature.columns[index].is_present(self.absent) {
                let (column, mut values) = (&program.columns[index], AlignedBytes::default());
                column.gather(world, &self.segments, values.resize(self.count * column.scalar().size()));
                self.kept_reads.resize(program.columns.len(), None);
                self.kept_reads[index] = Some(Arc::new(values));
            }
        }
    }

    /// A column as the frame began, if [`keep_reads`](Self::keep_reads) has copied it.
    pub fn kept_read(&self, column: usize) -> Option<&AlignedBytes> {
        self.kept_reads.get(column)?.as_deref()
    }

    /// A batch of the first `max_count` entities.
    pub fn sample(&self, max_count: usize) -> Self {
        let mut sample =
            Self { segments: Vec::new(), count: 0, absent: self.absent, kept_reads: self.kept_reads.clone() };
        for segment in &self.segments {
            if sample.count < max_count {
                sample.take_from(segment, 0, max_count);
            }
        }
        sample
    }

    /// Takes as many of the rows of `segment` after the first `skipped` as fit, and returns how many.
    fn take_from(&mut self, segment: &Segment, skipped: usize, max_count: usize) -> usize {
        let taken = (segment.rows.len() - skipped).min(max_count - self.count);
        self.segments.push(segment.part(skipped..skipped + taken));
        self.count += taken;
        taken
    }
}
