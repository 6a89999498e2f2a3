//! Translates between a scene as people write it, with `"types"` and a component for each, and as a registry reads
//! it, with one resource and one component. Each line keeps its number, so that the registry's errors hold.

use super::data::ScriptData;
use super::types::{Declaration, Field, ScriptTypes};
use super::{DATA, TYPES};
use crate::columns::scalar::ScalarType;
use crate::value::ScriptValue;
use ecs::{Entity, Prefabs, World};
use jsonc_parser::ast::{Object, ObjectProp, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use std::collections::BTreeMap;
use std::ops::Range;

/// Of prefabs within prefabs. The registry refuses a deeper one.
const MAX_DEPTH: usize = 33;

/// What is wrong at a byte of the scene.
pub(super) struct Mistake {
    pub at: usize,
    pub message: String,
}

fn at(node: &impl Ranged) -> impl Fn(String) -> Mistake {
    let at = node.start();
    move |message| Mistake { at, message }
}

/// The JSON of each field of each declared component of an entity.
type Values = BTreeMap<String, BTreeMap<String, String>>;

/// A stretch of the text, and what takes its place.
type Edit = (Range<usize>, String);

/// Takes what the registry takes, and no more.
fn parse(text: &str) -> Option<Value<'_>> {
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    parse_to_ast(text, &CollectOptions::default(), &options).ok()?.value
}

fn get<'a>(object: &'a Value<'a>, key: &str) -> Option<&'a Value<'a>> {
    object.as_object()?.properties.iter().find(|it| it.name.as_str() == key).map(|it| &it.value)
}

/// The entities of a scene or a prefab, whichever of the three forms it has.
fn entities<'a>(scene: &'a Value<'a>) -> &'a [Value<'a>] {
    match get(scene, "entities").unwrap_or(scene) {
        Value::Array(list) => &list.elements,
        one => std::slice::from_ref(one),
    }
}

/// The entries of an object, where null is an empty one.
fn entries<'a>(value: &'a Value<'a>, place: &str) -> Result<&'a [ObjectProp<'a>], Mistake> {
    let entries = match value {
        Value::Object(object) => &object.properties[..],
        Value::NullKeyword(_) => &[],
        other => return Err(at(other)(literal(other).mismatch(place, "an object"))),
    };
    let mut seen = std::collections::HashSet::new();
    match entries.iter().find(|entry| !seen.insert(entry.name.as_str())) {
        Some(entry) => Err(at(entry)(format!("`{place}` has the key {:?} twice", entry.name.as_str()))),
        None => Ok(entries),
    }
}

fn literal(value: &Value<'_>) -> ScriptValue {
    match value {
        Value::StringLit(text) => ScriptValue::Text(text.value.to_string()),
        Value::NumberLit(number) => ScriptValue::Number(number.value.parse().unwrap_or(f64::NAN)),
        Value::BooleanLit(flag) => ScriptValue::Bool(flag.value),
        Value::Object(_) => ScriptValue::Other("an object"),
        Value::Array(_) => ScriptValue::Other("a list"),
        Value::NullKeyword(_) => ScriptValue::Other("null"),
    }
}

fn quoted(text: &str) -> String {
    let escape = |c: char| if c < ' ' || c == '"' || c == '\\' { format!("\\u{:04x}", u32::from(c)) } else { c.into() };
    format!("\"{}\"", String::from_iter(text.chars().map(escape)))
}

fn object<'a>(entries: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let entries = Vec::from_iter(entries.into_iter().map(|(key, value)| format!("{}: {value}", quoted(key))));
    if entries.is_empty() { "{}".to_owned() } else { format!("{{ {} }}", entries.join(", ")) }
}

/// Removes an entry with its comma, and leaves its line breaks.
fn blank(text: &str, object: &Object<'_>, nth: usize) -> Edit {
    let end = object.properties.get(nth + 1).map_or(object.end() - 1, Ranged::start);
    let range = object.properties[nth].start()..end;
    let breaks = "\n".repeat(text[range.clone()].matches('\n').count());
    (range, breaks)
}

fn edited(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut result, mut done) = (String::new(), 0);
    for (range, replacement) in edits {
        result.extend([&text[done..range.start], &replacement]);
        done = range.end;
    }
    result + &text[done..]
}

