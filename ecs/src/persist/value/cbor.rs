//! Writes CBOR, and finds its way through what it wrote or a save's decoder has passed.

use super::{Container, Token};
use crate::storage::entity::Entity;
use crate::world::time::{Speed, Time};
use std::convert::Infallible;
use std::ops::Range;

/// CBOR's tag for identifiers, on `[index, generation]`.
pub(in crate::persist) const ENTITY_TAG: u64 = 39;
pub(in crate::persist) const SOME_TAG: u64 = 0xDFF0;
/// Plus the number of a shape, on a struct's values.
pub(in crate::persist) const FIRST_SHAPE_TAG: u64 = 0xE000;

// The upper bits of an item's first byte.
const UNSIGNED: u8 = 0;
const NEGATIVE: u8 = 1 << 5;
const BYTES: u8 = 2 << 5;
const TEXT: u8 = 3 << 5;
const ARRAY: u8 = 4 << 5;
const MAP: u8 = 5 << 5;
const TAG: u8 = 6 << 5;
// Whole first bytes.
const TRUE: u8 = 0xf5;
const NULL: u8 = 0xf6;
const F32: u8 = 0xfa;
const F64: u8 = 0xfb;
/// A tag that takes two more bytes, as nearly every shape's does.
const SHORT_TAG: u8 = TAG | 25;

/// By first byte, the length of an item for which any further bytes are valid: a flag, null, a float, or an integer that
/// fits 64 bits with its sign. It is 0 for all others.
static PLAIN_LENGTHS: [u8; 256] = {
    let (mut lengths, mut first) = ([0; 256], 0);
    while first < 256 {
        lengths[first] = match first as u8 {
            0x00..=0x17 | 0x20..=0x37 | 0xf4..=NULL => 1,
            0x18 | 0x38 => 2,
            0x19 | 0x39 => 3,
            0x1a | 0x3a | F32 => 5,
            0x1b | F64 => 9,
            _ => 0,
        };
        first += 1;
    }
    lengths
};

/// `None` unless an item that starts so is plain, as [`PLAIN_LENGTHS`] has it.
#[inline(always)]
pub(super) fn plain_length(first: u8) -> Option<usize> {
    Some(usize::from(PLAIN_LENGTHS[usize::from(first)])).filter(|&length| length > 0)
}

/// The bits of the item, if it is an `f32`. Most fields are, and this is quicker than [`token`].
#[inline(always)]
pub(super) fn as_f32(bytes: &[u8], start: usize) -> Option<u32> {
    let &[F32, a, b, c, d] = bytes.get(start..)?.first_chunk()? else { return None };
    Some(u32::from_be_bytes([a, b, c, d]))
}

/// An item's kind, its number, and where what follows starts.
#[inline(always)]
fn head(bytes: &[u8], start: usize) -> (u8, u64, usize) {
    fn next<const N: usize>(bytes: &[u8], start: usize) -> [u8; N] {
        *bytes[start + 1..].first_chunk().expect("the CBOR is whole")
    }
    let (number, len) = match bytes[start] & 31 {
        number @ ..24 => (number.into(), 1),
        24 => (bytes[start + 1].into(), 2),
        25 => (u16::from_be_bytes(next(bytes, start)).into(), 3),
        26 => (u32::from_be_bytes(next(bytes, start)).into(), 5),
        _ => (u64::from_be_bytes(next(bytes, start)), 9),
    };
    (bytes[start] & !31, number, start + len)
}

#[inline(always)]
pub(super) fn token(bytes: &[u8], start: usize) -> Token<'_> {
    let (kind, number, next) = head(bytes, start);
    match (kind, number) {
        (UNSIGNED, _) => Token::Unsigned(number),
        (NEGATIVE, _) => Token::Negative(!number.cast_signed()),
        (BYTES, len) => Token::Bytes(&bytes[next..][..len as usize]),
        (TEXT, len) => Token::Text(text(&bytes[next..][..len as usize])),
        (ARRAY, _) => Token::Container(Container::List),
        (TAG, ENTITY_TAG) => Token::Entity(entity(bytes, next)),
        (TAG, SOME_TAG) => Token::Container(Container::Some),
        (MAP | TAG, _) => Token::Container(Container::Map),
        _ => match bytes[start] {
            F32 => Token::F32(number as u32),
            F64 => Token::F64(number),
            NULL => Token::Null,
            other => Token::Bool(other == TRUE),
        },
    }
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).expect("the text is UTF-8")
}

