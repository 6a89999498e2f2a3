//! The VMs, behind one interface that knows columns of bytes and nothing of the world.
//!
//! A VM holds one script. That keeps scripts out of each other's globals and prototypes, makes the
//! memory budget a script's own, and lets a failed VM be thrown away.

#[cfg(feature = "js")]
mod js;
#[cfg(feature = "js")]
mod js_budget;
#[cfg(feature = "js")]
mod js_math;
#[cfg(feature = "js")]
mod js_modules;
#[cfg(feature = "js")]
mod js_promises;
#[cfg(feature = "js")]
mod js_values;
#[cfg(feature = "lua")]
mod lua;
#[cfg(feature = "lua")]
mod lua_arrays;
#[cfg(feature = "lua")]
mod lua_columns;
#[cfg(feature = "lua")]
mod lua_math;
#[cfg(feature = "lua")]
mod lua_search;
#[cfg(feature = "lua")]
mod lua_values;
#[cfg(feature = "lua")]
mod lua_watchdog;

use crate::Lang;
use crate::columns::{ScalarType, Shape};
use crate::error::{ErrorKind, Fault, Place};
use crate::literal::Literal;
use crate::modules::Modules;
use crate::port::{Port, Scenery};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// A script with up to so many entities gets the checks that would slow a crowd down.
pub(crate) const WATCHED_ROWS: usize = 256;

/// The limits that all the VMs of one host share.
pub(crate) struct Budget {
    time: Duration,
    memory: usize,
    #[cfg(feature = "lua")]
    watchdog: lua_watchdog::Watchdog,
}

impl Budget {
    pub fn new(time: Duration, memory: usize) -> Self {
        Self {
            // Keeps deadlines representable.
            time: time.min(Duration::from_secs(u32::MAX.into())),
            memory,
            #[cfg(feature = "lua")]
            watchdog: lua_watchdog::Watchdog::default(),
        }
    }

    /// The heap limit of a VM, so that neither its libraries nor its columns count against a
    /// script. The collectors let garbage pile up in proportion to the live heap, columns
    /// included, hence the factor.
    fn heap_limit(&self, column_bytes: usize) -> usize {
        const LIBRARIES: usize = 1 << 20;
        self.memory.saturating_add(LIBRARIES + 3 * column_bytes)
    }

    fn out_of_time(&self) -> Fault {
        Fault::new(ErrorKind::Timeout, format!("stopped: over the time budget of {:?}", self.time))
    }

    fn out_of_memory(&self) -> Fault {
        let mebibytes = self.memory as f64 / f64::from(1 << 20);
        Fault::new(ErrorKind::Memory, format!("stopped: over the memory budget of {mebibytes:.1} MiB"))
    }
}

/// A script's text, with all else that makes two VMs of it start alike.
#[derive(Clone)]
pub(crate) struct Source {
    pub path: String,
    pub lang: Lang,
    pub text: String,
    /// Seeds the random numbers of the top level.
    pub seed: u64,
    pub modules: Arc<Modules>,
    /// Whether Lua checks stores of integers into buffers, which costs their fast path.
    pub checks_buffers: bool,
}

impl Source {
    /// The script's path, and those of the modules that it has asked for so far.
    fn files(&self) -> Vec<String> {
        [self.path.clone()].into_iter().chain(self.modules.paths()).collect()
    }

    fn text_of(&self, file: &str) -> String {
        if file == self.path { self.text.clone() } else { self.modules.text(file).unwrap_or_default() }
    }
}

/// What a VM needs to know of the columns.
pub(crate) struct Signature {
    pub columns: Vec<ColumnSpec>,
    /// `q`, but for its `count`.
    pub shape: Shape,
    /// The names in `q.read_optional`.
    pub optional: Vec<String>,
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
    fn present(&self, call: &Call) -> impl Iterator<Item = (usize, ColumnSpec)> {
        let absent = call.absent;
        let columns = self.columns.iter().copied().enumerate();
        columns.filter(move |(_, spec)| spec.is_present(absent))
    }

