//! The saves that scripts make and load by name.

use crate::error::Result;
use crate::game::cannot_write;
use ecs::{Registry, World};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// Keeps a script from filling the disk or the memory.
const MAX_SLOTS: usize = 256;

pub struct Slots {
    folder: PathBuf,
    /// Without this, saves stay in memory. So a replay or a test leaves the player's files alone.
    writes_files: bool,
    /// What this run has saved: the bytes, unless they are in a file.
    saved: BTreeMap<String, Option<Vec<u8>>>,
}

impl Slots {
    pub fn new(folder: PathBuf, writes_files: bool) -> Self {
        Self { folder, writes_files, saved: BTreeMap::new() }
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}.sav"))
    }

    pub fn save(&mut self, name: &str, registry: &Registry, world: &World) -> Result<()> {
        if self.saved.len() == MAX_SLOTS && !self.saved.contains_key(name) {
            return Err(format!("a run may use at most {MAX_SLOTS} names for saves").into());
        }
        if self.writes_files {
            std::fs::create_dir_all(&self.folder).map_err(cannot_write(&self.folder))?;
            registry.save_file(world, self.file(name))?;
        }
        self.saved.insert(name.to_owned(), (!self.writes_files).then(|| registry.save(world)).transpose()?);
        Ok(())
    }

    /// `None` if there is no such save.
    pub fn load(&self, name: &str, registry: &Registry) -> Result<Option<World>> {
        Ok(match (self.saved.get(name), self.file(name)) {
            (Some(Some(bytes)), _) => Some(registry.load(bytes)?),
            (_, file) => file.exists().then(|| registry.load_file(file)).transpose()?,
        })
    }
}
