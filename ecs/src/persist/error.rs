//! Why a scene or a save could not be read or written.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{fmt, io};

/// Why a scene or a save could not be read or written. No world and no file has changed.
///
/// The message names the file, the line, the entity and the field, as far as they apply:
///
/// ```text
/// level.json:12: entity 3 ("Enemy"), components.velocity.x: expected a number, found the text "fast"
/// ```
pub struct PersistError(Box<Details>);

struct Details {
    kind: PersistErrorKind,
    path: Option<PathBuf>,
    line: Option<usize>,
    message: String,
    io: Option<io::Error>,
}

/// The kinds of [`PersistError`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum PersistErrorKind {
    /// The operating system refused; [`PersistError::io_error`] says why.
    Io,
    /// The input is no scene or save, is past a limit, or does not fit the registered types.
    Invalid,
    /// The end of the file is missing.
    Truncated,
    /// The save is not as it was written.
    Corrupted,
    /// The file has a version of the format, or of one of its types, that this program does not know.
    Newer,
    /// The world holds an unregistered type, or a value that the format cannot hold.
    Unwritable,
}

impl PersistError {
    /// What went wrong.
    pub fn kind(&self) -> PersistErrorKind {
        self.0.kind
    }

    /// The file, if the call named one.
    pub fn path(&self) -> Option<&Path> {
        self.0.path.as_deref()
    }

    /// The line of the scene, from 1.
    pub fn line(&self) -> Option<usize> {
        self.0.line
    }

    /// The operating system's error, which tells a missing file from others.
    pub fn io_error(&self) -> Option<&io::Error> {
        self.0.io.as_ref()
    }

    #[cold]
    pub(super) fn new(kind: PersistErrorKind, message: String) -> Self {
        Self(Box::new(Details { kind, path: None, line: None, message, io: None }))
    }

    pub(super) fn io(action: &str, error: io::Error) -> Self {
        let mut this = Self::new(PersistErrorKind::Io, format!("cannot {action} the file: {error}"));
        this.0.io = Some(error);
        this
    }

    pub(super) fn newer(format: &str, found: impl fmt::Display, known: u32) -> Self {
        let message = format!("the {format} has version {found}, which is newer than this program reads ({known})");
        Self::new(PersistErrorKind::Newer, message)
    }

    pub(super) fn in_file(mut self, path: &Path) -> Self {
        self.0.path = Some(path.to_owned());
        self
    }

    /// For an error in the text of a prefab. `before` is what comes before that in a scene, if it is in one.
    pub(super) fn in_prefab(mut self, name: &str, before: Option<&[u8]>) -> Self {
        self.0.message = format!("prefab {}: {}", quoted(name), self.0.message);
        let line = self.0.line.take().unwrap_or(1);
        let Some(before) = before else { return self };
        self = self.after(before);
        self.0.line = self.0.line.map(|first| first + line - 1);
        self
    }

    /// Points at the line on which `before` ends.
    pub(super) fn after(mut self, before: &[u8]) -> Self {
        self.0.line = Some(1 + before.iter().filter(|&&byte| byte == b'\n').count());
        self
    }
}

impl fmt::Display for PersistError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.path(), self.line()) {
            (Some(path), Some(line)) => write!(f, "{}:{line}: ", path.display())?,
            (Some(path), None) => write!(f, "{}: ", path.display())?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        f.write_str(&self.0.message)
    }
}

/// Shows the message, since this is what `unwrap` and `main` print.
impl fmt::Debug for PersistError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl Error for PersistError {}

/// The user's text for a message: in quotes, on one line, and cut short if it is long.
#[cold]
pub(super) fn quoted(text: &str) -> String {
    let shown: String = text.chars().take(60).collect();
    let mut quoted = String::from('"');
    for letter in shown.chars() {
        if letter.is_control() { quoted.extend(letter.escape_debug()) } else { quoted.push(letter) }
    }
    quoted + if shown.len() < text.len() { "…\"" } else { "\"" }
}

/// The one of `known` that `name` is most likely a slip for.
#[cold]
pub(super) fn nearest<'a>(name: &str, known: &[&'a str]) -> Option<&'a str> {
    let name = name.chars().take(100).collect::<String>().to_lowercase();
    let likenesses = known.iter().map(|other| (strsim::jaro(&name, &other.to_lowercase()), *other));
    let near = likenesses.filter(|&(likeness, _)| likeness > 0.8);
    near.max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(a.1))).map(|(_, other)| other)
}

/// Words the complaint about a name that is not among `known`.
#[cold]
pub(super) fn unknown(what: &str, name: &str, known: &[&str]) -> String {
    let advice = match nearest(name, known) {
        Some(nearest) => format!("did you mean {}?", quoted(nearest)),
        None if known.is_empty() => "there are none".to_owned(),
        None => format!("the known ones are {}", listed(known)),
    };
    format!("unknown {what} {}; {advice}", quoted(name))
}

#[cold]
pub(super) fn listed(names: &[&str]) -> String {
    const SHOWN: usize = 20;
    let shown = names.iter().take(SHOWN).map(|name| quoted(name)).collect::<Vec<_>>().join(", ");
    if names.len() > SHOWN { format!("{shown} and {} more", names.len() - SHOWN) } else { shown }
}

#[cold]
pub(super) fn corrupted(cause: &str) -> PersistError {
    PersistError::new(PersistErrorKind::Corrupted, format!("the save is corrupted: {cause}"))
}
