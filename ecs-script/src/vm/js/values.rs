//! Values between QuickJS and the host, and the functions by which scripts reach the host.

use crate::columns::shape::Shape;
use crate::host::link::HostLink;
use crate::host::others::Search;
use crate::text::clip;
use crate::value::ScriptValue;
use crate::value::copy_limit::CopyLimit;
use crate::value::handle::is_handle;
use crate::value::id::id_of;
use crate::value::plain::{Flaw, PlainCopy};
use rquickjs::{Coerced, Ctx, Exception, Function, IntoJs, Object, Type, Value};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

/// `act`, `share`, `checkKey` and `search` of `context.js`.
pub(super) fn natives<'js>(
    ctx: &Ctx<'js>,
    link: &Arc<HostLink>,
) -> rquickjs::Result<(Function<'js>, Function<'js>, Function<'js>, Function<'js>)> {
    let [acting, sharing, checking, asking] = [(); 4].map(|()| Arc::clone(link));
    let check_key = move |name: String| checking.check_key(&ScriptValue::Text(clip(&name)));
    let act = move |ctx: Ctx<'js>, verb: usize, a: Value<'js>, b: Value<'js>, c: Value<'js>| {
        let copy = |value| copy_from_js(value, &mut CopyLimit::new());
        // The handle of a spawn, or the problem.
        match acting.act(verb, [copy(&a)?, copy(&b)?, copy(&c)?]) {
            Ok(handle) => handle.into_js(&ctx),
            Err(problem) => problem.into_js(&ctx),
        }
    };
    // Gives `{ problem }`, or `{ value }` as the host will keep it.
    let share = move |ctx: Ctx<'js>, name: Value<'js>, value: Value<'js>| {
        let name = copy_from_js(&name, &mut CopyLimit::new())?;
        let answer = match sharing.share(name, |plain| plain.count().and_then(|()| copy_plain(&value, plain))) {
            Ok(value) => ("value", value),
            Err(problem) => ("problem", problem.into()),
        };
        (&ScriptValue::map([answer])).into_js(&ctx)
    };
    let search = move |ctx: Ctx<'js>, query: usize, kind: u32, x: f64, y: f64, radius: f64, entity: f64| {
        let (search, mut rows) = (Search::new(kind, x, y, radius, entity), Vec::new());
        asking.search(query, search, &mut rows).map_err(|problem| Exception::throw_type(&ctx, &problem))?;
        match (search, rows.first()) {
            (Search::Within(_), _) => rows.into_js(&ctx),
            (_, Some(row)) => row.into_js(&ctx),
            (_, None) => Ok(Value::new_null(ctx)),
        }
    };
    let (act, share) = (Function::new(ctx.clone(), act)?, Function::new(ctx.clone(), share)?);
    Ok((act, share, Function::new(ctx.clone(), check_key)?, Function::new(ctx.clone(), search)?))
}

/// The object behind a proxy, such as the host puts before what must not change.
fn unguarded<'js>(value: &Value<'js>) -> Value<'js> {
    value.as_proxy().and_then(|proxy| proxy.target().ok()).map_or_else(|| value.clone(), Object::into_value)
}

/// Copies a value for `ctx.shared`, exactly or not at all.
fn copy_plain(value: &Value<'_>, plain: &mut PlainCopy) -> Result<ScriptValue, Flaw> {
    let (ctx, value) = (value.ctx(), &unguarded(value));
    let unreadable = |_| {
        ctx.catch();
        Flaw::unfit("unreadable")
    };
    match value.type_of() {
        Type::Undefined | Type::Null => Ok(ScriptValue::Nil),
        Type::Bool => Ok(ScriptValue::Bool(value.get().map_err(unreadable)?)),
        Type::Int | Type::Float => plain.number(value.get().map_err(unreadable)?),
        Type::String => plain.text(&value.get::<String>().map_err(|_| Flaw::unfit("a text with half a character"))?),
        // A value hashes by its address.
        Type::Array | Type::Object => {
            plain.table(BuildHasherDefault::<DefaultHasher>::new().hash_one(value) as usize, |plain| {
                let object: Object = value.get().map_err(unreadable)?;
                let copy = |key: &ScriptValue, value: Value<'_>, plain: &mut PlainCopy| {
                    plain.count().and_then(|()| copy_plain(&value, plain)).map_err(|flaw| flaw.under(key))
                };
                if value.is_array() {
                    let items = (0..object.get::<_, f64>("length").map_err(unreadable)? as u32)
                        .map(|at| copy(&at.into(), object.get(at).map_err(unreadable)?, plain));
                    return items.collect::<Result<_, _>>().map(ScriptValue::List);
                }
                // The prototype of a plain object has none itself, and the host's own are proxies.
                if object.get_prototype().is_some_and(|it| !it.is_proxy() && it.get_prototype().is_some()) {
                    return Err(Flaw::unfit("an instance of a class, such as a `Map`; use a plain object or an array"));
                }
                let mut entries = Vec::new();
                for entry in object.props::<String, Value>() {
                    let (name, field) = entry.map_err(unreadable)?;
                    // JavaScript spells a number as a text when it is a key, and that may be an id.
                    let is_spelled_so = |number: &f64| is_handle(*number) || (*number as i64).to_string() == name;
                    let key = match name.parse().ok().filter(is_spelled_so) {
                        Some(number) => plain.number(number)?,
                        None => plain.text(&name)?,
                    };
                    let field = copy(&key, field, plain)?;
                    entries.push((key, field));
                }
                Ok(ScriptValue::from_entries(entries))
            })
        }
        Type::Function | Type::Constructor => Err(Flaw::unfit("a function")),
        other => Err(Flaw::unfit(&format!("of the type {other}"))),
    }
}

