//! The deserializer: from a [`Value`] to any type.

use super::fault::Fault;
use super::number::integer_in_json;
use super::order::spell_out;
use super::read::{Notes, Struct};
use super::{Group, MAX_DEPTH, Members, Token, Value};
use crate::persist::error::{listed, quoted};
use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, Deserialize, DeserializeOwned, DeserializeSeed, Deserializer, Visitor};
use std::collections::HashSet;
use std::hash::BuildHasher;
use std::marker::PhantomData;
use std::str::FromStr;

type Result<T> = std::result::Result<T, Fault>;

/// Leaves it to the caller to judge the notes.
#[inline]
pub(super) fn replay<T: DeserializeOwned>(value: Value<'_>, notes: &Notes) -> Result<T> {
    let lend = Some(&Lend { text: |text| text, bytes: |bytes| bytes });
    Replay { value, role: Role::Plain, wrappers: 0, notes, lend }.feed(PhantomData)
}

/// The same for a type that may want to borrow for good, as `&'static str` does. That one gets an error.
pub(super) fn replay_unborrowed<T: Deserialize<'static>>(value: Value<'_>, notes: &Notes) -> Result<T> {
    Replay { value, role: Role::Plain, wrappers: 0, notes, lend: None }.feed(PhantomData)
}

/// Shows that the source lives as long as the result may borrow.
struct Lend<'a, 'de> {
    text: fn(&'a str) -> &'de str,
    bytes: fn(&'a [u8]) -> &'de [u8],
}

#[derive(Clone, Copy)]
struct Replay<'a, 'de> {
    value: Value<'a>,
    role: Role,
    /// Options and newtypes entered so far. They take no byte, so a type could recurse for ever.
    wrappers: u8,
    notes: &'a Notes,
    lend: Option<&'a Lend<'a, 'de>>,
}

#[derive(Clone, Copy)]
enum Role {
    Plain,
    /// JSON spells a key as text, whatever its type.
    Key,
    /// Of a struct.
    Field,
}

/// A number of any width.
enum Number {
    Unsigned(u64),
    Negative(i64),
    Float(f64),
}

impl Number {
    fn parse(text: &str) -> Result<Self> {
        match (text.parse(), text.parse()) {
            (Ok(value), _) => Ok(Self::Unsigned(value)),
            (_, Ok(value @ ..0)) => Ok(Self::Negative(value)),
            _ => text.parse().ok().filter(|value: &f64| value.is_finite()).map(Self::Float).ok_or_else(too_large),
        }
    }

    #[inline]
    fn visit<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Self::Unsigned(value) => visitor.visit_u64(value),
            Self::Negative(value) => visitor.visit_i64(value),
            Self::Float(value) => visitor.visit_f64(value),
        }
    }
}

fn too_large() -> Fault {
    Fault::new("the number is too large for its type")
}

impl<'a, 'de> Replay<'a, 'de> {
    #[inline]
    fn member(self, value: Value<'a>) -> Self {
        Self { value, role: Role::Plain, wrappers: 0, ..self }
    }

