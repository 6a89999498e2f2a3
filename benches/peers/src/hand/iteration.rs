use std::hint::black_box;

use bench_kit::jobs::{DT, SCHEDULE_SYSTEMS, V2, V3, checksum, integrate, particles};
use bench_kit::{Contestant, Setup, Simd, contestant};
use rayon::prelude::*;

use super::{Column, vectorised};

const ROWS_PER_TASK: usize = 1 << 16;

fn step_particles(simd: Simd, positions: &mut [V2], velocities: &mut [V2]) {
    vectorised(
        simd,
        positions,
        velocities,
        #[inline(always)]
        |positions, velocities| {
            for (position, velocity) in positions.iter_mut().zip(velocities) {
                // On locals, the branches become selects.
                let mut row = (*position, *velocity);
                particles::all_steps(&mut row.0, &mut row.1, DT);
                (*position, *velocity) = row;
            }
        },
    );
}

pub(super) fn particles(setup: Setup) -> Box<dyn Contestant> {
    let positions = Column::new(setup.entities, |index| particles::particle(index).0);
    let velocities = Column::new(setup.entities, |index| particles::particle(index).1);
    let pool = (setup.threads > 1).then(|| crate::pool(setup.threads));
    contestant(
        (positions, velocities),
        move |(positions, velocities)| match &pool {
            None => step_particles(setup.simd, positions, velocities),
            Some(pool) => pool.install(|| {
                let tasks = positions.par_chunks_mut(ROWS_PER_TASK).zip(velocities.par_chunks_mut(ROWS_PER_TASK));
                tasks.for_each(|(positions, velocities)| step_particles(setup.simd, positions, velocities));
            }),
        },
        |(positions, velocities)| checksum(positions.iter().copied().zip(velocities.iter().copied())),
    )
}

pub(super) fn integrate(setup: Setup) -> Box<dyn Contestant> {
    let fields = |V3 { x, y, z }| [x, y, z];
    let positions = Column::new(setup.entities, |index| fields(integrate::body(index).0));
    let velocities = Column::new(setup.entities, |index| fields(integrate::body(index).1));
    contestant(
        (positions, velocities),
        move |(positions, velocities)| {
            vectorised(
                setup.simd,
                positions.as_flattened_mut(),
                velocities.as_flattened(),
                #[inline(always)]
                |positions, velocities| {
                    positions.iter_mut().zip(velocities).for_each(|(position, velocity)| *position += velocity * DT);
                },
            );
        },
        |(positions, _)| checksum(positions.iter().map(|&[x, y, z]| V3 { x, y, z })),
    )
}

pub(super) fn fragmented(setup: Setup) -> Box<dyn Contestant> {
    let table = |first| (first..setup.entities).step_by(setup.archetypes).map(|index| index as f32).collect();
    let tables: Vec<Vec<f32>> = (0..setup.archetypes).map(table).collect();
    contestant(
        tables,
        |tables| tables.iter_mut().for_each(|table| add_one(table)),
        |tables| checksum(tables.iter().flatten().copied()),
    )
}

fn add_one(values: &mut [f32]) {
    values.iter_mut().for_each(|value| *value += 1.0);
}

pub(super) fn schedule(setup: Setup) -> Box<dyn Contestant> {
    let values: Vec<f32> = (0..setup.entities).map(|index| index as f32).collect();
    let systems = black_box([add_one as fn(&mut [f32]); SCHEDULE_SYSTEMS]);
    contestant(
        values,
        move |values| systems.iter().for_each(|system| system(values)),
        |values| checksum(values.iter().copied()),
    )
}
