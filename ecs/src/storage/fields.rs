//! Copies one field of many rows between a column and an array of bytes, in any storage and for any type.
//!
//! A [`Field`] vouches for what lies at its offset. The bytes outside are as [`ScalarType`] describes them, and are
//! made valid on the way in, so that no caller can store a `bool` of 2 or an `Entity` of generation 0.

use super::column::Column;
use super::dirty::DirtyRows;
use super::entity::Entity;
use crate::types::component_type::{ComponentType, Field};
use crate::types::maker::ValueAddress;
use crate::types::scalar::{ScalarBytes, ScalarType, array, entity_of};
use crate::types::short_text::ShortText;
use std::mem::transmute;

/// How a scalar of `N` bytes differs between a column and the outside.
trait Coding<const N: usize> {
    /// # Safety
    /// The bytes must be those of a value of the scalar's type.
    #[inline(always)]
    unsafe fn export(stored: [u8; N]) -> [u8; N] {
        stored
    }

    /// Any bytes give those of a valid value.
    #[inline(always)]
    fn import(given: [u8; N]) -> [u8; N] {
        given
    }

    #[inline(always)]
    fn are_alike(a: [u8; N], b: [u8; N]) -> bool {
        a == b
    }
}

struct Integer;
struct Float;
struct Flag;
struct Id;
struct Text;

impl<const N: usize> Coding<N> for Integer {}

// All NaNs are alike, since a script's VM does not keep their bits.
impl Coding<4> for Float {
    #[inline(always)]
    fn are_alike(a: [u8; 4], b: [u8; 4]) -> bool {
        (a == b) | (f32::from_ne_bytes(a).is_nan() & f32::from_ne_bytes(b).is_nan())
    }
}

impl Coding<8> for Float {
    #[inline(always)]
    fn are_alike(a: [u8; 8], b: [u8; 8]) -> bool {
        (a == b) | (f64::from_ne_bytes(a).is_nan() & f64::from_ne_bytes(b).is_nan())
    }
}

impl Coding<1> for Flag {
    #[inline(always)]
    fn import([given]: [u8; 1]) -> [u8; 1] {
        [(given != 0).into()]
    }
}

impl Coding<8> for Id {
    #[inline(always)]
    unsafe fn export(stored: [u8; 8]) -> [u8; 8] {
        // SAFETY: the caller promises the bytes of an `Entity`.
        unsafe { transmute::<[u8; 8], Entity>(stored) }.to_bits().to_ne_bytes()
    }

    #[inline(always)]
    fn import(given: [u8; 8]) -> [u8; 8] {
        // SAFETY: an `Entity` is two 4-byte integers, with no padding.
        unsafe { transmute::<Entity, [u8; 8]>(entity_of(given)) }
    }
}

impl Coding<{ ShortText::CAPACITY }> for Text {
    fn import(given: [u8; ShortText::CAPACITY]) -> [u8; ShortText::CAPACITY] {
        *ShortText::from_padded(&given).padded()
    }
}

/// Calls a function that is generic over the size and the [`Coding`] of a scalar type.
macro_rules! by_scalar {
    ($scalar:expr, $($function:ident).+ ($($argument:expr),*)) => {
        match $scalar {
            ScalarType::F32 => $($function).+::<4, Float>($($argument),*),
            ScalarType::F64 => $($function).+::<8, Float>($($argument),*),
            ScalarType::I8 | ScalarType::U8 => $($function).+::<1, Integer>($($argument),*),
            ScalarType::I16 | ScalarType::U16 => $($function).+::<2, Integer>($($argument),*),
            ScalarType::I32 | ScalarType::U32 => $($function).+::<4, Integer>($($argument),*),
            ScalarType::I64 | ScalarType::U64 => $($function).+::<8, Integer>($($argument),*),
            ScalarType::Bool => $($function).+::<1, Flag>($($argument),*),
            ScalarType::Entity => $($function).+::<8, Id>($($argument),*),
            ScalarType::Text => $($function).+::<{ ShortText::CAPACITY }, Text>($($argument),*),
        }
    };
}

