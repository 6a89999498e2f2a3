//! Values between Luau and the host, and the functions by which scripts reach the host.
//!
//! Luau throws C++ exceptions, and a program that is built with `panic = "abort"` ends when one crosses a Rust
//! frame. So a function that Luau calls never fails: it returns its problem, which the host's Luau half throws. And it
//! allocates only within [`without_memory_limit`].

use crate::columns::shape::Shape;
use crate::host::link::HostLink;
use crate::text::clip;
use crate::value::ScriptValue;
use crate::value::copy_limit::CopyLimit;
use crate::value::id::id_of;
use crate::value::plain::{Flaw, PlainCopy};
use mlua::{Function, IntoLua, Lua, Table, Value};
use std::sync::Arc;

/// Runs `allocate` where Luau cannot run out of memory. It gets the limit, or 0 if there is none.
pub(super) fn without_memory_limit<R>(lua: &Lua, allocate: impl FnOnce(usize) -> R) -> R {
    // Only a VM that mlua did not make has no limit to set.
    let limit = lua.set_memory_limit(0).unwrap_or(0);
    let result = allocate(limit);
    let _ = lua.set_memory_limit(limit);
    result
}

/// What the script is told of a request that `ask` hands to the host: the problem, or else nil and the answer.
fn answer(lua: &Lua, ask: impl FnOnce() -> mlua::Result<Result<ScriptValue, String>>) -> mlua::Result<(Value, Value)> {
    without_memory_limit(lua, |_| match ask().unwrap_or_else(|error| Err(error.to_string())) {
        Ok(answer) => Ok((Value::Nil, (&answer).into_lua(lua)?)),
        Err(problem) => Ok((problem.into_lua(lua)?, Value::Nil)),
    })
}

/// `act`, `share` and `check_key` of `context.luau`.
pub(super) fn requests(lua: &Lua, link: &Arc<HostLink>) -> mlua::Result<[Function; 3]> {
    let [acting, sharing, checking] = [(); 3].map(|()| Arc::clone(link));
    let copy = |value: &Value| copy_from_lua(value, &mut CopyLimit::new());
    let act = lua.create_function(move |lua, (verb, a, b, c): (usize, Value, Value, Value)| {
        let handle = |handle: Option<f64>| handle.map_or(ScriptValue::Nil, Into::into);
        answer(lua, || Ok(acting.act(verb, [copy(&a)?, copy(&b)?, copy(&c)?]).map(handle)))
    })?;
    let share = lua.create_function(move |lua, (name, value): (Value, Value)| {
        answer(lua, || Ok(sharing.share(copy(&name)?, |plain| plain.count().and_then(|()| copy_plain(&value, plain)))))
    })?;
    let check_key = lua.create_function(move |lua, name: Value| {
        answer(lua, || Ok(checking.check_key(&copy(&name)?).map_or(Ok(ScriptValue::Nil), Err)))
    })?;
    // The first call of any such function allocates for mlua itself.
    check_key.call::<()>(())?;
    Ok([act, share, check_key])
}

/// Copies a value for `ctx.shared`, exactly or not at all.
fn copy_plain(value: &Value, plain: &mut PlainCopy) -> Result<ScriptValue, Flaw> {
    match value {
        Value::Nil => Ok(ScriptValue::Nil),
        Value::Boolean(flag) => Ok((*flag).into()),
        Value::Integer(number) => plain.number(*number as f64),
        Value::Number(number) => plain.number(*number),
        Value::String(text) => plain.text(&text.to_str().map_err(|_| Flaw::unfit("a text that is not UTF-8"))?),
        // The host's own metatables are frozen, and only word errors.
        Value::Table(table) if table.metatable().is_some_and(|it| !it.is_readonly()) => {
            Err(Flaw::unfit("a table with a metatable, which would be lost"))
        }
        Value::Table(table) => plain.table(table.to_pointer().addr(), |plain| copy_plain_table(table, plain)),
        other => Err(Flaw::unfit(&format!("a {}", other.type_name()))),
    }
}

