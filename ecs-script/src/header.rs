//! The `system` header of a script, checked in one place for both languages.

use crate::Lang;
use crate::error::{Fault, unknown};

/// The most components that `read`, `write` and `read_optional` may name between them.
pub const MAX_BATCH_COLUMNS: usize = 12;

/// The most per-entity fields that `state` may declare.
pub const MAX_STATE_FIELDS: usize = 64;

/// A value of either VM, as far as a header needs.
#[derive(Clone, Debug)]
pub(crate) enum Literal {
    Nil,
    Bool(bool),
    Number(f64),
    Text(String),
    List(Vec<Literal>),
    Map(Vec<(String, Literal)>),
    /// Anything else, by its description.
    Other(&'static str),
}

impl Literal {
    /// How deep a VM copies: `system`, `query`, then a list. This also cuts cycles.
    pub const MAX_DEPTH: usize = 3;
    /// How many entries of one container a VM copies. No valid header has so many.
    pub const MAX_ENTRIES: usize = MAX_STATE_FIELDS + 1;

    fn mismatch(&self, place: &str, expected: &str) -> Fault {
        let found = match self {
            Self::Nil => "nothing".to_owned(),
            Self::Bool(value) => value.to_string(),
            Self::Number(value) => format!("{value:?}").trim_end_matches(".0").to_owned(),
            Self::Text(text) => format!("{text:?}"),
            Self::List(_) => "a list".to_owned(),
            Self::Map(_) => "named fields".to_owned(),
            Self::Other(description) => (*description).to_owned(),
        };
        Fault::load(format!("`{place}` must be {expected}, but is {found}"))
    }

    /// The fields by name, since Lua keeps no order.
    fn into_fields(self, place: &str) -> Result<Vec<(String, Literal)>, Fault> {
        match self {
            Self::Map(mut fields) => {
                fields.sort_by(|a, b| a.0.cmp(&b.0));
                Ok(fields)
            }
            Self::Nil => Ok(Vec::new()),
            Self::List(items) if items.is_empty() => Ok(Vec::new()),
            other => Err(other.mismatch(place, "a set of named fields")),
        }
    }

    fn into_names(self, place: &str) -> Result<Vec<String>, Fault> {
        let name = |item| match item {
            Self::Text(name) => Ok(name),
            other => Err(other.mismatch(&format!("{place}[…]"), "a component's name in quotes")),
        };
        match self {
            Self::List(items) => items.into_iter().map(name).collect(),
            Self::Nil => Ok(Vec::new()),
            other => Err(other.mismatch(place, "a list of component names")),
        }
    }
}

/// What a script declares.
#[derive(Debug, Default)]
pub(crate) struct Header {
    pub read: Vec<String>,
    pub write: Vec<String>,
    pub read_optional: Vec<String>,
    /// Names and defaults, sorted by name.
    pub state: Vec<(String, f32)>,
    pub tick_rate: u32,
    pub whole_batch: bool,
    /// Lua gets `buffer`s instead of tables.
    pub buffers: bool,
}

impl Header {
    pub fn parse(system: Literal, lang: Lang) -> Result<Self, Fault> {
        const KEYS: &[&str] = &["query", "state", "tick_rate", "whole_batch", "mode"];
        let mut header = Self { tick_rate: 1, ..Self::default() };
        for (key, value) in system.into_fields("system")? {
            match (key.as_str(), value) {
                (key, Literal::Nil) if KEYS.contains(&key) => {}
                ("query", query) => header.parse_query(query)?,
                ("state", state) => header.state = parse_state(state)?,
                ("tick_rate", rate) => header.tick_rate = parse_tick_rate(&rate)?,
                ("whole_batch", Literal::Bool(whole)) => header.whole_batch = whole,
                ("whole_batch", other) => return Err(other.mismatch("system.whole_batch", "true or false")),
                ("mode", mode) => header.buffers = parse_mode(&mode, lang)?,
                (key, _) => return Err(Fault::load(unknown("header key", key, KEYS))),
            }
        }
        Ok(header)
    }

    fn parse_query(&mut self, query: Literal) -> Result<(), Fault> {
        const KEYS: &[&str] = &["read", "write", "read_optional"];
        for (key, value) in query.into_fields("system.query")? {
            let list = match key.as_str() {
                "read" => &mut self.read,
                "write" => &mut self.write,
                "read_optional" => &mut self.read_optional,
                key => return Err(Fault::load(unknown("query key", key, KEYS))),
            };
            *list = value.into_names(&format!("system.query.{key}"))?;
        }
        let names: Vec<&String> = self.read.iter().chain(&self.write).chain(&self.read_optional).collect();
        if names.len() > MAX_BATCH_COLUMNS {
            return Err(Fault::load(format!(
                "the query names more than {MAX_BATCH_COLUMNS} components (MAX_BATCH_COLUMNS)"
            )));
        }
        match (1..names.len()).find(|&index| names[..index].contains(&names[index])) {
            Some(index) => Err(Fault::load(format!(
                "the query names `{}` twice; name it once (a component in `write` can be read too)",
                names[index]
            ))),
            None => Ok(()),
        }
    }
}

fn parse_state(state: Literal) -> Result<Vec<(String, f32)>, Fault> {
    let fields = state.into_fields("system.state")?;
    if fields.len() > MAX_STATE_FIELDS {
        return Err(Fault::load(format!("`system.state` has more than {MAX_STATE_FIELDS} fields (MAX_STATE_FIELDS)")));
    }
    let field = |(name, default): (String, Literal)| match default {
        Literal::Number(number) if (number as f32).is_finite() => Ok((name, number as f32)),
        other => Err(other.mismatch(&format!("system.state.{name}"), "a number that fits an f32")),
    };
    fields.into_iter().map(field).collect()
}

fn parse_tick_rate(rate: &Literal) -> Result<u32, Fault> {
    match *rate {
        Literal::Number(rate) if rate >= 1.0 && f64::from(rate as u32) == rate => Ok(rate as u32),
        _ => Err(rate.mismatch("system.tick_rate", "a whole number of frames, 1 or more")),
    }
}

fn parse_mode(mode: &Literal, lang: Lang) -> Result<bool, Fault> {
    match mode {
        _ if lang != Lang::Lua => Err(Fault::load("`system.mode` is for Lua; JavaScript always gets typed arrays")),
        Literal::Text(mode) if mode == "table" => Ok(false),
        Literal::Text(mode) if mode == "buffer" => Ok(true),
        other => Err(other.mismatch("system.mode", "\"table\" or \"buffer\"")),
    }
}
