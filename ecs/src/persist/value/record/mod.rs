//! From any value to CBOR.

mod serializer;

use super::cbor::Encoder;
use super::digest::Digest;
use super::fault::Fault;
use super::number::FloatBits;
use super::order::{CollectionPlace, Part, Run, Sighting, Verdicts};
use super::shapes::Shapes;
use super::{MAX_DEPTH, Purpose, Source};
use crate::storage::Map;
use crate::storage::entity::Entity;
use serde::Serialize;
use std::any::{TypeId, type_name};
use std::hash::BuildHasher;

type Result<T = ()> = std::result::Result<T, Fault>;

/// A value of any registered type.
pub(in crate::persist) trait Recordable {
    fn record_to(&self, recorder: &mut Recorder) -> Result;
    fn digest(&self) -> Option<u64>;
}

impl<T: Serialize + 'static> Recordable for T {
    fn record_to(&self, recorder: &mut Recorder) -> Result {
        recorder.root = TypeId::of::<T>();
        recorder.member("", 0, self)
    }

    fn digest(&self) -> Option<u64> {
        Digest::of(self)
    }
}

pub(in crate::persist) struct Recorder {
    pub(in crate::persist) out: Encoder,
    pub(in crate::persist) shapes: Shapes,
    pub(in crate::persist) traces: Traces,
    /// Whether a unit struct is `{}`, and not null.
    pub(in crate::persist) braces_markers: bool,
    /// Whether [`Traces::fields`] has the written fields too.
    pub(super) lists_fields: bool,
    pub(in crate::persist) purpose: Purpose,
    pub(in crate::persist) float_bits: FloatBits,
    pub(in crate::persist) verdicts: Verdicts,
    depth: usize,
    root: TypeId,
    part: Part,
    /// The containers that are open, outermost first.
    containers: Vec<OpenContainer>,
    /// The fields so far of the structs that are open.
    names: Vec<&'static str>,
    /// Where the value in the innermost `Some` starts.
    some_at: Option<usize>,
}

/// What the last value showed of itself, beside its bytes.
#[derive(Default)]
pub(in crate::persist) struct Traces {
    /// A sum over what the bytes do not tell: the widths of integers and the names of types.
    pub(in crate::persist) kinds: u64,
    /// The fields that it chose to leave out, each after the name of its struct or variant.
    pub(in crate::persist) fields: Vec<(&'static str, &'static str)>,
    /// For a scene.
    pub(in crate::persist) entities: Vec<Entity>,
    /// The untested collections, of those that have no other within.
    pub(in crate::persist) sightings: Map<CollectionPlace, Sighting>,
    untested: usize,
    has_sorted: bool,
}

/// How far a recorder had come.
#[derive(Clone, Copy)]
pub(in crate::persist) struct Checkpoint {
    pub(in crate::persist) start: usize,
    shapes: usize,
}

impl Recorder {
    pub(in crate::persist) fn new(purpose: Purpose, verdicts: Verdicts) -> Self {
        Self {
            out: Encoder::default(),
            shapes: Shapes::default(),
            traces: Traces::default(),
            braces_markers: purpose == Purpose::Scene,
            lists_fields: false,
            purpose,
            float_bits: if purpose == Purpose::Checksum { FloatBits::ForChecksum } else { FloatBits::Exact },
            verdicts,
            depth: 0,
            root: TypeId::of::<()>(),
            part: Part::default(),
            containers: Vec::new(),
            names: Vec::new(),
            some_at: None,
        }
    }

    /// Adds a value to the output.
    pub(in crate::persist) fn record(&mut self, value: &dyn Recordable) -> Result<Checkpoint> {
        let checkpoint = self.checkpoint();
        self.start(value)?;
        // Which shape came first may have been a matter of chance.
        if self.traces.has_sorted && self.shapes.all().len() > checkpoint.shapes + 1 {
            self.shapes.sort_from(checkpoint.shapes);
            self.out.bytes.truncate(checkpoint.start);
            self.start(value)?;
        }
        Ok(checkpoint)
    }

    #[inline(always)]
    fn start(&mut self, value: &dyn Recordable) -> Result {
        let traces = &mut self.traces;
        (self.depth, traces.kinds, traces.has_sorted) = (0, 0, false);
        self.containers.clear();
        self.names.clear();
        traces.fields.clear();
        traces.entities.clear();
        traces.sightings.clear();
        value.record_to(self)
    }

    #[inline]
    pub(in crate::persist) fn checkpoint(&self) -> Checkpoint {
        Checkpoint { start: self.out.end(), shapes: self.shapes.all().len() }
    }

