//! The counting-sort grid that a user of another library writes to find neighbours.

use bench_kit::jobs::neighbours::Vector;

/// Cells are a hair wider than 1, so that rounding loses no pair.
const CELLS_PER_UNIT: f64 = 1.0 / (1.0 + 1.0 / (1 << 20) as f64);

/// It is told the bounds of the world. A point outside them goes to the nearest cell.
pub(crate) struct Grid<V, T> {
    /// The cells before 0, and in all, along each axis.
    origin: f64,
    side: usize,
    starts: Vec<u32>,
    unsorted: Vec<(u32, V, T)>,
    sorted: Vec<(V, T)>,
}

impl<V: Vector, T: Copy> Grid<V, T> {
    pub(crate) fn new(least: f32, most: f32) -> Self {
        let (origin, side) = (2.0 - f64::from(least.floor()), (most - least) as usize + 6);
        Self { origin, side, starts: vec![0; side.pow(V::AXES as u32) + 1], unsorted: Vec::new(), sorted: Vec::new() }
    }

    #[inline(always)]
    fn along(&self, coordinate: f32) -> usize {
        ((f64::from(coordinate) * CELLS_PER_UNIT + self.origin) as i32).clamp(1, self.side as i32 - 2) as usize
    }

    #[inline(always)]
    fn cell(&self, at: V) -> usize {
        at.axes()[..V::AXES].iter().rev().fold(0, |cell, &coordinate| cell * self.side + self.along(coordinate))
    }

    pub(crate) fn build(&mut self, points: impl Iterator<Item = (V, T)>) {
        self.starts.fill(0);
        self.unsorted.clear();
        points.for_each(|(at, item)| {
            let cell = self.cell(at);
            self.starts[cell] += 1;
            self.unsorted.push((cell as u32, at, item));
        });
        self.starts.iter_mut().fold(0, |sum, end| {
            *end += sum;
            *end
        });
        self.unsorted.first().inspect(|&&(_, at, item)| self.sorted.resize(self.unsorted.len(), (at, item)));
        for &(cell, at, item) in self.unsorted.iter().rev() {
            self.starts[cell as usize] -= 1;
            self.sorted[self.starts[cell as usize] as usize] = (at, item);
        }
    }

    #[inline(always)]
    fn scan(&self, cells: std::ops::Range<usize>, at: V, radius: f32, visit: &mut impl FnMut(V, T)) {
        for &(other, item) in &self.sorted[self.starts[cells.start] as usize..self.starts[cells.end] as usize] {
            if (at - other).length_squared() <= radius * radius {
                visit(other, item);
            }
        }
    }

    /// Visits the points within 1.
    #[inline(always)]
    pub(crate) fn for_each_near(&self, at: V, mut visit: impl FnMut(V, T)) {
        let (side, layers) = (self.side, if V::AXES == 3 { 3 } else { 1 });
        let corner = self.cell(at) - 1 - side - if V::AXES == 3 { side * side } else { 0 };
        for z in 0..layers {
            for first in [0, 1, 2].map(|y| corner + (z * side + y) * side) {
                self.scan(first..first + 3, at, 1.0, &mut visit);
            }
        }
    }

    /// Visits the points within a small radius in the plane, and looks only at the cells that it touches.
    #[inline(always)]
    pub(crate) fn for_each_within(&self, at: V, radius: f32, mut visit: impl FnMut(V, T)) {
        let [x, y, _] = at.axes().map(|middle| [-1.001, 1.001].map(|side| self.along(middle + side * radius)));
        (y[0]..=y[1]).for_each(|y| self.scan(y * self.side + x[0]..y * self.side + x[1] + 1, at, radius, &mut visit));
    }
}
