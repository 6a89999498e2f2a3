//! What a script asks for beyond its columns. Each request is checked when it is made. One for `ctx.shared` is
//! applied once its script has run, and any other once all scripts have.

use super::view::FrameView;
use crate::builtin::look::names_picture;
use crate::columns::exposed::Exposed;
use crate::columns::scalar::ScalarRules;
use crate::columns::shape::Shape;
use crate::text::{describe, unknown};
use crate::value::ScriptValue;
use crate::value::handle::{Spawned, is_handle, is_of_frame};
use crate::value::id::{entity_in_slots, id_of};
use crate::world::batch_script::BatchScript;
use crate::world::event::ScriptEvent;
use crate::world::request::{ScriptRequest, check_save_name};
use ecs::{ChildOf, Entity, Field, RelateErrorKind, ScalarType, World};

pub(crate) const ID_ADVICE: &str = "keep it in a field that is declared as \"entity\"";

/// A request that has been checked. Wherever it names an entity, it has a [`ScriptValue::Entity`] or a handle.
#[derive(PartialEq)]
pub(crate) enum Effect {
    Spawn {
        prefab: String,
        handle: f64,
        changes: Changes,
    },
    Despawn(ScriptValue),
    Insert(ScriptValue, Changes),
    /// With the component's position in the catalog.
    Remove(ScriptValue, usize),
    Emit(ScriptEvent),
    Request(ScriptRequest),
    /// Adds to a number of `ctx.shared`.
    Add(String, f64),
    /// Sets a value of `ctx.shared`.
    Share(String, ScriptValue),
}

/// What a spawn or an insert gives to an entity.
#[derive(Default, PartialEq)]
pub(crate) struct Changes {
    patches: Vec<Patch>,
    state: Vec<(String, f32)>,
    parent: Option<ScriptValue>,
}

/// Values for some columns of the component at a position in the catalog.
#[derive(PartialEq)]
struct Patch {
    component: usize,
    values: Vec<(usize, ScriptValue)>,
}

/// What the effects of a frame leave outside the world.
#[derive(Default)]
pub(crate) struct Outcome {
    pub spawned: Spawned,
    pub emitted: Vec<ScriptEvent>,
    pub requests: Vec<ScriptRequest>,
    last_state: Option<GivenState>,
}

/// The scripts of a spawned entity, before and after they were given state under these names. Adding a name copies the
/// binding, so the next such spawn starts from the result.
struct GivenState {
    before: BatchScript,
    names: Vec<String>,
    after: BatchScript,
}

/// The kinds of effect, by the numbers that `context.luau` and `context.js` give them.
const VERBS: [&str; 9] = ["spawn", "despawn", "insert", "remove", "emit", "save", "load", "add", "shared"];
pub(crate) const SPAWN: usize = 0;
pub(crate) const SHARE: usize = 8;

