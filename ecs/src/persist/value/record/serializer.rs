//! Serde's side of the recorder.
//!
//! Little is inlined: a derived `Serialize` then comes to one call for each field, of a function that all fields of that
//! type share.

use super::{Form, OpenContainer, Purpose, Recorder, Result, Started};
use crate::persist::value::cbor::{self, Encoder, SOME_TAG};
use crate::persist::value::fault::Fault;
use crate::persist::value::order::CollectionPlace;
use crate::persist::value::{Container, ENTITY_NEWTYPE, Token};
use crate::storage::entity::Entity;
use serde::ser::{self, Serialize};
use std::any::type_name;

impl Recorder {
    fn begin(&mut self, form: Form, name: &'static str, len: usize) -> Result<Open<'_>> {
        let (frame, part) = (self.open(form, len)?, self.part);
        self.containers.push(OpenContainer { frame, is_variant: false, name, part, run: None });
        Ok(Open { at: self.containers.len() - 1, recorder: self })
    }

    /// Returns where the value within starts.
    fn begin_some(&mut self) -> Result<usize> {
        self.descend()?;
        Ok(*self.some_at.insert(self.out.end()))
    }

    /// Tags the value if it would otherwise read as `None`.
    fn end_some(&mut self, start: usize) {
        self.some_at = None;
        let reads_as_none = match cbor::token(&self.out.bytes, start) {
            Token::Null | Token::Container(Container::Some) => true,
            Token::Entity(Entity::PLACEHOLDER) => self.purpose == Purpose::Scene,
            _ => false,
        };
        if reads_as_none {
            self.out.replace(start..start, |out| out.tag(SOME_TAG));
        }
        self.depth -= 1;
    }

    /// Turns the bits of an entity, which end the output, into its tagged form.
    fn respell_entity(&mut self, start: usize) {
        if let Token::Unsigned(bits) = cbor::token(&self.out.bytes, start)
            && let Some(entity) = Entity::from_bits(bits)
        {
            self.out.bytes.truncate(start);
            self.out.entity(entity);
            if self.purpose == Purpose::Scene {
                self.traces.entities.push(entity);
            }
        }
    }

    fn begin_variant(&mut self, form: Form, variant: &'static str, len: usize) -> Result<Open<'_>> {
        self.begin(Form::Struct, "", 1)?.container().frame.count = 1;
        self.key(variant);
        let mut inner = self.begin(form, variant, len)?;
        inner.container().is_variant = true;
        Ok(inner)
    }
}

/// A container that is being recorded. Serde moves it about, so the recorder keeps its state.
pub(in crate::persist) struct Open<'r> {
    recorder: &'r mut Recorder,
    /// Among the recorder's containers.
    at: usize,
}

impl Open<'_> {
    #[inline(always)]
    fn container(&mut self) -> &mut OpenContainer {
        &mut self.recorder.containers[self.at]
    }

    #[inline]
    fn item<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
        let owner = self.count_item();
        self.recorder.member(owner, 0, value)
    }

    /// Returns the container's type.
    #[inline]
    fn count_item(&mut self) -> &'static str {
        let (start, untested) = (self.recorder.out.end(), self.recorder.traces.untested);
        let OpenContainer { frame, part, run, .. } = self.container();
        run.get_or_insert(Started { start, count: frame.count, untested });
        frame.count += 1;
        part.ty
    }

    /// Returns the container's type, and the number of the field from 1.
    #[inline(always)]
    fn count_field(&mut self) -> (&'static str, usize) {
        let OpenContainer { frame, part, .. } = self.container();
        frame.count += 1;
        (part.ty, frame.count)
    }

    #[inline(always)]
    fn end_run(&mut self) {
        let Recorder { root, purpose, .. } = *self.recorder;
        let OpenContainer { frame, name, part, run, .. } = self.container();
        if let Some(run) = run.take().filter(|run| frame.count > run.count + 1) {
            let (place, is_map) =
                (CollectionPlace { root, purpose, part: *part, iterated: name }, frame.form == Form::Map);
            self.recorder.settle(&run, &place, is_map);
        }
    }

    #[inline(never)]
    fn positional<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
        let (owner, field) = self.count_field();
        self.recorder.member(owner, field, value)
    }

    #[inline(never)]
    fn named<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result {
        if self.recorder.lists_fields {
            self.note_field(name);
        }
        let (owner, field) = self.count_field();
        self.recorder.key(name);
        self.recorder.member(owner, field, value)
    }

    fn note_field(&mut self, name: &'static str) {
        let owner = self.container().name;
        self.recorder.note_field(owner, name);
    }

    fn finish(mut self) -> Result {
        if self.container().run.is_some() {
            self.end_run();
        }
        let OpenContainer { frame, is_variant, .. } = *self.container();
        self.recorder.close(frame);
        self.recorder.containers.truncate(self.at);
        if is_variant { Open { at: self.at - 1, ..self }.finish() } else { Ok(()) }
    }
}

