//! What each job computes: its data and its arithmetic, shared so that all contestants get the same bits.

pub mod colony;
pub mod flocking;
pub mod fragmented;
pub mod hierarchy;
pub mod homing;
pub mod index;
pub mod integrate;
pub mod neighbours;
pub mod pair_walk;
pub mod particles;
pub mod predator_prey;
pub mod schelling;
pub mod structure;
pub mod transforms;
pub mod wolf_sheep;
pub mod writes;

/// Seconds per tick.
pub const DT: f32 = 1.0 / 60.0;

/// How many systems the `schedule` job has. Each adds 1 to a float of every entity.
pub const SCHEDULE_SYSTEMS: usize = 100;

/// Two fields.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct V2 {
    pub x: f32,
    pub y: f32,
}

/// Three fields.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct V3 {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

impl V3 {
    /// `self += other * factor`.
    #[inline(always)]
    pub fn add_scaled(&mut self, other: &Self, factor: f32) {
        self.x += other.x * factor;
        self.y += other.y * factor;
        self.z += other.z * factor;
    }

    fn uniform(index: usize, stream: u64, bound: f32) -> Self {
        let [x, y, z] = [0, 1, 2].map(|axis| uniform(index, stream + axis, -bound, bound));
        Self { x, y, z }
    }
}

/// The `index`th random number of `stream`.
#[inline]
pub fn hash(index: usize, stream: u64) -> u64 {
    let mut bits = (index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ stream.wrapping_mul(0xd1b5_4a32_d192_ed03);
    bits = (bits ^ bits >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
    bits = (bits ^ bits >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
    bits ^ bits >> 32
}

/// A random number in `low..high`.
#[inline]
pub fn uniform(index: usize, stream: u64, low: f32, high: f32) -> f32 {
    let unit = (hash(index, stream) >> 40) as f32 / (1 << 24) as f32;
    low + unit * (high - low)
}

/// A random number in `0..bound`.
#[inline]
pub fn below(index: usize, stream: u64, bound: usize) -> usize {
    ((u128::from(hash(index, stream)) * bound as u128) >> 64) as usize
}

/// A value whose every bit goes into a checksum.
pub trait Digest {
    /// A hash of the value.
    fn digest(self) -> u64;
}

macro_rules! digest {
    ($($type:ty: |$value:ident| $digest:expr;)*) => {$(
        impl Digest for $type {
            #[inline]
            fn digest(self) -> u64 {
                let $value = self;
                $digest
            }
        }
    )*};
}

digest! {
    u64: |value| hash(0, value);
    i64: |value| hash(0, value as u64);
    u32: |value| hash(0, value.into());
    f32: |value| value.to_bits().digest();
    V2: |value| (value.x, value.y).digest();
    V3: |value| ((value.x, value.y), value.z).digest();
    [f32; 16]: |value| value.into_iter().fold(0, |digest, field| (digest, field).digest());
}

impl<A: Digest, B: Digest> Digest for (A, B) {
    #[inline]
    fn digest(self) -> u64 {
        hash(0, self.0.digest().rotate_left(21) ^ self.1.digest())
    }
}

/// A checksum that does not depend on the order of the rows.
pub fn checksum<T: Digest>(rows: impl IntoIterator<Item = T>) -> u64 {
    rows.into_iter().map(T::digest).fold(0, u64::wrapping_add)
}
