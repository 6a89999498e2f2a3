//! How files spell the components that are declared at run time: their declarations, and their values.

use super::error::unknown;
use super::value::digest::Digest;
use super::value::fault::Fault;
use super::value::keyed::{Keyed, entries};
use super::value::read::read;
use super::value::record::{Checkpoint, Recorder};
use super::value::underlay::Underlay;
use super::value::{Container, Token, Value};
use crate::storage::value_list::ValueList;
use crate::storage::view::ColumnView;
use crate::types::component_type::{ComponentType, Field};
use crate::types::entity::Entity;
use crate::types::scalar::{Scalar, ScalarBytes, ScalarType, array, bytes_of, entity_of};
use crate::types::short_text::ShortText;
use crate::world::declared::DeclaredTypes;
use serde::ser::{SerializeMap, SerializeStruct};
use serde::{Serialize, Serializer};
use smallvec::SmallVec;

/// The name of [`DeclaredTypes`] in a registry. Files keep it apart from the other resources, before any value.
pub(super) const TYPES_RESOURCE: &str = "ecs::DeclaredTypes";

/// Well below the component types that a world can hold.
const MAX_TYPES: usize = 10_000;

/// The value of one field, which serializes as its own type.
#[derive(Clone, Copy)]
struct Typed<'a>(ScalarType, &'a [u8]);

impl Serialize for Typed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(scalar, bytes) = *self;
        match scalar {
            ScalarType::F32 => serializer.serialize_f32(f32::from_ne_bytes(array(bytes))),
            ScalarType::F64 => serializer.serialize_f64(f64::from_ne_bytes(array(bytes))),
            ScalarType::I8 => serializer.serialize_i8(i8::from_ne_bytes(array(bytes))),
            ScalarType::U8 => serializer.serialize_u8(bytes[0]),
            ScalarType::I16 => serializer.serialize_i16(i16::from_ne_bytes(array(bytes))),
            ScalarType::U16 => serializer.serialize_u16(u16::from_ne_bytes(array(bytes))),
            ScalarType::I32 => serializer.serialize_i32(i32::from_ne_bytes(array(bytes))),
            ScalarType::U32 => serializer.serialize_u32(u32::from_ne_bytes(array(bytes))),
            ScalarType::I64 => serializer.serialize_i64(i64::from_ne_bytes(array(bytes))),
            ScalarType::U64 => serializer.serialize_u64(u64::from_ne_bytes(array(bytes))),
            ScalarType::Bool => serializer.serialize_bool(bytes[0] != 0),
            ScalarType::Entity => entity_of(array(bytes)).serialize(serializer),
            ScalarType::Text => ShortText::from_padded(bytes).serialize(serializer),
        }
    }
}

fn read_scalar(scalar: ScalarType, value: Value<'_>) -> Result<ScalarBytes, Fault> {
    Ok(match scalar {
        ScalarType::F32 => bytes_of(read::<f32>(value)?.to_ne_bytes()),
        ScalarType::F64 => bytes_of(read::<f64>(value)?.to_ne_bytes()),
        ScalarType::I8 => bytes_of(read::<i8>(value)?.to_ne_bytes()),
        ScalarType::U8 => bytes_of([read::<u8>(value)?]),
        ScalarType::I16 => bytes_of(read::<i16>(value)?.to_ne_bytes()),
        ScalarType::U16 => bytes_of(read::<u16>(value)?.to_ne_bytes()),
        ScalarType::I32 => bytes_of(read::<i32>(value)?.to_ne_bytes()),
        ScalarType::U32 => bytes_of(read::<u32>(value)?.to_ne_bytes()),
        ScalarType::I64 => bytes_of(read::<i64>(value)?.to_ne_bytes()),
        ScalarType::U64 => bytes_of(read::<u64>(value)?.to_ne_bytes()),
        ScalarType::Bool => bytes_of([read::<bool>(value)?.into()]),
        ScalarType::Entity => bytes_of(read::<Entity>(value)?.to_bits().to_ne_bytes()),
        ScalarType::Text => bytes_of(*read::<ShortText>(value)?.padded()),
    })
}

/// A copy of one value of a declared component, which serializes as a struct.
struct Row(ComponentType, SmallVec<[ScalarBytes; 8]>);

impl Row {
    fn of(column: ColumnView<'_>, row: usize) -> Self {
        Self(column.ty(), column.ty().fields().iter().map(|field| column.field(field).get(row)).collect())
    }
}

impl Serialize for Row {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct(self.0.name(), self.1.len())?;
        for (field, bytes) in self.0.fields().iter().zip(&self.1) {
            fields.serialize_field(field.path(), &Typed(field.scalar(), bytes))?;
        }
        fields.end()
    }
}

pub(super) fn record(column: ColumnView<'_>, row: usize, recorder: &mut Recorder) -> Result<Checkpoint, Fault> {
    recorder.record(&Row::of(column, row))
}

pub(super) fn hash_column(column: ColumnView<'_>, recorded: &mut dyn FnMut(usize) -> u64) -> u64 {
    column.slots().iter().enumerate().fold(0, |sum: u64, (row, &slot)| {
        let hash = Digest::of(&Row::of(column, row)).unwrap_or_else(|| recorded(row));
        sum.wrapping_add(Digest::of_value_in(slot, hash))
    })
}

