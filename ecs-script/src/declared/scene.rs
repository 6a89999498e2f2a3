//! Loading and writing scenes that declare types.

use super::spelling;
use super::spelling::Mistake;
use super::types::ScriptTypes;
use crate::world::shared::relink;
use ecs::{Entity, PersistError, Registry, World};
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

/// The most that a registry takes.
const MAX_BYTES: u64 = 1 << 30;

/// A scene could not be loaded. It prints as `path:line: message`.
pub struct SceneError {
    path: Option<PathBuf>,
    line: Option<usize>,
    message: String,
}

impl SceneError {
    /// The line at fault, counted from 1, if the fault has one.
    pub fn line(&self) -> Option<usize> {
        self.line
    }
}

impl From<PersistError> for SceneError {
    fn from(error: PersistError) -> Self {
        let mut parts = Self { path: error.path().map(Path::to_owned), line: error.line(), message: String::new() };
        let text = error.to_string();
        parts.message = text.strip_prefix(&parts.to_string()).unwrap_or(&text).to_owned();
        parts
    }
}

impl fmt::Display for SceneError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.path, self.line) {
            (Some(path), Some(line)) => write!(f, "{}:{line}: ", path.display())?,
            (Some(path), None) => write!(f, "{}: ", path.display())?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        f.write_str(&self.message)
    }
}

/// Shows the message, since this is what `unwrap` and `main` print.
impl fmt::Debug for SceneError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for SceneError {}

/// [`Registry::load_scene`], for a scene that may declare `"types"` and give them to its entities. They join the
/// world's [`ScriptTypes`], and later scenes may use them.
///
/// ```
/// use ecs::prelude::*;
/// use ecs_script::ScriptData;
///
/// let (mut registry, mut world) = (Registry::new(), World::new());
/// ecs_script::register(&mut registry);
/// let entities = ecs_script::load_scene(&registry, &mut world, r#"{
///     "types": { "Health": { "hp": 100, "team": "i32" } },
///     "entities": [{ "components": { "Health": { "team": 2 } } }]
/// }"#)?;
/// assert_eq!(world.get::<ScriptData>(entities[0]).unwrap().get("Health", "hp"), Some(100.into()));
/// # Ok::<(), ecs_script::SceneError>(())
/// ```
///
/// # Errors
/// If the text is not a scene of the registered and the declared types. The world is then untouched.
pub fn load_scene(registry: &Registry, world: &mut World, scene: &str) -> Result<Vec<Entity>, SceneError> {
    let scene = scene.trim_start_matches('\u{feff}');
    let known: ScriptTypes = world.get_resource().cloned().unwrap_or_default();
    let translated =
        spelling::for_registry(scene, known, world.get_resource()).map_err(|Mistake { at, message }| SceneError {
            path: None,
            line: Some(scene[..at].matches('\n').count() + 1),
            message,
        })?;
    let Some((text, types)) = translated else {
        return Ok(registry.load_scene(world, scene).inspect(|_| relink(world))?);
    };
    let entities = registry.load_scene(world, &text).map_err(|error| {
        let mut error = SceneError::from(error);
        if error.message.contains("unknown component") {
            error.message += &format!(" (declared: {})", types.names().join(", "));
        }
        error
    })?;
    world.get_resource_or_insert_with(ScriptTypes::default).merge(&types);
    relink(world);
    Ok(entities)
}

/// [`load_scene`] from a UTF-8 file.
///
/// # Errors
/// Also if the file cannot be read.
pub fn load_scene_file(
    registry: &Registry,
    world: &mut World,
    path: impl AsRef<Path>,
) -> Result<Vec<Entity>, SceneError> {
    let (path, mut text) = (path.as_ref(), String::new());
    let file = File::open(path).ok().filter(|file| file.metadata().is_ok_and(|file| file.len() <= MAX_BYTES));
    match file.map(|file| file.take(MAX_BYTES + 1).read_to_string(&mut text)) {
        Some(Ok(_)) => {
            load_scene(registry, world, &text).map_err(|error| SceneError { path: Some(path.to_owned()), ..error })
        }
        // The registry fails in the same way, and says why.
        _ => Ok(registry.load_scene_file(world, path)?),
    }
}

/// [`Registry::write_scene`], with the declared types spelled as [`load_scene`] reads them.
///
/// # Errors
/// As for the registry's.
pub fn write_scene(registry: &Registry, world: &World) -> Result<String, PersistError> {
    let text = registry.write_scene(world)?;
    Ok(world.get_resource().and_then(|types| spelling::for_people(&text, types)).unwrap_or(text))
}
