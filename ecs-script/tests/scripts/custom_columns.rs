//! Components of the user's own, through `#[derive(Columns)]`.

use crate::rig::*;
use ecs::prelude::*;
use ecs_script::{BatchScript, Columns, ErrorKind, Lang, run_scripts};
use glam::{IVec2, Vec2, Vec3A};

#[derive(Component, Columns, Clone, Debug, Default, PartialEq)]
struct Mixed {
    double: f64,
    byte: u8,
    short: i16,
    word: u32,
    flag: bool,
    r#type: i8,
    corners: [Vec2; 2],
    aim: Vec3A,
    cell: Wrapper<IVec2>,
    range: Pair,
    #[columns(skip)]
    name: String,
}

#[derive(Columns, Clone, Debug, Default, PartialEq)]
struct Wrapper<T>(T);

use ecs_script as renamed;

#[derive(Columns, Clone, Debug, Default, PartialEq)]
#[columns(crate = renamed)]
struct Pair(u16, f32);

#[derive(Component, Columns, Clone, Debug, PartialEq)]
struct Ids {
    from: u64,
    to: u64,
}

#[derive(Component, Columns)]
struct Marker;

fn rig_with<T: Component + Columns>(lang: Lang, text: &str, value: T) -> (Rig, Entity) {
    let mut rig = Rig::with(|builder| builder.expose::<T>("Own"));
    rig.write(&file(lang), text);
    let entity = rig.world.spawn((value, BatchScript::new(file(lang))));
    (rig, entity)
}

const WRITES: &str = "query: { write: ['Own'] }";

#[test]
fn every_kind_of_field_makes_the_round_trip_exactly() {
    for lang in LANGS {
        let step = "m.double[i] += 1e-12; m.byte[i] += 1; m.short[i] -= 1; m.word[i] += 1; m.type[i] = -2;
            m.corners[SECOND].y[i] = m.aim.z[i]; m.aim.x[i] = 4; m.cell.y[i] += 1; m.range[SECOND][i] = 0.5;";
        let lua = format!("local m, SECOND = q.write.Own, 2; {step} m.flag[i] = not m.flag[i]");
        let js = format!("const m = q.write.Own, SECOND = 1; {step} m.flag[i] = !m.flag[i]");
        let before = Mixed {
            double: 0.1,
            byte: 254,
            short: i16::MIN + 1,
            word: u32::MAX - 1,
            aim: Vec3A::Z,
            cell: Wrapper(IVec2::splat(1 << 30)),
            name: "kept".to_owned(),
            ..Mixed::default()
        };
        let (mut rig, entity) = rig_with(lang, &for_each(lang, WRITES, &pick(lang, lua, js)), before.clone());
        rig.tick(1);
        let expected = Mixed {
            double: 0.1 + 1e-12,
            byte: u8::MAX,
            short: i16::MIN,
            word: u32::MAX,
            flag: true,
            r#type: -2,
            corners: [Vec2::ZERO, Vec2::Y],
            aim: Vec3A::new(4.0, 0.0, 1.0),
            cell: Wrapper(before.cell.0 + IVec2::Y),
            range: Pair(0, 0.5),
            ..before
        };
        assert_eq!(rig.world.get::<Mixed>(entity), Some(&expected));
    }
}

#[test]
fn javascript_gets_the_typed_array_of_each_field() {
    let body = "console.log(['double', 'byte', 'short', 'word', 'flag', 'name'].map(field => q.write.Own[field]?.constructor.name))";
    let (mut rig, _) = rig_with(Lang::Js, &script(Lang::Js, WRITES, body), Mixed::default());
    rig.tick(1);
    assert_eq!(rig.scripts().take_notices(), ["main.js: Float64Array,Uint8Array,Int16Array,Uint32Array,Uint8Array,"]);
}

#[test]
fn any_byte_that_a_script_leaves_in_a_flag_is_a_valid_bool() {
    let store = "new Uint8Array(q.write.Own.flag.buffer)[i] = 200";
    let (mut rig, entity) = rig_with(Lang::Js, &for_each(Lang::Js, WRITES, store), Mixed::default());
    rig.tick(1);
    assert_eq!(u8::from(rig.world.get::<Mixed>(entity).unwrap().flag), 1);
}