fn copy_plain_table(table: &Table, plain: &mut PlainCopy) -> Result<ScriptValue, Flaw> {
    let mut entries = Vec::new();
    for entry in table.pairs::<Value, Value>() {
        let (key, value) = entry.map_err(|error| Flaw::unfit(&error.to_string()))?;
        if key.is_table() {
            return Err(Flaw::unfit("a table with a table as a key"));
        }
        plain.count()?;
        let key = copy_plain(&key, plain)?;
        let value = copy_plain(&value, plain).map_err(|flaw| flaw.under(&key))?;
        entries.push((key, value));
    }
    // Lua's own order depends on how the table has grown, which a save does not keep.
    let number = |key: &ScriptValue| key.as_number().or(key.as_entity().map(id_of)).unwrap_or(f64::INFINITY);
    entries.sort_by(|(a, _), (b, _)| {
        number(a).total_cmp(&number(b)).then_with(|| (a.as_text(), a.as_bool()).cmp(&(b.as_text(), b.as_bool())))
    });
    Ok(match entries.iter().zip(1..).all(|((key, _), place)| key.as_number() == Some(f64::from(place))) {
        true => ScriptValue::List(entries.into_iter().map(|(_, item)| item).collect()),
        false => ScriptValue::from_entries(entries),
    })
}

/// A shape whose leaves are the places of its columns, where the first is at `first + 1`.
pub(super) fn shape_to_lua(lua: &Lua, shape: &Shape, first: usize) -> mlua::Result<Value> {
    match shape {
        Shape::Column(index) => (first + index + 1).into_lua(lua),
        Shape::Fields(fields) => {
            let table = lua.create_table()?;
            fields.iter().try_for_each(|(name, field)| table.raw_set(&**name, shape_to_lua(lua, field, first)?))?;
            Ok(Value::Table(table))
        }
        Shape::Items(items) => {
            items.iter().map(|item| shape_to_lua(lua, item, first)).collect::<mlua::Result<Vec<_>>>()?.into_lua(lua)
        }
    }
}

/// Its tables are frozen.
impl IntoLua for &ScriptValue {
    fn into_lua(self, lua: &Lua) -> mlua::Result<Value> {
        let table = match self {
            ScriptValue::Nil | ScriptValue::Other(_) => return Ok(Value::Nil),
            ScriptValue::Bool(flag) => return Ok(Value::Boolean(*flag)),
            ScriptValue::Number(number) => return Ok(Value::Number(*number)),
            ScriptValue::Entity(entity) => return Ok(Value::Number(id_of(*entity))),
            ScriptValue::Text(text) => return text.as_str().into_lua(lua),
            ScriptValue::List(items) => lua.create_sequence_from(items)?,
            ScriptValue::Map(fields) => lua.create_table_from(fields.iter().map(|(name, value)| (&**name, value)))?,
            ScriptValue::Table(entries) => lua.create_table_from(entries.iter().map(|(key, value)| (key, value)))?,
        };
        table.set_readonly(true);
        Ok(Value::Table(table))
    }
}

pub(super) fn copy_from_lua(value: &Value, limit: &mut CopyLimit) -> mlua::Result<ScriptValue> {
    Ok(match value {
        Value::Nil => ScriptValue::Nil,
        Value::Boolean(value) => ScriptValue::Bool(*value),
        Value::Integer(value) => ScriptValue::Number(*value as f64),
        Value::Number(value) => ScriptValue::Number(*value),
        Value::String(text) => ScriptValue::Text(clip(&text.to_string_lossy())),
        Value::Table(table) => limit.enter(|limit| {
            let (mut items, mut fields) = (Vec::new(), Vec::new());
            for entry in table.pairs::<Value, Value>().take(CopyLimit::ENTRIES) {
                let (key, value) = entry?;
                let value = copy_from_lua(&value, limit)?;
                match key {
                    Value::String(name) => fields.push((clip(&name.to_string_lossy()), value)),
                    // A list may have holes.
                    Value::Integer(place @ 1..256) => {
                        items.resize(items.len().max(place as usize), ScriptValue::Nil);
                        items[place as usize - 1] = value;
                    }
                    _ => items.push(value),
                }
            }
            mlua::Result::Ok(match (items.is_empty(), fields.is_empty()) {
                (_, true) => ScriptValue::List(items),
                (true, false) => ScriptValue::Map(fields),
                (false, false) => ScriptValue::Other("a mix of list items and named fields"),
            })
        })?,
        Value::Vector(vector) => ScriptValue::map(
            [("x", vector.x()), ("y", vector.y())].map(|(axis, along)| (axis, ScriptValue::Number(along.into()))),
        ),
        Value::Function(_) => ScriptValue::Other("a function"),
        _ => ScriptValue::Other("a value of another type"),
    })
}