    #[inline(always)]
    fn feed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        seed.deserialize(self).map_err(|fault| fault.at(self.value))
    }

    #[inline]
    fn unwrapped(self) -> Result<Self> {
        if usize::from(self.wrappers) < MAX_DEPTH {
            Ok(Self { wrappers: self.wrappers + 1, ..self })
        } else {
            Err(Fault::too_deep())
        }
    }

    /// Takes `3.0` and `3e0` for 3, and a key in its one spelling, so that two keys cannot mean one number.
    fn whole_number(self) -> Option<Number> {
        let number: i128 = match (self.value.head(), self.role) {
            (Token::Negative(value), _) => return Some(Number::Negative(value)),
            (Token::Number(_), _) => self.wide_integer()?,
            (Token::Text(text), Role::Key) => text.parse().ok().filter(|key: &i128| key.to_string() == text)?,
            _ => return None,
        };
        number.try_into().map(Number::Unsigned).or_else(|_| number.try_into().map(Number::Negative)).ok()
    }

    #[inline]
    fn integer<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if let Token::Unsigned(value) = self.value.head() {
            return visitor.visit_u64(value);
        }
        match self.whole_number() {
            Some(number) => number.visit(visitor),
            None => self.visit(visitor),
        }
    }

    /// An integer that may be wider than 64 bits, and so may be in quotes.
    fn wide_integer<T: FromStr + TryFrom<u128> + TryFrom<i128>>(self) -> Option<T> {
        match self.value.head() {
            Token::Number(text) => text.parse().ok().or_else(|| integer_in_json(text)),
            _ => self.value.text()?.parse().ok(),
        }
    }

    /// Gives the value as what it is.
    fn visit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.value.head() {
            Token::Null => visitor.visit_unit(),
            Token::Bool(value) => visitor.visit_bool(value),
            Token::Negative(value) => visitor.visit_i64(value),
            Token::Unsigned(value) => visitor.visit_u64(value),
            Token::F32(bits) => visitor.visit_f32(f32::from_bits(bits)),
            Token::F64(bits) => visitor.visit_f64(f64::from_bits(bits)),
            Token::Number(text) => Number::parse(text)?.visit(visitor),
            Token::Entity(entity) => visitor.visit_u64(entity.to_bits()),
            Token::Text(text) => self.text(text, visitor),
            Token::Bytes(bytes) => match self.lend {
                Some(lend) => visitor.visit_borrowed_bytes((lend.bytes)(bytes)),
                None => visitor.visit_bytes(bytes),
            },
            Token::Group(Group::List) => self.list(visitor),
            Token::Group(Group::Map) => self.map(None, visitor),
            Token::Group(Group::Some) => visitor.visit_some(self.inside_some()),
        }
    }

    fn text<V: Visitor<'de>>(self, text: &'a str, visitor: V) -> Result<V::Value> {
        match self.lend {
            Some(lend) => visitor.visit_borrowed_str((lend.text)(text)),
            None => visitor.visit_str(text),
        }
    }

    fn inside_some(self) -> Self {
        self.member(self.value.members().next().unwrap_or(Value::Absent))
    }

    fn list<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let mut rest = Elements { list: self, members: self.value.members() };
        let value = visitor.visit_seq(&mut rest)?;
        match rest.members.count() {
            0 => Ok(value),
            left => Err(self.not_list_of(self.value.members().count() - left)),
        }
    }

    #[cold]
    fn not_list_of(self, wanted: usize) -> Fault {
        Fault::mismatch(&format!("a list of {wanted}"), self.value)
    }

    #[inline]
    fn map<V: Visitor<'de>>(self, owner: Option<Struct<'a>>, visitor: V) -> Result<V::Value> {
        let (members, in_lists) = (self.value.members(), self.value.group() == Some(Group::List));
        let mut rest = Entries { map: self, members, in_lists, owner, key: Value::Absent, value: Value::Absent };
        let value = visitor.visit_map(&mut rest).map_err(|fault| self.notes.explain(fault, self.value))?;
        rest.members.next().map_or(Ok(value), |key| Err(Fault::mismatch("no more keys", key)))
    }

    #[inline]
    fn fields<V: Visitor<'de>>(self, owner: Struct<'a>, visitor: V) -> Result<V::Value> {
        match self.value.head() {
            // A marker that has since gained fields is null.
            Token::Group(Group::Map) | Token::Null => self.map(Some(owner), visitor),
            Token::Group(Group::List) => self.list(visitor),
            _ => Err(Fault::mismatch(&format!("an object with the fields {}", listed(owner.fields)), self.value)),
        }
    }

    /// Checks a map that is spelled as a list of `[key, value]`.
    fn check_listed_entries(self) -> Result<()> {
        let (mut hashes, mut tokens) = (Vec::new(), Vec::new());
        let keys = || self.value.members().filter_map(|entry| entry.members().next());
        let mut hash = |key| {
            tokens.clear();
            spell_out(key, &mut tokens);
            foldhash::quality::FixedState::default().hash_one(&tokens)
        };
        for entry in self.value.members() {
            if entry.group() != Some(Group::List) || entry.members().count() != 2 {
                return Err(Fault::mismatch("an object, or a list of [key, value]", self.value));
            }
        }
        hashes.reserve_exact(keys().count());
        hashes.extend(keys().map(&mut hash));
        hashes.sort_unstable();
        let mut suspects = Vec::new();
        let repeats = |hash: u64| hashes.get(hashes.partition_point(|&other| other < hash) + 1) == Some(&hash);
        if hashes.windows(2).any(|pair| pair[0] == pair[1]) {
            let mut seen = HashSet::new();
            for key in keys().filter(|&key| repeats(hash(key))) {
                spell_out(key, &mut suspects);
                if !seen.insert(std::mem::take(&mut suspects)) {
                    return Err(repeated(key));
                }
            }
        }
        Ok(())
    }
}