macro_rules! integers {
    ($($method:ident($Type:ty) => $write:ident,)*) => {$(
        #[inline]
        fn $method(self, value: $Type) -> Result {
            self.note_kind(stringify!($Type));
            self.put(|out| out.$write(value.into()))
        }
    )*};
}

impl<'r> ser::Serializer for &'r mut Recorder {
    type Ok = ();
    type Error = Fault;
    type SerializeSeq = Open<'r>;
    type SerializeTuple = Open<'r>;
    type SerializeTupleStruct = Open<'r>;
    type SerializeTupleVariant = Open<'r>;
    type SerializeMap = Open<'r>;
    type SerializeStruct = Open<'r>;
    type SerializeStructVariant = Open<'r>;

    // `is_human_readable` stays true for saves too: serde reads tagged and flattened data as if it
    // were, so a type with a compact form would not load from there.

    integers! {
        serialize_i8(i8) => signed,
        serialize_i16(i16) => signed,
        serialize_i32(i32) => signed,
        serialize_i64(i64) => signed,
        serialize_u8(u8) => unsigned,
        serialize_u16(u16) => unsigned,
        serialize_u32(u32) => unsigned,
        serialize_u64(u64) => unsigned,
    }

    #[inline]
    fn serialize_bool(self, value: bool) -> Result {
        self.put(|out| out.bool(value))
    }

    fn serialize_i128(self, value: i128) -> Result {
        self.note_kind("i128");
        match (i64::try_from(value), u64::try_from(value)) {
            (Ok(value), _) => self.serialize_i64(value),
            (_, Ok(value)) => self.serialize_u64(value),
            _ => self.collect_str(&value),
        }
    }

    fn serialize_u128(self, value: u128) -> Result {
        self.note_kind("u128");
        match u64::try_from(value) {
            Ok(value) => self.serialize_u64(value),
            Err(_) => self.collect_str(&value),
        }
    }

    #[inline]
    fn serialize_f32(self, value: f32) -> Result {
        let bits = self.float_bits.of_f32(value);
        self.put(|out| out.f32(bits))
    }

    #[inline]
    fn serialize_f64(self, value: f64) -> Result {
        let bits = self.float_bits.of_f64(value);
        self.put(|out| out.f64(bits))
    }