/// One field in the rows of a column that are in use.
#[derive(Clone, Copy)]
pub(crate) struct FieldColumn<'a> {
    column: &'a Column,
    len: usize,
    offset: usize,
    scalar: ScalarType,
}

impl<'a> FieldColumn<'a> {
    /// Panics if the field is of another type.
    ///
    /// # Safety
    /// The first `len` rows must hold values, which only [`write`](Self::write) changes as long as this lives.
    pub(super) unsafe fn new(column: &'a Column, len: usize, field: &Field) -> Self {
        assert!(column.ty().is(field.component().descriptor()));
        Self { column, len, offset: field.offset(), scalar: field.scalar() }
    }

    /// The value in one row.
    pub(crate) fn get(self, row: usize) -> ScalarBytes {
        let mut bytes = ScalarBytes::from_elem(0, self.scalar.size());
        self.read(row, &mut bytes);
        bytes
    }

    /// Fills `out` from `first_row` on.
    pub(crate) fn read(self, first_row: usize, out: &mut [u8]) {
        #[cfg(target_arch = "x86_64")]
        if self.scalar == ScalarType::F32 && std::arch::is_x86_feature_detected!("avx2") {
            // SAFETY: the CPU has AVX2.
            return unsafe { self.read_floats_with_avx2(first_row, out) };
        }
        by_scalar!(self.scalar, self.read_as(first_row, out));
    }

    /// Most columns are of floats, and picking every second or third one takes fewer shuffles with wider vectors.
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    fn read_floats_with_avx2(self, first_row: usize, out: &mut [u8]) {
        self.read_as::<4, Float>(first_row, out);
    }

    /// Whether any row from `first_row` on has another value than the one given for it.
    pub(crate) fn differs(self, first_row: usize, given: &[u8]) -> bool {
        by_scalar!(self.scalar, self.differs_as(first_row, given))
    }

    /// Stores the values, and marks the rows in which they differ.
    ///
    /// # Safety
    /// Nothing else may touch the column meanwhile.
    pub(super) unsafe fn write(self, first_row: usize, given: &[u8], marks: Option<&DirtyRows>) {
        // SAFETY: the caller has sole access, and each arm has the size and the coding of its scalar.
        unsafe { by_scalar!(self.scalar, self.write_as(first_row, given, marks)) };
    }

    #[inline(always)]
    fn read_as<const N: usize, C: Coding<N>>(self, first_row: usize, out: &mut [u8]) {
        let count = self.checked_count(first_row, out.len());
        let out = &mut out.as_chunks_mut::<N>().0[..count];
        // SAFETY: the rows are in use, and the field holds a value of its scalar type.
        self.for_each(first_row, count, |nth, cell| out[nth] = unsafe { C::export(cell.load()) });
    }

    fn differs_as<const N: usize, C: Coding<N>>(self, first_row: usize, given: &[u8]) -> bool {
        let (count, mut differs) = (self.checked_count(first_row, given.len()), false);
        let given = &given.as_chunks::<N>().0[..count];
        self.for_each(first_row, count, |nth, cell| {
            // SAFETY: the rows are in use.
            differs |= !C::are_alike(unsafe { cell.load() }, C::import(given[nth]))
        });
        differs
    }

    /// # Safety
    /// Nothing else may touch the column meanwhile, and `C` must be the coding of the field's type.
    unsafe fn write_as<const N: usize, C: Coding<N>>(self, first_row: usize, given: &[u8], marks: Option<&DirtyRows>) {
        let count = self.checked_count(first_row, given.len());
        let given = &given.as_chunks::<N>().0[..count];
        // SAFETY: the rows are in use and not shared, and `import` gives a value of the field's type.
        let store = |nth: usize, cell: Cell<N>| unsafe {
            let (old, new) = (cell.load(), C::import(given[nth]));
            cell.store(new);
            !C::are_alike(old, new)
        };
        match marks {
            None => self.for_each(first_row, count, |nth, cell| _ = store(nth, cell)),
            Some(marks) => self.for_each(first_row, count, |nth, cell| {
                if store(nth, cell) {
                    marks.set(first_row + nth);
                }
            }),
        }
    }

