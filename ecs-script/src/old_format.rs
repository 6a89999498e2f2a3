//! Opens the saves and scenes of release 0.1.0, which kept declared types in a form of their own.
//!
//! Such a file has the declarations in the resource `script::types`, and all of an entity's declared components in
//! the one component `script::data`. Both are loaded as they are, and then turned into declared components. A prefab
//! is stored as text and keeps the old form, so its entities are converted whenever they are spawned.

use crate::columns::scalar::ScalarRules;
use crate::value::ScriptValue;
use ecs::prelude::*;
use ecs::{ComponentType, DeclaredTypes, Scalar, ScalarType};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// By the name of a type, and then of a field.
type Fields = BTreeMap<String, BTreeMap<String, ScriptValue>>;

/// Each field is its default or the name of its type, as under `"types"`.
#[derive(Resource, Clone, Serialize, Deserialize)]
#[serde(transparent)]
struct OldTypes(Fields);

#[derive(Component, Clone, Serialize, Deserialize)]
#[serde(transparent)]
struct OldData(Fields);

/// Marks a world that has the hook for prefabs.
#[derive(Resource)]
#[resource(transient)]
struct ConvertsOnSpawn;

pub(crate) fn register_old_format(registry: &mut Registry) {
    registry.resource::<OldTypes>("script::types").component::<OldData>("script::data").after_load(convert_world);
}

fn convert_world(world: &mut World) -> Result<(), String> {
    for (name, fields) in world.remove_resource().map(|OldTypes(types)| types).unwrap_or_default() {
        let fields = fields.iter().map(|(field, declaration)| parse_declaration(&name, field, declaration));
        declare(world, &name, fields.collect::<Result<_, _>>()?)?;
    }
    let mut entities = Vec::new();
    for archetype in world.archetypes() {
        entities.extend(archetype.entities().zip(archetype.column::<OldData>().unwrap_or_default().iter().cloned()));
    }
    for (entity, OldData(components)) in entities {
        components.iter().try_for_each(|(name, values)| declare_missing_fields(world, name, values))?;
        convert_entity(world, entity);
    }
    if !world.contains_resource::<ConvertsOnSpawn>() {
        world.insert_resource(ConvertsOnSpawn);
        world.on_insert::<OldData>(|hook, entity, _| hook.commands().queue(move |world| convert_entity(world, entity)));
    }
    Ok(())
}

/// The name, the type and the default of a field.
type Declaration<'a> = (&'a str, ScalarType, Scalar);

fn parse_declaration<'a>(owner: &str, field: &'a str, declaration: &ScriptValue) -> Result<Declaration<'a>, String> {
    use ScalarType::*;
    let scalar = match declaration {
        ScriptValue::Number(_) => Some(F32),
        ScriptValue::Bool(_) => Some(Bool),
        ScriptValue::Text(name) => {
            [F32, F64, I8, U8, I16, U16, I32, U32, Bool, Entity].into_iter().find(|it| it.name() == name)
        }
        _ => None,
    };
    let mismatch = || declaration.mismatch(&format!("{owner}.{field}"), "a default, or the name of a type");
    scalar.map(|scalar| (field, scalar, cast(declaration, scalar))).ok_or_else(mismatch)
}

fn declare(world: &mut World, name: &str, fields: Vec<Declaration<'_>>) -> Result<(), String> {
    world.declare(ComponentType::declare(name, fields).map_err(|error| error.to_string())?);
    Ok(())
}

fn declared(world: &World, name: &str) -> Option<ComponentType> {
    world.get_resource::<DeclaredTypes>()?.get(name)
}

/// Rust could store components and fields that no scene had declared. Declaring them keeps their values.
fn declare_missing_fields(world: &mut World, name: &str, values: &BTreeMap<String, ScriptValue>) -> Result<(), String> {
    let known = declared(world, name);
    let missing = values.iter().filter(|(field, _)| known.is_none_or(|known| known.field(field).is_none()));
    let mut fields = Vec::from_iter(missing.map(|(field, value)| {
        let scalar = match value {
            ScriptValue::Bool(_) => ScalarType::Bool,
            ScriptValue::Entity(_) => ScalarType::Entity,
            _ => ScalarType::F64,
        };
        (&**field, scalar, scalar.zero())
    }));
    if known.is_some() && fields.is_empty() {
        return Ok(());
    }
    let kept = known.into_iter().flat_map(|known| known.fields());
    fields.extend(kept.filter_map(|field| Some((field.path(), field.scalar(), field.default()?))));
    declare(world, name, fields)
}

/// A component that the entity has already is its own, and wins over that of its prefab. An entity of a scene whose
/// types are yet to be declared is left for [`convert_world`].
fn convert_entity(world: &mut World, entity: Entity) {
    let Some(data) = world.get::<OldData>(entity).filter(|_| !world.contains_resource::<OldTypes>()) else { return };
    let Some(types) = data.0.keys().map(|name| declared(world, name)).collect::<Option<Vec<_>>>() else { return };
    let Some(OldData(components)) = world.remove(entity) else { return };
    for (component, values) in types.into_iter().zip(components.values()) {
        if !world.has_type(entity, component) && world.insert_default(entity, component).is_ok() {
            for (field, value) in component.fields().iter().filter_map(|it| Some((it, values.get(it.path())?))) {
                world.set_field(entity, field, cast(value, field.scalar()));
            }
        }
    }
}

/// What scripts saw of a value in a field of this type. Any value could be stored in any field.
fn cast(value: &ScriptValue, scalar: ScalarType) -> Scalar {
    let number = value.as_number().or(value.as_bool().map(f64::from)).unwrap_or(0.0);
    match (scalar, scalar.limits()) {
        (ScalarType::Entity, _) => Scalar::Entity(value.as_entity().unwrap_or(Entity::PLACEHOLDER)),
        (ScalarType::Bool, _) => Scalar::Bool(number != 0.0),
        (ScalarType::F32, _) => Scalar::Number((number as f32).into()),
        (_, Some((least, most))) => Scalar::Number(number.clamp(least, most) as i64 as f64),
        _ => Scalar::Number(number),
    }
}
