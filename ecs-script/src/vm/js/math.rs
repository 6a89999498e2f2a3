//! Gives `Math` the functions of the `libm` crate, since those of the C library differ between platforms.

use super::eval::eval;
use rquickjs::{Ctx, Function, Object, Value, qjs};
use std::ffi::CStr;

type Unary = extern "C" fn(f64) -> f64;
type Binary = extern "C" fn(f64, f64) -> f64;

macro_rules! unary {
    ($($name:literal $function:ident),*) => {[$({
        extern "C" fn call(x: f64) -> f64 {
            libm::$function(x)
        }
        ($name, call as Unary)
    }),*]};
}

const UNARY: [(&CStr, Unary); 19] = unary!(
    c"sin" sin, c"cos" cos, c"tan" tan, c"asin" asin, c"acos" acos, c"atan" atan,
    c"sinh" sinh, c"cosh" cosh, c"tanh" tanh, c"asinh" asinh, c"acosh" acosh, c"atanh" atanh,
    c"exp" exp, c"expm1" expm1, c"log" log, c"log1p" log1p, c"log2" log2, c"log10" log10, c"cbrt" cbrt
);

const BINARY: [(&CStr, Binary); 3] = [(c"atan2", atan2), (c"pow", pow), (c"hypot", hypot)];

/// `Math.hypot` takes any number of arguments.
const HYPOT_OF_ANY: &str = "{
    const { hypot } = Math;
    Math.hypot = function (x, y) {
        if (arguments.length === 2) return hypot(x, y);
        let length = 0;
        for (let i = 0; i < arguments.length; i++) length = hypot(length, arguments[i]);
        return length;
    };
}";

extern "C" fn atan2(y: f64, x: f64) -> f64 {
    libm::atan2(y, x)
}

extern "C" fn hypot(x: f64, y: f64) -> f64 {
    libm::hypot(x, y)
}

/// Where C has 1 for a base of 1 or -1, JavaScript has NaN.
extern "C" fn pow(base: f64, exponent: f64) -> f64 {
    if base.abs() == 1.0 && !exponent.is_finite() { f64::NAN } else { libm::pow(base, exponent) }
}

pub(super) fn install(ctx: &Ctx<'_>) -> rquickjs::Result<()> {
    let math: Object = ctx.globals().get("Math")?;
    let unary =
        UNARY.map(|(name, f)| (name, qjs::JSCFunctionType { f_f: Some(f) }, 1, qjs::JSCFunctionEnum_JS_CFUNC_f_f));
    let binary =
        BINARY.map(|(name, f)| (name, qjs::JSCFunctionType { f_f_f: Some(f) }, 2, qjs::JSCFunctionEnum_JS_CFUNC_f_f_f));
    for (name, function, arity, kind) in unary.into_iter().chain(binary) {
        // SAFETY: QuickJS takes every kind of function as the `generic` member of this union, and calls it as `kind`
        // says, which is how it was stored. The new value is ours to free.
        let function = unsafe {
            let raw = qjs::JS_NewCFunction2(ctx.as_raw().as_ptr(), function.generic, name.as_ptr(), arity, kind, 0);
            Value::from_raw(ctx.clone(), raw)
        };
        math.set(&*name.to_string_lossy(), function.get::<Function>()?)?;
    }
    eval(ctx, "<host>", HYPOT_OF_ANY, true)
}
