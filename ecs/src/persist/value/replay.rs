//! The deserializer: from tokens to any value. It refuses what the type would drop.

use super::fault::Fault;
use super::{Group, MAX_DEPTH, Members, Token, Value};
use crate::persist::error::{listed, quoted, unknown};
use serde_core::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Visitor};
use std::marker::PhantomData;

type Result<T> = std::result::Result<T, Fault>;

#[inline]
pub(in crate::persist) fn replay<T: DeserializeOwned>(value: Value<'_>) -> Result<T> {
    Replay::new(value).feed(PhantomData)
}

#[derive(Clone, Copy)]
struct Replay<'a> {
    value: Value<'a>,
    role: Role<'a>,
    /// Options and newtypes entered so far. They take no token, so a type could recurse for ever.
    wrappers: usize,
}

#[derive(Clone, Copy)]
enum Role<'a> {
    Plain,
    /// JSON spells a key as text, whatever its type.
    Key,
    /// With its key, and the names that the struct knows.
    Field(&'a Token<'a>, &'static [&'static str]),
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
    fn visit<'a, V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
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

impl<'a> Replay<'a> {
    #[inline]
    fn new(value: Value<'a>) -> Self {
        Self { value, role: Role::Plain, wrappers: 0 }
    }

    #[inline]
    fn feed<S: DeserializeSeed<'a>>(self, seed: S) -> Result<S::Value> {
        seed.deserialize(self).map_err(|fault| fault.at(self.value))
    }

    #[inline]
    fn unwrapped(self) -> Result<Self> {
        if self.wrappers < MAX_DEPTH {
            Ok(Self { wrappers: self.wrappers + 1, ..self })
        } else {
            Err(Fault::too_deep())
        }
    }

    /// Takes `3.0` for 3, and a key in its one spelling, so that two keys cannot mean one number.
    fn whole_number(self) -> Option<Number> {
        let number = match (self.value.head(), self.role) {
            (&Token::Unsigned(value), _) => return Some(Number::Unsigned(value)),
            (&Token::Negative(value), _) => return Some(Number::Negative(value)),
            (Token::Number(text), _) => text
                .split_once('.')
                .filter(|(_, rest)| rest.bytes().all(|digit| digit == b'0'))
                .map_or(*text, |it| it.0),
            (Token::Text(text), Role::Key) if text.parse::<i128>().is_ok_and(|key| key.to_string() == *text) => text,
            _ => return None,
        };
        number.parse().map(Number::Unsigned).or_else(|_| number.parse().map(Number::Negative)).ok()
    }

    fn integer<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.whole_number() {
            Some(number) => number.visit(visitor),
            None => self.deserialize_any(visitor),
        }
    }

    /// The digits of an integer that may be wider than 64 bits.
    fn digits(self) -> Option<&'a str> {
        if let Token::Number(text) = self.value.head() { Some(text) } else { self.value.text() }
    }

    fn list<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let members = self.value.members();
        let mut rest = Elements(members.clone());
        let value = visitor.visit_seq(&mut rest)?;
        if rest.0.0.is_empty() { Ok(value) } else { Err(self.not_list_of(members.count() - rest.0.count())) }
    }

    #[cold]
    fn not_list_of(self, wanted: usize) -> Fault {
        Fault::mismatch(&format!("a list of {wanted}"), self.value)
    }

    #[inline]
    fn map<V: Visitor<'a>>(self, fields: Option<&'static [&'static str]>, visitor: V) -> Result<V::Value> {
        let in_lists = self.value.group() == Some(Group::List);
        let mut rest = Entries { members: self.value.members(), in_lists, fields, next: Self::new(Value::absent()) };
        let value = visitor.visit_map(&mut rest)?;
        rest.members.next().map_or(Ok(value), |key| Err(Fault::mismatch("no more keys", key)))
    }

    /// Checks a map that is spelled as a list of `[key, value]`.
    fn check_listed_entries(self) -> Result<()> {
        let mut keys = Vec::new();
        for entry in self.value.members() {
            if entry.group() != Some(Group::List) || entry.members().count() != 2 {
                return Err(Fault::mismatch("an object, or a list of [key, value]", self.value));
            }
            keys.extend(entry.members().next().map(|key| key.0));
        }
        refuse_repeats(&mut keys)
    }

    #[inline]
    fn is_empty(self) -> bool {
        matches!(self.value.head(), Token::Null | Token::Group(_, 0))
    }
}