/// The name of a save, unless a script gives one.
const DEFAULT_SAVE: &str = "game";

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
    /// `handle` is what a spawn will go by.
    pub fn parse(verb: usize, arguments: [ScriptValue; 3], handle: f64, frame: &FrameView) -> Result<Self, Refusal> {
        let verb = VERBS[verb];
        let is_method_call = matches!(&arguments[0], ScriptValue::Map(_)) && arguments[0].get("dt").is_some();
        Self::parse_arguments(verb, arguments, handle, frame).map_err(|refusal| match is_method_call {
            true => format!("write `ctx.{verb}(…)`, with a dot and not a colon").into(),
            false => Refusal { message: format!("ctx.{verb}: {}", refusal.message), ..refusal },
        })
    }

    fn parse_arguments(
        verb: &str,
        [first, second, third]: [ScriptValue; 3],
        handle: f64,
        frame: &FrameView,
    ) -> Result<Self, Refusal> {
        let (catalog, prefabs) = (&*frame.catalog, frame.prefabs.as_ref());
        let entity = |id| admit(ScalarType::Entity, id, frame, || "entity".to_owned());
        Ok(match verb {
            "spawn" => {
                let name = text(first, "prefab")?;
                if prefabs.is_none_or(|prefabs| prefabs.get(&name).is_err()) {
                    let names = Vec::from_iter(prefabs.into_iter().flat_map(|prefabs| prefabs.names()));
                    return Err(unknown("prefab", &name, &names).into());
                }
                Self::Spawn {
                    prefab: name,
                    handle,
                    changes: Changes::parse(frame, second.into_fields("components")?, true)?,
                }
            }
            "despawn" => Self::Despawn(entity(&first)?),
            "insert" => {
                let components = match second {
                    ScriptValue::Map(_) => second.into_fields("components")?,
                    name => vec![(text(name, "component")?, third)],
                };
                Self::Insert(entity(&first)?, Changes::parse(frame, components, false)?)
            }
            "remove" => match text(second, "component")? {
                name if is_parent(&name, frame) => {
                    let parent = Some(Entity::PLACEHOLDER.into());
                    Self::Insert(entity(&first)?, Changes { parent, ..Changes::default() })
                }
                name => {
                    let component = catalog.position(&name)?;
                    catalog.components[component].check_writable()?;
                    Self::Remove(entity(&first)?, component)
                }
            },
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
            "save" | "load" => {
                let name = if first == ScriptValue::Nil { DEFAULT_SAVE.to_owned() } else { text(first, "name")? };
                let request = if verb == "save" { ScriptRequest::Save } else { ScriptRequest::Load };
                Self::Request(request(check_save_name(name)?))
            }
            _ => match (text(first, "name")?, second) {
                (name, amount) if verb == "add" => {
                    let amount = admit_number(ScalarType::F64, &amount, frame, || name.clone())?;
                    Self::Add(name, amount)
                }
                (name, number @ ScriptValue::Number(_)) => {
                    let number = admit(ScalarType::F64, &number, frame, || name.clone())?;
                    Self::Share(name, number)
                }
                (name, data) => Self::Share(name, data),
            },
        })
    }

    /// An effect on a dead entity does nothing.
    pub fn apply(self, world: &mut World, frame: &FrameView, outcome: &mut Outcome) -> Result<(), String> {
        let Outcome { spawned, emitted, requests, last_state } = outcome;
        match self {
            // Only a prefab of several entities gets this far, since the spawns have been counted.
            Self::Spawn { .. } if world.len() >= frame.max_entities => {
                return Err(too_many_entities(frame.max_entities));
            }
            Self::Spawn { prefab, handle, mut changes } => {
                let prefab = frame.prefabs.as_ref().and_then(|prefabs| prefabs.get(&prefab).ok());
                let entity = world.spawn_prefab(prefab.expect("the request was checked"), ());
                spawned.insert(handle, entity);
                let state = std::mem::take(&mut changes.state);
                changes.apply(world, frame, spawned, entity)?;
                give_state(world, entity, state, last_state)?;
            }
            Self::Despawn(entity) => _ = world.despawn(named_entity(&entity, spawned)),
            Self::Insert(entity, changes) => changes.apply(world, frame, spawned, named_entity(&entity, spawned))?,
            Self::Remove(entity, component) => {
                world.remove_type(named_entity(&entity, spawned), frame.catalog.components[component].component);
            }
            Self::Emit(mut event) => {
                for value in event.values_mut().filter(|value| value.as_number().is_some_and(is_handle)) {
                    *value = named_entity(value, spawned).into();
                }
                emitted.push(event);
            }
            Self::Request(request) => requests.push(request),
            Self::Add(..) | Self::Share(..) => unreachable!("these are applied as soon as their script has run"),
        }
        Ok(())
    }
}

/// The entity that an admitted value stands for.
fn named_entity(value: &ScriptValue, spawned: &Spawned) -> Entity {
    value.as_number().map(|handle| spawned.get(handle)).or(value.as_entity()).unwrap_or(Entity::PLACEHOLDER)
}

/// Whether a name among components stands for the entity's parent, as it does unless a component has it.
fn is_parent(name: &str, frame: &FrameView) -> bool {
    name == "parent" && frame.catalog.components.iter().all(|exposed| exposed.name != name)
}

impl Changes {
    /// A new entity may get `state`, and fields of any component that its prefab has.
    fn parse(frame: &FrameView, components: Vec<(String, ScriptValue)>, is_new: bool) -> Result<Self, Refusal> {
        let mut changes = Self::default();
        for (name, fields) in components {
            if is_parent(&name, frame) {
                changes.parent = Some(admit(ScalarType::Entity, &fields, frame, || name)?);
            } else if name == "state" && is_new {
                for (field, value) in fields.into_fields("state")? {
                    let value = admit_number(ScalarType::F32, &value, frame, || format!("state.{field}"))?;
                    changes.state.push((field, value as f32));
                }
            } else {
                let patch = Patch::parse(frame, &name, fields)?;
                if !is_new && !frame.catalog.components[patch.component].has_default() {
                    return Err(cannot_be_made(&name).into());
                }
                changes.patches.push(patch);
            }
        }
        Ok(changes)
    }

