//! Points sorted into square cells, for the small circles that a crowd asks about.
//!
//! Such a circle covers a few stretches of the list, where a tree would take many branches that the CPU cannot
//! predict. The cells fit the bulk of the points, and those at the edge hold the rest. A circle that meets too many
//! points is declined, and left to the tree.

use wide::f32x4;

const POINTS_PER_CELL: f64 = 2.0;
/// The bulk is judged by about so many points.
const SAMPLE: usize = 128;
/// Points are tested in blocks, one of which seldom falls short of a stretch.
const BLOCK: usize = 16;
const QUAD: usize = 4;
const MOST_BLOCKS: usize = 24;

/// With its position in the list.
type Point = ([f32; 2], u32);

/// The cells along one axis.
#[derive(Clone, Copy)]
struct Axis {
    low: f64,
    per_unit: f64,
    last: u32,
}

impl Axis {
    /// A greater coordinate never has a lesser cell.
    #[inline]
    fn cell(self, coordinate: f64) -> usize {
        (((coordinate - self.low) * self.per_unit) as u32).min(self.last) as usize
    }
}

/// Neighbouring points, with their positions close by for the cache.
#[derive(Clone, Copy, Default)]
struct Quad {
    coordinates: [[f32; QUAD]; 2],
    positions: [u32; QUAD],
}

pub(crate) struct Grid {
    axes: [Axis; 2],
    /// Where each cell begins, by `y` and then by `x`, and where the last ends.
    starts: Vec<u32>,
    /// Of the finite points, with a block to spare.
    quads: Vec<Quad>,
}

/// Where all but the outermost points lie along an axis: the start and the length.
fn bulk(points: &[Point], axis: usize) -> (f64, f64) {
    let mut sample = Vec::from_iter(points.iter().step_by(points.len() / SAMPLE + 1).map(|point| point.0[axis]));
    sample.sort_unstable_by(f32::total_cmp);
    let inner = &sample[sample.len() / 32..sample.len() - sample.len() / 32];
    let [low, high] = [inner.first(), inner.last()].map(|end| end.map_or(0.0, |&end| f64::from(end)));
    (low - (high - low) / 32.0, (high - low) * 17.0 / 16.0)
}

impl Grid {
    pub fn new(list: &[[f32; 2]]) -> Self {
        let is_finite = |([x, y], _): &Point| x.is_finite() && y.is_finite();
        let unsorted = Vec::from_iter(list.iter().copied().zip(0..).filter(is_finite));
        let bulks @ [(_, width), (_, height)] = [0, 1].map(|axis| bulk(&unsorted, axis));
        let share = POINTS_PER_CELL / unsorted.len().max(1) as f64;
        // On a line, the area is nothing.
        let side = (width * height * share).sqrt().max(width.max(height) * share).max(f32::MIN_POSITIVE.into());
        let axes @ [x, y] = bulks.map(|(low, length)| Axis { low, per_unit: 1.0 / side, last: (length / side) as u32 });
        let columns = x.last as usize + 1;
        let cell = |([at_x, at_y], _): &Point| y.cell((*at_y).into()) * columns + x.cell((*at_x).into());
        let cells = Vec::from_iter(unsorted.iter().map(cell));
        let mut starts = vec![0; columns * (y.last as usize + 1) + 1];
        cells.iter().for_each(|&cell| starts[cell] += 1);
        // Each becomes its cell's end, and moves to the start as the cell fills.
        starts.iter_mut().fold(0, |before, start| {
            *start += before;
            *start
        });
        let mut quads = vec![Quad::default(); (unsorted.len() + BLOCK) / QUAD];
        for (&([x, y], position), &cell) in unsorted.iter().zip(&cells).rev() {
            starts[cell] -= 1;
            let (quad, lane) = (&mut quads[starts[cell] as usize / QUAD], starts[cell] as usize % QUAD);
            (quad.coordinates[0][lane], quad.coordinates[1][lane], quad.positions[lane]) = (x, y, position);
        }
        Self { axes, starts, quads }
    }

