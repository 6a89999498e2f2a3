//! The declarations.

use super::data::ScriptData;
use crate::builtin::is_built_in;
use crate::columns::exposed::{Exposed, Holder};
use crate::columns::record::slot_column;
use crate::columns::scalar::ScalarType;
use crate::columns::shape::Shape;
use crate::error::SetupError;
use crate::text::unknown;
use crate::value::{Param, Params, ScriptValue};
use ecs::{Entity, Resource};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

const MAX_FIELDS: usize = 64;

/// The components and events that scenes have declared under `"types"`.
#[derive(Resource, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "BTreeMap<String, Params>", into = "BTreeMap<String, Params>")]
pub struct ScriptTypes(Arc<BTreeMap<String, Arc<Declaration>>>);

#[derive(Debug, PartialEq)]
pub(crate) struct Declaration {
    pub name: String,
    /// Sorted by name.
    pub fields: Vec<Field>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Field {
    pub name: String,
    pub scalar: ScalarType,
    pub default: ScriptValue,
    /// As it was declared.
    pub spec: Param,
}

impl ScriptTypes {
    /// Declares a type as a scene would, in place of any of that name. A field is its default, which makes it
    /// an `f32` or a flag, or the name of its type.
    ///
    /// ```
    /// let mut types = ecs_script::ScriptTypes::default();
    /// types.declare("hit", [("target", "entity".into()), ("damage", 1.0.into())])?;
    /// # Ok::<(), ecs_script::SetupError>(())
    /// ```
    ///
    /// # Errors
    /// If the name is that of a built-in component, a type is unknown, or there are over 64 fields.
    pub fn declare<'a>(
        &mut self,
        name: &str,
        fields: impl IntoIterator<Item = (&'a str, Param)>,
    ) -> Result<(), SetupError> {
        let fields = BTreeMap::from_iter(fields).into_iter().map(|(field, spec)| Field::new(name, field, spec));
        fields.collect::<Result<_, _>>().and_then(|fields| self.add(name, fields)).map_err(SetupError)
    }

    pub(super) fn add(&mut self, name: &str, mut fields: Vec<Field>) -> Result<(), String> {
        if is_built_in(name) {
            return Err(format!("the name `{name}` is built in; give the type another"));
        }
        if fields.len() > MAX_FIELDS {
            return Err(format!("`{name}` has more than {MAX_FIELDS} fields"));
        }
        fields.sort_by(|a, b| a.name.cmp(&b.name));
        Arc::make_mut(&mut self.0).insert(name.to_owned(), Arc::new(Declaration { name: name.to_owned(), fields }));
        Ok(())
    }

    pub(super) fn merge(&mut self, other: &Self) {
        Arc::make_mut(&mut self.0).extend(other.0.iter().map(|(name, it)| (name.clone(), Arc::clone(it))));
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Arc<Declaration>> {
        self.0.get(name)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Arc<Declaration>> {
        self.0.values()
    }

    pub(crate) fn names(&self) -> Vec<&str> {
        self.0.keys().map(String::as_str).collect()
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self == other
    }

    /// The declaration of an event that a script names.
    pub(crate) fn event(&self, name: &str) -> Result<&Arc<Declaration>, String> {
        self.get(name).ok_or_else(|| {
            format!("{} (a scene declares events under \"types\")", unknown("event", name, &self.names()))
        })
    }
}

impl Field {
    pub fn new(owner: &str, name: &str, spec: Param) -> Result<Self, String> {
        use ScalarType::{Bool, F32, F64, I8, I16, I32, U8, U16, U32};
        const TYPES: [ScalarType; 10] = [F32, F64, I8, U8, I16, U16, I32, U32, Bool, ScalarType::Entity];
        let (scalar, default) = match &spec {
            Param::Bool(flag) => (Bool, (*flag).into()),
            Param::Number(number) => {
                let number = ScriptValue::Number(*number);
                (F32, F32.admit(&number).map_err(|expected| number.mismatch(&format!("{owner}.{name}"), &expected))?)
            }
            Param::Text(text) => match TYPES.into_iter().find(|scalar| scalar.name() == text) {
                Some(Bool) => (Bool, false.into()),
                Some(ScalarType::Entity) => (ScalarType::Entity, Entity::PLACEHOLDER.into()),
                Some(scalar) => (scalar, 0.into()),
                None => {
                    let problem = unknown("type", text, &TYPES.map(ScalarType::name));
                    return Err(format!(
                        "`{owner}.{name}`: {problem} (a text here names the field's type: a field cannot hold text, \
                         so use a number, a marker type or a script's `params`)"
                    ));
                }
            },
            other => return Err(other.mismatch(&format!("{owner}.{name}"), "a default or the name of a type")),
        };
        Ok(Self { name: name.to_owned(), scalar, default, spec })
    }
}

impl Declaration {
    pub fn position(&self, field: &str) -> Result<usize, String> {
        self.fields.iter().position(|known| known.name == field).ok_or_else(|| {
            let known: Vec<&str> = self.fields.iter().map(|field| &*field.name).collect();
            format!("`{}`: {}", self.name, unknown("field", field, &known))
        })
    }

    /// As a component.
    pub fn expose(self: &Arc<Self>) -> Exposed {
        let column = |field: &Field| {
            slot_column::<ScriptData>(field.scalar, (self.name.clone(), field.name.clone()), field.default.clone())
        };
        let fields = self.fields.iter().enumerate().map(|(at, field)| (field.name.clone(), Shape::Column(at)));
        Exposed {
            name: self.name.clone(),
            shape: Shape::Fields(fields.collect()),
            columns: self.fields.iter().map(column).collect(),
            holder: Holder::Declared(Arc::clone(self)),
        }
    }
}

impl TryFrom<BTreeMap<String, Params>> for ScriptTypes {
    type Error = SetupError;

    fn try_from(written: BTreeMap<String, Params>) -> Result<Self, SetupError> {
        let mut types = Self::default();
        for (name, fields) in &written {
            types.declare(name, fields.iter().map(|(field, spec)| (&**field, spec.clone())))?;
        }
        Ok(types)
    }
}

impl From<ScriptTypes> for BTreeMap<String, Params> {
    fn from(types: ScriptTypes) -> Self {
        let specs = |of: &Declaration| of.fields.iter().map(|field| (field.name.clone(), field.spec.clone())).collect();
        types.iter().map(|declaration| (declaration.name.clone(), specs(declaration))).collect()
    }
}