fn entity(bytes: &[u8], array: usize) -> Entity {
    let (_, index, next) = head(bytes, head(bytes, array).2);
    Entity::from_bits(head(bytes, next).1 << 32 | index).expect("the generation is not 0")
}

/// Where a container's members start, how many it has, and the keys that its shape gives.
#[inline(always)]
pub(super) fn inside<'a>(
    bytes: &[u8],
    shapes: &'a [Vec<&'a str>],
    start: usize,
) -> Option<(usize, usize, &'a [&'a str])> {
    match head(bytes, start) {
        (ARRAY, len, next) => Some((next, len as usize, &[])),
        (MAP, len, next) => Some((next, len as usize * 2, &[])),
        (TAG, SOME_TAG, next) => Some((next, 1, &[])),
        _ => inside_shaped(bytes, shapes, start).map(|(first, names)| (first, names.len() * 2, names)),
    }
}

/// Where the values of a struct with a shape start, and their keys.
#[inline(always)]
pub(super) fn inside_shaped<'a>(
    bytes: &[u8],
    shapes: &'a [Vec<&'a str>],
    start: usize,
) -> Option<(usize, &'a [&'a str])> {
    let (tag, first) = match bytes[start..].first_chunk() {
        Some(&[SHORT_TAG, high, low, array]) if array < ARRAY | 24 => {
            (u16::from_be_bytes([high, low]).into(), start + 4)
        }
        _ => {
            let (TAG, tag @ FIRST_SHAPE_TAG.., next) = head(bytes, start) else { return None };
            (tag, head(bytes, next).2)
        }
    };
    Some((first, &shapes[tag.checked_sub(FIRST_SHAPE_TAG)? as usize]))
}

#[inline(always)]
pub(super) fn end_of(bytes: &[u8], start: usize) -> usize {
    plain_length(bytes[start]).map_or_else(|| end_of_long(bytes, start), |length| start + length)
}

fn end_of_long(bytes: &[u8], start: usize) -> usize {
    let (mut at, mut left) = (start, 1);
    while left > 0 {
        let (kind, number, next) = head(bytes, at);
        (at, left) = (next, left - 1);
        match kind {
            BYTES | TEXT => at += number as usize,
            ARRAY => left += number,
            MAP => left += number * 2,
            TAG => left += 1,
            _ => {}
        }
    }
    at
}

/// minicbor's own writer for a `Vec` is not inlined, and so would call `memcpy` for each byte.
struct Appender<'b>(&'b mut Vec<u8>);

impl minicbor::encode::Write for Appender<'_> {
    type Error = Infallible;

    #[inline(always)]
    fn write_all(&mut self, bytes: &[u8]) -> Result<(), Infallible> {
        self.0.extend_from_slice(bytes);
        Ok(())
    }
}

type Cbor<'b> = minicbor::Encoder<Appender<'b>>;
type Written<'a, 'b> = Result<&'a mut Cbor<'b>, minicbor::encode::Error<Infallible>>;

/// CBOR in the making, whose earlier bytes can still be replaced.
#[derive(Clone, Default)]
pub(in crate::persist) struct Encoder {
    pub(in crate::persist) bytes: Vec<u8>,
}

impl Encoder {
    /// Where the next item will start.
    #[inline]
    pub(in crate::persist) fn end(&self) -> usize {
        self.bytes.len()
    }

    /// The header of a struct with a shape.
    #[inline(always)]
    pub(super) fn shaped(&mut self, shape: usize, fields: usize) {
        let tag = FIRST_SHAPE_TAG + shape as u64;
        if let (Ok([high, low]), ..24) = (u16::try_from(tag).map(u16::to_be_bytes), fields) {
            return self.bytes.extend_from_slice(&[SHORT_TAG, high, low, ARRAY | fields as u8]);
        }
        self.tag(tag);
        self.array(fields);
    }

    /// Puts what `write` writes in the place of some earlier bytes.
    #[inline]
    pub(in crate::persist) fn replace(&mut self, old: Range<usize>, write: impl FnOnce(&mut Self)) {
        let end = self.end();
        write(self);
        if self.end() - end == old.len() {
            self.bytes.copy_within(end.., old.start);
            self.bytes.truncate(end);
        } else {
            let new = self.bytes.split_off(end);
            self.bytes.splice(old, new);
        }
    }

