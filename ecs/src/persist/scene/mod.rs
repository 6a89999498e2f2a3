//! Scenes: entities as JSON, for people to write and diff.

mod expand;
mod load;
mod outline;
mod parse;
pub(super) mod prefab;
pub(super) mod prefabs;
mod print;
mod write;

use super::error::{PersistError, PersistErrorKind};
use super::file;
use super::registry::Registry;
use crate::storage::entity::Entity;
use crate::world::World;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

const VERSION: u32 = 1;
pub(super) const MAX_BYTES: u64 = 1 << 30;

impl Registry {
    /// Lowers the limit on a scene's text from 1 GiB, for loading and for writing. A longer file is
    /// refused before it is read. A higher limit counts as 1 GiB.
    pub fn max_scene_bytes(&mut self, bytes: u64) -> &mut Self {
        self.max_scene_bytes = bytes.min(MAX_BYTES);
        self
    }

    /// Adds a scene's entities and pairs to a world, and returns the entities in the scene's order.
    /// Of a prefab's entities it returns the first. The scene's resources replace the world's, and its prefabs
    /// join the world's [`Prefabs`](crate::Prefabs). Its types are [declared](World::declare).
    ///
    /// # Errors
    /// If the text is not a scene of the registered and the declared types. The world is then untouched.
    pub fn load_scene(&self, world: &mut World, scene: &str) -> Result<Vec<Entity>, PersistError> {
        self.check_size(scene.len() as u64, PersistErrorKind::Invalid)?;
        let entities = load::load(self, world, scene.trim_start_matches('\u{feff}'))?;
        self.end_load(world).map(|()| entities)
    }

    /// [`load_scene`](Self::load_scene) from a UTF-8 file.
    ///
    /// # Errors
    /// Also if the file cannot be read.
    pub fn load_scene_file(&self, world: &mut World, path: impl AsRef<Path>) -> Result<Vec<Entity>, PersistError> {
        let path = path.as_ref();
        self.read_text(path).and_then(|scene| self.load_scene(world, &scene)).map_err(|error| error.in_file(path))
    }

    /// A world's entities, pairs and resources as a scene. The same world always gives the same text.
    ///
    /// # Errors
    /// If the world holds a type that is neither named nor transient, or a value that JSON cannot
    /// hold, such as a NaN, or one that would not load again.
    pub fn write_scene(&self, world: &World) -> Result<String, PersistError> {
        write::write(&*self.covering(world)?, world)
    }

    /// [`write_scene`](Self::write_scene) to a file, which is replaced atomically.
    ///
    /// # Errors
    /// Also if the file cannot be written. An old file is then as it was.
    pub fn write_scene_file(&self, world: &World, path: impl AsRef<Path>) -> Result<(), PersistError> {
        let path = path.as_ref();
        let written = self.write_scene(world).and_then(|scene| file::replace(path, scene.as_bytes()));
        written.map_err(|error| error.in_file(path))
    }

    fn check_size(&self, bytes: u64, kind: PersistErrorKind) -> Result<(), PersistError> {
        let limit = match self.max_scene_bytes {
            limit if bytes <= limit => return Ok(()),
            MAX_BYTES => "1 GiB".to_owned(),
            limit => format!("{limit} bytes"),
        };
        Err(PersistError::new(kind, format!("the scene is over the limit of {limit}")))
    }

    fn read_text(&self, path: &Path) -> Result<String, PersistError> {
        let failed = |error: io::Error| PersistError::io("read", error);
        let (file, mut bytes) = (File::open(path).map_err(failed)?, Vec::new());
        self.check_size(file.metadata().map_err(failed)?.len(), PersistErrorKind::Invalid)?;
        file::reserve_for(&file, self.max_scene_bytes, &mut bytes).map_err(failed)?;
        file.take(self.max_scene_bytes + 1).read_to_end(&mut bytes).map_err(failed)?;
        // A pipe does not tell its length.
        self.check_size(bytes.len() as u64, PersistErrorKind::Invalid)?;
        String::from_utf8(bytes).map_err(|error| {
            let message = "the text is not UTF-8; save the file again with that encoding".to_owned();
            PersistError::new(PersistErrorKind::Invalid, message)
                .after(&error.as_bytes()[..error.utf8_error().valid_up_to()])
        })
    }
}
