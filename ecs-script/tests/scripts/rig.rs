//! A world with a script folder, and scripts that read alike in both languages.

use ecs::prelude::*;
use ecs_script::*;
use std::time::Duration;
use tempfile::TempDir;

pub const LANGS: [Lang; 2] = [Lang::Lua, Lang::Js];
/// A frame's length, which floats hold exactly.
pub const DT: f32 = 0.25;
/// The line that a body starts on in [`script`].
pub const BODY_LINE: u32 = 4;
/// The header of most tests.
pub const MOVES: &str = r#"query: { read: ["Velocity2D"], write: ["Position2D"] }"#;

pub fn pick<T>(lang: Lang, lua: T, js: T) -> T {
    if lang == Lang::Lua { lua } else { js }
}

/// A script from a header, spelled as JavaScript, and a body in the script's own language. The body
/// has `px`, the x of the positions, if the header writes them.
pub fn script(lang: Lang, header: &str, body: &str) -> String {
    if lang == Lang::Lua {
        let header = header.replace(':', " =").replace('[', "{").replace(']', "}");
        format!(
            "system = {{ {header} }}\nfunction update(ctx, q)\nlocal px = q.write.Position2D and q.write.Position2D.x\n{body}\nend\n"
        )
    } else {
        format!(
            "const system = {{ {header} }};\nfunction update(ctx, q) {{\nconst px = q.write.Position2D?.x;\n{body}\n}}\n"
        )
    }
}

/// A script that runs a statement, valid in both languages, for each entity `i`.
pub fn for_each(lang: Lang, header: &str, statement: &str) -> String {
    let lua = format!("for i = 1, q.count do {} end", statement.replace("Math.", "math."));
    let js = format!("for (let i = 0; i < q.count; i++) {{ {statement} }}");
    script(lang, header, &pick(lang, lua, js))
}

/// Statements in the part of JavaScript that a few replacements turn into Lua.
pub fn spelled(lang: Lang, js: &str) -> String {
    let replacements = [
        (":", " ="),
        ("const ", "local "),
        ("[0]", "[1]"),
        ("console.log", "print"),
        ("Math.", "math."),
        (" ?? ", " or "),
    ];
    pick(lang, replacements.iter().fold(js.to_owned(), |text, (js, lua)| text.replace(js, lua)), js.to_owned())
}

/// `function frame(ctx)`, with a body as for [`spelled`].
pub fn frame(lang: Lang, body: &str) -> String {
    pick(
        lang,
        format!("function frame(ctx) {} end\n", spelled(lang, body)),
        format!("function frame(ctx) {{ {body} }}\n"),
    )
}

pub fn registry() -> Registry {
    let mut registry = Registry::new();
    register(&mut registry);
    registry
}

/// A field of a declared component.
pub fn value_of(world: &World, entity: Entity, component: &str, field: &str) -> Option<ScriptValue> {
    let declared = world.resource::<ecs::DeclaredTypes>().get(component)?;
    world.get_field(entity, declared.field(field)?).map(Into::into)
}

/// Whether an entity has a declared component.
pub fn has(world: &World, entity: Entity, component: &str) -> bool {
    world.has_type(entity, world.resource::<ecs::DeclaredTypes>().get(component).unwrap())
}

pub fn file(lang: Lang) -> String {
    format!("main.{lang}")
}

pub struct Rig {
    pub world: World,
    pub schedule: Schedule,
    pub root: TempDir,
}

impl Rig {
    pub fn new() -> Self {
        Self::with(|builder| builder)
    }

    pub fn with(configure: impl FnOnce(ScriptsBuilder) -> ScriptsBuilder) -> Self {
        let root = tempfile::tempdir().unwrap();
        // Generous, so that a busy machine fails no test that is not about time.
        let builder = Scripts::builder(root.path()).time_budget(Duration::from_secs(60));
        let mut world = World::new();
        world.insert_resource(configure(builder).build().unwrap());
        Self { world, schedule: Schedule::builder().add(run_scripts).build().unwrap(), root }
    }

