//! Values between Luau and the host, and the function by which scripts act.

use super::clip;
use crate::columns::Shape;
use crate::literal::{Allowance, Literal};
use crate::port::Port;
use mlua::{Function, IntoLua, Lua, Value};
use std::sync::Arc;

/// `act` of `lua_context.luau`.
pub(super) fn act(lua: &Lua, port: &Arc<Port>) -> mlua::Result<Function> {
    let port = Arc::clone(port);
    lua.create_function(move |_, (verb, a, b, c): (usize, Value, Value, Value)| {
        let copy = |value| literal(value, &mut Allowance::new());
        Ok(port.act(verb, [copy(&a)?, copy(&b)?, copy(&c)?]))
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
impl IntoLua for &Literal {
    fn into_lua(self, lua: &Lua) -> mlua::Result<Value> {
        let table = match self {
            Literal::Nil | Literal::Other(_) => return Ok(Value::Nil),
            Literal::Bool(flag) => return Ok(Value::Boolean(*flag)),
            Literal::Number(number) => return Ok(Value::Number(*number)),
            Literal::Text(text) => return text.as_str().into_lua(lua),
            Literal::List(items) => lua.create_sequence_from(items)?,
            Literal::Map(fields) => lua.create_table_from(fields.iter().map(|(name, value)| (&**name, value)))?,
        };
        table.set_readonly(true);
        Ok(Value::Table(table))
    }
}

pub(super) fn literal(value: &Value, allowance: &mut Allowance) -> mlua::Result<Literal> {
    Ok(match value {
        Value::Nil => Literal::Nil,
        Value::Boolean(value) => Literal::Bool(*value),
        Value::Integer(value) => Literal::Number(*value as f64),
        Value::Number(value) => Literal::Number(*value),
        Value::String(text) => Literal::Text(clip(&text.to_string_lossy())),
        Value::Table(table) => allowance.enter(|allowance| {
            let (mut items, mut fields) = (Vec::new(), Vec::new());
            for entry in table.pairs::<Value, Value>().take(Allowance::ENTRIES) {
                let (key, value) = entry?;
                let value = literal(&value, allowance)?;
                match key {
                    Value::String(name) => fields.push((clip(&name.to_string_lossy()), value)),
                    // A list may have holes.
                    Value::Integer(place @ 1..256) => {
                        items.resize(items.len().max(place as usize), Literal::Nil);
                        items[place as usize - 1] = value;
                    }
                    _ => items.push(value),
                }
            }
            mlua::Result::Ok(match (items.is_empty(), fields.is_empty()) {
                (_, true) => Literal::List(items),
                (true, false) => Literal::Map(fields),
                (false, false) => Literal::Other("a mix of list items and named fields"),
            })
        })?,
        Value::Vector(vector) => Literal::map(
            [("x", vector.x()), ("y", vector.y())].map(|(axis, along)| (axis, Literal::Number(along.into()))),
        ),
        Value::Function(_) => Literal::Other("a function"),
        _ => Literal::Other("a value of another type"),
    })
}
