//! `require` and `import`.

use crate::rig::*;
use ecs_script::{ErrorKind, Lang, POOL_CHUNK_SIZE};

fn import(lang: Lang, name: &str) -> String {
    pick(lang, format!("local util = require('{name}') "), format!("import * as util from '{name}'; "))
}

/// A module whose `step` is on line 2, and returns the expression.
fn module(lang: Lang, step: &str) -> String {
    let lua = format!("local util = {{}}\nfunction util.step() return {step} end\nreturn util\n");
    pick(lang, lua, format!("\nexport function step() {{ return {step}; }}\n"))
}

fn user(lang: Lang, name: &str) -> String {
    import(lang, name) + &for_each(lang, MOVES, "px[i] += util.step()")
}

#[test]
fn an_edit_to_a_module_reloads_its_users_and_no_other_script() {
    for lang in LANGS {
        let mut rig = Rig::with(|builder| builder.workers(2));
        let lua = "local util = require('./step') return util";
        rig.write(&format!("lib/util.{lang}"), pick(lang, lua, "export * from './step.js';"));
        rig.write(&format!("lib/step.{lang}"), format!("\u{feff}{}", module(lang, "1").replace('\n', "\r\n")));
        rig.write(&format!("ai/b.{lang}"), user(lang, "../lib/step"));
        rig.write(&format!("c.{lang}"), for_each(lang, MOVES, "px[i] += 1"));
        let far = rig.install(lang, &user(lang, "lib/util"), POOL_CHUNK_SIZE + 1)[POOL_CHUNK_SIZE];
        let entities = [far, rig.spawn(&format!("ai/b.{lang}"), 1)[0], rig.spawn(&format!("c.{lang}"), 1)[0]];
        rig.tick(1);
        rig.write(&format!("lib/step.{lang}"), module(lang, "10"));
        rig.tick(1);
        assert_eq!(rig.xs(&entities), [11.0, 11.0, 2.0]);
        assert_eq!(rig.scripts().take_notices(), [format!("ai/b.{lang}: reloaded"), format!("main.{lang}: reloaded")]);
    }
}

#[test]
fn a_module_may_come_late_or_break_and_its_errors_name_it() {
    for lang in LANGS {
        let (mut rig, path) = (Rig::new(), format!("lib/util.{lang}"));
        let entities = rig.install(lang, &user(lang, "lib/util"), 1);
        assert_mentions(rig.fail(), &format!("there is no module \"lib/util\": tried {path}"));
        rig.write(&path, module(lang, "1"));
        rig.tick(1);

        rig.write(&path, module(lang, "= 1"));
        let error = rig.fail();
        assert_eq!(
            (error.kind(), error.path(), error.line(), error.script()),
            (ErrorKind::Load, &*path, Some(2), &*file(lang))
        );
        rig.write(&path, module(lang, "nowhere.x"));
        let error = rig.fail();
        assert_eq!((error.kind(), error.path(), error.line()), (ErrorKind::Runtime, &*path, Some(2)));
        assert_mentions(&error, &format!("in `step`, called from main.{lang}:{BODY_LINE}"));
        assert_eq!(rig.xs(&entities), [3.0]);
    }
}

#[test]
fn a_module_stays_inside_the_root() {
    for lang in LANGS {
        let outside = Rig::new();
        outside.write(&format!("util.{lang}"), module(lang, "1"));
        let folder = outside.root.path();
        let mut names =
            vec![format!("../{}/util", folder.file_name().unwrap().display()), format!("{}/util", folder.display())];
        let mut rig = Rig::new();
        #[cfg(unix)]
        {
            std::os::unix::fs::symlink(folder, rig.root.path().join("link")).unwrap();
            names.push("link/util".to_owned());
        }
        rig.spawn(&file(lang), 1);
        for name in names {
            rig.write(&file(lang), user(lang, &name.replace('\\', "/")));
            assert_mentions(rig.fail(), "inside the script root");
        }
    }
}

#[test]
fn misuses_of_require_are_explained() {
    for (module, main, expected) in [
        ("return require('util')", user(Lang::Lua, "util"), "requires itself"),
        ("function step() end", user(Lang::Lua, "util"), "returns nothing"),
        ("return {}", script(Lang::Lua, MOVES, "require('util')"), "only at the top level"),
    ] {
        let mut rig = Rig::new();
        rig.write("util.lua", module);
        rig.install(Lang::Lua, &main, 1);
        assert_mentions(rig.fail(), expected);
    }
}

#[test]
fn javascript_is_a_module_only_by_its_statements() {
    let sloppy = "// import this, export that\nimportant = 'export'; var exported = 1;\n";
    let exporting =
        for_each(Lang::Js, MOVES, "px[i] = this === undefined ? 2 : 0").replace("function", "export function");
    for (text, expected) in
        [(sloppy.to_owned() + &for_each(Lang::Js, MOVES, "px[i] = exported"), 1.0), (exporting, 2.0)]
    {
        let mut rig = Rig::new();
        let entities = rig.install(Lang::Js, &text, 1);
        rig.tick(1);
        assert_eq!(rig.xs(&entities), [expected]);
    }
}
