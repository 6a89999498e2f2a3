//! What a script cannot reach.

use crate::rig::*;
use ecs_script::Lang;

#[test]
fn there_is_no_file_network_or_clock() {
    let lua = ["os", "io", "require", "loadstring", "dofile", "debug", "getfenv", "setfenv", "collectgarbage"];
    let js = ["Date", "performance", "require", "std", "os", "fetch", "setTimeout", "Atomics", "WeakRef"];
    for lang in LANGS {
        let probe =
            |name: &str| pick(lang, format!("print(typeof({name}))\n"), format!("console.log(typeof {name});\n"));
        let mut rig = Rig::new();
        rig.install(lang, &script(lang, MOVES, &String::from_iter(pick(lang, lua, js).map(probe))), 1);
        rig.tick(1);
        assert_eq!(rig.scripts().take_notices(), vec![format!("main.{lang}: {}", pick(lang, "nil", "undefined")); 9]);
    }
}

#[test]
fn scripts_share_no_globals_and_no_libraries() {
    for lang in LANGS {
        let mut rig = Rig::new();
        let lua = "px[i] = math.abs(-1) + (secret or 0); secret = 10; pcall(function() math.abs = nil end)";
        let js = "px[i] = Math.abs(-1) + (({}).secret ?? 0); Object.prototype.secret = 10; Math.abs = () => 1";
        let entities = ["a", "b"].map(|name| {
            rig.write(&format!("{name}.{lang}"), for_each(lang, MOVES, pick(lang, lua, js)));
            rig.spawn(&format!("{name}.{lang}"), 1)[0]
        });
        rig.tick(1);
        assert_eq!(rig.xs(&entities), [1.0, 1.0]);
        // Each keeps its own.
        rig.tick(1);
        assert_eq!(rig.xs(&entities), [11.0, 11.0]);
    }
}

#[test]
fn a_path_cannot_leave_the_root() {
    for lang in LANGS {
        let outside = Rig::new();
        outside.write(&file(lang), for_each(lang, MOVES, "px[i] = 1"));
        let target = outside.root.path().join(file(lang));
        let sibling = outside.root.path().file_name().unwrap().to_str().unwrap();

        let mut rig = Rig::new();
        let mut paths = vec![
            target.to_str().unwrap().to_owned(),
            format!("../{sibling}/main.{lang}"),
            format!(r"a\..\..\{sibling}\other.{lang}"),
        ];
        #[cfg(unix)]
        {
            std::os::unix::fs::symlink(&target, rig.root.path().join(file(lang))).unwrap();
            paths.push(file(lang));
        }
        for path in paths {
            let entities = rig.spawn(&path, 1);
            assert_mentions(rig.fail(), "inside the script root");
            assert_eq!(rig.xs(&entities), [0.0]);
        }
    }
}

#[test]
fn lua_bytecode_is_not_loaded() {
    let mut rig = Rig::new();
    rig.install(Lang::Lua, "\u{6}\u{3}\u{1}\u{1}", 1);
    assert_mentions(rig.fail().message(), "syntax error");
}

/// A fused multiplication and addition would keep the bits that the product loses.
#[test]
fn lerp_rounds_alike_on_every_cpu() {
    let body = "for i = 1, q.count do
        local a, b, t = -1 / i, 3 / (i + 7), 0.1 + i / 1001
        local u, v = vector.create(a, b, t), vector.create(t, a, b)
        if math.lerp(a, b, t) ~= a + (b - a) * t or vector.lerp(u, v, t) ~= u + (v - u) * t then px[i] = 1 end
        if math.lerp(a, b, 1) ~= b or vector.lerp(u, v, 1) ~= v then px[i] = 2 end
    end";
    let mut rig = Rig::new();
    let entities = rig.install(Lang::Lua, &script(Lang::Lua, MOVES, body), 200);
    rig.tick(1);
    assert_eq!(rig.xs(&entities), [0.0; 200]);
}