    /// A bit for each point of a block whose squared distance is at most `most`.
    #[inline]
    fn near_in_block(&self, start: usize, centre: [f32; 2], most: f32) -> u64 {
        let block = self.quads[start / QUAD..].first_chunk::<{ BLOCK / QUAD }>().expect("there is a spare");
        block.iter().rfold(0, |bits, quad| {
            let [dx, dy] = [0, 1].map(|axis| f32x4::splat(centre[axis]) - f32x4::from_array(quad.coordinates[axis]));
            bits << QUAD | u64::from((dx * dx + dy * dy).simd_le(f32x4::splat(most)).to_bitmask())
        })
    }

    /// Calls `found` with the positions that [`ecs::NearIndex::within`] gives, in an order that depends only on the
    /// list. Or it declines, without a call, and returns false.
    #[inline]
    pub fn within(&self, centre: [f32; 2], radius: f32, mut found: impl FnMut(usize)) -> bool {
        let most = radius * radius;
        if !(radius >= 0.0 && most.is_finite()) {
            return false;
        }
        // Far enough for every point that rounding, or a square that underflows, lets through.
        let reach = f64::from(radius) * 1.000_001 + 1e-18;
        let cell = |axis: usize, offset: f64| self.axes[axis].cell(f64::from(centre[axis]) + offset);
        let (left, right, bottom, top) = (cell(0, -reach), cell(0, reach), cell(1, -reach), cell(1, reach));
        let (mut blocks, mut count) = ([(0_u32, 0_u32); MOST_BLOCKS], 0);
        for strip in bottom..top + 1 {
            let first = strip * (self.axes[0].last as usize + 1);
            let (mut start, end) = (self.starts[first + left], self.starts[first + right + 1]);
            // A block starts with a quad, and has a bit for each of its points that is in the stretch.
            loop {
                let Some(block) = blocks.get_mut(count) else { return false };
                let (first, skipped) = (start & !(QUAD as u32 - 1), start % QUAD as u32);
                let len = (end - first).min(BLOCK as u32);
                *block = (first, (1 << len) - (1 << skipped));
                (start, count) = (first + len, count + 1);
                if start == end {
                    break;
                }
            }
        }
        // A branch for each point, or each block, would often be mispredicted.
        for blocks in blocks[..count].chunks(64 / BLOCK) {
            let mut bits = blocks.iter().rfold(0, |bits, &(start, wanted)| {
                bits << BLOCK | self.near_in_block(start as usize, centre, most) & u64::from(wanted)
            });
            while bits != 0 {
                let at = bits.trailing_zeros() as usize;
                let point = blocks[at / BLOCK].0 as usize + at % BLOCK;
                found(self.quads[point / QUAD].positions[point % QUAD] as usize);
                bits &= bits - 1;
            }
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::Grid;
    use ecs::NearIndex;

    #[test]
    fn it_finds_what_the_tree_does_whatever_the_points() {
        let mut rng = fastrand::Rng::with_seed(7);
        let odd = [0.0, -0.0, 1e-30, 1e9, -3e38, 3e38, f32::NAN, f32::INFINITY];
        let (mut answers, mut points_found) = (0, 0);
        for round in 0..200 {
            // Whole numbers put many points exactly at the radius. A size of 1 makes a line.
            let (sizes, scale) = ([1, 40].map(|least| rng.i32(least..60)), [1.0, 0.1, 1e-25, 1e18][round % 4]);
            let point = |rng: &mut fastrand::Rng| {
                sizes.map(|size| if rng.u8(..50) == 0 { odd[rng.usize(..8)] } else { rng.i32(-size..0) as f32 * scale })
            };
            let list = Vec::from_iter((0..[0, 1, 30, 900, 900][round % 5]).map(|_| point(&mut rng)));
            let (cells, mut tree) = (Grid::new(&list), NearIndex::new());
            tree.rebuild(list.iter().copied());
            for radius in (-1..7).map(|steps| steps as f32 * scale).chain(odd) {
                let (centre, mut found) = (point(&mut rng), Vec::new());
                let has_answered = cells.within(centre, radius, |position| found.push(position));
                let mut expected = Vec::from_iter(tree.within(centre, radius).filter(|_| has_answered));
                found.sort_unstable();
                expected.sort_unstable();
                assert_eq!(found, expected, "{centre:?} {radius}");
                (answers, points_found) = (answers + usize::from(has_answered), points_found + found.len());
            }
        }
        assert!(answers > 1500 && points_found > 5000, "{answers} {points_found}");
    }
}