/// Blames the later of two equal keys.
pub(in crate::persist) fn refuse_repeats(keys: &mut [&[Token<'_>]]) -> Result<()> {
    keys.sort_unstable();
    let Some(&[a, b]) = keys.windows(2).find(|pair| pair[0] == pair[1]) else { return Ok(()) };
    let (a, b) = (Value(a), Value(b));
    let key = a.text().map_or("a key".to_owned(), |key| format!("the key {}", quoted(key)));
    Err(Fault::new(format!("{key} is given twice")).at(if a.address() > b.address() { a } else { b }))
}

macro_rules! integers {
    ($($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
            self.integer(visitor)
        }
    )*};
}

impl<'a> Deserializer<'a> for Replay<'a> {
    type Error = Fault;

    serde_core::forward_to_deserialize_any!(<W: Visitor<'a>> char str string bytes byte_buf);
    integers!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    integers!(deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64);

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.value.head() {
            Token::Null => visitor.visit_unit(),
            Token::Bool(value) => visitor.visit_bool(*value),
            Token::Negative(value) => visitor.visit_i64(*value),
            Token::Unsigned(value) => visitor.visit_u64(*value),
            Token::F32(bits) => visitor.visit_f32(f32::from_bits(*bits)),
            Token::F64(bits) => visitor.visit_f64(f64::from_bits(*bits)),
            Token::Number(text) => Number::parse(text)?.visit(visitor),
            Token::Entity(entity) => visitor.visit_u64(entity.to_bits()),
            Token::Text(text) => visitor.visit_borrowed_str(text),
            Token::Bytes(bytes) => visitor.visit_borrowed_bytes(bytes),
            Token::Group(Group::List, _) => self.list(visitor),
            Token::Group(Group::Map | Group::Struct, _) => self.map(None, visitor),
            Token::Group(Group::Some, _) => visitor.visit_some(Self::new(Value(self.value.members().0))),
        }
    }

    fn deserialize_bool<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match (self.role, self.value.text().and_then(|text| text.parse().ok())) {
            (Role::Key, Some(key)) => visitor.visit_bool(key),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_u128<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.digits().and_then(|digits| digits.parse().ok()) {
            Some(value) => visitor.visit_u128(value),
            None => self.integer(visitor),
        }
    }

    fn deserialize_i128<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.digits().and_then(|digits| digits.parse().ok()) {
            Some(value) => visitor.visit_i128(value),
            None => self.integer(visitor),
        }
    }

    #[inline]
    fn deserialize_f32<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.value.head() {
            Token::F32(bits) => visitor.visit_f32(f32::from_bits(*bits)),
            Token::Number(text) => {
                visitor.visit_f32(text.parse().ok().filter(|value: &f32| value.is_finite()).ok_or_else(too_large)?)
            }
            _ => self.deserialize_any(visitor),
        }
    }

    #[inline]
    fn deserialize_f64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.value.head() {
            Token::F64(bits) => visitor.visit_f64(f64::from_bits(*bits)),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.value.head() {
            Token::Null => visitor.visit_none(),
            Token::Group(Group::Some, _) => visitor.visit_some(Self::new(Value(self.value.members().0))),
            _ => visitor.visit_some(self.unwrapped()?),
        }
    }

    fn deserialize_unit<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        if self.is_empty() { visitor.visit_unit() } else { Err(Fault::mismatch("{}, as it has no fields", self.value)) }
    }

    fn deserialize_unit_struct<V: Visitor<'a>>(self, _: &'static str, visitor: V) -> Result<V::Value> {
        self.deserialize_unit(visitor)
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &'static str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self.unwrapped()?)
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.value.group() {
            Some(Group::List) => self.list(visitor),
            _ => Err(Fault::mismatch("a list", self.value)),
        }
    }

    fn deserialize_tuple<V: Visitor<'a>>(self, len: usize, visitor: V) -> Result<V::Value> {
        match self.value.group() {
            Some(Group::List) => self.list(visitor),
            _ => Err(self.not_list_of(len)),
        }
    }

    fn deserialize_tuple_struct<V: Visitor<'a>>(self, _: &'static str, len: usize, visitor: V) -> Result<V::Value> {
        if self.value.group() == Some(Group::List) {
            return self.list(visitor);
        }
        // It may be from a time when the struct had one field, and so was spelled as that field.
        let only_field = Some(self.unwrapped()?);
        visitor.visit_seq(OnlyField(only_field)).map_err(|_| self.not_list_of(len))
    }

    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.value.group() {
            Some(Group::Map | Group::Struct) => {}
            Some(Group::List) => self.check_listed_entries()?,
            _ => return Err(Fault::mismatch("an object", self.value)),
        }
        self.map(None, visitor)
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        match self.value.head() {
            // A marker that has since gained fields is null.
            Token::Group(Group::Map | Group::Struct, _) | Token::Null => self.map(Some(fields), visitor),
            Token::Group(Group::List, _) => self.list(visitor),
            _ => Err(Fault::mismatch(&format!("an object with the fields {}", listed(fields)), self.value)),
        }
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let mut members = self.value.members();
        visitor.visit_enum(match (self.value.head(), members.next(), members.next(), members.next()) {
            (Token::Text(_), ..) => Variant { name: self.value, data: Value::absent() },
            (Token::Group(Group::Map | Group::Struct, _), Some(name), Some(data), None) => Variant { name, data },
            _ => return Err(Fault::mismatch(&format!("one of the variants {}", listed(variants)), self.value)),
        })
    }

    #[inline]
    fn deserialize_identifier<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.value.text() {
            Some(name) => visitor.visit_borrowed_str(name),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        if let Role::Field(key, known) = self.role {
            refuse_unknown(Value(std::slice::from_ref(key)), known)?;
        }
        visitor.visit_unit()
    }
}

