//! What can go wrong with a script, and with setting scripts up.

use ecs::{Entity, Name, World};
use std::fmt;

/// The class of a [`ScriptError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The file could not be read or compiled, its top level failed, or its header is wrong.
    Load,
    /// `update` threw, or overflowed the stack.
    Runtime,
    /// `update` ran past the time budget.
    Timeout,
    /// `update` ran past the memory budget.
    Memory,
    /// A column could not hold a value, such as a NaN or a string.
    BadValue,
}

/// A script failed to load or to run. It prints as `path:line: message`, and then a line for each call
/// that led there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScriptError {
    script: String,
    fault: Fault,
}

impl ScriptError {
    /// The file at fault, relative to the script root: the script, or a module that it uses.
    pub fn path(&self) -> &str {
        self.fault.trace.first().map_or(&self.script, |place| &place.file)
    }

    /// The path of the script that failed.
    pub fn script(&self) -> &str {
        &self.script
    }

    /// The line at fault, counted from 1, if the fault has one.
    pub fn line(&self) -> Option<u32> {
        self.fault.trace.first().map(|place| place.line)
    }

    /// The class of the error.
    pub fn kind(&self) -> ErrorKind {
        self.fault.kind
    }

    /// The cause, without the path and the line.
    pub fn message(&self) -> &str {
        &self.fault.message
    }
}

impl fmt::Display for ScriptError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line() {
            Some(line) => write!(f, "{}:{line}: {}", self.path(), self.message())?,
            None => write!(f, "{}: {}", self.path(), self.message())?,
        }
        for (callee, Place { file, line, .. }) in self.fault.trace.iter().zip(self.fault.trace.iter().skip(1)) {
            match &callee.function {
                Some(function) => write!(f, "\n    in `{function}`, called from {file}:{line}")?,
                None => write!(f, "\n    called from {file}:{line}")?,
            }
        }
        if !self.fault.trace.is_empty() && self.fault.trace.iter().all(|place| place.file != self.script) {
            write!(f, "\n    used by {}", self.script)?;
        }
        Ok(())
    }
}

impl std::error::Error for ScriptError {}

/// A line of a script or a module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub file: String,
    pub line: u32,
    pub function: Option<String>,
}

impl Place {
    pub fn new(file: &str, line: u32) -> Self {
        Self { file: file.to_owned(), line, function: None }
    }

    pub fn is(&self, other: &Self) -> bool {
        (&self.file, self.line) == (&other.file, other.line)
    }
}

/// An error that does not know its script yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Fault {
    pub kind: ErrorKind,
    /// Where it happened, and then the calls that led there.
    pub trace: Vec<Place>,
    pub message: String,
}

impl Fault {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, trace: Vec::new(), message: message.into() }
    }

    pub fn load(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Load, message)
    }

    /// Keeps the innermost places, and one of each recursion.
    pub fn at(self, trace: impl IntoIterator<Item = Place>) -> Self {
        let mut trace = Vec::from_iter(trace);
        trace.dedup_by(|later, earlier| later.is(earlier));
        trace.truncate(8);
        Self { trace, ..self }
    }

    pub fn in_script(self, path: &str) -> ScriptError {
        ScriptError { script: path.to_owned(), fault: self }
    }
}

/// [`Scripts`](crate::Scripts) could not be built, or is missing from the world.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SetupError(pub(crate) String);

impl fmt::Display for SetupError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for SetupError {}

/// The one of `known` that `name` may be a misspelling of.
pub(crate) fn nearest<'a>(name: &str, known: &'a [impl AsRef<str>]) -> Option<&'a str> {
    let likeness = |other: &str| strsim::jaro(&name.to_lowercase(), &other.to_lowercase());
    let nearest = known.iter().map(AsRef::as_ref).max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    nearest.filter(|nearest| likeness(nearest) > 0.75)
}

/// Words the complaint about a name that is not among `known`, with the nearest one if any is near.
pub(crate) fn unknown(what: &str, name: &str, known: &[impl AsRef<str>]) -> String {
    match nearest(name, known) {
        Some(nearest) => format!("unknown {what} `{name}`; did you mean `{nearest}`?"),
        None if known.is_empty() => format!("unknown {what} `{name}`; there are none"),
        None => {
            let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
            format!("unknown {what} `{name}`; expected one of: {}", known.join(", "))
        }
    }
}

/// An entity as a designer knows it: by its name, if it has one.
pub(crate) fn describe(world: &World, entity: Entity) -> String {
    world.get::<Name>(entity).map_or_else(|| entity.to_string(), |name| format!("{:?}", name.as_str()))
}
