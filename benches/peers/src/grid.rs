//! The counting-sort grid that a user of another library writes to find neighbours.

use bench_kit::jobs::neighbours::Vector;

/// It is told the bounds of the world. A point outside them goes to the nearest cell.
pub(crate) struct Grid<V, T> {
    radius: f32,
    cells_per_unit: f64,
    /// The cells before 0, and in all, along each axis.
    origin: f64,
    sides: [usize; 3],
    starts: Vec<u32>,
    unsorted: Vec<(u32, V, T)>,
    sorted: Vec<(V, T)>,
}

impl<V: Vector, T: Copy> Grid<V, T> {
    /// For a square or a cube, and a radius of 1.
    pub(crate) fn new(least: f32, most: f32) -> Self {
        Self::with_radius(1.0, least, [most; 3])
    }

    pub(crate) fn with_radius(radius: f32, least: f32, most: [f32; 3]) -> Self {
        // Cells are a hair wider than the radius, so that rounding loses no pair.
        let cells_per_unit = 1.0 / (f64::from(radius) * (1.0 + 1.0 / f64::from(1 << 20)));
        let origin = 2.0 - f64::from((least / radius).floor());
        let sides = most.map(|most| ((most - least) / radius) as usize + 6);
        let starts = vec![0; sides[..V::AXES].iter().product::<usize>() + 1];
        Self { radius, cells_per_unit, origin, sides, starts, unsorted: Vec::new(), sorted: Vec::new() }
    }

    #[inline(always)]
    fn along(&self, axis: usize, coordinate: f32) -> usize {
        ((f64::from(coordinate) * self.cells_per_unit + self.origin) as i32).clamp(1, self.sides[axis] as i32 - 2)
            as usize
    }

    #[inline(always)]
    fn cell(&self, at: V) -> usize {
        (0..V::AXES).rev().fold(0, |cell, axis| cell * self.sides[axis] + self.along(axis, at.axes()[axis]))
    }

    pub(crate) fn build(&mut self, points: impl Iterator<Item = (V, T)>) {
        points.for_each(|(at, item)| self.add(at, item));
        self.sort();
    }

    /// Notes a point for the next [`Self::sort`].
    #[inline(always)]
    pub(crate) fn add(&mut self, at: V, item: T) {
        self.unsorted.push((self.cell(at) as u32, at, item));
    }

    /// Replaces the points with those that were added since the last call.
    pub(crate) fn sort(&mut self) {
        self.starts.fill(0);
        self.unsorted.iter().for_each(|&(cell, ..)| self.starts[cell as usize] += 1);
        self.starts.iter_mut().fold(0, |sum, end| {
            *end += sum;
            *end
        });
        self.unsorted.first().inspect(|&&(_, at, item)| self.sorted.resize(self.unsorted.len(), (at, item)));
        for &(cell, at, item) in self.unsorted.iter().rev() {
            self.starts[cell as usize] -= 1;
            self.sorted[self.starts[cell as usize] as usize] = (at, item);
        }
        self.unsorted.clear();
    }

    #[inline(always)]
    fn scan(&self, cells: std::ops::Range<usize>, at: V, radius: f32, visit: &mut impl FnMut(V, T)) {
        for &(other, item) in &self.sorted[self.starts[cells.start] as usize..self.starts[cells.end] as usize] {
            if (at - other).length_squared() <= radius * radius {
                visit(other, item);
            }
        }
    }

    /// Visits the points within its radius. About a third of those in the cells around are, so a branch on that would
    /// often be mispredicted. They are listed without one, and then visited.
    #[inline(always)]
    pub(crate) fn for_each_near(&self, at: V, mut visit: impl FnMut(V, T)) {
        const ROOM: usize = 64;
        let ([width, height, _], layers) = (self.sides, if V::AXES == 3 { 3 } else { 1 });
        let corner = self.cell(at) - 1 - width - if V::AXES == 3 { width * height } else { 0 };
        let (mut near, mut count) = ([0; ROOM], 0);
        macro_rules! visit_listed {
            () => {
                for &index in &near[..count] {
                    let (other, item) = self.sorted[index as usize];
                    visit(other, item);
                }
            };
        }
        for z in 0..layers {
            for first in [0, 1, 2].map(|y| corner + (z * height + y) * width) {
                let (mut next, end) = (self.starts[first], self.starts[first + 3]);
                loop {
                    let stop = end.min(next + (ROOM - count) as u32);
                    for (&(other, _), index) in self.sorted[next as usize..stop as usize].iter().zip(next..) {
                        near[count % ROOM] = index;
                        count += usize::from((at - other).length_squared() <= self.radius * self.radius);
                    }
                    if stop == end {
                        break;
                    }
                    visit_listed!();
                    (next, count) = (stop, 0);
                }
            }
        }
        visit_listed!();
    }

    /// The points of the nine cells around a place in the plane, whatever their distance.
    #[inline(always)]
    pub(crate) fn rows_around(&self, at: V) -> [&[(V, T)]; 3] {
        let corner = self.cell(at) - 1 - self.sides[0];
        let row = |first: usize| &self.sorted[self.starts[first] as usize..self.starts[first + 3] as usize];
        [0, 1, 2].map(|y| row(corner + y * self.sides[0]))
    }

    /// Visits the points within another radius in the plane, and looks only at the cells that it touches.
    #[inline(always)]
    pub(crate) fn for_each_within(&self, at: V, radius: f32, mut visit: impl FnMut(V, T)) {
        let [x, y] = [0, 1].map(|axis| [-1.001, 1.001].map(|side| self.along(axis, at.axes()[axis] + side * radius)));
        let width = self.sides[0];
        (y[0]..=y[1]).for_each(|y| self.scan(y * width + x[0]..y * width + x[1] + 1, at, radius, &mut visit));
    }
}
