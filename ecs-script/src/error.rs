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

/// A script failed to load or to run. It prints as `path:line: message`, and then a line for each call
/// that led there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScriptError {
    script: String,
    error: ErrorDetail,
}

impl ScriptError {
    /// The file at fault, relative to the script root: the script, or a module that it uses.
    pub fn path(&self) -> &str {
        self.error.trace.first().map_or(&self.script, |place| &place.file)
    }

    /// The path of the script that failed.
    pub fn script(&self) -> &str {
        &self.script
    }

    /// The line at fault, counted from 1, if the fault has one.
    pub fn line(&self) -> Option<u32> {
        self.error.trace.first().map(|place| place.line)
    }

    /// The class of the error.
    pub fn kind(&self) -> ErrorKind {
        self.error.kind
    }

    /// The cause, without the path and the line.
    pub fn message(&self) -> &str {
        &self.error.message
    }
}

impl fmt::Display for ScriptError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line() {
            Some(line) => write!(f, "{}:{line}: {}", self.path(), self.message())?,
            None => write!(f, "{}: {}", self.path(), self.message())?,
        }
        for (callee, SourceLine { file, line, .. }) in self.error.trace.iter().zip(self.error.trace.iter().skip(1)) {
            match &callee.function {
                Some(function) => write!(f, "\n    in `{function}`, called from {file}:{line}")?,
                None => write!(f, "\n    called from {file}:{line}")?,
            }
        }
        if !self.error.trace.is_empty() && self.error.trace.iter().all(|place| place.file != self.script) {
            write!(f, "\n    used by {}", self.script)?;
        }
        Ok(())
    }
}

impl std::error::Error for ScriptError {}

/// A line of a script or a module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct SourceLine {
    pub file: String,
    pub line: u32,
    pub function: Option<String>,
}

impl SourceLine {
    pub fn new(file: &str, line: u32) -> Self {
        Self { file: file.to_owned(), line, function: None }
    }

    pub fn is(&self, other: &Self) -> bool {
        (&self.file, self.line) == (&other.file, other.line)
    }
}

/// An error that does not know its script yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ErrorDetail {
    pub kind: ErrorKind,
    /// Where it happened, and then the calls that led there.
    pub trace: Vec<SourceLine>,
    pub message: String,
}

impl ErrorDetail {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, trace: Vec::new(), message: message.into() }
    }

    pub fn load(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Load, message)
    }

    /// Keeps the innermost places, and one of each recursion.
    pub fn at(self, trace: impl IntoIterator<Item = SourceLine>) -> Self {
        let mut trace = Vec::from_iter(trace);
        trace.dedup_by(|later, earlier| later.is(earlier));
        trace.truncate(8);
        Self { trace, ..self }
    }

    pub fn in_script(self, path: &str) -> ScriptError {
        ScriptError { script: path.to_owned(), error: self }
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