    fn serialize_char(self, value: char) -> Result {
        self.note_kind("char");
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    fn serialize_str(self, value: &str) -> Result {
        self.put(|out| out.text(value))
    }

    fn serialize_bytes(self, value: &[u8]) -> Result {
        self.put(|out| out.byte_string(value))
    }

    #[inline]
    fn serialize_none(self) -> Result {
        self.put(Encoder::null)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result {
        let start = self.begin_some()?;
        self.member(self.part.owner, self.part.field, value)?;
        self.end_some(start);
        Ok(())
    }

    #[inline]
    fn serialize_unit(self) -> Result {
        self.put(Encoder::null)
    }

    fn serialize_unit_struct(self, name: &'static str) -> Result {
        self.note_kind(name);
        let is_in_option = self.purpose == Purpose::Scene && self.some_at == Some(self.out.end());
        if self.braces_markers || is_in_option { self.put(|out| out.map(0)) } else { self.put(Encoder::null) }
    }

    fn serialize_unit_variant(self, name: &'static str, _: u32, variant: &'static str) -> Result {
        self.note_kind(name);
        self.serialize_str(variant)
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &'static str, value: &T) -> Result {
        let start = self.out.end();
        self.note_kind(name);
        self.member(self.part.ty, 1, value)?;
        if name == ENTITY_NEWTYPE {
            self.respell_entity(start);
        }
        Ok(())
    }

    fn serialize_newtype_variant<T>(self, name: &'static str, _: u32, variant: &'static str, value: &T) -> Result
    where
        T: Serialize + ?Sized,
    {
        let mut container = self.begin(Form::Struct, name, 1)?;
        container.named(variant, value)?;
        container.finish()
    }

    #[inline]
    fn serialize_seq(self, len: Option<usize>) -> Result<Open<'r>> {
        self.begin(Form::List, "", len.unwrap_or(0))
    }

    #[inline]
    fn serialize_tuple(self, len: usize) -> Result<Open<'r>> {
        self.begin(Form::Tuple, "", len)
    }

    #[inline]
    fn serialize_tuple_struct(self, name: &'static str, len: usize) -> Result<Open<'r>> {
        self.note_kind(name);
        self.begin(Form::Tuple, name, len)
    }

    fn serialize_tuple_variant(self, _: &'static str, _: u32, variant: &'static str, len: usize) -> Result<Open<'r>> {
        self.begin_variant(Form::Tuple, variant, len)
    }

    fn serialize_map(self, len: Option<usize>) -> Result<Open<'r>> {
        self.begin(Form::Map, "", len.unwrap_or(0))
    }

    #[inline(always)]
    fn serialize_struct(self, name: &'static str, len: usize) -> Result<Open<'r>> {
        self.note_kind(name);
        self.begin(Form::Struct, name, len)
    }

    fn serialize_struct_variant(self, _: &'static str, _: u32, variant: &'static str, len: usize) -> Result<Open<'r>> {
        self.begin_variant(Form::Struct, variant, len)
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result {
        let items = items.into_iter();
        let mut list = self.begin(Form::List, type_name::<I>(), items.size_hint().0)?;
        for item in items {
            list.item(&item)?;
        }
        list.finish()
    }

    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(self, entries: I) -> Result {
        let entries = entries.into_iter();
        let mut map = self.begin(Form::Map, type_name::<I>(), entries.size_hint().0)?;
        for (key, value) in entries {
            ser::SerializeMap::serialize_entry(&mut map, &key, &value)?;
        }
        map.finish()
    }
}

impl ser::SerializeMap for Open<'_> {
    type Ok = ();
    type Error = Fault;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result {
        // So serde gives a tag, and the fields beside a flattened map. They keep their places.
        if type_name::<T>() == "str" && self.recorder.purpose != Purpose::Checksum {
            self.end_run();
            return self.positional(key);
        }
        self.item(key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
        let OpenContainer { frame, part, run, .. } = self.container();
        let (owner, field) = (part.ty, if run.is_some() { 0 } else { frame.count });
        self.recorder.member(owner, field, value)
    }

    fn end(self) -> Result {
        self.finish()
    }
}

macro_rules! impl_group {
    ($($Trait:ident::$method:ident($($key:ident)?) => $add:ident,)*) => {$(
        impl ser::$Trait for Open<'_> {
            type Ok = ();
            type Error = Fault;

            #[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, $($key: &'static str,)? value: &T) -> Result {
                self.$add($($key,)? value)
            }

            $(fn skip_field(&mut self, $key: &'static str) -> Result {
                self.note_field($key);
                Ok(())
            })?

            #[inline(always)]
            fn end(self) -> Result {
                self.finish()
            }
        }
    )*};
}

impl_group! {
    SerializeSeq::serialize_element() => item,
    SerializeTuple::serialize_element() => positional,
    SerializeTupleStruct::serialize_field() => positional,
    SerializeTupleVariant::serialize_field() => positional,
    SerializeStruct::serialize_field(key) => named,
    SerializeStructVariant::serialize_field(key) => named,
}