fn object<'a, 'js, T: 'a>(
    ctx: &Ctx<'js>,
    fields: &'a [(String, T)],
    convert: impl Fn(&'a T) -> rquickjs::Result<Value<'js>>,
) -> rquickjs::Result<Value<'js>> {
    let object = Object::new(ctx.clone())?;
    fields.iter().try_for_each(|(name, field)| object.set(name, convert(field)?))?;
    Ok(object.into_value())
}

/// A shape whose leaves are the places of its columns, where the first is at `first`.
pub(super) fn shape_to_js<'js>(ctx: &Ctx<'js>, shape: &Shape, first: usize) -> rquickjs::Result<Value<'js>> {
    match shape {
        Shape::Column(index) => (first + index).into_js(ctx),
        Shape::Fields(fields) => object(ctx, fields, |field| shape_to_js(ctx, field, first)),
        Shape::Items(items) => {
            items.iter().map(|item| shape_to_js(ctx, item, first)).collect::<rquickjs::Result<Vec<_>>>()?.into_js(ctx)
        }
    }
}

impl<'js> IntoJs<'js> for &ScriptValue {
    fn into_js(self, ctx: &Ctx<'js>) -> rquickjs::Result<Value<'js>> {
        match self {
            ScriptValue::Nil => Ok(Value::new_null(ctx.clone())),
            ScriptValue::Other(_) => Ok(Value::new_undefined(ctx.clone())),
            ScriptValue::Bool(flag) => flag.into_js(ctx),
            ScriptValue::Number(number) => number.into_js(ctx),
            ScriptValue::Entity(entity) => id_of(*entity).into_js(ctx),
            ScriptValue::Text(text) => text.into_js(ctx),
            ScriptValue::List(items) => Vec::from_iter(items).into_js(ctx),
            ScriptValue::Map(fields) => object(ctx, fields, |value| value.into_js(ctx)),
            ScriptValue::Table(entries) => {
                let object = Object::new(ctx.clone())?;
                for (key, value) in entries {
                    object.set(key.into_js(ctx)?.get::<Coerced<String>>()?.0, value)?;
                }
                Ok(object.into_value())
            }
        }
    }
}

pub(super) fn copy_from_js(value: &Value<'_>, limit: &mut CopyLimit) -> rquickjs::Result<ScriptValue> {
    let value = &unguarded(value);
    Ok(match value.type_of() {
        Type::Undefined | Type::Null => ScriptValue::Nil,
        Type::Bool => ScriptValue::Bool(value.get()?),
        Type::Int | Type::Float => ScriptValue::Number(value.get()?),
        Type::String => ScriptValue::Text(clip(&value.get::<String>()?)),
        Type::Array | Type::Object => limit.enter(|limit| {
            let object: Object = value.get()?;
            let mut fields = Vec::new();
            for entry in object.props::<String, Value>().take(CopyLimit::ENTRIES) {
                let (name, field) = entry?;
                fields.push((clip(&name), copy_from_js(&field, limit)?));
            }
            rquickjs::Result::Ok(match value.is_array() {
                true => ScriptValue::List(fields.into_iter().map(|(_, item)| item).collect()),
                false => ScriptValue::Map(fields),
            })
        })?,
        Type::Function | Type::Constructor => ScriptValue::Other("a function"),
        _ => ScriptValue::Other("a value of another type"),
    })
}