#[test]
fn lua_refuses_what_a_field_cannot_hold() {
    let cases = [
        ("byte[i] = 256", "256 in q.write.Own.byte[1] (u8"),
        ("word[i] = -1", "-1"),
        ("short[i] = 0 / 0", "NaN"),
        ("flag[i] = 0", "a number"),
        ("corners[2].x[i] = nil", "corners[2].x[1]"),
    ];
    for (store, expected) in cases {
        let (mut rig, _) =
            rig_with(Lang::Lua, &for_each(Lang::Lua, WRITES, &format!("q.write.Own.{store}")), Mixed::default());
        let error = rig.fail();
        assert_eq!((error.kind(), error.line()), (ErrorKind::BadValue, Some(BODY_LINE)));
        assert_mentions(error, expected);
    }
}

#[test]
fn a_64_bit_id_is_never_rounded() {
    const COPY: &str = "q.write.Own.to[i] = q.write.Own.from[i]";
    let in_buffers =
        script(Lang::Lua, &format!("{WRITES}, mode: 'buffer'"), "buffer.copy(q.write.Own.to, 0, q.write.Own.from)");
    let (safe, huge) = ((1 << 53) - 1, u64::MAX - 2);
    let cases = [
        (Lang::Js, for_each(Lang::Js, WRITES, COPY), huge),
        (Lang::Lua, in_buffers, huge),
        (Lang::Lua, for_each(Lang::Lua, WRITES, COPY), safe),
    ];
    for (lang, text, id) in cases {
        let (mut rig, entity) = rig_with(lang, &text, Ids { from: id, to: 0 });
        rig.tick(1);
        assert_eq!(rig.world.get::<Ids>(entity), Some(&Ids { from: id, to: id }));
    }

    let (mut rig, _) =
        rig_with(Lang::Js, &for_each(Lang::Js, WRITES, "q.write.Own.to[i] -= 1n"), Ids { from: 0, to: 0 });
    assert_mentions(rig.fail(), "stored -1n in q.write.Own.to[0]");

    let (mut rig, entity) = rig_with(Lang::Lua, &for_each(Lang::Lua, WRITES, COPY), Ids { from: huge, to: 0 });
    assert_mentions(rig.fail(), &format!("is {huge}, which a Lua number cannot hold exactly"));
    assert_eq!(rig.world.get::<Ids>(entity), Some(&Ids { from: huge, to: 0 }));
}

#[test]
fn a_marker_filters_and_an_own_type_can_take_a_built_in_name() {
    #[derive(Component, Columns)]
    struct Place(Vec2);

    for lang in LANGS {
        let mut rig = Rig::with(|builder| builder.expose::<Marker>("Marker").expose::<Place>("Position2D"));
        rig.write(&file(lang), for_each(lang, "query: { read: ['Marker'], write: ['Position2D'] }", "px[i] = 1"));
        let entities = [(); 2].map(|()| rig.world.spawn((Place(Vec2::ZERO), BatchScript::new(file(lang)))));
        rig.world.insert(entities[1], Marker).unwrap();
        rig.tick(1);
        assert_eq!(entities.map(|entity| rig.world.get::<Place>(entity).unwrap().0.x), [0.0, 1.0]);
    }
}

#[derive(Component, Columns, Clone, Copy, Debug, Default, PartialEq)]
#[component(split)]
struct Body {
    place: glam::Vec3,
    spin: [f32; 2],
    hits: u32,
}

