//! What a script asks for beyond its columns. Each request is checked when it is made. One for `ctx.shared` is
//! applied once its script has run, and any other once all scripts have.

use super::view::FrameView;
use crate::columns::catalog::Catalog;
use crate::columns::exposed::Exposed;
use crate::columns::scalar::ScalarRules;
use crate::columns::shape::Shape;
use crate::text::unknown;
use crate::value::ScriptValue;
use crate::value::id::entity_in_slots;
use crate::world::batch_script::BatchScript;
use crate::world::event::ScriptEvent;
use ecs::{Entity, Field, Scalar, ScalarType, World};

pub(crate) const ID_ADVICE: &str = "keep it in a field that is declared as \"entity\"";

/// A request that has been checked. `Add` and `Share` add to and set a number of `ctx.shared`.
#[derive(PartialEq)]
pub(crate) enum Effect {
    Spawn {
        prefab: String,
        patches: Vec<Patch>,
        state: Vec<(String, f32)>,
    },
    Despawn(Entity),
    Insert(Entity, Vec<Patch>),
    /// With the component's position in the catalog.
    Remove(Entity, usize),
    Emit(ScriptEvent),
    Add(String, f64),
    Share(String, f64),
}

/// Values for some columns of the component at a position in the catalog.
#[derive(PartialEq)]
pub(crate) struct Patch {
    component: usize,
    values: Vec<(usize, Scalar)>,
}

/// The kinds of effect, by the numbers that `context.luau` and `context.js` give them.
const VERBS: [&str; 7] = ["spawn", "despawn", "insert", "remove", "emit", "add", "shared"];

/// Why a request is refused.
pub(crate) struct Refusal {
    pub message: String,
    /// The request is right but for a NaN or an infinity, which some entity's data may have caused.
    pub is_arithmetic: bool,
}

impl From<String> for Refusal {
    fn from(message: String) -> Self {
        Self { message, is_arithmetic: false }
    }
}

pub(crate) fn too_many_effects(limit: usize) -> String {
    format!("stopped: over the limit of {limit} effects (spawns, events and the like) in one frame")
}

pub(crate) fn too_many_entities(limit: usize) -> String {
    format!("stopped: its spawns would take the world over the limit of {limit} entities")
}

impl Effect {
    pub fn parse(verb: usize, arguments: [ScriptValue; 3], frame: &FrameView) -> Result<Self, Refusal> {
        let verb = VERBS[verb];
        let is_method_call = matches!(&arguments[0], ScriptValue::Map(_)) && arguments[0].get("dt").is_some();
        Self::parse_arguments(verb, arguments, frame).map_err(|refusal| match is_method_call {
            true => format!("write `ctx.{verb}(…)`, with a dot and not a colon").into(),
            false => Refusal { message: format!("ctx.{verb}: {}", refusal.message), ..refusal },
        })
    }

    fn parse_arguments(
        verb: &str,
        [first, second, third]: [ScriptValue; 3],
        frame: &FrameView,
    ) -> Result<Self, Refusal> {
        let (catalog, prefabs) = (&*frame.catalog, frame.prefabs.as_ref());
        let entity = |id| match admit(ScalarType::Entity, id, frame, || "entity".to_owned())? {
            Scalar::Entity(entity) => Ok::<_, Refusal>(entity),
            _ => unreachable!("an entity field admits only entities"),
        };
        Ok(match verb {
            "spawn" => {
                let name = text(first, "prefab")?;
                if prefabs.is_none_or(|prefabs| prefabs.get(&name).is_err()) {
                    let names = Vec::from_iter(prefabs.into_iter().flat_map(|prefabs| prefabs.names()));
                    return Err(unknown("prefab", &name, &names).into());
                }
                let (mut patches, mut state) = (Vec::new(), Vec::new());
                for (name, fields) in second.into_fields("components")? {
                    if name != "state" {
                        patches.push(Patch::parse(frame, &name, fields)?);
                        continue;
                    }
                    for (field, value) in fields.into_fields("state")? {
                        let value = admit_number(ScalarType::F32, &value, frame, || format!("state.{field}"))?;
                        state.push((field, value as f32));
                    }
                }
                Self::Spawn { prefab: name, patches, state }
            }
            "despawn" => Self::Despawn(entity(&first)?),
            "insert" => {
                let components = match second {
                    ScriptValue::Map(_) => second.into_fields("components")?,
                    name => vec![(text(name, "component")?, third)],
                };
                let mut patches = Vec::new();
                for (name, fields) in components {
                    let patch = Patch::parse(frame, &name, fields)?;
                    if !catalog.components[patch.component].has_default() {
                        return Err(cannot_be_made(&name).into());
                    }
                    patches.push(patch);
                }
                Self::Insert(entity(&first)?, patches)
            }
            "remove" => Self::Remove(entity(&first)?, catalog.position(&text(second, "component")?)?),
            "emit" => {
                let name = text(first, "event")?;
                let declared = catalog.event(&name)?;
                let defaults = declared.fields().iter().filter_map(|field| Some((field.path(), field.default()?)));
                let mut event =
                    defaults.fold(ScriptEvent::new(&name), |event, (field, value)| event.with(field, value));
                for (field, value) in second.into_fields("fields")? {
                    let Some(scalar) = declared.field(&field).map(|field| field.scalar()) else {
                        let known = Vec::from_iter(declared.fields().iter().map(Field::path));
                        return Err(format!("`{name}`: {}", unknown("field", &field, &known)).into());
                    };
                    event = event.with(&field, admit(scalar, &value, frame, || format!("{name}.{field}"))?);
                }
                Self::Emit(event)
            }
            _ => {
                let name = text(first, "name")?;
                let number = admit_number(ScalarType::F64, &second, frame, || name.clone())?;
                if verb == "add" { Self::Add(name, number) } else { Self::Share(name, number) }
            }
        })
    }

