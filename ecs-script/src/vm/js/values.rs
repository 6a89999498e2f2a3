//! Values between QuickJS and the host, and the functions by which scripts reach the host.

use crate::columns::shape::Shape;
use crate::host::link::HostLink;
use crate::host::others::Search;
use crate::text::clip;
use crate::value::ScriptValue;
use crate::value::copy_limit::CopyLimit;
use crate::value::id::id_of;
use rquickjs::{Ctx, Exception, Function, IntoJs, Object, Type, Value};
use std::sync::Arc;

/// `act`, `checkKey` and `search` of `context.js`.
pub(super) fn natives<'js>(
    ctx: &Ctx<'js>,
    link: &Arc<HostLink>,
) -> rquickjs::Result<(Function<'js>, Function<'js>, Function<'js>)> {
    let (acting, checking, asking) = (Arc::clone(link), Arc::clone(link), Arc::clone(link));
    let check_key = move |name: String| checking.check_key(&ScriptValue::Text(clip(&name)));
    let act = move |verb: usize, a: Value<'js>, b: Value<'js>, c: Value<'js>| {
        let copy = |value| copy_from_js(value, &mut CopyLimit::new());
        rquickjs::Result::Ok(acting.act(verb, [copy(&a)?, copy(&b)?, copy(&c)?]))
    };
    let search = move |ctx: Ctx<'js>, query: usize, kind: u32, x: f64, y: f64, radius: f64, entity: f64| {
        let (search, mut rows) = (Search::new(kind, x, y, radius, entity), Vec::new());
        asking.search(query, search, |row| rows.push(row)).map_err(|problem| Exception::throw_type(&ctx, &problem))?;
        match (search, rows.first()) {
            (Search::Within(_), _) => rows.into_js(&ctx),
            (_, Some(row)) => row.into_js(&ctx),
            (_, None) => Ok(Value::new_null(ctx)),
        }
    };
    Ok((Function::new(ctx.clone(), act)?, Function::new(ctx.clone(), check_key)?, Function::new(ctx.clone(), search)?))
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
            ScriptValue::Nil | ScriptValue::Other(_) => Ok(Value::new_undefined(ctx.clone())),
            ScriptValue::Bool(flag) => flag.into_js(ctx),
            ScriptValue::Number(number) => number.into_js(ctx),
            ScriptValue::Entity(entity) => id_of(*entity).into_js(ctx),
            ScriptValue::Text(text) => text.into_js(ctx),
            ScriptValue::List(items) => Vec::from_iter(items).into_js(ctx),
            ScriptValue::Map(fields) => object(ctx, fields, |value| value.into_js(ctx)),
        }
    }
}

pub(super) fn copy_from_js(value: &Value<'_>, limit: &mut CopyLimit) -> rquickjs::Result<ScriptValue> {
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