    #[inline]
    pub(in crate::persist) fn rewind(&mut self, checkpoint: Checkpoint) {
        self.out.bytes.truncate(checkpoint.start);
        if self.shapes.all().len() > checkpoint.shapes {
            self.shapes.split_off(checkpoint.shapes);
        }
    }

    #[inline]
    pub(in crate::persist) fn source(&self) -> Source<'_> {
        Source::cbor(&self.out.bytes, self.shapes.all())
    }

    #[inline]
    fn member<T: Serialize + ?Sized>(&mut self, owner: &'static str, field: usize, value: &T) -> Result {
        self.part = Part { owner, field, ty: type_name::<T>() };
        value.serialize(self)
    }

    #[inline(always)]
    fn note_kind(&mut self, name: &str) {
        self.traces.kinds = self.traces.kinds.wrapping_add(foldhash::fast::FixedState::default().hash_one(name));
    }

    #[inline]
    fn put(&mut self, write: impl FnOnce(&mut Encoder)) -> Result {
        write(&mut self.out);
        Ok(())
    }

    #[inline]
    fn descend(&mut self) -> Result {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(Fault::too_deep()) } else { Ok(()) }
    }

    #[inline(always)]
    fn open(&mut self, form: Form, len: usize) -> Result<Frame> {
        self.descend()?;
        let start = self.out.end();
        match form {
            Form::Tuple | Form::List => self.out.array(len),
            Form::Struct if self.purpose == Purpose::Save => self.out.shaped(self.shapes.last(), len),
            Form::Struct | Form::Map => self.out.map(len),
        }
        Ok(Frame {
            form,
            header_start: start,
            header_end: self.out.end(),
            promised: len,
            guessed_shape: self.shapes.last(),
            count: 0,
        })
    }

    /// Corrects the header, which a struct's shape or a wrong length outdates.
    #[inline(always)]
    fn close(&mut self, Frame { form, header_start, header_end, promised, guessed_shape, count }: Frame) {
        let header = header_start..header_end;
        self.depth -= 1;
        match form {
            Form::Struct if self.purpose == Purpose::Save => {
                let first = self.names.len() - count;
                let shape = self.shapes.number_of(&self.names[first..]);
                self.names.truncate(first);
                if (shape, count) != (guessed_shape, promised) {
                    self.out.replace(header, |out| out.shaped(shape, count));
                }
            }
            _ if count == promised => {}
            Form::Tuple | Form::List => self.out.replace(header, |out| out.array(count)),
            Form::Struct | Form::Map => self.out.replace(header, |out| out.map(count)),
        }
    }

    #[inline(always)]
    fn key(&mut self, name: &'static str) {
        if self.purpose == Purpose::Save { self.names.push(name) } else { self.out.text(name) }
    }

    /// Sorts the items that end the output if they have no order, or notes them if that is not known.
    fn settle(&mut self, open: &Started, place: &CollectionPlace, is_map: bool) {
        let run = Run { bytes: &self.out.bytes, shapes: self.shapes.all(), start: open.start, is_map };
        let ignores_order = is_map && self.purpose == Purpose::Checksum;
        match if ignores_order { Some(true) } else { self.verdicts.is_unordered(place) } {
            Some(false) => {}
            Some(true) => {
                let sorted = run.sorted();
                self.out.bytes[open.start..].copy_from_slice(&sorted);
                self.traces.has_sorted = true;
            }
            // What is shuffled within would look like a shuffle of this.
            None if self.traces.untested != open.untested => {}
            None => {
                let sighting = Sighting::of(&run);
                if sighting.changes > 0 {
                    self.traces.untested += 1;
                    self.traces.sightings.entry(*place).or_default().add(sighting);
                }
            }
        }
    }

    fn note_field(&mut self, owner: &'static str, name: &'static str) {
        if !self.traces.fields.contains(&(owner, name)) {
            self.traces.fields.push((owner, name));
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Tuple,
    List,
    Struct,
    Map,
}

struct OpenContainer {
    frame: Frame,
    /// Whether the container before it gives its variant's name, and ends with it.
    is_variant: bool,
    /// Of the struct, the variant, or the type that is iterated.
    name: &'static str,
    part: Part,
    run: Option<Started>,
}

#[derive(Clone, Copy)]
struct Frame {
    form: Form,
    header_start: usize,
    header_end: usize,
    promised: usize,
    guessed_shape: usize,
    count: usize,
}

/// The state at the first of a collection's items.
struct Started {
    start: usize,
    count: usize,
    untested: usize,
}
