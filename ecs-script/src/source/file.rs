//! Script files: which paths are allowed, and when a file has changed.

use crate::error::{ErrorDetail, SourceLine};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const MAX_SCRIPT_BYTES: u64 = 1 << 20;

/// The coarsest clock of a common file system. Two saves this close may carry the same time.
const MTIME_GRAIN: Duration = Duration::from_secs(2);

/// Gives all spellings of a path one form, the same on every platform.
///
/// A path that leaves the root keeps its leading `..` or `/`, and is refused when it is read.
pub(crate) fn normalize(path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            part => parts.push(part),
        }
    }
    let prefix = if path.starts_with(['/', '\\']) { "/" } else { "" };
    format!("{prefix}{}", parts.join("/"))
}

/// Whether a normalised path is spelled as one under the root.
pub(crate) fn is_inside(path: &str) -> bool {
    Path::new(path).components().all(|part| matches!(part, std::path::Component::Normal(_)))
}

/// Opens the file at a normalised `path` under a canonical `root`. `what` is how an error calls it.
pub(crate) fn open_under(root: &Path, path: &str, what: &str) -> Result<File, String> {
    let unreadable = |error: io::Error| format!("cannot read the {what} under {}: {error}", root.display());
    let outside = || format!("the path must be relative, and stay inside the script root {}", root.display());

    // The spelling is checked first, so that the answer does not tell what exists outside.
    if !is_inside(path) {
        return Err(outside());
    }
    let file = root.join(path).canonicalize().map_err(unreadable)?;
    if !file.starts_with(root) {
        return Err(outside());
    }
    if !file.is_file() {
        return Err("the path does not name a file".to_owned());
    }
    File::open(file).map_err(unreadable)
}

/// Reads the script at a normalised `path` under a canonical `root`.
fn read(root: &Path, path: &str) -> Result<String, ErrorDetail> {
    let file = open_under(root, path, "script").map_err(ErrorDetail::load)?;
    let mut bytes = Vec::new();
    let unreadable = |error| ErrorDetail::load(format!("cannot read the script under {}: {error}", root.display()));
    file.take(MAX_SCRIPT_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() as u64 > MAX_SCRIPT_BYTES {
        return Err(ErrorDetail::load("the script is larger than the limit of 1 MiB"));
    }
    let text =
        String::from_utf8(bytes).map_err(|_| ErrorDetail::load("the script is not UTF-8 text; save it as UTF-8"))?;
    // Luau would take it for the end of the file, and drop the rest in silence.
    if let Some((before, _)) = text.split_once('\0') {
        let line = before.matches('\n').count() as u32 + 1;
        return Err(ErrorDetail::load("the script holds a NUL character; save it as plain UTF-8 text")
            .at([SourceLine::new(path, line)]));
    }
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// Follows one file through its edits.
#[derive(Clone)]
pub(crate) struct SourceFile {
    root: PathBuf,
    path: String,
    /// The time and size at the last read, if any later edit is sure to alter them.
    settled: Option<(SystemTime, u64)>,
    /// The text at the last read, or why there was none.
    pub text: Result<String, ErrorDetail>,
}

impl SourceFile {
    pub fn open(root: &Path, path: &str) -> Self {
        let mut file = Self { root: root.to_owned(), path: path.to_owned(), settled: None, text: Ok(String::new()) };
        file.poll();
        file
    }

    /// Reads the file again, and returns whether that finds something else.
    pub fn poll(&mut self) -> bool {
        let metadata = fs::metadata(self.root.join(&self.path));
        let stamp = metadata.and_then(|file| Ok((file.modified()?, file.len()))).ok();
        if stamp.is_some() && stamp == self.settled {
            return false;
        }
        self.settled = stamp.filter(|(modified, _)| modified.elapsed().is_ok_and(|age| age > MTIME_GRAIN));
        let before = std::mem::replace(&mut self.text, read(&self.root, &self.path));
        before != self.text
    }
}
