//! The functions of the `libm` crate for `math.luau`, since those of the C library differ between platforms.
//!
//! They are C functions, as one made by mlua would take longer to enter than to compute. They never throw: their
//! Luau half has checked the arguments.

use mlua::{Lua, Table, ffi};
use std::ffi::c_int;

/// The built-ins that `math.luau` replaces, which the compiler must neither fold nor call directly.
#[rustfmt::skip]
pub(super) const REPLACED: [&str; 16] = [
    "math.sin", "math.cos", "math.tan", "math.asin", "math.acos", "math.atan", "math.atan2", "math.sinh", "math.cosh",
    "math.tanh", "math.exp", "math.log", "math.log10", "math.pow", "math.lerp", "vector.lerp",
];

macro_rules! functions {
    ($($name:ident($($argument:literal),+)),*) => {[$({
        unsafe extern "C-unwind" fn call(state: *mut ffi::lua_State) -> c_int {
            // SAFETY: Luau passes the running thread. A C function may look at so low an index, whether or not it
            // has a value, and has room for one more.
            unsafe { ffi::lua_pushnumber(state, libm::$name($(ffi::lua_tonumber(state, $argument)),+)) };
            1
        }
        (stringify!($name), call as ffi::lua_CFunction)
    }),*]};
}

/// The functions by name.
pub(super) fn natives(lua: &Lua) -> mlua::Result<Table> {
    #[rustfmt::skip]
    let functions = functions!(
        sin(1), cos(1), tan(1), asin(1), acos(1), atan(1), atan2(1, 2), sinh(1), cosh(1), tanh(1),
        exp(1), log(1), log2(1), log10(1), pow(1, 2)
    );
    let natives = lua.create_table()?;
    for (name, function) in functions {
        // SAFETY: each is sound for any arguments.
        natives.raw_set(name, unsafe { lua.create_c_function(function) }?)?;
    }
    Ok(natives)
}