    /// An effect on a dead entity does nothing.
    pub fn apply(self, world: &mut World, frame: &FrameView, emitted: &mut Vec<ScriptEvent>) -> Result<(), String> {
        let catalog = &*frame.catalog;
        match self {
            // Only a prefab of several entities gets this far, since the spawns have been counted.
            Self::Spawn { .. } if world.len() >= frame.max_entities => {
                return Err(too_many_entities(frame.max_entities));
            }
            Self::Spawn { prefab, patches, state } => {
                let prefab = frame.prefabs.as_ref().and_then(|prefabs| prefabs.get(&prefab).ok());
                let entity = world.spawn_prefab(prefab.expect("the request was checked"), ());
                patches.iter().try_for_each(|patch| patch.apply(world, catalog, entity))?;
                for (field, value) in state {
                    let script = world.get_mut::<BatchScript>(entity);
                    script.ok_or("ctx.spawn: the prefab has no script, so it has no `state`")?.set_state(&field, value);
                }
            }
            Self::Despawn(entity) => _ = world.despawn(entity),
            Self::Insert(entity, patches) => {
                patches.iter().try_for_each(|patch| patch.apply(world, catalog, entity))?
            }
            Self::Remove(entity, component) => _ = world.remove_type(entity, catalog.components[component].component),
            Self::Emit(event) => emitted.push(event),
            Self::Add(..) | Self::Share(..) => unreachable!("these are applied as soon as their script has run"),
        }
        Ok(())
    }
}

fn cannot_be_made(component: &str) -> String {
    format!("a script cannot add `{component}` to an entity, unless the game exposes it with `expose_default`")
}

fn text(name: ScriptValue, place: &str) -> Result<String, String> {
    if let ScriptValue::Text(name) = name { Ok(name) } else { Err(name.mismatch(place, "a name in quotes")) }
}

/// The value that a field of this type takes for what a script gave. `place` spells the field.
fn admit(
    scalar: ScalarType,
    value: &ScriptValue,
    frame: &FrameView,
    place: impl FnOnce() -> String,
) -> Result<Scalar, Refusal> {
    if let (ScalarType::F32, &ScriptValue::Number(number)) = (scalar, value)
        && entity_in_slots(number, frame.likely_slots).is_some()
    {
        return Err(format!("`{}` is an f32, and cannot hold an entity's id; {ID_ADVICE}", place()).into());
    }
    scalar.admit(value).map_err(|expected| Refusal {
        message: value.mismatch(&place(), &expected),
        is_arithmetic: matches!(value, ScriptValue::Number(number) if !(*number as f32).is_finite()),
    })
}

/// [`admit`] for a float.
fn admit_number(
    float: ScalarType,
    value: &ScriptValue,
    frame: &FrameView,
    place: impl FnOnce() -> String,
) -> Result<f64, Refusal> {
    match admit(float, value, frame, place)? {
        Scalar::Number(number) => Ok(number),
        _ => unreachable!("a float admits only numbers"),
    }
}

impl Patch {
    fn parse(frame: &FrameView, name: &str, fields: ScriptValue) -> Result<Self, Refusal> {
        let catalog = &frame.catalog;
        let mut patch = Self { component: catalog.position(name)?, values: Vec::new() };
        let exposed = &catalog.components[patch.component];
        if !matches!(fields, ScriptValue::Nil) {
            patch.add(frame, exposed, &exposed.shape, fields, &|| name.to_owned())?;
        }
        Ok(patch)
    }

    fn add(
        &mut self,
        frame: &FrameView,
        of: &Exposed,
        shape: &Shape,
        value: ScriptValue,
        place: &dyn Fn() -> String,
    ) -> Result<(), Refusal> {
        match (shape, value) {
            (&Shape::Column(column), value) => {
                self.values.push((column, admit(of.fields[column].scalar(), &value, frame, place)?));
            }
            (Shape::Fields(known), ScriptValue::Map(mut fields)) => {
                fields.sort_by(|a, b| a.0.cmp(&b.0));
                for (name, value) in fields {
                    let Some(field) = shape.field(&name) else {
                        let known = Vec::from_iter(known.iter().map(|field| &field.0));
                        return Err(format!("`{}`: {}", place(), unknown("field", &name, &known)).into());
                    };
                    self.add(frame, of, field, value, &|| format!("{}.{name}", place()))?;
                }
            }
            (Shape::Fields(_), other) => drop(other.into_fields(&place())?),
            (Shape::Items(items), ScriptValue::List(values)) if values.len() <= items.len() => {
                for (item, value) in items.iter().zip(values).filter(|(_, value)| !matches!(value, ScriptValue::Nil)) {
                    self.add(frame, of, item, value, &|| format!("{}[…]", place()))?;
                }
            }
            (Shape::Items(items), other) => {
                return Err(other.mismatch(&place(), &format!("a list of at most {}", items.len())).into());
            }
        }
        Ok(())
    }

    fn apply(&self, world: &mut World, catalog: &Catalog, entity: Entity) -> Result<(), String> {
        let exposed = &catalog.components[self.component];
        if !exposed.ensure(world, entity) {
            return Err(cannot_be_made(&exposed.name));
        }
        self.values.iter().for_each(|&(column, value)| _ = world.set_field(entity, &exposed.fields[column], value));
        Ok(())
    }
}
