//! What can go wrong with a script, and with setting scripts up.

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

/// A script failed to load or to run. It prints as `path:line: message`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScriptError {
    path: String,
    fault: Fault,
}

impl ScriptError {
    /// The script's path, relative to the script root.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The line at fault, counted from 1, if the fault has one.
    pub fn line(&self) -> Option<u32> {
        self.fault.line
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
            Some(line) => write!(f, "{}:{line}: {}", self.path, self.message()),
            None => write!(f, "{}: {}", self.path, self.message()),
        }
    }
}

impl std::error::Error for ScriptError {}

/// An error that does not know its file yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Fault {
    pub kind: ErrorKind,
    pub line: Option<u32>,
    pub message: String,
}

impl Fault {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, line: None, message: message.into() }
    }

    pub fn load(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Load, message)
    }

    pub fn at(self, line: Option<u32>) -> Self {
        Self { line, ..self }
    }

    pub fn in_file(self, path: &str) -> ScriptError {
        ScriptError { path: path.to_owned(), fault: self }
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

/// Words the complaint about a name that is not among `known`, with the nearest one if any is near.
pub(crate) fn unknown(what: &str, name: &str, known: &[&str]) -> String {
    let likeness = |other: &str| strsim::jaro(&name.to_lowercase(), &other.to_lowercase());
    let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    match nearest.filter(|nearest| likeness(nearest) > 0.75) {
        Some(nearest) => format!("unknown {what} `{name}`; did you mean `{nearest}`?"),
        None => format!("unknown {what} `{name}`; expected one of: {}", known.join(", ")),
    }
}