/// Adds a value to a list of a declared type. A field that it neither gives nor inherits has its default.
pub(super) fn read_value(object: Value<'_>, under: Option<&Underlay<'_>>, values: &mut ValueList) -> Result<(), Fault> {
    let fields = ComponentType::new(values.ty()).fields();
    let mut row: SmallVec<[ScalarBytes; 8]> = fields.iter().map(Field::default_bytes).collect();
    let inherited = under.map_or(&[][..], |under| under.inherited_by(object)).iter();
    let inherited = inherited.map(|&(key, value)| Keyed { name: key.text().unwrap_or_default(), key, value });
    for Keyed { name, key, value } in entries(object, "an object of fields")?.chain(inherited) {
        under.inspect(|under| under.enter_tier_of(value));
        let Some(at) = fields.iter().position(|field| field.path() == name) else {
            return Err(Fault::new(unknown("field", name, &fields.iter().map(Field::path).collect::<Vec<_>>())).at(key));
        };
        row[at] = read_scalar(fields[at].scalar(), value)?;
    }
    values.push_declared(&|at| row[at].clone());
    Ok(())
}

/// Reads the declarations under a scene's `"types"`. `check_name` refuses the names that are taken.
pub(super) fn read_types(
    types: Value<'_>,
    check_name: &dyn Fn(&str) -> Result<(), String>,
) -> Result<Vec<ComponentType>, Fault> {
    if types.entries().nth(MAX_TYPES).is_some() {
        return Err(Fault::new(format!("the types are over the limit of {MAX_TYPES}")).at(types));
    }
    let declare = |Keyed { name, key, value: fields }| {
        check_name(name).map_err(|message| Fault::new(message).at(key))?;
        let fields = entries(fields, "an object of fields")?.map(|Keyed { name: path, value: spelling, .. }| {
            read_field(spelling).map(|(scalar, default)| (path, scalar, default))
        });
        let fields: Vec<_> = fields.collect::<Result<_, _>>()?;
        ComponentType::declare(name, fields).map_err(|error| Fault::new(error.to_string()).at(key))
    };
    entries(types, "an object of types by name")?.map(declare).collect()
}

/// A field is declared by its default, by the name of its type, or by an object with both.
fn read_field(spelling: Value<'_>) -> Result<(ScalarType, Scalar), Fault> {
    let with_default = |scalar: ScalarType, default| {
        let bytes = read_scalar(scalar, default)?;
        if scalar.encode(scalar.decode(&bytes)).as_ref() != Some(&bytes) {
            return Err(Fault::new("a default must be exact as an `f64`, as every integer up to 2^53 is").at(default));
        }
        Ok((scalar, scalar.decode(&bytes)))
    };
    match spelling.head() {
        Token::Number(_) | Token::F32(_) => with_default(ScalarType::F32, spelling),
        Token::Bool(_) => with_default(ScalarType::Bool, spelling),
        Token::Text(_) => read_scalar_type(spelling).map(|scalar| (scalar, scalar.zero())),
        _ => {
            let given = |name| spelling.entries().find(|(key, _)| key.text() == Some(name)).map(|(_, value)| value);
            match (given("type"), given("default")) {
                (Some(scalar), Some(default))
                    if spelling.container() == Some(Container::Map) && spelling.entries().count() == 2 =>
                {
                    with_default(read_scalar_type(scalar)?, default)
                }
                _ => Err(Fault::mismatch(r#"a default, the name of a type, or {"type": …, "default": …}"#, spelling)),
            }
        }
    }
}

fn read_scalar_type(name: Value<'_>) -> Result<ScalarType, Fault> {
    let text = name.text().ok_or_else(|| Fault::mismatch("the name of a type", name))?;
    ScalarType::ALL.into_iter().find(|scalar| scalar.name() == text).ok_or_else(|| {
        let problem = unknown("type", text, &ScalarType::ALL.map(ScalarType::name));
        let hint = r#"a text here names the field's type; for a default, write {"type": "text", "default": …}"#;
        Fault::new(format!("{problem} ({hint})")).at(name)
    })
}

/// As a scene has them under `"types"`. Only a registry reads them again.
impl Serialize for DeclaredTypes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut types = serializer.serialize_map(Some(self.iter().len()))?;
        self.iter().try_for_each(|ty| types.serialize_entry(ty.name(), &Declaration(ty)))?;
        types.end()
    }
}

struct Declaration(ComponentType);

impl Serialize for Declaration {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Both<'a> {
            r#type: &'static str,
            default: Typed<'a>,
        }
        let mut fields = serializer.serialize_map(Some(self.0.fields().len()))?;
        for field in self.0.fields() {
            let (scalar, bytes) = (field.scalar(), field.default_bytes());
            let default = Typed(scalar, &bytes);
            match scalar {
                ScalarType::F32 | ScalarType::Bool => fields.serialize_entry(field.path(), &default)?,
                _ if scalar.encode(scalar.zero()).as_ref() == Some(&bytes) => {
                    fields.serialize_entry(field.path(), scalar.name())?
                }
                _ => fields.serialize_entry(field.path(), &Both { r#type: scalar.name(), default })?,
            }
        }
        fields.end()
    }
}