/// The text for the registry, and all types. `None` if the registry should have the text as it is: when nothing
/// is declared, or to say what is wrong with its syntax.
pub(super) fn for_registry(
    text: &str,
    mut types: ScriptTypes,
    earlier: Option<&Prefabs>,
) -> Result<Option<(String, ScriptTypes)>, Mistake> {
    let Some(root) = (text.contains("\"types\"") || types.iter().next().is_some()).then(|| parse(text)).flatten()
    else {
        return Ok(None);
    };
    let mut edits = Vec::new();
    if let Value::Object(scene) = &root
        && let Some(nth) = entries(&root, "the scene")?.iter().position(|entry| entry.name.as_str() == "types")
    {
        for entry in entries(&scene.properties[nth].value, "types")? {
            let name = entry.name.as_str();
            let field = |field: &ObjectProp<'_>| {
                let spec = ScriptValue::into_param(literal(&field.value), &format!("{name}.{}", field.name.as_str()));
                spec.and_then(|spec| Field::new(name, field.name.as_str(), spec)).map_err(at(field))
            };
            let fields = entries(&entry.value, name)?.iter().map(field).collect::<Result<_, _>>()?;
            types.add(name, fields).map_err(at(entry))?;
        }
        edits.push(blank(text, scene, nth));
    } else if types.iter().next().is_none() {
        return Ok(None);
    }

    let prefabs = get(&root, "prefabs");
    let written = get(&root, "resources").and_then(|resources| get(resources, "ecs::Prefabs"));
    let translator = Translator { text, types: &types, prefabs, written, earlier };
    let prefabs = prefabs.and_then(Value::as_object).into_iter().flat_map(|prefabs| &prefabs.properties);
    for entity in prefabs.flat_map(|prefab| entities(&prefab.value)).chain(entities(&root)) {
        let Some(Value::Object(components)) = get(entity, "components") else { continue };
        let is_declared = |nth: &usize| types.get(components.properties[*nth].name.as_str()).is_some();
        let mut blanks = (0..components.properties.len()).filter(is_declared).map(|nth| blank(text, components, nth));
        let Some((range, breaks)) = blanks.next() else { continue };
        let values = translator.values(entity, 0)?;
        let fields =
            |fields: &BTreeMap<String, String>| object(fields.iter().map(|(key, json)| (&**key, json.clone())));
        let data = object(values.iter().map(|(name, values)| (&**name, fields(values))));
        edits.push((range, format!("\"{DATA}\": {data},{breaks}")));
        edits.extend(blanks);
    }
    Ok(Some((edited(text, edits), types)))
}

struct Translator<'a> {
    text: &'a str,
    types: &'a ScriptTypes,
    /// The scene's prefabs, those that it holds as texts, and the world's.
    prefabs: Option<&'a Value<'a>>,
    written: Option<&'a Value<'a>>,
    earlier: Option<&'a Prefabs>,
}

const NO_ENTITY: &str = "{ \"entity\": null }";

impl<'a> Translator<'a> {
    /// An entity's values, with those of its prefab: all are one component, so the registry would keep only the former.
    fn values(&self, entity: &'a Value<'a>, depth: usize) -> Result<Values, Mistake> {
        let mut values = Values::new();
        for entry in get(entity, "components").map_or(Ok(&[][..]), |all| entries(all, "components"))? {
            if let Some(declaration) = self.types.get(entry.name.as_str()) {
                values.insert(declaration.name.clone(), self.fields(declaration, &entry.value)?);
            }
        }
        let Some(Value::StringLit(name)) = get(entity, "prefab").filter(|_| depth < MAX_DEPTH) else {
            return Ok(values);
        };
        let named = |prefabs: Option<&'a Value<'a>>| get(prefabs?, &name.value);
        let inherited = match (named(self.prefabs), named(self.written).and_then(Value::as_string_lit)) {
            (Some(prefab), _) => {
                entities(prefab).first().map_or(Ok(Values::new()), |first| self.values(first, depth + 1))?
            }
            (None, Some(text)) => self.values_of_written(&text.value, depth).unwrap_or_default(),
            (None, None) => self.values_of_earlier(&name.value).unwrap_or_default(),
        };
        for (component, fields) in inherited {
            let refers = fields.values().any(|json| json.starts_with('{') && json != NO_ENTITY);
            if refers && !values.contains_key(&component) {
                return Err(at(name)(format!(
                    "the prefab's `{component}` refers to an entity, so an entity that gives other declared \
                     components must give that one too"
                )));
            }
            values.entry(component).or_insert(fields);
        }
        Ok(values)
    }