    pub fn write(&self, path: &str, text: impl AsRef<[u8]>) {
        let file = self.root.path().join(path);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, text).unwrap();
    }

    /// Entities at the origin, whose velocity along x is their index.
    pub fn spawn(&mut self, path: &str, count: usize) -> Vec<Entity> {
        let bundle = |index| (Transform::default(), Velocity2D { x: index as f32, y: 0.0 }, BatchScript::new(path));
        self.world.spawn_batch((0..count).map(bundle)).collect()
    }

    /// Writes the main script of a language, and spawns entities for it.
    pub fn install(&mut self, lang: Lang, text: &str, count: usize) -> Vec<Entity> {
        self.write(&file(lang), text);
        self.spawn(&file(lang), count)
    }

    /// Writes `name.lua` or `name.js`, which runs statements as for [`spelled`] for each entity `i`.
    pub fn each(&self, lang: Lang, name: &str, header: &str, js: &str) {
        self.write(&format!("{name}.{lang}"), for_each(lang, header, &spelled(lang, js)));
    }

    /// Loads a scene in which script paths end in `.LANG`.
    #[track_caller]
    pub fn load(&mut self, lang: Lang, scene: &str) -> Vec<Entity> {
        registry().load_scene(&mut self.world, &scene.replace(".LANG", &format!(".{lang}"))).unwrap()
    }

    /// A declared field that is a number.
    pub fn number(&self, entity: Entity, component: &str, field: &str) -> Option<f64> {
        value_of(&self.world, entity, component, field)?.as_number()
    }

    pub fn shared(&self, name: &str) -> Option<f64> {
        self.world.get_resource::<ScriptShared>()?.0.get(name).copied()
    }

    /// The notices without their paths.
    pub fn printed(&mut self) -> Vec<String> {
        self.scripts().take_notices().iter().map(|notice| notice.split_once(": ").unwrap().1.to_owned()).collect()
    }

    pub fn scripts(&mut self) -> Mut<'_, Scripts> {
        self.world.resource_mut()
    }

    /// Goes on from a save, in new VMs.
    pub fn save_and_load(&mut self) {
        self.world = registry().load(&registry().save(&self.world).unwrap()).unwrap();
        self.world.insert_resource(Scripts::builder(self.root.path()).build().unwrap());
        self.schedule = Schedule::builder().add(run_scripts).build().unwrap();
    }

    pub fn try_tick(&mut self) -> Vec<ScriptError> {
        self.schedule.tick(&mut self.world, Duration::from_secs_f32(DT)).unwrap();
        self.scripts().take_errors()
    }

    #[track_caller]
    pub fn tick(&mut self, frames: usize) {
        for _ in 0..frames {
            assert_eq!(self.try_tick(), []);
        }
    }

    /// Runs a frame that has exactly one error.
    #[track_caller]
    pub fn fail(&mut self) -> ScriptError {
        let mut errors = self.try_tick();
        assert_eq!(errors.len(), 1, "{errors:?}");
        errors.remove(0)
    }

    pub fn xs(&self, entities: &[Entity]) -> Vec<f32> {
        entities.iter().map(|&entity| self.world.get::<Transform>(entity).unwrap().position.x).collect()
    }

    pub fn state(&self, entity: Entity, field: &str) -> Option<f32> {
        self.world.get::<BatchScript>(entity).unwrap().state(field)
    }
}

#[track_caller]
pub fn assert_mentions(text: impl ToString, expected: &str) {
    let text = text.to_string();
    assert!(text.contains(expected), "expected {expected:?} in {text:?}");
}

/// A PNG file of these pixels, each four bytes.
pub fn png(width: u32, pixels: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, pixels.len() as u32 / 4 / width);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header().unwrap().write_image_data(pixels).unwrap();
    bytes
}
