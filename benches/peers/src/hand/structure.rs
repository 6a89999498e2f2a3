use std::hint::black_box;

use bench_kit::jobs::structure::{Lookups, row};
use bench_kit::jobs::writes::{self, Batches, Order};
use bench_kit::jobs::{Digest, V3, checksum};
use bench_kit::{Contestant, Setup, contestant, prepared_contestant};

fn indices(setup: Setup) -> Vec<u32> {
    (0..setup.entities as u32).collect()
}

/// The batch is its own list of changes.
#[inline]
fn write_and_sum<T>(values: &mut [T], batch: &[u32], write: impl Fn(&mut T), read: impl Fn(&T) -> i64) -> i64 {
    batch.iter().for_each(|&index| write(&mut values[index as usize]));
    black_box(batch).iter().map(|&index| read(&values[index as usize])).sum()
}

#[inline]
fn drain_points(points: &mut [i32], batch: &[u32]) -> i64 {
    write_and_sum(points, batch, |points| *points -= 1, |&points| points.into())
}

pub(super) fn sparse(setup: Setup, order: Order) -> Box<dyn Contestant> {
    let mut health: Vec<i32> = (0..setup.entities).map(writes::points).collect();
    let mut batches = Batches::new(indices(setup), order);
    contestant(0, move |sum| *sum += drain_points(&mut health, batches.deal()), |sum| sum.digest())
}

pub(super) fn targeted(setup: Setup) -> Box<dyn Contestant> {
    let mut victims = Batches::new(indices(setup), Order::Scattered);
    contestant(
        (0..setup.entities).map(writes::points).collect::<Vec<i32>>(),
        move |health| victims.deal_so_many(writes::HITS).iter().for_each(|&victim| health[victim as usize] -= 1),
        |health| checksum(health.iter().copied().map(i64::from)),
    )
}

pub(super) fn realistic(setup: Setup) -> Box<dyn Contestant> {
    let mut positions: Vec<V3> = (0..setup.entities).map(writes::place).collect();
    let mut health: Vec<i32> = (0..setup.entities).map(writes::points).collect();
    let mut mana = health.clone();
    let mut batches = Batches::new(indices(setup), Order::Consecutive);
    contestant(
        ((0, 0), 0),
        move |((position_sum, health_sum), mana_sum)| {
            *position_sum += write_and_sum(
                &mut positions,
                batches.deal(),
                |position| position.x += 1.0,
                |position| position.x as i64,
            );
            *health_sum += drain_points(&mut health, batches.deal());
            *mana_sum += drain_points(&mut mana, batches.deal());
        },
        |sums| sums.digest(),
    )
}

#[derive(Default)]
struct Table {
    transforms: Vec<[f32; 16]>,
    vectors: [Vec<V3>; 3],
    /// The id in each row.
    ids: Vec<u32>,
    /// The row of each id.
    rows: Vec<u32>,
}

impl Table {
    fn clear(&mut self) {
        self.transforms.clear();
        self.vectors.iter_mut().for_each(Vec::clear);
        self.ids.clear();
        self.rows.clear();
    }

    fn fill(&mut self, count: usize) {
        self.transforms.extend((0..count).map(|index| row(index).0));
        self.vectors[0].extend((0..count).map(|index| row(index).1));
        self.vectors[1].extend((0..count).map(|index| row(index).2));
        self.vectors[2].extend((0..count).map(|index| row(index).3));
        self.ids.extend(0..count as u32);
        self.rows.extend(0..count as u32);
    }

    fn push(&mut self, index: usize) {
        let (transform, a, b, c) = row(index);
        self.transforms.push(transform);
        self.vectors.iter_mut().zip([a, b, c]).for_each(|(column, vector)| column.push(vector));
        self.ids.push(index as u32);
        self.rows.push(index as u32);
    }

    fn remove(&mut self, id: usize) {
        let row = self.rows[id] as usize;
        self.transforms.swap_remove(row);
        for column in &mut self.vectors {
            column.swap_remove(row);
        }
        self.ids.swap_remove(row);
        if let Some(&moved) = self.ids.get(row) {
            self.rows[moved as usize] = row as u32;
        }
    }

    fn checksum(&mut self) -> u64 {
        let [a, b, c] = &self.vectors;
        checksum((0..self.ids.len()).map(|row| (self.transforms[row], a[row], b[row], c[row])))
    }
}

pub(super) fn spawn_batch(setup: Setup) -> Box<dyn Contestant> {
    prepared_contestant(Table::default(), Table::clear, move |table| table.fill(setup.entities), Table::checksum)
}

pub(super) fn spawn_each(setup: Setup) -> Box<dyn Contestant> {
    let step = move |table: &mut Table| (0..setup.entities).for_each(|index| table.push(index));
    prepared_contestant(Table::default(), Table::clear, step, Table::checksum)
}

pub(super) fn despawn(setup: Setup) -> Box<dyn Contestant> {
    let refill = move |table: &mut Table| {
        table.clear();
        table.fill(setup.entities);
    };
    let step = move |table: &mut Table| (0..setup.entities).for_each(|id| table.remove(id));
    prepared_contestant(Table::default(), refill, step, |table| (table.checksum(), table.rows.len() as u64).digest())
}

/// An optional column: no row moves.
pub(super) fn add_remove(setup: Setup) -> Box<dyn Contestant> {
    let handles = indices(setup);
    let mut optional = vec![None; setup.entities];
    contestant(
        0_u64,
        move |removed| {
            handles.iter().for_each(|&handle| optional[handle as usize] = Some(1.0_f32));
            let optional = black_box(&mut optional);
            *removed += handles.iter().filter_map(|&handle| optional[handle as usize].take()).count() as u64;
        },
        move |removed| (checksum(indices(setup)), *removed).digest(),
    )
}

pub(super) fn get(setup: Setup) -> Box<dyn Contestant> {
    let values = indices(setup);
    prepared_contestant(
        Lookups::new(indices(setup)),
        Lookups::draw,
        move |lookups| {
            lookups.sum += lookups.list.iter().map(|&handle| u64::from(values[handle as usize])).sum::<u64>()
        },
        |lookups| lookups.sum,
    )
}