    /// The number of values in so many bytes. Panics unless each has a row that is in use.
    fn checked_count(self, first_row: usize, bytes: usize) -> usize {
        let count = self.scalar.count_in(bytes);
        assert!(first_row <= self.len && count <= self.len - first_row, "the values pass the end of the column");
        count
    }

    /// Visits the field in `count` rows, with the position of each among them.
    #[inline(always)]
    fn for_each<const N: usize>(self, first_row: usize, count: usize, mut visit: impl FnMut(usize, Cell<N>)) {
        let Self { column, offset, .. } = self;
        if !column.is_split() {
            let (first, size) = (column.row(first_row).wrapping_add(offset), column.ty().layout().size());
            // With a constant distance the loop vectorises. These are a lone field, a pair and a triple.
            if size == N {
                for nth in 0..count {
                    visit(nth, Cell::Joined(first.wrapping_add(nth * N)));
                }
            } else if size == 2 * N {
                for nth in 0..count {
                    visit(nth, Cell::Joined(first.wrapping_add(nth * 2 * N)));
                }
            } else if size == 3 * N && N == 4 {
                for nth in 0..count {
                    visit(nth, Cell::Joined(first.wrapping_add(nth * 3 * N)));
                }
            } else {
                for nth in 0..count {
                    visit(nth, Cell::Joined(first.wrapping_add(nth * size)));
                }
            }
            return;
        }
        let byte = |row: usize, at: usize| column.word(row, at / 4).cast::<u8>().wrapping_add(at % 4);
        if offset % 4 + N <= 4 {
            (0..count).for_each(|nth| visit(nth, Cell::Joined(byte(first_row + nth, offset))));
        } else {
            let bytes = |row: usize| std::array::from_fn(|at| byte(row, offset + at));
            (0..count).for_each(|nth| visit(nth, Cell::Scattered(bytes(first_row + nth))));
        }
    }
}

/// Where the bytes of one field of one row lie. A field that spans two words of a split value is scattered.
#[derive(Clone, Copy)]
enum Cell<const N: usize> {
    Joined(*mut u8),
    Scattered([*mut u8; N]),
}

impl<const N: usize> Cell<N> {
    /// # Safety
    /// The row must hold a value that may be read.
    #[inline(always)]
    unsafe fn load(self) -> [u8; N] {
        match self {
            // SAFETY: the caller promises a readable row, and a scalar has no padding.
            Self::Joined(first) => unsafe { first.cast::<[u8; N]>().read() },
            // SAFETY: as for a joined cell.
            Self::Scattered(bytes) => bytes.map(|byte| unsafe { byte.read() }),
        }
    }

    /// # Safety
    /// The caller must have sole access to the row, and the bytes must be valid for the field.
    #[inline(always)]
    unsafe fn store(self, value: [u8; N]) {
        match self {
            // SAFETY: the caller has sole access, and gives valid bytes.
            Self::Joined(first) => unsafe { first.cast::<[u8; N]>().write(value) },
            Self::Scattered(bytes) => {
                // SAFETY: as for a joined cell.
                bytes.into_iter().zip(value).for_each(|(byte, value)| unsafe { byte.write(value) });
            }
        }
    }
}

/// Writes a whole value of a declared component, with the bytes that `value_of` gives for the field at each position.
///
/// # Safety
/// The address must be that of an empty row in a column of this type, which nothing else touches meanwhile.
pub(super) unsafe fn write_declared(ty: ComponentType, at: ValueAddress, value_of: &dyn Fn(usize) -> ScalarBytes) {
    /// # Safety
    /// `to` must have room for `N` bytes.
    unsafe fn store<const N: usize, C: Coding<N>>(to: *mut u8, given: ScalarBytes) {
        // SAFETY: the caller promises the room.
        unsafe { to.cast::<[u8; N]>().write(C::import(array(&given))) };
    }
    assert!(ty.is_declared());
    for (nth, field) in ty.fields().iter().enumerate() {
        // SAFETY: a declared value is whole, and its fields cover it.
        unsafe { by_scalar!(field.scalar(), store(at.first.as_ptr().add(field.offset()), value_of(nth))) };
    }
}
