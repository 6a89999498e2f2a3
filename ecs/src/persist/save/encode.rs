//! From tokens to CBOR.

use super::{ENTITY_TAG, FIRST_SHAPE_TAG, SOME_TAG};
use crate::persist::value::{Group, Token, Value};
use crate::storage::Map;
use crate::storage::entity::Entity;
use crate::world::time::Time;
use std::convert::Infallible;

type Cbor = minicbor::Encoder<Bytes>;

/// minicbor's own writer for a `Vec` is not inlined, and so calls `memcpy` for every byte.
#[derive(Default)]
struct Bytes(Vec<u8>);

impl minicbor::encode::Write for Bytes {
    type Error = Infallible;

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> Result<(), Infallible> {
        self.0.extend_from_slice(bytes);
        Ok(())
    }
}

/// Writing to memory cannot fail.
#[inline]
fn sure(_: Result<&mut Cbor, minicbor::encode::Error<Infallible>>) {}

pub(in crate::persist) struct Encoder {
    cbor: Cbor,
    /// Without shapes, a struct is a map that spells out its field names.
    shapes: Option<Shapes>,
}

/// The lists of field names met so far, each as a CBOR array.
struct Shapes {
    numbers: Map<Vec<u8>, u64>,
    in_order: Vec<u8>,
    scratch: Cbor,
}

impl Shapes {
    /// Returns the shape's number and its count of fields.
    fn of(&mut self, value: Value<'_>) -> (u64, usize) {
        let count = value.entries().count();
        self.scratch.writer_mut().0.clear();
        sure(self.scratch.array(count as u64));
        value.entries().for_each(|(name, _)| sure(self.scratch.str(name.text().unwrap_or_default())));
        let (names, next) = (&self.scratch.writer().0, self.numbers.len() as u64);
        let number = self.numbers.get(names).copied().unwrap_or_else(|| {
            self.numbers.insert(names.clone(), next);
            self.in_order.extend_from_slice(names);
            next
        });
        (number, count)
    }
}

impl Encoder {
    /// Each value's bytes stand for themselves.
    pub(in crate::persist) fn without_shapes() -> Self {
        Self { cbor: Cbor::new(Bytes::default()), shapes: None }
    }

    pub(super) fn with_shapes() -> Self {
        let shapes = Shapes { numbers: Map::default(), in_order: Vec::new(), scratch: Cbor::new(Bytes::default()) };
        Self { shapes: Some(shapes), ..Self::without_shapes() }
    }

    pub(in crate::persist) fn bytes(&mut self) -> &mut Vec<u8> {
        &mut self.cbor.writer_mut().0
    }

    /// As many zeros as asked for, the array of shapes, and then all that was written.
    pub(super) fn finish(self, zeros: usize) -> Vec<u8> {
        let (mut front, mut bytes) = (Cbor::new(Bytes(vec![0; zeros])), self.cbor.into_writer().0);
        if let Some(shapes) = self.shapes {
            sure(front.array(shapes.numbers.len() as u64));
            front.writer_mut().0.extend(shapes.in_order);
        }
        bytes.splice(..0, front.into_writer().0);
        bytes
    }

    pub(in crate::persist) fn unsigned(&mut self, value: u64) {
        sure(self.cbor.u64(value));
    }

    pub(in crate::persist) fn text(&mut self, text: &str) {
        sure(self.cbor.str(text));
    }

    pub(super) fn array(&mut self, len: usize) {
        sure(self.cbor.array(len as u64));
    }

    pub(super) fn map(&mut self, len: usize) {
        sure(self.cbor.map(len as u64));
    }

    /// Each as its difference from the one before, which mostly takes one byte.
    pub(super) fn slots(&mut self, slots: &[u32]) {
        self.array(slots.len());
        let mut previous = 0;
        for &slot in slots {
            sure(self.cbor.i64(i64::from(slot) - std::mem::replace(&mut previous, slot.into())));
        }
    }

    pub(in crate::persist) fn entity(&mut self, entity: Entity) {
        self.tag(ENTITY_TAG);
        self.array(2);
        self.unsigned(entity.index().into());
        self.unsigned(entity.generation().into());
    }

    pub(in crate::persist) fn time(&mut self, time: Option<&Time>) {
        let Some(&Time { dt, stepping, ticks, steps, remainder }) = time else { return sure(self.cbor.null()) };
        self.array(14);
        sure(self.cbor.f32(dt));
        sure(self.cbor.bool(stepping));
        self.unsigned(ticks.frame);
        self.unsigned(steps.frame);
        for duration in [ticks.delta, ticks.elapsed, steps.delta, steps.elapsed, remainder] {
            self.unsigned(duration.as_secs());
            self.unsigned(duration.subsec_nanos().into());
        }
    }

    fn tag(&mut self, tag: u64) {
        sure(self.cbor.tag(minicbor::data::Tag::new(tag)));
    }

    pub(in crate::persist) fn value(&mut self, value: Value<'_>) {
        match value.head() {
            Token::Null => sure(self.cbor.null()),
            Token::Bool(value) => sure(self.cbor.bool(*value)),
            Token::Negative(value) => sure(self.cbor.i64(*value)),
            Token::Unsigned(value) => self.unsigned(*value),
            Token::F32(bits) => sure(self.cbor.f32(f32::from_bits(*bits))),
            Token::F64(bits) => sure(self.cbor.f64(f64::from_bits(*bits))),
            Token::Number(_) => unreachable!("only a scene's parser makes these"),
            Token::Entity(entity) => self.entity(*entity),
            Token::Text(text) => self.text(text),
            Token::Bytes(bytes) => sure(self.cbor.bytes(bytes)),
            Token::Group(Group::Some, _) => {
                self.tag(SOME_TAG);
                value.members().for_each(|member| self.value(member));
            }
            Token::Group(Group::List, _) => {
                self.array(value.members().count());
                value.members().for_each(|member| self.value(member));
            }
            Token::Group(Group::Struct, _) if let Some(shapes) = &mut self.shapes => {
                let (shape, fields) = shapes.of(value);
                self.tag(FIRST_SHAPE_TAG + shape);
                self.array(fields);
                value.entries().for_each(|(_, field)| self.value(field));
            }
            Token::Group(Group::Map | Group::Struct, _) => {
                self.map(value.entries().count());
                for (key, value) in value.entries() {
                    self.value(key);
                    self.value(value);
                }
            }
        }
    }
}
