//! The `system` header of a script, checked in one place for both languages.

use crate::lang::Lang;
use crate::text::unknown;
use crate::value::{Params, ScriptValue};

/// The most components that `read`, `write` and `read_optional` may name between them.
pub const MAX_BATCH_COLUMNS: usize = 12;

/// The most per-entity fields that `state` may declare.
pub const MAX_STATE_FIELDS: usize = 64;

/// The components that a query names.
#[derive(Debug, Default)]
pub(crate) struct Names {
    pub read: Vec<String>,
    pub write: Vec<String>,
    pub read_optional: Vec<String>,
    pub without: Vec<String>,
}

/// What a script declares.
#[derive(Debug, Default)]
pub(crate) struct Header {
    pub query: Names,
    /// Sorted by name.
    pub others: Vec<(String, Names)>,
    pub events: Vec<String>,
    pub params: Params,
    /// Names and defaults, sorted by name.
    pub state: Vec<(String, f32)>,
    pub tick_rate: u32,
    pub whole_batch: bool,
    /// Lua gets `buffer`s instead of tables.
    pub buffers: bool,
    /// `None` leaves it to whether the script writes `Position2D`.
    pub native_motion: Option<bool>,
    pub skip_bad_rows: bool,
}

impl Header {
    pub fn parse(system: ScriptValue, lang: Lang) -> Result<Self, String> {
        const KEYS: &[&str] = &[
            "query",
            "others",
            "events",
            "params",
            "state",
            "tick_rate",
            "whole_batch",
            "mode",
            "native_motion",
            "frame",
            "skip_bad_rows",
        ];
        let mut header = Self { tick_rate: 1, ..Self::default() };
        for (key, value) in system.into_fields("system")? {
            let place = &format!("system.{key}");
            match key.as_str() {
                key if KEYS.contains(&key) && matches!(value, ScriptValue::Nil) => {}
                "query" => header.query = parse_query(value, place, &["read", "write", "read_optional", "without"])?,
                "others" => {
                    header.others = each_field(value, place, |query, at| parse_query(query, at, &["read", "without"]))?;
                }
                "events" => header.events = value.into_names(place, "event")?,
                "params" => header.params = Params::from_iter(each_field(value, place, ScriptValue::into_param)?),
                "state" => header.state = each_field(value, place, parse_default)?,
                "tick_rate" => header.tick_rate = parse_tick_rate(&value)?,
                "mode" => header.buffers = parse_mode(&value, lang)?,
                "whole_batch" => header.whole_batch = parse_flag(&value, place)?,
                "native_motion" => header.native_motion = Some(parse_flag(&value, place)?),
                // The VM has read this key already, when it looked for the function.
                "frame" => _ = parse_flag(&value, place)?,
                "skip_bad_rows" => header.skip_bad_rows = parse_flag(&value, place)?,
                key => return Err(unknown("header key", key, KEYS)),
            }
        }
        if header.state.len() > MAX_STATE_FIELDS {
            return Err(format!("`system.state` has more than {MAX_STATE_FIELDS} fields (MAX_STATE_FIELDS)"));
        }
        match repeated(header.events.iter()) {
            Some(event) => Err(format!("`system.events` names `{event}` twice")),
            None => Ok(header),
        }
    }
}

fn each_field<T>(
    value: ScriptValue,
    place: &str,
    parse: impl Fn(ScriptValue, &str) -> Result<T, String>,
) -> Result<Vec<(String, T)>, String> {
    let field = |(name, value)| parse(value, &format!("{place}.{name}")).map(|parsed| (name, parsed));
    value.into_fields(place)?.into_iter().map(field).collect()
}

fn repeated<'a>(names: impl Iterator<Item = &'a String> + Clone) -> Option<&'a String> {
    names.clone().enumerate().find(|&(at, name)| names.clone().take(at).any(|other| other == name)).map(|found| found.1)
}

fn parse_query(query: ScriptValue, place: &str, keys: &[&str]) -> Result<Names, String> {
    let mut names = Names::default();
    for (key, value) in query.into_fields(place)? {
        let list = match key.as_str() {
            "write" if !keys.contains(&"write") => {
                return Err(format!(
                    "`{place}` is read-only; to affect another entity, send it an event with `ctx.emit`"
                ));
            }
            key if !keys.contains(&key) => return Err(unknown("query key", key, keys)),
            "read" => &mut names.read,
            "write" => &mut names.write,
            "read_optional" => &mut names.read_optional,
            _ => &mut names.without,
        };
        *list = value.into_names(&format!("{place}.{key}"), "component")?;
    }
    let copied = names.read.iter().chain(&names.write).chain(&names.read_optional);
    if copied.clone().count() > MAX_BATCH_COLUMNS {
        return Err(format!("the query names more than {MAX_BATCH_COLUMNS} components (MAX_BATCH_COLUMNS)"));
    }
    match repeated(copied.chain(&names.without)) {
        Some(name) => {
            Err(format!("the query names `{name}` twice; name it once (a component in `write` can be read too)"))
        }
        None => Ok(names),
    }
}

fn parse_default(default: ScriptValue, place: &str) -> Result<f32, String> {
    match default {
        ScriptValue::Number(number) if (number as f32).is_finite() => Ok(number as f32),
        other => Err(other.mismatch(place, "a number that fits an f32")),
    }
}

fn parse_flag(flag: &ScriptValue, place: &str) -> Result<bool, String> {
    if let ScriptValue::Bool(flag) = flag { Ok(*flag) } else { Err(flag.mismatch(place, "true or false")) }
}

fn parse_tick_rate(rate: &ScriptValue) -> Result<u32, String> {
    match *rate {
        ScriptValue::Number(rate) if rate >= 1.0 && f64::from(rate as u32) == rate => Ok(rate as u32),
        _ => Err(rate.mismatch("system.tick_rate", "a whole number of frames, 1 or more")),
    }
}

fn parse_mode(mode: &ScriptValue, lang: Lang) -> Result<bool, String> {
    match mode {
        _ if lang != Lang::Lua => Err("`system.mode` is for Lua; JavaScript always gets typed arrays".to_owned()),
        ScriptValue::Text(mode) if mode == "table" => Ok(false),
        ScriptValue::Text(mode) if mode == "buffer" => Ok(true),
        other => Err(other.mismatch("system.mode", "\"table\" or \"buffer\"")),
    }
}
