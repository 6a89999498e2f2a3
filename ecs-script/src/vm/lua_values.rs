//! Values between Luau and the host, and the functions by which scripts reach the host.

use super::clip;
use super::lua_arrays::make_list;
use crate::columns::Shape;
use crate::literal::{Allowance, Literal};
use crate::others::Search;
use crate::port::Port;
use mlua::{Function, IntoLua, LightUserData, Lua, Value, ffi};
use std::ffi::c_int;
use std::sync::Arc;

/// `act`, `search`, `search_problem` and `port` of `lua_context.luau`. The VM's owner must keep `port` alive.
pub(super) fn natives(lua: &Lua, port: &Arc<Port>) -> mlua::Result<(Function, Function, Function, LightUserData)> {
    let (acting, asking) = (Arc::clone(port), Arc::clone(port));
    let act = lua.create_function(move |_, (verb, a, b, c): (usize, Value, Value, Value)| {
        let copy = |value| literal(value, &mut Allowance::new());
        Ok(acting.act(verb, [copy(&a)?, copy(&b)?, copy(&c)?]))
    })?;
    let problem = lua.create_function(move |_, (query, kind, entity): (usize, u32, f64)| {
        Ok(asking.search(query, Search::new(kind, f64::NAN, f64::NAN, 0.0, entity), drop).err())
    })?;
    // SAFETY: only the host's own half gets the function, and passes what it requires.
    let search = unsafe { lua.create_c_function(search) }?;
    Ok((act, search, problem, LightUserData(Arc::as_ptr(port).cast_mut().cast())))
}

/// `search(port, found, query, kind, x, y, radius, entity, list)` returns the list of rows for `within`, and else a row
/// or nil; or false if it is refused. `found` is scratch space, and `list` is optional. It is called for each entity,
/// and a function made by mlua would take longer to enter than to search.
///
/// # Safety
/// The first argument points to a live [`Port`], and the second is a buffer.
unsafe extern "C-unwind" fn search(state: *mut ffi::lua_State) -> c_int {
    // SAFETY: as required. No call runs Lua code, and the arguments keep the buffer alive. Only making the list may
    // throw, and by then nothing here has a destructor.
    unsafe {
        let port = &*ffi::lua_tolightuserdata(state, 1).cast::<Port>();
        let mut len = 0;
        let found = ffi::lua_tobuffer(state, 2, &raw mut len).cast::<[u8; 4]>();
        let found = std::slice::from_raw_parts_mut(found, len / 4);
        let [query, kind, x, y, radius, entity] = [3, 4, 5, 6, 7, 8].map(|index| ffi::lua_tonumber(state, index));
        let (question, mut count) = (Search::new(kind as u32, x, y, radius, entity), 0);
        let note = |row: usize| {
            if let Some(slot) = found.get_mut(count) {
                *slot = (row as u32 + 1).to_ne_bytes();
                count += 1;
            }
        };
        let is_answered = port.search(query as usize, question, note).is_ok();
        let mut rows = found[..count].iter().map(|&row| f64::from(u32::from_ne_bytes(row)));
        match question {
            _ if !is_answered => ffi::lua_pushboolean(state, 0),
            Search::Within(_) => make_list(state, rows),
            _ => rows.next().map_or_else(|| ffi::lua_pushnil(state), |row| ffi::lua_pushnumber(state, row)),
        }
    }
    1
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
