//! Runs a text as a classic script.

use rquickjs::context::EvalOptions;
use rquickjs::{Ctx, FromJs};

/// `name` is the file that its errors name.
pub(super) fn eval<'js, V: FromJs<'js>>(ctx: &Ctx<'js>, name: &str, text: &str, strict: bool) -> rquickjs::Result<V> {
    let mut options = EvalOptions::default();
    options.filename = Some(name.to_owned());
    options.strict = strict;
    ctx.eval_with_options(text, options)
}
