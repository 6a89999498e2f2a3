//! The frame as a program of its own: an array per field, all the arithmetic in one vector loop, and
//! a second loop that counts, with or without prefetch instructions.

use std::sync::Mutex;

use bench_kit::jobs::DT;
use bench_kit::{Contestant, Setup, contestant};
use bench_peers::{Column, vectorised};
use glam::Vec2;
use particles::camera::Camera;
use particles::canvas::nearest;
use particles::density_view::shades;
use particles::physics::{Forces, REST_SPEED};
use rayon::prelude::*;

use super::{SIZE, digest, exposure, forces, particle};

const PIXELS: usize = (SIZE.width * SIZE.height) as usize;
/// A power of two, so that a mask stands in for the bounds check. The rest takes what is off screen.
const CANVAS: usize = PIXELS.next_power_of_two();
const ROWS_PER_TASK: usize = 1 << 17;
/// Short batches keep memory busy with the next rows while these are counted.
const BATCH: usize = 64;
const AHEAD: usize = 256;
const FLOATS_PER_LINE: usize = 16;
const BAND: usize = 4096;

/// Position x and y, then velocity x and y.
type Fields<'a> = [&'a mut [f32]; 4];

#[inline(always)]
fn prefetch(place: *const f32) {
    // SAFETY: every x86-64 has the instruction, and it faults on no address.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(place.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = place;
}

#[inline(always)]
fn move_and_locate(forces: &Forces, x: &mut [f32], y: &mut [f32], vx: &mut [f32], vy: &mut [f32], indices: &mut [u32]) {
    let origin = Camera::new(SIZE).origin() - 0.5;
    for (nth, ((((x, y), vx), vy), index)) in x.iter_mut().zip(y).zip(vx).zip(vy).zip(indices).enumerate() {
        let (dx, dy) = (forces.target.x - *x, forces.target.y - *y);
        let distance_squared = dx * dx + dy * dy;
        let scale = if distance_squared >= 1.0 { forces.pull / distance_squared.sqrt() } else { 0.0 };
        let slow = |speed: f32| if speed.abs() < REST_SPEED { 0.0 } else { speed * forces.damping };
        (*vx, *vy) = (slow(*vx + dx * scale), slow(*vy + dy * scale));
        (*x, *y) = (*x + *vx * DT, *y + *vy * DT);
        let (column, row) = (nearest(*x + origin.x), nearest(*y + origin.y));
        let is_visible = column < SIZE.width && row < SIZE.height;
        *index = if is_visible { row * SIZE.width + column } else { (PIXELS + nth) as u32 };
    }
}

#[inline(always)]
fn run_task<const PREFETCH: bool>(forces: &Forces, [x, y, vx, vy]: Fields, canvas: &mut [u8; CANVAS]) {
    let mut indices = [0; BATCH];
    let batches = x.chunks_mut(BATCH).zip(y.chunks_mut(BATCH)).zip(vx.chunks_mut(BATCH)).zip(vy.chunks_mut(BATCH));
    for (((x, y), vx), vy) in batches {
        if PREFETCH {
            for field in [&*x, y, vx, vy] {
                (0..BATCH).step_by(FLOATS_PER_LINE).for_each(|row| prefetch(field.as_ptr().wrapping_add(AHEAD + row)));
            }
        }
        move_and_locate(forces, x, y, vx, vy, &mut indices);
        let mut add = |&index: &u32| {
            let count = &mut canvas[index as usize % CANVAS];
            *count = count.saturating_add(1);
        };
        let (groups, rest) = indices[..x.len()].as_chunks::<8>();
        for group in groups {
            group.iter().for_each(&mut add);
        }
        rest.iter().for_each(add);
    }
}

fn merge(canvases: &mut [Box<[u8; CANVAS]>], shades: &[u32; 256], image: &mut [u32]) {
    let (first, others) = canvases.split_first_mut().expect("there is a thread");
    for other in others {
        first.par_chunks_mut(BAND).zip(other[..PIXELS].par_chunks_mut(BAND)).for_each(|(sums, counts)| {
            sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum = sum.saturating_add(std::mem::take(count)));
        });
    }
    image.par_chunks_mut(BAND).zip(first.par_chunks_mut(BAND)).for_each(|(pixels, sums)| {
        pixels.iter_mut().zip(&*sums).for_each(|(pixel, &sum)| *pixel = shades[usize::from(sum)]);
        sums.fill(0);
    });
}

pub(super) fn frame<const PREFETCH: bool>(setup: Setup) -> Box<dyn Contestant> {
    let fields = [0, 1, 2, 3].map(|field| {
        Column::new(setup.entities, |index| {
            let (position, velocity) = particle(index);
            [position.x, position.y, velocity.x, velocity.y][field]
        })
    });
    let pool = rayon::ThreadPoolBuilder::new().num_threads(setup.threads).build().expect("threads can be started");
    let new_canvas = |_| vec![0; CANVAS].try_into().expect("it has that length");
    let mut canvases: Vec<Box<[u8; CANVAS]>> = (0..setup.threads).map(new_canvas).collect();
    let (forces, shades) = (forces(), shades(exposure(setup).usual_count(&Camera::new(SIZE))));
    contestant(
        (fields, vec![0; PIXELS]),
        move |(fields, image)| {
            let [x, y, vx, vy] = fields.each_mut().map(|field| field.chunks_mut(ROWS_PER_TASK));
            let tasks = Mutex::new(x.zip(y).zip(vx).zip(vy).map(|(((x, y), vx), vy)| [x, y, vx, vy]));
            let next_task = || tasks.lock().expect("no task panics").next();
            pool.install(|| {
                canvases.par_iter_mut().for_each(|canvas| {
                    while let Some(fields) = next_task() {
                        vectorised(
                            setup.simd,
                            &forces,
                            &mut **canvas,
                            #[inline(always)]
                            |forces, canvas| run_task::<PREFETCH>(forces, fields, canvas),
                        );
                    }
                });
                merge(&mut canvases, &shades, image);
            });
        },
        |([x, y, ..], image)| digest(x.iter().zip(y.iter()).map(|(&x, &y)| Vec2::new(x, y)), image),
    )
}