    pub fn writable(&self) -> impl Iterator<Item = (usize, ColumnSpec)> {
        self.columns.iter().copied().enumerate().filter(|(_, spec)| spec.writable)
    }

    fn row_bytes(&self) -> usize {
        self.columns.iter().map(|spec| spec.scalar.size()).sum()
    }
}

/// A function of a script that the host calls.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Entry {
    Init,
    Frame,
    Update,
}

impl Entry {
    fn name(self) -> &'static str {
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
    fn find(
        header: &Literal,
        declare: &str,
        mut keep: impl FnMut(Entry) -> Result<bool, Fault>,
    ) -> Result<Self, Fault> {
        let wants_frame = if let Some(Literal::Bool(flag)) = header.get("frame") { Some(*flag) } else { None };
        let has_update = keep(Entry::Update)?;
        let found = Self { frame: wants_frame != Some(false) && keep(Entry::Frame)?, init: keep(Entry::Init)? };
        if wants_frame == Some(true) && !found.frame {
            return Err(Fault::load(format!("the header asks for `frame`; {declare} `function frame(ctx)`")));
        }
        if !(has_update || found.frame || found.init) {
            return Err(Fault::load(format!("the script has no `update`; {declare} `function update(ctx, q)`")));
        }
        Ok(found)
    }
}

/// The arguments of one call of a script.
#[derive(Clone)]
pub(crate) struct Call {
    pub entry: Entry,
    pub count: usize,
    /// A bit for each optional component that these entities lack.
    pub absent: u32,
    pub dt: f64,
    pub frame: u64,
    pub seed: u64,
    pub params: Arc<Literal>,
}

/// One element of one column, in one call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cell {
    pub column: usize,
    pub row: usize,
}

/// A value that its column cannot hold.
#[derive(Clone, Debug)]
pub(crate) enum Misfit {
    /// A fraction, or one out of range, in an integer or a flag.
    Number(f64),
    /// An id in an `f32`.
    Id,
    /// A value of the wrong type, by its description.
    Type(String),
    /// Anything else, by its description.
    Other(String),
}

/// Why a call did not finish.
#[derive(Debug)]
pub(crate) enum Failure {
    Fault(Fault),
    Stored(Cell, Misfit),
    /// The script's language cannot hold the described value exactly.
    Inexact(Cell, String),
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

/// What a call did that has no effect, and so is likely a mistake.
pub(crate) enum Slip {
    /// It stored under this key, which is no row of the column.
    Outside { column: usize, key: String },
    /// It stored into this column, which it only reads.
    ReadOnly(usize),
    /// It stored into the column of `others` that is spelled so.
    Others(String),
    /// It stored the described value, which only a typed array took for a number.
    Converted(Cell, String),
    /// It asked for a key that may not exist. This is the complaint.
    Key(String),
    /// It used this property of `ctx`, which has no such thing.
    Context(String),
}

/// A name that a script looked for, and did not find.
pub(crate) struct Miss {
    /// As in `q.write`. Empty for a global.
    pub owner: String,
    pub key: String,
    /// Those that were there, sorted.
    pub known: Vec<String>,
}

impl Miss {
    fn new(key: &str, owner: String, mut known: Vec<String>) -> Self {
        known.sort();
        Self { owner, key: clip(key), known }
    }
}

/// What a VM is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    Fast,
    /// It inlines nothing, so that its traces are whole.
    Plain,
    /// It is slow, and sees slips that its language would hide.
    Slips,
    /// It is slow, and notes which line stores into this cell.
    Traced(Cell),
}

/// The host's end of the columns. `provide` and `collect` get `count` elements, aligned for their type.
pub(crate) trait Exchange {
    /// Fills a column before the call.
    fn provide(&mut self, column: usize, values: &mut [u8]);
    /// Takes a writable column after the call.
    fn collect(&mut self, column: usize, values: &[u8]) -> Result<(), Failure>;
    /// Hears that the script stored a value that the column cannot hold. Unless this fails, the row
    /// is skipped and may be given any value.
    fn reject(&mut self, cell: Cell, value: Misfit) -> Result<(), Failure>;
    /// Notes the time that `update` took, whether or not it failed.
    fn ran_for(&mut self, time: Duration);
}