    fn apply(self, world: &mut World, frame: &FrameView, spawned: &Spawned, entity: Entity) -> Result<(), String> {
        for Patch { component, values } in self.patches {
            let exposed = &frame.catalog.components[component];
            if !exposed.ensure(world, entity) {
                return Err(cannot_be_made(&exposed.name));
            }
            for (column, mut value) in values {
                let field = &exposed.fields[column];
                if field.scalar() == ScalarType::Entity || value.as_number().is_some_and(is_handle) {
                    value = id_of(named_entity(&value, spawned)).into();
                }
                field.scalar().admit(&value).into_iter().for_each(|value| _ = world.set_field(entity, field, value));
            }
        }
        self.parent.map_or(Ok(()), |parent| set_parent(world, entity, named_entity(&parent, spawned)))
    }
}

fn give_state(
    world: &mut World,
    entity: Entity,
    state: Vec<(String, f32)>,
    last: &mut Option<GivenState>,
) -> Result<(), &'static str> {
    if state.is_empty() || !world.contains(entity) {
        return Ok(());
    }
    let mut script =
        world.get_mut::<BatchScript>(entity).ok_or("ctx.spawn: the prefab has no script, so it has no `state`")?;
    let names = || state.iter().map(|(name, _)| name);
    last.take_if(|last| last.before != *script || !names().eq(&last.names));
    let GivenState { after, .. } = last.get_or_insert_with(|| {
        let after = names().fold(script.clone(), |script, name| script.with_state(name, 0.0));
        GivenState { before: script.clone(), names: names().cloned().collect(), after }
    });
    *script = after.clone();
    state.iter().for_each(|(name, value)| script.set_state(name, *value));
    Ok(())
}

/// With no parent, the entity becomes a root. A dead one takes it along, as it would have a moment later.
fn set_parent(world: &mut World, entity: Entity, parent: Entity) -> Result<(), String> {
    if parent == Entity::PLACEHOLDER {
        let old = world.pairs::<ChildOf>().targets(entity).next().map(|(old, _)| old);
        old.into_iter().for_each(|old| _ = world.unrelate::<ChildOf>(entity, old));
        return Ok(());
    }
    match world.relate(entity, parent, ChildOf).map_err(|error| error.kind) {
        Ok(()) | Err(RelateErrorKind::DeadSource) => {}
        Err(RelateErrorKind::DeadTarget) => _ = world.despawn(entity),
        Err(_) => {
            let [entity, parent] = [entity, parent].map(|it| describe(world, it));
            return Err(format!("entity {parent} cannot be the parent of {entity}, which would be its own ancestor"));
        }
    }
    Ok(())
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
) -> Result<ScriptValue, Refusal> {
    if let Some(handle) = value.as_number().filter(|&number| is_handle(number)) {
        return match scalar {
            _ if !is_of_frame(handle, frame.number) => Err("a handle from an earlier frame, which no longer holds"),
            ScalarType::Entity | ScalarType::F64 => Ok(value.clone()),
            _ => Err("the handle of a spawn, which it cannot hold"),
        }
        .map_err(|what| format!("`{}` is given {what}; {ID_ADVICE}", place()).into());
    }
    if let (ScalarType::F32, &ScriptValue::Number(number)) = (scalar, value)
        && entity_in_slots(number, frame.likely_slots).is_some()
    {
        return Err(format!("`{}` is an f32, and cannot hold an entity's id; {ID_ADVICE}", place()).into());
    }
    scalar.admit(value).map(Into::into).map_err(|expected| Refusal {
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
        ScriptValue::Number(number) => Ok(number),
        _ => unreachable!("a float admits only numbers"),
    }
}

impl Patch {
    fn parse(frame: &FrameView, name: &str, fields: ScriptValue) -> Result<Self, Refusal> {
        let catalog = &frame.catalog;
        let mut patch = Self { component: catalog.position(name)?, values: Vec::new() };
        let exposed = &catalog.components[patch.component];
        exposed.check_writable()?;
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
                let value = admit(of.fields[column].scalar(), &value, frame, place)?;
                if let Some(path) = value.as_text().filter(|_| names_picture(&of.fields[column])) {
                    frame.pictures.check(path)?;
                }
                self.values.push((column, value));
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
}
