//! Which source is the user's own.

use crate::binary::{Binary, Frame, Place};
use crate::systems::{System, identifier};
use anyhow::{Result, ensure};
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

pub struct Sources {
    root: PathBuf,
    foreign: Vec<PathBuf>,
}

impl Sources {
    pub fn new(root: PathBuf, foreign: Vec<PathBuf>) -> Self {
        Self { root, foreign }
    }

    fn is_own(&self, file: &Path) -> bool {
        let is_std =
            file.starts_with("/rustc") || file.starts_with("/rust/deps") || file.iter().any(|part| part == "rustlib");
        !is_std && !self.foreign.iter().any(|folder| file.starts_with(folder))
    }

    /// The innermost of the user's lines among the frames.
    pub fn own_place(&self, frames: &[Frame]) -> Option<Place> {
        frames.iter().filter_map(|frame| frame.place.clone()).find(|place| self.is_own(&place.file))
    }

    /// Where the system's name is written, or `None` if it is not the user's.
    pub fn definition(&self, binary: &Binary, system: &System) -> Result<Option<Place>> {
        let instructions = system.code.iter().flat_map(|&function| binary.instructions(function));
        let frames = instructions.flat_map(|instruction| binary.frames(instruction.ip()));
        let is_in_system = |frame: &Frame| frame.function.starts_with(&system.path);
        let mut places = frames.filter(is_in_system).filter_map(|frame| frame.place).peekable();
        ensure!(places.peek().is_some(), "the build has no debug information for `{}`", system.path);
        let mut files = HashSet::new();
        // Within a macro, only the lines of the body may be in the file that has the name.
        let mut places = places.filter(|place| self.is_own(&place.file) && files.insert(place.file.clone())).peekable();
        let (first, name) = (places.peek().cloned(), format!("fn {}", identifier(&system.path)));
        Ok(places.find_map(|place| self.nearest(&name, &place)).or(first))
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
        Some(self.read(&place.file)?.lines().nth(place.line as usize - 1)?.into())
    }

    /// As cargo shows it: from the workspace's root.
    pub fn display(&self, file: &Path) -> String {
        let file = fs::canonicalize(file).unwrap_or_else(|_| file.into());
        file.strip_prefix(&self.root).unwrap_or(&file).display().to_string()
    }
}
