//! Replacing a file atomically, and making room for one.

use super::error::PersistError;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const MAX_LINKS: usize = 64;

/// Leaves the old contents or the new ones, whenever the program or the machine stops.
pub(super) fn replace(path: &Path, contents: &[u8]) -> Result<(), PersistError> {
    try_replace(path, contents).map_err(|error| PersistError::io("write", error))
}

fn try_replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let old = match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        old => Some(old?),
    };
    match &old {
        // A device or a pipe must stay one, and a folder gives the right error this way.
        Some(old) if !old.is_file() => return fs::write(path, contents),
        Some(old) if old.permissions().readonly() => return Err(io::ErrorKind::PermissionDenied.into()),
        _ => {}
    }
    let path = behind_links(path)?;
    let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
    let (temporary, mut file) = create_temporary(folder)?;
    let written = old
        .map_or(Ok(()), |old| file.set_permissions(old.permissions()))
        .and_then(|()| file.write_all(contents))
        .and_then(|()| file.sync_all());
    drop(file);
    written.and_then(|()| fs::rename(&temporary, &path)).inspect_err(|_| drop(fs::remove_file(&temporary)))?;
    // Makes the rename itself last, on the systems that can sync a folder.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

/// A symbolic link stays, and the file that it names is written, whether or not that exists.
fn behind_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { return Ok(path) };
        path.pop();
        path.push(target);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

/// Makes room for up to `limit` bytes of a file at once, since growing would take twice as much.
pub(super) fn reserve_for(file: &File, limit: u64, bytes: &mut Vec<u8>) -> io::Result<()> {
    let len = usize::try_from(file.metadata()?.len().min(limit)).unwrap_or(usize::MAX);
    Ok(bytes.try_reserve_exact(len)?)
}

fn create_temporary(folder: &Path) -> io::Result<(PathBuf, File)> {
    let mut attempt = 0_u64;
    loop {
        let path = folder.join(format!(".ecs-{}-{attempt}.tmp", std::process::id()));
        match File::create_new(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => attempt += 1,
            result => return result.map(|file| (path, file)),
        }
    }
}