#[test]
fn a_split_component_is_read_written_and_inserted_like_any_other() {
    for lang in LANGS {
        let mut rig = Rig::with(|builder| builder.expose_default::<Body>("Body"));
        let header = r#"query: { write: ["Body"] }, others: { all: { read: ["Body"] } }"#;
        let step = "const b = q.write.Body; b.place.y[i] += b.spin[0][i] + ctx.others.all.read.Body.place.x[0]; b.hits[i] += 1";
        rig.each(lang, "main", header, step);
        rig.each(lang, "grow", "", r#"ctx.insert(q.entity[i], "Body", { place: { z: 9 } })"#);
        let body = |x: f32| Body { place: glam::vec3(x, 0.0, 0.0), spin: [x * 10.0, 7.0], hits: 0 };
        let bodies =
            Vec::from_iter((1..=50_u8).map(|x| rig.world.spawn((body(x.into()), BatchScript::new(file(lang))))));
        let bare = rig.spawn(&format!("grow.{lang}"), 1)[0];
        rig.tick(1);
        let read = |entity| *rig.world.get::<Body>(entity).unwrap();
        assert_eq!(read(bodies[49]), Body { place: glam::vec3(50.0, 501.0, 0.0), hits: 1, ..body(50.0) });
        assert_eq!(read(bare), Body { place: glam::vec3(0.0, 0.0, 9.0), ..Body::default() });
    }
}

#[derive(Component, Columns)]
struct Follow(Entity);

#[test]
fn an_entity_field_holds_an_id_however_often_its_slot_was_reused() {
    for lang in LANGS {
        let mut rig = Rig::with(|builder| builder.expose::<Follow>("Follow").expose::<Follow>("Leader"));
        rig.each(lang, "main", r#"query: { write: ["Follow"] }"#, "const all = q.write.Follow; all[0] = all[i]");
        let worn = Entity::from_bits(u64::from(u32::MAX - 1) << 32 | 77).unwrap();
        let [first, _] =
            [Entity::PLACEHOLDER, worn].map(|it| rig.world.spawn((Follow(it), BatchScript::new(file(lang)))));
        rig.tick(1);
        assert_eq!(rig.world.get::<Follow>(first).unwrap().0, worn);

        rig.each(lang, "main", r#"query: { write: ["Follow"] }"#, "q.write.Follow[i] = 3");
        assert_mentions(rig.fail(), "stored 3, which is no entity's id, in q.write.Follow");
        rig.each(lang, "main", "", r#"ctx.insert(q.entity[i], "Leader")"#);
        assert_mentions(rig.fail(), "`expose_default`");
    }
}

#[derive(Component, Columns, Default, Debug, PartialEq)]
#[component(sparse)]
struct Burning {
    left: u64,
}

#[test]
fn a_sparse_component_is_queried_written_and_removed_like_any_other() {
    for lang in LANGS {
        let mut rig = Rig::with(|builder| builder.expose_default::<Burning>("Burning"));
        let header = r#"query: { write: ["Burning", "Position2D"] }, others: { cold: { without: ["Burning"] } }"#;
        let less = pick(lang, "1", "1n");
        let body = format!("q.write.Burning.left[i] -= {less}; px[i] = ctx.others.cold.count");
        rig.each(lang, "main", header, &body);
        let entities = rig.spawn(&file(lang), 5);
        [1, 2, 4].into_iter().for_each(|nth| rig.world.insert(entities[nth], Burning { left: nth as u64 }).unwrap());
        rig.tick(1);
        assert_eq!(rig.xs(&entities), [0.0, 2.0, 2.0, 0.0, 2.0]);
        assert_eq!(rig.world.get::<Burning>(entities[4]), Some(&Burning { left: 3 }));

        rig.each(lang, "main", "", r#"ctx.remove(q.entity[i], "Burning"); ctx.insert(q.entity[0], "Burning")"#);
        rig.tick(1);
        assert_eq!([0, 4].map(|nth| rig.world.get::<Burning>(entities[nth])), [Some(&Burning { left: 0 }), None]);
    }
}

#[derive(Component, Columns, Clone, Copy, Debug, PartialEq)]
struct Varied {
    byte: u8,
    short: i16,
    float: f32,
    link: Entity,
    flag: bool,
}

#[derive(Resource, Default)]
struct ChangedCount(usize);

#[exclusive]
fn count_changed(changed: Query<Entity, Changed<Varied>>, mut count: ResMut<ChangedCount>) {
    count.0 = changed.iter().count();
}

#[test]
fn where_two_scripts_share_a_table_each_changes_only_its_own_rows() {
    let mut rng = fastrand::Rng::with_seed(26);
    for one_in in [2, 5, 60] {
        let mut rig = Rig::with(|builder| builder.expose::<Varied>("Own"));
        let step = "const v = q.write.Own; v.byte[i] += 1; v.short[i] -= 1; v.link[i] = q.entity[i]; v.flag[i] = true";
        rig.each(Lang::Lua, "writes", WRITES, step);
        rig.each(Lang::Lua, "idles", WRITES, "");
        let rows = Vec::from_iter((0..600_i16).map(|short| {
            let writes = rng.u8(..one_in) == 0;
            let float = if short % 7 == 0 { f32::from_bits(0x7fa0_0001) } else { short.into() };
            let value = Varied { byte: short as u8 / 2, short, float, link: Entity::PLACEHOLDER, flag: false };
            (rig.world.spawn((value, BatchScript::new(if writes { "writes.lua" } else { "idles.lua" }))), value, writes)
        }));
        rig.world.init_resource::<ChangedCount>();
        rig.schedule = Schedule::builder().add((run_scripts, count_changed).chain()).build().unwrap();
        rig.tick(2);
        assert_eq!(rig.world.resource::<ChangedCount>().0, rows.iter().filter(|row| row.2).count());
        for (entity, old, writes) in rows {
            let new = *rig.world.get::<Varied>(entity).unwrap();
            let written = Varied { byte: old.byte + 2, short: old.short - 2, link: entity, flag: true, ..old };
            assert_eq!(format!("{new:?}"), format!("{:?}", if writes { written } else { old }));
        }
    }
}
