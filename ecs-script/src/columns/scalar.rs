//! The element types of columns.

use bytemuck::Pod;

/// A field type that makes one column.
pub(crate) trait Scalar: Copy + Send + Sync + 'static {
    /// How a column stores it. Any bit pattern is valid, since scripts write raw memory.
    type Stored: Pod;
    const TYPE: ScalarType;

    fn store(self) -> Self::Stored;
    fn restore(stored: Self::Stored) -> Self;
    /// Compares bits, except that NaNs are all alike: a VM need not keep their payload.
    fn differs(self, other: Self) -> bool;
    fn is_finite(self) -> bool;
}

macro_rules! floats {
    ($($float:ty => $variant:ident),*) => {$(
        impl Scalar for $float {
            type Stored = Self;
            const TYPE: ScalarType = ScalarType::$variant;

            #[inline]
            fn store(self) -> Self {
                self
            }
            #[inline]
            fn restore(stored: Self) -> Self {
                stored
            }
            #[inline]
            fn differs(self, other: Self) -> bool {
                (self.to_bits() != other.to_bits()) & !(self.is_nan() & other.is_nan())
            }
            #[inline]
            fn is_finite(self) -> bool {
                self.abs() < <$float>::INFINITY
            }
        }
    )*};
}

macro_rules! exact {
    ($($field:ty as $stored:ty => $variant:ident, $restore:expr;)*) => {$(
        impl Scalar for $field {
            type Stored = $stored;
            const TYPE: ScalarType = ScalarType::$variant;

            #[inline]
            fn store(self) -> $stored {
                self as $stored
            }
            #[inline]
            fn restore(stored: $stored) -> Self {
                $restore(stored)
            }
            #[inline]
            fn differs(self, other: Self) -> bool {
                self != other
            }
            #[inline]
            fn is_finite(self) -> bool {
                true
            }
        }
    )*};
}

floats!(f32 => F32, f64 => F64);
exact! {
    i8 as i8 => I8, Self::from;
    u8 as u8 => U8, Self::from;
    i16 as i16 => I16, Self::from;
    u16 as u16 => U16, Self::from;
    i32 as i32 => I32, Self::from;
    u32 as u32 => U32, Self::from;
    i64 as i64 => I64, Self::from;
    u64 as u64 => U64, Self::from;
    isize as i64 => I64, |stored| stored as isize;
    usize as u64 => U64, |stored| stored as usize;
    bool as u8 => Bool, |stored| stored != 0;
}

/// The element type of a column, as a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ScalarType {
    F32,
    F64,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    Bool,
}

impl ScalarType {
    /// Bytes per element.
    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 | Self::Bool => 1,
            Self::I16 | Self::U16 => 2,
            Self::F32 | Self::I32 | Self::U32 => 4,
            Self::F64 | Self::I64 | Self::U64 => 8,
        }
    }

    /// The name in Rust, which the VMs' own halves of the host use too.
    pub fn name(self) -> &'static str {
        match self {
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::I8 => "i8",
            Self::U8 => "u8",
            Self::I16 => "i16",
            Self::U16 => "u16",
            Self::I32 => "i32",
            Self::U32 => "u32",
            Self::I64 => "i64",
            Self::U64 => "u64",
            Self::Bool => "bool",
        }
    }
}

/// Reusable bytes that are aligned for every element type.
#[derive(Default)]
pub(crate) struct AlignedBytes {
    words: Vec<u64>,
    len: usize,
}

impl AlignedBytes {
    /// Sets the length and lends the bytes, which hold leftovers.
    pub fn resize(&mut self, len: usize) -> &mut [u8] {
        if len > size_of_val(&self.words[..]) {
            self.words.resize(len.div_ceil(size_of::<u64>()), 0);
        }
        self.len = len;
        &mut bytemuck::cast_slice_mut(&mut self.words)[..len]
    }

    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.len]
    }
}
