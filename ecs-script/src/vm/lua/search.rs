//! `row`, `nearest` and `within` of an `others` query, as C functions.
//!
//! A script calls them for each entity, and a function made by mlua would take longer to enter than to search.
//! They never throw, for the reason that `values.rs` gives.

use super::arrays::{Arrays, push_list};
use super::values::without_memory_limit;
use crate::host::others::{NEAREST, ROW, Search, WITHIN};
use crate::host::view::ScriptView;
use mlua::{Function, Lua, Table, WeakLua, ffi};
use std::cell::UnsafeCell;
use std::ffi::c_int;
use std::sync::Arc;

/// What the functions of one query work with.
pub(super) struct Searcher {
    lua: WeakLua,
    query: usize,
    scratch: UnsafeCell<Scratch>,
}

#[derive(Default)]
struct Scratch {
    /// During a frame. Asking the host for it would take a lock for each search.
    view: Option<Arc<ScriptView>>,
    /// The query's columns. A script is about to read the rows that it has asked for.
    columns: Arrays,
    rows: Vec<u32>,
}

// SAFETY: `scratch` is reached only by its VM, which runs on one thread at a time, and else while that VM rests.
unsafe impl Sync for Searcher {}

impl Searcher {
    /// Also returns the functions by name, each wrapped by `throwing` of `context.luau`.
    pub fn new(lua: &Lua, query: usize, throwing: &Function) -> mlua::Result<(Arc<Self>, Table)> {
        let searcher = Arc::new(Self { lua: lua.weak(), query, scratch: UnsafeCell::default() });
        // The VM keeps it for as long as it has the functions.
        let mut kept: Vec<Arc<Self>> = lua.remove_app_data().unwrap_or_default();
        kept.push(Arc::clone(&searcher));
        lua.set_app_data(kept);
        let functions = lua.create_table()?;
        let all: [(&str, ffi::lua_CFunction); 3] =
            [("row", search::<ROW>), ("nearest", search::<NEAREST>), ("within", search::<WITHIN>)];
        for (name, search) in all {
            let address = mlua::LightUserData(Arc::as_ptr(&searcher).cast_mut().cast());
            // SAFETY: the argument becomes the upvalue that `search` requires.
            let function: Function = unsafe { lua.exec_raw(address, |state| ffi::lua_pushcclosure(state, search, 1)) }?;
            functions.raw_set(name, throwing.call::<Function>((name, function))?)?;
        }
        Ok((searcher, functions))
    }

    /// Starts a frame, or with `None` ends it.
    ///
    /// # Safety
    /// Its VM must not be running.
    pub unsafe fn show(&self, view: Option<Arc<ScriptView>>, columns: Arrays) {
        // SAFETY: the caller keeps the VM at rest, so no search has borrowed `scratch`.
        let scratch = unsafe { &mut *self.scratch.get() };
        (scratch.view, scratch.columns) = (view, columns);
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

/// Returns the answer, or `false` and the problem unless that is the types of the arguments.
///
/// # Safety
/// The first upvalue points to a live [`Searcher`] of this VM.
unsafe extern "C-unwind" fn search<const KIND: u32>(state: *mut ffi::lua_State) -> c_int {
    // SAFETY: the upvalue is a live `Searcher`. No Lua code runs, and so no other search, until the last use of
    // `scratch`. Nothing with a destructor is alive at a call that may throw, and a C function has room for the few
    // values pushed.
    unsafe {
        let searcher = &*ffi::lua_tolightuserdata(state, ffi::lua_upvalueindex(1)).cast::<Searcher>();
        let Scratch { view, columns, rows } = &mut *searcher.scratch.get();
        let Some(question) = question::<KIND>(state) else {
            ffi::lua_pushboolean(state, 0);
            return 1;
        };
        rows.clear();
        let others = view.as_ref().and_then(|view| view.others.get(searcher.query));
        if let Some(Err(problem)) = others.map(|others| others.search(question, rows)) {
            return refuse(state, searcher, &problem);
        }
        columns.prefetch(rows);
        let items = rows.iter().map(|&row| (row + 1).into());
        match rows.first() {
            // Where Luau's exception can pass, running out of memory may throw, which saves lifting the limit.
            _ if KIND == WITHIN && cfg!(panic = "unwind") => push_list(state, items),
            _ if KIND == WITHIN => {
                let lua = searcher.lua.upgrade();
                let limit = without_memory_limit(&lua, |limit| {
                    push_list(state, items);
                    limit
                });
                if limit > 0 && lua.used_memory() > limit {
                    return refuse(state, searcher, "not enough memory");
                }
            }
            Some(&row) => ffi::lua_pushnumber(state, (row + 1).into()),
            None => ffi::lua_pushnil(state),
        }
    }
    1
}

/// Returns `false` and the problem from a search.
///
/// # Safety
/// The state is that of a running [`search`] of this searcher.
#[cold]
unsafe fn refuse(state: *mut ffi::lua_State, searcher: &Searcher, problem: &str) -> c_int {
    // SAFETY: the caller passes the state of a running search, and a C function has room for two more values.
    without_memory_limit(&searcher.lua.upgrade(), |_| unsafe {
        ffi::lua_pushboolean(state, 0);
        ffi::lua_pushlstring(state, problem.as_ptr().cast(), problem.len());
    });
    2
}
