//! Replacing a file atomically, and making room for one.

use super::error::PersistError;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const MAX_LINKS: usize = 64;

/// Leaves the old contents or the new ones, whenever the program or the machine stops. On a file system that cannot
/// sync, that holds only for the program.
pub(super) fn replace(path: &Path, contents: &[u8]) -> Result<(), PersistError> {
    try_replace(path, contents, File::sync_all).map_err(|error| PersistError::io("write", error))
}

fn try_replace(path: &Path, contents: &[u8], sync: impl Fn(&File) -> io::Result<()>) -> io::Result<()> {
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
        .map_or(Ok(()), |old| where_supported(file.set_permissions(old.permissions())))
        .and_then(|()| file.write_all(contents))
        .and_then(|()| where_supported(sync(&file)));
    drop(file);
    written.and_then(|()| fs::rename(&temporary, &path)).inspect_err(|_| drop(fs::remove_file(&temporary)))?;
    // Makes the rename itself last, on the systems that can sync a folder.
    let _ = File::open(folder).and_then(|folder| sync(&folder));
    Ok(())
}

/// Lets a step pass that the file system does not have, as a network share may lack syncing or permissions. A step that
/// it has and fails at, as on a full disk, stays an error.
fn where_supported(step: io::Result<()>) -> io::Result<()> {
    /// The codes for "not supported" to which std gives no such kind.
    const CODES: &[i32] = if cfg!(windows) {
        &[1, 50] // ERROR_INVALID_FUNCTION, ERROR_NOT_SUPPORTED
    } else if cfg!(target_vendor = "apple") {
        &[25, 45] // ENOTTY, ENOTSUP
    } else if cfg!(unix) {
        &[25] // ENOTTY
    } else {
        &[]
    };
    step.or_else(|error| match (error.kind(), error.raw_os_error()) {
        (io::ErrorKind::Unsupported | io::ErrorKind::InvalidInput, _) => Ok(()),
        (_, Some(code)) if CODES.contains(&code) => Ok(()),
        _ => Err(error),
    })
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

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::{fs, io, try_replace};

    #[test]
    fn a_file_system_that_cannot_sync_takes_a_file_and_one_that_fails_to_keeps_the_old_one() {
        let folder = std::env::temp_dir().join(format!("ecs-sync-{}", std::process::id()));
        fs::create_dir_all(&folder).unwrap();
        let path = folder.join("save");
        // EINVAL, ENOTTY, ENOSYS and EOPNOTSUPP; then EIO, ENOSPC and EDQUOT.
        for (code, is_written) in
            [(22, true), (25, true), (38, true), (95, true), (5, false), (28, false), (122, false)]
        {
            fs::write(&path, "old").unwrap();
            let result = try_replace(&path, b"new", |_| Err(io::Error::from_raw_os_error(code)));
            assert_eq!(result.is_ok(), is_written, "error {code}");
            assert_eq!(fs::read_to_string(&path).unwrap(), if is_written { "new" } else { "old" });
            assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
        }
        fs::remove_dir_all(folder).unwrap();
    }
}
