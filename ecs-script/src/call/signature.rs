//! What a script's functions are called with: which of them it has, the columns of `q`, and the arguments of one call.

use crate::columns::shape::Shape;
use crate::error::ErrorDetail;
use crate::host::view::ScriptView;
use crate::value::ScriptValue;
use ecs::{ComponentType, ScalarType};
use std::sync::Arc;

/// A script with up to so many entities gets the checks that would slow a crowd down.
pub(crate) const WATCHED_ROWS: usize = 256;

/// What a VM needs to know of the columns.
pub(crate) struct Signature {
    pub columns: Vec<ColumnSpec>,
    /// `q`, but for its `count`.
    pub shape: Shape,
    /// The names in `q.read_optional`.
    pub optional: Vec<String>,
    /// The names in `q.events`: those of the header's events that have a `target`.
    pub targeted: Vec<String>,
    /// Whether the script may use `ctx.shared`, and so needs a copy of it.
    pub has_shared: bool,
    /// Lua gets `buffer`s instead of tables.
    pub buffers: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct ColumnSpec {
    pub scalar: ScalarType,
    pub writable: bool,
    /// Its component's index in [`Signature::optional`].
    pub optional: Option<usize>,
}

impl ColumnSpec {
    /// Whether a call has the column, given a bit for each optional component that it lacks.
    pub fn is_present(self, absent: u32) -> bool {
        self.optional.is_none_or(|index| absent >> index & 1 == 0)
    }
}

impl Signature {
    /// The columns that `call` has, with their indices.
    pub fn present(&self, call: &Call) -> impl Iterator<Item = (usize, ColumnSpec)> {
        let absent = call.absent;
        let columns = self.columns.iter().copied().enumerate();
        columns.filter(move |(_, spec)| spec.is_present(absent))
    }

    pub fn writable(&self) -> impl Iterator<Item = (usize, ColumnSpec)> {
        self.columns.iter().copied().enumerate().filter(|(_, spec)| spec.writable)
    }

    /// Text comes as a table in either mode.
    pub fn is_buffer(&self, column: usize) -> bool {
        self.buffers && self.columns[column].scalar != ScalarType::Text
    }

    pub fn row_bytes(&self) -> usize {
        self.columns.iter().map(|spec| spec.scalar.size()).sum()
    }
}

/// Whether events of this type have a receiver, and so also come in `q.events`.
pub(crate) fn has_target(event: ComponentType) -> bool {
    event.field("target").is_some_and(|field| field.scalar() == ScalarType::Entity)
}

/// A function of a script that the host calls.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum EntryPoint {
    Init,
    Frame,
    Update,
}

impl EntryPoint {
    pub fn name(self) -> &'static str {
        match self {
            Self::Init => "init",
            Self::Frame => "frame",
            Self::Update => "update",
        }
    }
}

/// Which of the functions beside `update` a script has.
#[derive(Clone, Copy)]
pub(crate) struct EntryPoints {
    pub init: bool,
    pub frame: bool,
}

impl EntryPoints {
    /// `keep` looks for a function, and returns whether it is there. `declare` is how the advice begins.
    pub fn find(
        header: &ScriptValue,
        declare: &str,
        mut keep: impl FnMut(EntryPoint) -> Result<bool, ErrorDetail>,
    ) -> Result<Self, ErrorDetail> {
        let wants_frame = if let Some(ScriptValue::Bool(flag)) = header.get("frame") { Some(*flag) } else { None };
        let has_update = keep(EntryPoint::Update)?;
        let found =
            Self { frame: wants_frame != Some(false) && keep(EntryPoint::Frame)?, init: keep(EntryPoint::Init)? };
        if wants_frame == Some(true) && !found.frame {
            return Err(ErrorDetail::load(format!("the header asks for `frame`; {declare} `function frame(ctx)`")));
        }
        if !(has_update || found.frame || found.init) {
            return Err(ErrorDetail::load(format!("the script has no `update`; {declare} `function update(ctx, q)`")));
        }
        Ok(found)
    }
}

/// The arguments of one call of a script.
#[derive(Clone)]
pub(crate) struct Call {
    pub entry: EntryPoint,
    /// Tells it from the other calls of the frame.
    pub number: u32,
    pub count: usize,
    /// A bit for each optional component that these entities lack.
    pub absent: u32,
    pub dt: f64,
    pub frame: u64,
    pub seed: u64,
    pub params: Arc<ScriptValue>,
    /// In the order of `q.events`.
    pub deliveries: Vec<Delivery>,
}

/// An event whose target is among the entities of a call.
#[derive(Clone, Copy)]
pub(crate) struct Delivery {
    /// A position in [`Signature::targeted`].
    pub kind: usize,
    /// Its position in its list of `ctx.events`.
    pub nth: usize,
    pub row: usize,
}

impl Call {
    /// The three numbers of each delivery, for a language that counts from `first_index`. `None` if there are none.
    pub fn delivery_numbers(&self, first_index: usize) -> Option<Vec<usize>> {
        // A sample has only the first rows.
        let deliveries = self.deliveries.iter().filter(|delivery| delivery.row < self.count);
        let numbers = deliveries.flat_map(|it| [it.kind, it.nth, it.row].map(|index| index + first_index));
        (!self.deliveries.is_empty()).then(|| numbers.collect())
    }
}

/// In a VM the columns of each `others` query follow those of `q`. This gives the index of each one's first.
pub(crate) fn first_columns(signature: &Signature, view: &ScriptView) -> impl Iterator<Item = usize> {
    let counts = view.others.iter().map(|others| others.values.len());
    counts.scan(signature.columns.len(), |next, count| Some(std::mem::replace(next, *next + count)))
}
