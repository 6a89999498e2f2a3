//! `ctx.others`.

use crate::rig::*;
use ecs_script::*;

const HEADER: &str = r#"query: { write: ["Position2D", "Velocity2D"] }, others: { all: { read: ["Position2D"] } }"#;

#[test]
fn searches_agree_with_a_look_at_every_entity_as_the_frame_began() {
    for (lang, workers) in [(Lang::Lua, 0), (Lang::Lua, 2), (Lang::Js, 2)] {
        let mut rig = Rig::with(|builder| builder.workers(workers));
        let sum = pick(
            lang,
            "for _, j in all.within(x, y, 3, q.entity[i]) do v.y[i] += all.read.Position2D.x[j] end",
            "for (const j of all.within(x, y, 3, q.entity[i])) v.y[i] += all.read.Position2D.x[j];",
        );
        let body = "const all = ctx.others.all; const v = q.write.Velocity2D; const x = px[i];
            const y = q.write.Position2D.y[i]; v.x[i] = all.read.Position2D.x[all.nearest(x, y, 1000, q.entity[i])];
            px[i] = all.read.Position2D.x[all.row(q.entity[i])] + all.count;";
        rig.each(lang, "main", HEADER, &format!("{body} {sum}"));
        let count = POOL_CHUNK_SIZE + 50;
        let places = Vec::from_iter((0..count).map(|n| [(n * n % 97) as f32, (n * 31 % 89) as f32]));
        let entities = rig.spawn(&file(lang), count);
        for (&entity, &[x, y]) in entities.iter().zip(&places) {
            rig.world.insert(entity, Transform::from_xy(x, y)).unwrap();
        }
        rig.tick(1);
        for (me, [x, y]) in places.iter().enumerate().step_by(7) {
            let others = places.iter().enumerate().filter(|(other, _)| *other != me);
            let others = others.map(|(_, place)| ((place[0] - x).powi(2) + (place[1] - y).powi(2), place[0]));
            let nearest = others.clone().min_by(|a, b| a.0.total_cmp(&b.0)).unwrap().1;
            let within = others.filter(|(squared, _)| *squared <= 9.0).fold(0.0, |sum, other| sum + other.1);
            assert_eq!(rig.world.get::<Velocity2D>(entities[me]), Some(&Velocity2D { x: nearest, y: within }));
            assert_eq!(rig.xs(&[entities[me]]), [x + count as f32]);
        }
    }
}

#[test]
fn a_query_follows_declared_types_and_may_be_empty() {
    let scene = r#"{ "types": { "Health": { "hp": 1, "foe": "entity" }, "Shielded": {} }, "entities": [
        { "components": { "Health": { "hp": 10 }, "Shielded": {}, "transform": {} } },
        { "name": "b", "components": { "Health": { "hp": 20 }, "transform": {} } },
        { "components": { "Shielded": {}, "transform": {} } },
        { "components": { "Health": { "hp": 30, "foe": "b" }, "batch_script": { "path": "main.LANG" } } },
    ] }"#;
    for lang in LANGS {
        let mut rig = Rig::new();
        let header = r#"query: { read: ["Health"] },
            others: { open: { read: ["Health"], without: ["Shielded"] }, none: { read: ["Position2D", "Wind2D"] } }"#;
        let body = "const open = ctx.others.open; const none = ctx.others.none;
            console.log(open.count, open.read.Health.hp[open.row(q.read.Health.foe[i]) ?? 99] ?? 'gone',
                none.count, none.nearest(0, 0), none.row(q.entity[i]), none.within(0, 0, 9)[0] ?? 'empty')";
        rig.each(lang, "main", header, body);
        let foe = rig.load(lang, scene)[1];
        rig.tick(1);
        rig.world.despawn(foe).unwrap();
        rig.world.spawn(Transform::default());
        rig.tick(1);
        let none = pick(lang, "0 nil nil empty", "0 null null empty");
        assert_eq!(rig.printed(), [format!("2 20 {none}"), format!("1 gone {none}")]);
    }
}

#[test]
fn small_and_large_circles_each_give_a_list_of_their_own() {
    for lang in LANGS {
        let mut rig = Rig::new();
        let body = pick(
            lang,
            "local all = ctx.others.all
            local function show(rows) return #rows .. '@' .. all.read.Position2D.x[rows[#rows]] end
            local kept, large, none = all.within(2, 0, 0), all.within(0, 0, 900), all.within(0, 9, 1)
            if i == 1 then print(#large, #none, show(all.within(5, 0, 0)), show(kept)) end",
            "const all = ctx.others.all;
            const show = (rows) => rows.length + '@' + all.read.Position2D.x[rows.at(-1)];
            const [kept, large, none] = [all.within(2, 0, 0), all.within(0, 0, 900), all.within(0, 9, 1)];
            if (i === 0) console.log(large.length, none.length, show(all.within(5, 0, 0)), show(kept));",
        );
        rig.each(lang, "main", HEADER, body);
        for (entity, x) in rig.spawn(&file(lang), 500).into_iter().zip(0_u16..) {
            rig.world.insert(entity, Transform::from_xy(x.into(), 0.0)).unwrap();
        }
        rig.tick(1);
        assert_eq!(rig.printed(), ["500 0 1@5 1@2"]);
    }
}

#[test]
fn it_is_read_only() {
    let body = "const x = ctx.others.all.read.Position2D.x; x[0] = 5; px[i] = x[0] + 1";
    let mut rig = Rig::new();
    LANGS.into_iter().for_each(|lang| rig.each(lang, "main", HEADER, body));
    let entities = LANGS.map(|lang| rig.spawn(&file(lang), 1)[0]);
    assert_mentions(rig.fail(), "main.lua:4: attempt to modify a readonly table");
    assert_eq!(rig.xs(&entities), [0.0, 1.0]);
}

#[test]
fn a_wrong_search_is_explained() {
    let cases = [
        (
            r#"others: { all: { read: ["Wind2D"] } }"#,
            "ctx.others.all.nearest(0, 0)",
            "\"Position2D\" in `others.all.read`",
        ),
        (HEADER, "ctx.others.all.within(0, 0)", "takes numbers"),
        (HEADER, "ctx.others.all.within('0', 0, 1)", "takes numbers"),
        (HEADER, "ctx.others.all.row()", "takes"),
        (HEADER, "ctx.others.all.nearest(0, 0, 1, 5)", "5 is no entity's id"),
        (HEADER, "ctx.others.al.row(0)", "`al` is not in the header's `others`; did you mean `all`?"),
        (r#"others: { all: { write: ["Wind2D"] } }"#, "", "`system.others.all` is read-only"),
    ];
    for (lang, (header, search, expected)) in LANGS.into_iter().flat_map(|lang| cases.map(|case| (lang, case))) {
        let mut rig = Rig::new();
        rig.each(lang, "main", header, search);
        rig.spawn(&file(lang), 1);
        assert_mentions(rig.fail(), expected);
    }
}