    #[inline(always)]
    fn put(&mut self, write: impl for<'a, 'b> FnOnce(&'a mut Cbor<'b>) -> Written<'a, 'b>) {
        // The writer cannot fail.
        let _ = write(&mut minicbor::Encoder::new(Appender(&mut self.bytes)));
    }

    /// Most numbers and lengths fit an item's first byte, which is then written with no call.
    #[inline(always)]
    fn put_head(&mut self, kind: u8, number: u64, long: impl for<'a, 'b> FnOnce(&'a mut Cbor<'b>) -> Written<'a, 'b>) {
        if number < 24 { self.bytes.push(kind | number as u8) } else { self.put(long) }
    }

    #[inline]
    pub(in crate::persist) fn null(&mut self) {
        self.put(|cbor| cbor.null());
    }

    #[inline]
    pub(in crate::persist) fn bool(&mut self, value: bool) {
        self.put(|cbor| cbor.bool(value));
    }

    #[inline]
    pub(in crate::persist) fn unsigned(&mut self, value: u64) {
        self.put_head(UNSIGNED, value, |cbor| cbor.u64(value));
    }

    #[inline]
    pub(in crate::persist) fn signed(&mut self, value: i64) {
        self.put(|cbor| cbor.i64(value));
    }

    #[inline]
    pub(in crate::persist) fn f32(&mut self, bits: u32) {
        // In one piece, since minicbor would make room twice.
        let [a, b, c, d] = bits.to_be_bytes();
        self.bytes.extend_from_slice(&[F32, a, b, c, d]);
    }

    #[inline]
    pub(in crate::persist) fn f64(&mut self, bits: u64) {
        self.put(|cbor| cbor.f64(f64::from_bits(bits)));
    }

    #[inline]
    pub(in crate::persist) fn text(&mut self, text: &str) {
        self.put_head(TEXT, text.len() as u64, |cbor| cbor.str_len(text.len() as u64));
        match *text.as_bytes() {
            // Many a field is called `x`, and that is not worth a call of `memcpy`.
            [only] => self.bytes.push(only),
            _ => self.bytes.extend_from_slice(text.as_bytes()),
        }
    }

    pub(super) fn byte_string(&mut self, bytes: &[u8]) {
        self.put(|cbor| cbor.bytes(bytes));
    }

    #[inline]
    pub(in crate::persist) fn array(&mut self, len: usize) {
        self.put_head(ARRAY, len as u64, |cbor| cbor.array(len as u64));
    }

    #[inline]
    pub(in crate::persist) fn map(&mut self, len: usize) {
        self.put_head(MAP, len as u64, |cbor| cbor.map(len as u64));
    }

    #[inline]
    pub(super) fn tag(&mut self, tag: u64) {
        self.put(|cbor| cbor.tag(minicbor::data::Tag::new(tag)));
    }

    /// Each as its difference from the one before, which mostly takes one byte.
    pub(in crate::persist) fn slots(&mut self, slots: &[u32]) {
        self.array(slots.len());
        let mut previous = 0;
        for &slot in slots {
            self.signed(i64::from(slot) - std::mem::replace(&mut previous, slot.into()));
        }
    }

    pub(in crate::persist) fn entity(&mut self, entity: Entity) {
        self.tag(ENTITY_TAG);
        self.array(2);
        self.unsigned(entity.index().into());
        self.unsigned(entity.generation().into());
    }

    pub(in crate::persist) fn time(&mut self, time: Option<&Time>) {
        let Some(&Time { dt, stepping, ticks, steps, remainder, speed }) = time else { return self.null() };
        // A clock that runs as it is given keeps the bytes, and so the checksum, that it has always had.
        let has_speed = speed != Speed::default();
        self.array(if has_speed { 18 } else { 14 });
        self.f32(dt.to_bits());
        self.bool(stepping);
        self.unsigned(ticks.frame);
        self.unsigned(steps.frame);
        for duration in [ticks.delta, ticks.elapsed, steps.delta, steps.elapsed, remainder] {
            self.unsigned(duration.as_secs());
            self.unsigned(duration.subsec_nanos().into());
        }
        if has_speed {
            let real_delta = speed.real_delta.unwrap_or(ticks.delta);
            self.unsigned(real_delta.as_secs());
            self.unsigned(real_delta.subsec_nanos().into());
            self.bool(speed.is_paused);
            self.f32(speed.scale.to_bits());
        }
    }
}
