//! `ecs-script check`.

use crate::error::Result;
use crate::game::{self, folder_of};
use crate::report::printable;
use ecs::{Component, Prefabs, World};
use ecs_script::{Columns, ScriptError, Scripts};
use std::io::Write;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Options {
    /// Scenes if they end in .json or .jsonc, Lua in .lua or .luau, JavaScript otherwise. Scripts may use the types
    /// and prefabs of the first scene
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Also calls each script, on the scene's entities and one of each prefab, or else on samples
    #[arg(long)]
    run: bool,
    /// The folder that script and module paths are relative to [default: the scene's, or else the script's]
    #[arg(long, value_name = "FOLDER")]
    root: Option<PathBuf>,
    /// A component that your game exposes, beside the built-in ones; may be repeated
    #[arg(long = "component", value_name = "NAME", conflicts_with = "run")]
    components: Vec<String>,
}

/// Stands in for the game's components, whose fields matter only to `update`.
#[derive(Component, Columns)]
struct Placeholder;

fn is_scene(file: &Path) -> bool {
    file.extension().is_some_and(|it| ["json", "jsonc"].iter().any(|json| it.eq_ignore_ascii_case(json)))
}

/// Returns how many files failed.
pub fn check(options: &Options) -> Result<u64> {
    let first_scene = options.files.iter().map(PathBuf::as_path).find(|file| is_scene(file));
    let mut failed = 0;
    for file in &options.files {
        let errors = match is_scene(file) {
            true => options.check_scene(file)?,
            false => options
                .check_script(file, first_scene)
                .unwrap_or_else(|cause| vec![format!("{}: {cause}", file.display())]),
        };
        errors.iter().for_each(|error| eprintln!("error: {}", printable(error)));
        if errors.is_empty() {
            writeln!(std::io::stdout(), "{}: ok", file.display())?;
        } else {
            failed += 1;
        }
    }
    Ok(failed)
}

impl Options {
    fn scripts(&self, root: &Path) -> Result<Scripts> {
        let builder = game::scripts_under(root);
        Ok(self.components.iter().fold(builder, |builder, name| builder.expose::<Placeholder>(name)).build()?)
    }

    fn check_scene(&self, scene: &Path) -> Result<Vec<String>> {
        let (_, mut world) = game::load(scene)?;
        let prefabs: Prefabs = world.get_resource().cloned().unwrap_or_default();
        for name in prefabs.names() {
            world.spawn_prefab(prefabs.get(name)?, ());
        }
        let mut scripts = self.scripts(self.root.as_deref().unwrap_or(folder_of(scene)))?;
        let picture = game::check_pictures(scene, &world, &scripts).err().map(|error| error.to_string());
        Ok(self.errors_in(&mut world, &mut scripts).iter().map(ScriptError::to_string).chain(picture).collect())
    }

    fn check_script(&self, file: &Path, scene: Option<&Path>) -> Result<Vec<String>> {
        let whole = file.canonicalize().map_err(|error| format!("cannot read the script: {error}"))?;
        let root = self.root.as_deref().or(scene.map(folder_of)).unwrap_or(folder_of(&whole));
        let (mut scripts, mut world) = (self.scripts(root)?, World::new());
        let path = (whole.strip_prefix(root.canonicalize()?).map(Path::to_string_lossy))
            .map_err(|_| format!("it is outside the script root {}", root.display()))?;
        if let Some(scene) = scene {
            world = game::load(scene)?.1;
            world.clear();
        }
        let errors = match scripts.spawn_samples(&mut world, &path) {
            Ok(()) if self.run => self.errors_in(&mut world, &mut scripts),
            loaded => loaded.err().into_iter().collect(),
        };
        // The script goes by the name that it was given here.
        let spell = |error: &ScriptError| match error.path() == error.script() {
            true => error.to_string().replacen(error.path(), &file.to_string_lossy(), 1),
            false => error.to_string(),
        };
        Ok(errors.iter().map(spell).collect())
    }

    fn errors_in(&self, world: &mut World, scripts: &mut Scripts) -> Vec<ScriptError> {
        if self.run {
            scripts.try_out(world)
        } else {
            scripts.check_world(world)
        }
        scripts.take_notices().iter().for_each(|notice| eprintln!("{}", printable(notice)));
        scripts.take_errors()
    }
}