/// A struct may ignore a field that it names, as by the type `IgnoredAny`, and no other.
fn refuse_unknown(key: Value<'_>, known: &[&str]) -> Result<()> {
    match key.text() {
        Some(name) if known.contains(&name) => Ok(()),
        name => Err(Fault::new(unknown("field", name.unwrap_or_default(), known)).at(key)),
    }
}

struct Elements<'a>(Members<'a>);

impl<'a> de::SeqAccess<'a> for Elements<'a> {
    type Error = Fault;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.0.next().map(|value| Replay::new(value).feed(seed)).transpose()
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.0.clone().count())
    }
}

struct OnlyField<'a>(Option<Replay<'a>>);

impl<'a> de::SeqAccess<'a> for OnlyField<'a> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.0.take().map(|field| field.feed(seed)).transpose()
    }
}

struct Entries<'a> {
    members: Members<'a>,
    /// Whether each member is a `[key, value]`.
    in_lists: bool,
    fields: Option<&'static [&'static str]>,
    /// The value of the last key.
    next: Replay<'a>,
}

impl<'a> Entries<'a> {
    #[inline]
    fn next_key(&mut self) -> Option<Replay<'a>> {
        let members = if self.in_lists { &mut self.members.next()?.members() } else { &mut self.members };
        let (key, value) = (members.next()?, members.next()?);
        let role = self.fields.map_or(Role::Plain, |known| Role::Field(key.head(), known));
        self.next = Replay { role, ..Replay::new(value) };
        Some(Replay { role: Role::Key, ..Replay::new(key) })
    }
}

impl<'a> de::MapAccess<'a> for Entries<'a> {
    type Error = Fault;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.next_key().map(|key| key.feed(seed)).transpose()
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value> {
        self.next.feed(seed)
    }
}

struct Variant<'a> {
    name: Value<'a>,
    data: Value<'a>,
}

impl<'a> de::EnumAccess<'a> for Variant<'a> {
    type Error = Fault;
    type Variant = Replay<'a>;

    fn variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Result<(S::Value, Replay<'a>)> {
        Ok((Replay::new(self.name).feed(seed)?, Replay::new(self.data)))
    }
}

impl<'a> de::VariantAccess<'a> for Replay<'a> {
    type Error = Fault;

    fn unit_variant(self) -> Result<()> {
        self.feed(PhantomData)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Result<S::Value> {
        self.feed(seed)
    }

    fn tuple_variant<V: Visitor<'a>>(self, len: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_tuple_struct("", len, visitor).map_err(|fault| fault.at(self.value))
    }

    fn struct_variant<V: Visitor<'a>>(self, fields: &'static [&'static str], visitor: V) -> Result<V::Value> {
        self.deserialize_struct("", fields, visitor).map_err(|fault| fault.at(self.value))
    }
}
