//! `row`, `nearest` and `within` of an `others` query, as C functions.
//!
//! A script calls them for each entity, and a function made by mlua would take longer to enter than to search.

use super::lua_arrays::{Arrays, push_list};
use crate::others::{NEAREST, ROW, Search, WITHIN};
use crate::port::Port;
use mlua::{Function, Lua, Table, ffi};
use std::cell::UnsafeCell;
use std::ffi::c_int;
use std::sync::Arc;

/// What the functions of one query work with.
pub(super) struct Searcher {
    port: Arc<Port>,
    query: usize,
    scratch: UnsafeCell<Scratch>,
}

/// It outlives a call, so that a throw leaves nothing to drop.
#[derive(Default)]
struct Scratch {
    /// The query's columns. A script is about to read the rows that it has asked for.
    columns: Arrays,
    rows: Vec<u32>,
    problem: String,
}

// SAFETY: `scratch` is reached only by its VM, which runs on one thread at a time, and else while that VM rests.
unsafe impl Sync for Searcher {}

impl Searcher {
    /// Also returns the functions by name. `refusers` has for each name a function that throws, given the problem or
    /// nil, and the arguments.
    pub fn new(lua: &Lua, port: &Arc<Port>, query: usize, refusers: &Table) -> mlua::Result<(Arc<Self>, Table)> {
        let searcher = Arc::new(Self { port: Arc::clone(port), query, scratch: UnsafeCell::default() });
        // The VM keeps it for as long as it has the functions.
        let mut kept: Vec<Arc<Self>> = lua.remove_app_data().unwrap_or_default();
        kept.push(Arc::clone(&searcher));
        lua.set_app_data(kept);
        let functions = lua.create_table()?;
        let all: [(&str, ffi::lua_CFunction); 3] =
            [("row", search::<ROW>), ("nearest", search::<NEAREST>), ("within", search::<WITHIN>)];
        for (name, search) in all {
            let address = mlua::LightUserData(Arc::as_ptr(&searcher).cast_mut().cast());
            let upvalues = (address, refusers.get::<Function>(name)?);
            // SAFETY: the two arguments become the upvalues that `search` requires.
            let function: Function =
                unsafe { lua.exec_raw(upvalues, |state| ffi::lua_pushcclosure(state, search, 2)) }?;
            functions.raw_set(name, function)?;
        }
        Ok((searcher, functions))
    }

    /// # Safety
    /// Its VM must not be running.
    pub unsafe fn set_columns(&self, columns: Arrays) {
        // SAFETY: as required, so nothing else has borrowed it.
        unsafe { (*self.scratch.get()).columns = columns };
    }
}

/// The question in the arguments of a call, if they are of the right types.
///
/// # Safety
/// The state is that of a running C function.
#[inline]
unsafe fn question<const KIND: u32>(state: *mut ffi::lua_State) -> Option<Search> {
    let number = |index: c_int, default: Option<f64>| {
        // SAFETY: a C function may look at so low an index, whether or not it has a value.
        unsafe {
            match ffi::lua_type(state, index) {
                ffi::LUA_TNUMBER => Some(ffi::lua_tonumber(state, index)),
                ffi::LUA_TNONE | ffi::LUA_TNIL => default,
                _ => None,
            }
        }
    };
    if KIND == ROW {
        return Some(Search::Row(number(1, None)?));
    }
    let radius = number(3, (KIND == NEAREST).then_some(f64::INFINITY))?;
    Some(Search::new(KIND, number(1, None)?, number(2, None)?, radius, number(4, Some(0.0))?))
}

/// # Safety
/// The first upvalue points to a live [`Searcher`] of this VM.
unsafe extern "C-unwind" fn search<const KIND: u32>(state: *mut ffi::lua_State) -> c_int {
    // SAFETY: as required. No Lua code runs, and so no other search, until the last use of `scratch`. Nothing with
    // a destructor is alive at a call that may throw, and a C function has room for the few values pushed.
    unsafe {
        let searcher = &*ffi::lua_tolightuserdata(state, ffi::lua_upvalueindex(1)).cast::<Searcher>();
        let Scratch { columns, rows, problem } = &mut *searcher.scratch.get();
        let Some(question) = question::<KIND>(state) else {
            ffi::lua_pushnil(state);
            return refuse(state);
        };
        rows.clear();
        let note = |row: usize| {
            columns.prefetch(row);
            rows.push(row as u32 + 1);
        };
        if searcher.port.search(searcher.query, question, note).map_err(|message| *problem = message).is_err() {
            ffi::lua_pushlstring(state, problem.as_ptr().cast(), problem.len());
            return refuse(state);
        }
        match rows.first() {
            _ if KIND == WITHIN => push_list(state, rows.iter().map(|&row| row.into())),
            Some(&row) => ffi::lua_pushnumber(state, row.into()),
            None => ffi::lua_pushnil(state),
        }
    }
    1
}

/// Throws, with the problem that is on top of the arguments.
///
/// # Safety
/// The state is that of a running [`search`].
#[cold]
unsafe fn refuse(state: *mut ffi::lua_State) -> c_int {
    // SAFETY: as required.
    unsafe {
        ffi::lua_insert(state, 1);
        ffi::lua_pushvalue(state, ffi::lua_upvalueindex(2));
        ffi::lua_insert(state, 1);
        ffi::lua_call(state, ffi::lua_gettop(state) - 1, 0);
    }
    0
}
