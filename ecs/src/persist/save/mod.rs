//! Saves: a whole world in CBOR, behind a header that tells a cut, damaged or newer file.

mod read;
mod write;

use super::error::{PersistError, PersistErrorKind, corrupted};
use super::file;
use super::registry::Registry;
use crate::world::World;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use xxhash_rust::xxh64::xxh64;

/// As in PNG, a transfer that takes the file for text breaks these bytes.
const MAGIC: [u8; 8] = *b"\x89ECS\r\n\x1a\n";
/// Version 2 adds sparse components, and version 3 the declared types, the versions of types, the requirements and the state of systems.
const VERSION: u32 = 3;
const HEADER_BYTES: usize = 28;

impl Registry {
    /// The world as a save, from which [`load`](Self::load) carries on exactly.
    ///
    /// It holds all that the systems of the world's schedules remember: their `Local`s, and the events, removals and
    /// changes that they have yet to see. A system that takes `&World` may call it.
    ///
    /// # Errors
    /// If the world holds a type that is neither named nor transient, or a value that fails to serialize or
    /// would not load again; if that is so of a `Local` or an unread event; or if commands are waiting.
    pub fn save(&self, world: &World) -> Result<Vec<u8>, PersistError> {
        let mut save = write::write(&*self.covering(world)?, world)?;
        let (header, body) = save.split_at_mut(HEADER_BYTES);
        let (length, checksum) = (body.len() as u64, xxh64(body, 0));
        let fields: [&[u8]; 4] = [&MAGIC, &VERSION.to_le_bytes(), &length.to_le_bytes(), &checksum.to_le_bytes()];
        header.copy_from_slice(&fields.concat());
        Ok(save)
    }

    /// [`save`](Self::save) to a file, which is replaced atomically.
    ///
    /// # Errors
    /// Also if the file cannot be written. An old file is then as it was.
    pub fn save_file(&self, world: &World, path: impl AsRef<Path>) -> Result<(), PersistError> {
        let path = path.as_ref();
        self.save(world).and_then(|save| file::replace(path, &save)).map_err(|error| error.in_file(path))
    }

    /// The world that a save holds, with the same entity ids, order of visits and [`Time`](crate::Time).
    ///
    /// It is a new world, so give it a new [`Schedule`](crate::Schedule) and its transient resources. Each
    /// system goes on from its namesake in the save. For one that the save does not know, `Startup` is over, and what
    /// was loaded counts as changed but not as added.
    ///
    /// # Errors
    /// If the save is cut or damaged, if it or one of its types is newer, or if it does not fit the registered types.
    pub fn load(&self, save: &[u8]) -> Result<World, PersistError> {
        let header = Header::read(save)?;
        let body = &save[HEADER_BYTES..];
        if (body.len() as u64) < header.length {
            let (found, wanted) = (save.len(), header.length.saturating_add(HEADER_BYTES as u64));
            let message = format!("the save is cut short: it has {found} of its {wanted} bytes");
            return Err(PersistError::new(PersistErrorKind::Truncated, message));
        }
        if body.len() as u64 > header.length {
            return Err(corrupted("it goes on past its end"));
        }
        if xxh64(body, 0) != header.checksum {
            return Err(corrupted("its checksum does not match"));
        }
        let mut world = read::read(self, body, header.version)?;
        self.end_load(&mut world).map(|()| world)
    }

    /// [`load`](Self::load) from a file.
    ///
    /// # Errors
    /// Also if the file cannot be read.
    pub fn load_file(&self, path: impl AsRef<Path>) -> Result<World, PersistError> {
        let path = path.as_ref();
        read_file(path).and_then(|save| self.load(&save)).map_err(|error| error.in_file(path))
    }
}

/// Reads no further than the header of a file that is not a save.
fn read_file(path: &Path) -> Result<Vec<u8>, PersistError> {
    let failed = |error: io::Error| PersistError::io("read", error);
    let (file, mut save) = (File::open(path).map_err(failed)?, Vec::new());
    (&file).take(HEADER_BYTES as u64).read_to_end(&mut save).map_err(failed)?;
    let with_excess = Header::read(&save)?.length.saturating_add(1);
    file::reserve_for(&file, with_excess, &mut save).map_err(failed)?;
    (&file).take(with_excess).read_to_end(&mut save).map_err(failed)?;
    Ok(save)
}

struct Header {
    version: u64,
    length: u64,
    checksum: u64,
}

impl Header {
    fn read(save: &[u8]) -> Result<Self, PersistError> {
        if !MAGIC.starts_with(&save[..save.len().min(MAGIC.len())]) {
            let is_json = matches!(save.trim_ascii_start().first(), Some(b'{' | b'['));
            let advice = if is_json { "; if it is a scene, use `load_scene`" } else { ", or its start is corrupted" };
            return Err(PersistError::new(PersistErrorKind::Invalid, format!("this is not a save{advice}")));
        }
        if save.len() < HEADER_BYTES {
            let message = format!("the save is cut short: it has only {} bytes", save.len());
            return Err(PersistError::new(PersistErrorKind::Truncated, message));
        }
        let number = |bytes: &[u8]| bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte));
        match number(&save[8..12]) {
            0 => Err(corrupted("its version is 0")),
            version if version > VERSION.into() => Err(PersistError::newer("save", version, VERSION)),
            version => Ok(Self { version, length: number(&save[12..20]), checksum: number(&save[20..28]) }),
        }
    }
}