    /// Such a text has the registry's spelling.
    fn values_of_written(&self, text: &str, depth: usize) -> Option<Values> {
        let prefab = parse(text)?;
        let first = entities(&prefab).first()?;
        let Some(data) = get(first, "components").and_then(|components| get(components, DATA)) else {
            return Translator { text, ..*self }.values(first, depth + 1).ok();
        };
        let fields = |component: &ObjectProp<'_>| {
            let fields = component.value.as_object().into_iter().flat_map(|fields| &fields.properties);
            fields.map(|field| (field.name.as_str().to_owned(), field.value.text(text).to_owned())).collect()
        };
        Some(data.as_object()?.properties.iter().map(|it| (it.name.as_str().to_owned(), fields(it))).collect())
    }

    fn values_of_earlier(&self, prefab: &str) -> Option<Values> {
        let mut world = World::new();
        let first = world.spawn_prefab(self.earlier?.get(prefab).ok()?, ());
        let components = world.get::<ScriptData>(first)?.written().into_iter();
        let spell =
            |fields: BTreeMap<String, ScriptValue>| fields.into_iter().map(|(key, it)| (key, json(it))).collect();
        Some(components.map(|(name, fields)| (name, spell(fields))).collect())
    }

    fn fields(&self, declaration: &Declaration, given: &'a Value<'a>) -> Result<BTreeMap<String, String>, Mistake> {
        let mut values = Vec::from_iter(declaration.fields.iter().map(|field| json(field.default.clone())));
        for entry in entries(given, &declaration.name)? {
            let nth = declaration.position(entry.name.as_str()).map_err(at(entry))?;
            let (Field { name, scalar, .. }, value) = (&declaration.fields[nth], literal(&entry.value));
            let spelled = match (scalar, &entry.value) {
                (ScalarType::Entity, Value::StringLit(_) | Value::NullKeyword(_)) => {
                    Ok(object([("entity", entry.value.text(self.text).to_owned())]))
                }
                (ScalarType::Entity, _) => Err("an entity's name in quotes, or null".to_owned()),
                // Rounding by way of a double could give the neighbour.
                (ScalarType::F32, Value::NumberLit(number)) => {
                    scalar.admit(&ScriptValue::Number(number.value.parse().unwrap_or(f32::NAN).into())).map(json)
                }
                _ => scalar.admit(&value).map(json),
            };
            let place = || format!("{}.{name}", declaration.name);
            values[nth] = spelled.map_err(|expected| at(entry)(value.mismatch(&place(), &expected)))?;
        }
        Ok(declaration.fields.iter().map(|field| field.name.clone()).zip(values).collect())
    }
}

/// An entity has no spelling outside its scene, so only none can be read again.
fn json(value: ScriptValue) -> String {
    match value {
        ScriptValue::Number(number) => format!("{number:?}"),
        ScriptValue::Bool(flag) => flag.to_string(),
        ScriptValue::Entity(Entity::PLACEHOLDER) => NO_ENTITY.to_owned(),
        _ => "{}".to_owned(),
    }
}

/// The way back, from a text that the registry has written.
pub(super) fn for_people(text: &str, types: &ScriptTypes) -> Option<String> {
    let root = parse(text)?;
    let line_break_before = |node: &ObjectProp<'_>| match text[..node.start()].rsplit_once('\n') {
        Some((_, indent)) if indent.trim().is_empty() => format!("\n{indent}"),
        _ => " ".to_owned(),
    };
    let entry = root.as_object()?.properties.iter().find(|entry| entry.name.as_str() == "resources")?;
    let (next, resources) = (line_break_before(entry), &entry.value.as_object()?.properties);
    let declare = |it: &Declaration| {
        let fields = object(it.fields.iter().map(|field| (&*field.name, field.spec.to_string())));
        format!("{next}  {}: {fields}", quoted(&it.name))
    };
    let mut head = format!("\"types\": {{{}{next}}}", Vec::from_iter(types.iter().map(|it| declare(it))).join(","));
    let others = resources.iter().filter(|resource| resource.name.as_str() != TYPES);
    let others = Vec::from_iter(others.map(|resource| format!("{next}  {}", resource.text(text))));
    if !others.is_empty() {
        head += &format!(",{next}\"resources\": {{{}{next}}}", others.join(","));
    }

    let mut edits = vec![(entry.start()..entry.end(), head)];
    let components = entities(&root).iter().filter_map(|entity| get(entity, "components")?.as_object());
    for data in components.flat_map(|components| &components.properties).filter(|it| it.name.as_str() == DATA) {
        let components = data.value.as_object()?.properties.iter().map(|entry| component(text, types, entry));
        // Values that do not fit their declaration keep the registry's spelling.
        if let Some(components) = components.collect::<Option<Vec<_>>>().filter(|all| !all.is_empty()) {
            edits.push((data.start()..data.end(), components.join(&format!(",{}", line_break_before(data)))));
        }
    }
    Some(edited(text, edits))
}

fn component<'a>(text: &str, types: &ScriptTypes, entry: &'a ObjectProp<'a>) -> Option<String> {
    let declaration = types.get(entry.name.as_str())?;
    let field = |entry: &'a ObjectProp<'a>| {
        let Field { name, scalar, .. } = &declaration.fields[declaration.position(entry.name.as_str()).ok()?];
        let spelled = match (scalar, literal(&entry.value)) {
            (ScalarType::Entity, _) => get(&entry.value, "entity")?.text(text).to_owned(),
            (ScalarType::Bool, ScriptValue::Bool(flag)) => flag.to_string(),
            (_, value @ ScriptValue::Number(number)) if scalar.admit(&value) == Ok(number.into()) => match scalar {
                ScalarType::F32 => format!("{:?}", number as f32),
                _ => value.to_string(),
            },
            _ => return None,
        };
        Some((&**name, spelled))
    };
    let fields: Option<Vec<_>> = entry.value.as_object()?.properties.iter().map(field).collect();
    Some(format!("{}: {}", quoted(&declaration.name), object(fields?)))
}
