//! Which source is the user's own.

use crate::ir::debug::{Frame, Place};
use crate::ir::function::Function;
use crate::systems::{System, identifier};
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

pub struct Sources {
    root: PathBuf,
    foreign: Vec<PathBuf>,
}

pub fn is_std(file: &Path) -> bool {
    file.starts_with("/rustc") || file.starts_with("/rust/deps") || file.iter().any(|part| part == "rustlib")
}

impl Sources {
    pub fn new(root: PathBuf, foreign: Vec<PathBuf>) -> Self {
        Self { root, foreign }
    }

    pub fn is_own(&self, file: &Path) -> bool {
        !is_std(file) && !self.foreign.iter().any(|folder| file.starts_with(folder))
    }

    /// The innermost of the user's lines among the frames.
    pub fn own_place(&self, frames: &[Frame]) -> Option<Place> {
        frames.iter().filter_map(|frame| frame.place.clone()).find(|place| place.line > 0 && self.is_own(&place.file))
    }

    /// The function of a library that the innermost of the user's frames calls, if the frames go on into one.
    pub fn library_call<'a>(&self, frames: &'a [Frame]) -> Option<&'a Frame> {
        frames.iter().take_while(|frame| frame.place.as_ref().is_none_or(|place| !self.is_own(&place.file))).last()
    }

    /// Where the system's name is written, or `None` if it is not the user's.
    pub fn definition(&self, system: &System<'_>) -> Option<Place> {
        let is_in_system = |frame: &&Frame| frame.function.starts_with(&system.path);
        let (mut files, mut first) = (HashSet::new(), None);
        let name = format!("fn {}", identifier(&system.path));
        for function in system.code.iter().chain(&system.constructor).map(|&code| Function::parse(code)) {
            for frames in function.instructions().map(|instruction| function.frames(instruction)) {
                let places = frames.iter().filter(is_in_system).filter_map(|frame| frame.place.as_ref());
                // Within a macro, only the lines of the body may be in the file that has the name.
                for place in places.filter(|place| place.line > 0 && self.is_own(&place.file)) {
                    if files.insert(place.file.clone()) {
                        first.get_or_insert_with(|| place.clone());
                        if let Some(found) = self.nearest(&name, place) {
                            return Some(found);
                        }
                    }
                }
            }
        }
        first
    }

    fn nearest(&self, signature: &str, near: &Place) -> Option<Place> {
        let text = self.read(&near.file)?;
        let places = (1..).zip(text.lines()).filter_map(|(line, text)| {
            let (before, _) = text.split_once(signature).filter(|(_, after)| after.starts_with(['(', '<']))?;
            Some(Place { file: near.file.clone(), line, column: (before.len() + "fn ".len() + 1) as u32 })
        });
        places.min_by_key(|place| place.line.abs_diff(near.line))
    }

    pub fn read(&self, file: &Path) -> Option<String> {
        Some(String::from_utf8_lossy(&fs::read(self.root.join(file)).ok()?).trim_start_matches('\u{feff}').into())
    }

    pub fn line(&self, place: &Place) -> Option<String> {
        Some(self.read(&place.file)?.lines().nth(place.line.checked_sub(1)? as usize)?.into())
    }

    /// As cargo shows it: from the workspace's root.
    pub fn display(&self, file: &Path) -> String {
        // On Windows a real path has a prefix, which the root then needs too.
        let [file, root] = [file, &self.root].map(|path| fs::canonicalize(path).unwrap_or_else(|_| path.into()));
        file.strip_prefix(root).unwrap_or(&file).display().to_string()
    }
}
