//! A list of points, with an array for each axis, and the box around them.

/// In a plane the last coordinate is 0.
pub(crate) type Place = [f32; 3];

/// The square of the distance. Every test of nearness rounds in this way.
#[inline(always)]
pub(crate) fn distance(a: Place, b: Place) -> f32 {
    let [x, y, z] = [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
    x * x + y * y + z * z
}

#[inline(always)]
pub(super) fn is_finite(place: Place) -> bool {
    place[0].is_finite() & place[1].is_finite() & place[2].is_finite()
}

// Unlike `f32::min` and `f32::max`, these are one instruction. They give `b` if `a` is NaN.
#[inline(always)]
pub(super) fn lesser<F: PartialOrd>(a: F, b: F) -> F {
    if a < b { a } else { b }
}

#[inline(always)]
pub(super) fn greater<F: PartialOrd>(a: F, b: F) -> F {
    if a > b { a } else { b }
}

#[derive(Clone, Default)]
pub(crate) struct Points {
    /// The last is empty in a plane.
    pub(crate) coords: [Vec<f32>; 3],
    /// A name tells a point from others in the same place, and the lowest wins a tie for the nearest.
    pub(crate) names: Vec<u32>,
    /// The number of each point's key. It is empty if they have no keys.
    pub(crate) groups: Vec<u32>,
}

impl Points {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.names.len()
    }

    /// 2 or 3.
    #[inline]
    pub(crate) fn axes(&self) -> usize {
        if self.coords[2].is_empty() { 2 } else { 3 }
    }

    /// Makes room for so many points, whose values are left to the caller.
    pub(crate) fn resize(&mut self, len: usize, axes: usize) {
        self.coords
            .iter_mut()
            .zip(0..)
            .for_each(|(coords, axis)| coords.resize(if axis < axes { len } else { 0 }, 0.0));
        self.names.resize(len, 0);
    }

    #[inline(always)]
    pub(crate) fn place(&self, at: usize) -> Place {
        [self.coords[0][at], self.coords[1][at], self.coords[2].get(at).copied().unwrap_or(0.0)]
    }

    /// Becomes some of the points of another list, without their groups.
    pub(crate) fn pick(&mut self, from: &Self, positions: &[u32]) {
        self.resize(positions.len(), from.axes());
        gather_points(self.coords.each_mut().map(Vec::as_mut_slice), &mut self.names, from, positions);
    }

    /// Whether the two have the same bits.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        const STRETCH: usize = 256;
        let is_same =
            |(a, b): (&[f32], &[f32])| a.iter().zip(b).fold(0, |all, (a, b)| all | a.to_bits() ^ b.to_bits()) == 0;
        let mut axes = self.coords.iter().zip(&other.coords);
        axes.all(|(a, b)| a.len() == b.len() && a.chunks(STRETCH).zip(b.chunks(STRETCH)).all(is_same))
            && self.names == other.names
            && self.groups == other.groups
    }

    /// It holds every finite coordinate.
    pub(super) fn bounds(&self) -> Bounds {
        const LANES: usize = 16;
        let mut bounds = Bounds::default();
        for (axis, coords) in self.coords.iter().enumerate() {
            let (mut low, mut high) = ([f32::INFINITY; LANES], [f32::NEG_INFINITY; LANES]);
            let mut widen = |values: &[f32]| {
                for ((low, high), &value) in low.iter_mut().zip(&mut high).zip(values) {
                    // An infinity becomes NaN, which is passed over.
                    let value = value + value * 0.0;
                    (*low, *high) = (lesser(value, *low), greater(value, *high));
                }
            };
            let (blocks, rest) = coords.as_chunks::<LANES>();
            blocks.iter().for_each(|block| widen(block));
            widen(rest);
            let (low, high) = (low.into_iter().fold(low[0], lesser), high.into_iter().fold(high[0], greater));
            if low <= high {
                (bounds.low[axis], bounds.high[axis]) = (low, high);
            }
        }
        bounds
    }
}

/// Copies some points, by their positions.
pub(super) fn gather_points([x, y, z]: [&mut [f32]; 3], names: &mut [u32], from: &Points, positions: &[u32]) {
    let (from_x, from_y, from_names) = (&from.coords[0][..from.len()], &from.coords[1][..from.len()], &from.names[..]);
    for (((x, y), name), &position) in x.iter_mut().zip(y).zip(names).zip(positions) {
        (*x, *y, *name) = (from_x[position as usize], from_y[position as usize], from_names[position as usize]);
    }
    gather(z, &from.coords[2], positions);
}

#[inline]
pub(super) fn gather<T: Copy>(to: &mut [T], from: &[T], positions: &[u32]) {
    to.iter_mut().zip(positions).for_each(|(to, &position)| *to = from[position as usize]);
}

/// Lists the positions of the flags that are set, of which there are at most `most`. A filter would branch, and be mispredicted.
#[inline]
pub(super) fn list_where(flags: impl Iterator<Item = bool>, most: usize, positions: &mut Vec<u32>) {
    positions.resize(most + 1, 0);
    let (listed, mut count) = (positions.as_mut_slice(), 0);
    for (is_set, position) in flags.zip(0..) {
        listed[count] = position;
        count += usize::from(is_set);
    }
    positions.truncate(count);
}

/// A box, with finite corners.
#[derive(Clone, Copy, Default)]
pub(super) struct Bounds {
    pub(super) low: Place,
    pub(super) high: Place,
}

impl Bounds {
    pub(super) fn at(place: Place) -> Self {
        Self { low: place, high: place }
    }

    #[inline(always)]
    pub(super) fn join(self, other: Self) -> Self {
        Self {
            low: std::array::from_fn(|axis| lesser(self.low[axis], other.low[axis])),
            high: std::array::from_fn(|axis| greater(self.high[axis], other.high[axis])),
        }
    }

    /// No point in the box has a lesser [`distance`], also after rounding.
    #[inline(always)]
    pub(super) fn distance(&self, to: Place) -> f32 {
        distance(to, std::array::from_fn(|axis| greater(self.low[axis], lesser(to[axis], self.high[axis]))))
    }

    pub(super) fn length(&self, axis: usize) -> f64 {
        f64::from(self.high[axis]) - f64::from(self.low[axis])
    }
}