/// A loaded script.
pub(crate) trait Vm: Send {
    /// Starts a frame, which its port shows too.
    fn begin(&mut self, signature: &Signature, scenery: &Scenery) -> Result<(), Failure>;
    /// Calls `init` or `frame`.
    fn open(&mut self, call: &Call) -> Result<(), Failure>;
    /// Calls `update`. Every call passes the same `signature`.
    fn call(&mut self, signature: &Signature, call: &Call, host: &mut dyn Exchange) -> Result<(), Failure>;
    /// The bytes that the columns take in the VM, at their peak.
    fn column_bytes(&self) -> usize;
    /// What last stored into the traced cell, or else the first line of `update`.
    fn blamed(&self) -> Vec<Place>;
    /// What was last stored into the traced cell, if that was a number.
    fn traced_number(&self) -> Option<f64>;
    /// The slips of the last call, which succeeded.
    fn slips(&self) -> Vec<Slip>;
    /// The last miss of the last call.
    fn miss(&self) -> Option<Miss>;
}

/// A VM in which a script's top level has run, and what that has declared.
pub(crate) struct Loaded {
    pub vm: Box<dyn Vm>,
    pub header: Literal,
    pub entry_points: EntryPoints,
    /// What it gave to `math.randomseed`.
    pub own_seed: Option<u64>,
}

/// Starts a VM and runs the script's top level in it.
pub(crate) fn load(source: &Source, budget: &Arc<Budget>, port: &Arc<Port>, mode: Mode) -> Result<Loaded, Fault> {
    let loaded = match source.lang {
        #[cfg(feature = "js")]
        Lang::Js => js::load(source, budget, port, mode),
        #[cfg(feature = "lua")]
        Lang::Lua => lua::load(source, budget, port, mode),
        #[cfg(not(all(feature = "js", feature = "lua")))]
        lang => Err(Fault::load(format!("ecs-script was built without its `{lang}` feature"))),
    };
    loaded.map_err(|fault| Fault { kind: ErrorKind::Load, ..fault })
}

/// In a VM the columns of each `others` query follow those of `q`. This gives the index of each one's first.
fn first_columns(signature: &Signature, scenery: &Scenery) -> impl Iterator<Item = usize> {
    let counts = scenery.others.iter().map(|others| others.values.len());
    counts.scan(signature.columns.len(), |next, count| Some(std::mem::replace(next, *next + count)))
}

/// The parts of `ctx` that a VM has. Most stay the same from call to call, and need not be made again.
#[derive(Default)]
struct Shown([Option<Literal>; 4]);

impl Shown {
    /// `input`, `shared` and `events`, as far as they are new.
    fn news<'a>(&mut self, scenery: &'a Scenery) -> [Option<&'a Literal>; 3] {
        [self.update(0, &scenery.input), self.update(1, &scenery.shared), self.update(2, &scenery.events)]
    }

    fn new_params<'a>(&mut self, call: &'a Call) -> Option<&'a Literal> {
        self.update(3, &call.params)
    }

    fn update<'a>(&mut self, part: usize, now: &'a Literal) -> Option<&'a Literal> {
        const WORTH_KEEPING: usize = 8192;
        self.0[part].as_ref().is_none_or(|shown| !shown.is(now)).then(|| {
            self.0[part] = (now.bytes() < WORTH_KEEPING).then(|| now.clone());
            now
        })
    }
}

/// Shortens text from a script, so that it cannot fill the host's memory.
pub(crate) fn clip(text: &str) -> String {
    match text.char_indices().nth(1000) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The number at the start of `text`, and what follows it.
fn split_line_number(text: &str) -> Option<(u32, &str)> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    Some((text[..text.len() - rest.len()].parse().ok()?, rest))
}

/// Locks data that is valid at every step, so that a panic elsewhere does not matter.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