#[cold]
pub(in crate::persist) fn repeated(key: Value<'_>) -> Fault {
    let name = key.text().map_or("a key".to_owned(), |key| format!("the key {}", quoted(key)));
    Fault::new(format!("{name} is given twice")).at(key)
}

macro_rules! forward {
    ($target:ident: $($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            self.$target(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Replay<'_, 'de> {
    type Error = Fault;

    forward!(visit: deserialize_char deserialize_str deserialize_string deserialize_bytes deserialize_byte_buf);
    forward!(integer: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    forward!(integer: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64);

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.notes.has_guessed.set(true);
        self.visit(visitor)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match (self.role, self.value.text().and_then(|text| text.parse().ok())) {
            (Role::Key, Some(key)) => visitor.visit_bool(key),
            _ => self.visit(visitor),
        }
    }

    fn deserialize_u128<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.wide_integer() {
            Some(value) => visitor.visit_u128(value),
            None => self.integer(visitor),
        }
    }

    fn deserialize_i128<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.wide_integer() {
            Some(value) => visitor.visit_i128(value),
            None => self.integer(visitor),
        }
    }

    #[inline]
    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.value.head() {
            Token::F32(bits) => visitor.visit_f32(f32::from_bits(bits)),
            Token::Number(text) => {
                visitor.visit_f32(text.parse().ok().filter(|value: &f32| value.is_finite()).ok_or_else(too_large)?)
            }
            _ => self.visit(visitor),
        }
    }

    #[inline]
    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.value.head() {
            Token::F64(bits) => visitor.visit_f64(f64::from_bits(bits)),
            _ => self.visit(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.value.head() {
            Token::Null => visitor.visit_none(),
            Token::Group(Group::Some) => visitor.visit_some(self.inside_some()),
            _ => visitor.visit_some(self.unwrapped()?),
        }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.value.is_empty() {
            visitor.visit_unit()
        } else {
            Err(Fault::mismatch("{}, as it has no fields", self.value))
        }
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value> {
        self.deserialize_unit(visitor)
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self.unwrapped()?)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.value.group() {
            Some(Group::List) => self.list(visitor),
            _ => Err(Fault::mismatch("a list", self.value)),
        }
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value> {
        match self.value.group() {
            Some(Group::List) => self.list(visitor),
            _ => Err(self.not_list_of(len)),
        }
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(self, _: &'static str, len: usize, visitor: V) -> Result<V::Value> {
        if self.value.group() == Some(Group::List) {
            // Defaults make up for what is missing, wherever it was left out.
            self.notes.has_guessed.update(|has_guessed| has_guessed || self.value.members().left() < len);
            return self.list(visitor);
        }
        // It may be from a time when the struct had one field, and so was spelled as that field.
        let only_field = Some(self.unwrapped()?);
        visitor.visit_seq(OnlyField(only_field)).map_err(|_| self.not_list_of(len))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.value.group() {
            Some(Group::Map) => {}
            Some(Group::List) => self.check_listed_entries()?,
            _ => return Err(Fault::mismatch("an object", self.value)),
        }
        self.map(None, visitor)
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.fields(Struct { name, fields }, visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let mut members = self.value.members();
        visitor.visit_enum(match (self.value.head(), members.next(), members.next(), members.next()) {
            (Token::Text(_), ..) => Variant { name: self.value, data: self.member(Value::Absent) },
            (Token::Group(Group::Map), Some(name), Some(data), None) => Variant { name, data: self.member(data) },
            _ => return Err(Fault::mismatch(&format!("one of the variants {}", listed(variants)), self.value)),
        })
    }

    #[inline]
    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.value.text() {
            Some(name) => self.text(name, visitor),
            None => self.visit(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.notes.was_ignored.set(matches!(self.role, Role::Field));
        visitor.visit_unit()
    }
}

struct Elements<'a, 'de> {
    list: Replay<'a, 'de>,
    members: Members<'a>,
}

impl<'de> de::SeqAccess<'de> for Elements<'_, 'de> {
    type Error = Fault;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.members.next().map(|value| self.list.member(value).feed(seed)).transpose()
    }

    fn size_hint(&self) -> Option<usize> {
        self.list.notes.size_hint.or_else(|| Some(self.members.left()))
    }
}

struct OnlyField<'a, 'de>(Option<Replay<'a, 'de>>);

impl<'de> de::SeqAccess<'de> for OnlyField<'_, 'de> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.0.take().map(|field| field.feed(seed)).transpose()
    }
}

struct Entries<'a, 'de> {
    map: Replay<'a, 'de>,
    members: Members<'a>,
    /// Whether each member is a `[key, value]`.
    in_lists: bool,
    owner: Option<Struct<'a>>,
    /// The last entry.
    key: Value<'a>,
    value: Value<'a>,
}

impl<'a, 'de> Entries<'a, 'de> {
    #[inline(always)]
    fn next_key(&mut self) -> Option<Value<'a>> {
        loop {
            let members = if self.in_lists { &mut self.members.next()?.members() } else { &mut self.members };
            (self.key, self.value) = (members.next()?, members.next()?);
            if let Some(key) = self.map.notes.key_to_give(self.owner, self.key) {
                self.key = key;
                return Some(key);
            }
        }
    }
}

impl<'de> de::MapAccess<'de> for Entries<'_, 'de> {
    type Error = Fault;

    #[inline(always)]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        if self.owner.is_some()
            && !self.map.notes.alters_keys()
            && let Some(lend) = self.map.lend
            && let Some((name, start, value)) = self.members.next_named()
        {
            (self.key, self.value) = (Value::Name(name, start), value);
            let field = seed.deserialize(BorrowedStrDeserializer::new((lend.text)(name)));
            return field.map(Some).map_err(|fault: Fault| fault.at(self.key));
        }
        self.next_key().map(|key| Replay { role: Role::Key, ..self.map.member(key) }.feed(seed)).transpose()
    }

    #[inline(always)]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        let role = if self.owner.is_some() { Role::Field } else { Role::Plain };
        let value = Replay { role, ..self.map.member(self.value) }.feed(seed)?;
        if let (true, Some(owner)) = (self.map.notes.was_ignored.take(), self.owner) {
            self.map.notes.add_unread(owner, self.map.value, self.key)?;
        }
        Ok(value)
    }

    fn size_hint(&self) -> Option<usize> {
        self.map.notes.size_hint
    }
}

struct Variant<'a, 'de> {
    name: Value<'a>,
    data: Replay<'a, 'de>,
}

impl<'de> de::EnumAccess<'de> for Variant<'_, 'de> {
    type Error = Fault;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self)> {
        Ok((self.data.member(self.name).feed(seed)?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_, 'de> {
    type Error = Fault;

    fn unit_variant(self) -> Result<()> {
        self.data.feed(PhantomData)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        self.data.feed(seed)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value> {
        self.data.deserialize_tuple_struct("", len, visitor).map_err(|fault| fault.at(self.data.value))
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: &'static [&'static str], visitor: V) -> Result<V::Value> {
        let owner = Struct { name: self.name.text().unwrap_or_default(), fields };
        self.data.fields(owner, visitor).map_err(|fault| fault.at(self.data.value))
    }
}
