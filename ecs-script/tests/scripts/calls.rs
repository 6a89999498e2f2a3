//! What `update` is given, and what becomes of what it writes.

use crate::rig::*;
use ecs::prelude::*;
use ecs_script::{Acceleration2D, BatchScript, Lang, Scripts, Transform, Velocity2D, Wind2D, run_scripts};
use std::time::Duration;

#[derive(Component)]
struct Tagged;

#[system(Without<BatchScript>)]
fn fall(transform: &mut Transform, velocity: &mut Velocity2D, acceleration: &Acceleration2D, time: Res<Time>) {
    velocity.x += acceleration.x * time.dt();
    transform.position.x += velocity.x * time.dt();
}

#[test]
fn the_same_system_agrees_in_rust_lua_and_javascript() {
    const HEADER: &str = r#"query: { read: ["Acceleration2D"], write: ["Position2D", "Velocity2D"] }"#;
    const STEP: &str =
        "q.write.Velocity2D.x[i] += q.read.Acceleration2D.x[i] * ctx.dt; px[i] += q.write.Velocity2D.x[i] * ctx.dt";
    const IN_BUFFERS: &str = "local vx, ax, get = q.write.Velocity2D.x, q.read.Acceleration2D.x, buffer.readf32
        for at = 0, buffer.len(px) - 4, 4 do
            buffer.writef32(vx, at, get(vx, at) + get(ax, at) * ctx.dt)
            buffer.writef32(px, at, get(px, at) + get(vx, at) * ctx.dt)
        end";
    let mut rig = Rig::new();
    rig.schedule = Schedule::builder().add((run_scripts, fall)).build().unwrap();
    rig.write("tables.lua", for_each(Lang::Lua, HEADER, STEP));
    rig.write("arrays.js", for_each(Lang::Js, HEADER, STEP));
    rig.write("buffers.lua", script(Lang::Lua, &format!("{HEADER}, mode: 'buffer'"), IN_BUFFERS));
    let groups = [None, Some("tables.lua"), Some("arrays.js"), Some("buffers.lua")].map(|path| {
        let spawn = |index: u8| {
            let seed = f32::from(index);
            let entity = rig.world.spawn((
                Transform::from_xy(seed * 0.7, 0.0),
                Velocity2D { x: seed / 3.0, y: 0.0 },
                Acceleration2D { x: 9.81, y: 0.0 },
            ));
            if let Some(path) = path {
                rig.world.insert(entity, BatchScript::new(path)).unwrap();
            }
            entity
        };
        Vec::from_iter((0..37).map(spawn))
    });
    rig.tick(20);

    let [native, tables, arrays, buffers] = groups.map(|group| rig.xs(&group));
    assert!(native[0] > 100.0);
    // Typed arrays and buffers round every store to f32, as Rust does. Tables round once a frame.
    assert_eq!(arrays, native);
    assert_eq!(buffers, native);
    assert!(tables.iter().zip(&native).all(|(table, native)| (table / native - 1.0).abs() < 1e-6));
}

#[test]
fn entities_of_one_path_share_a_call_across_archetypes_and_spellings() {
    for lang in LANGS {
        let mut rig = Rig::new();
        rig.write("other.js", for_each(Lang::Js, MOVES, "px[i] = -q.count"));
        let mut ours = rig.install(lang, &for_each(lang, MOVES, "px[i] = q.count * 10 + q.read.Velocity2D.x[i]"), 2);
        let others = rig.spawn("other.js", 2);
        ours.extend(rig.spawn(&format!(r".\folder\..\main.{lang}"), 3));
        rig.world.insert(ours[1], Tagged).unwrap();
        rig.tick(2);
        assert_eq!(rig.xs(&ours), [50.0, 51.0, 50.0, 51.0, 52.0]);
        assert_eq!(rig.xs(&others), [-2.0; 2]);
    }
}

#[test]
fn columns_have_exactly_the_length_of_the_call_as_entities_come_and_go() {
    for lang in LANGS {
        let mut rig = Rig::new();
        let length = pick(lang, "px[i] = #px", "px[i] = px instanceof Float32Array ? px.length : -1");
        let mut entities = rig.install(lang, &for_each(lang, MOVES, length), 40);
        for count in [40, 3, 17, 700, 1] {
            entities.drain(count.min(entities.len())..).for_each(|entity| rig.world.despawn(entity).unwrap());
            entities.extend(rig.spawn(&file(lang), count - entities.len()));
            rig.tick(1);
            assert_eq!(rig.xs(&entities), vec![count as f32; count]);
        }
    }
}

#[test]
fn an_optional_component_is_there_for_all_of_a_call_or_for_none() {
    const HEADER: &str = r#"query: { write: ["Position2D"], read_optional: ["Drag2D", "Wind2D"] }"#;
    for lang in LANGS {
        let mut rig = Rig::new();
        let lua = "local wind = q.read_optional.Wind2D; px[i] = q.count + (if wind == nil then 0 else wind.x[i])";
        let js = "const wind = q.read_optional.Wind2D; px[i] = q.count + (wind === null ? 0 : wind.x[i])";
        let entities = rig.install(lang, &for_each(lang, HEADER, pick(lang, lua, js)), 5);
        rig.world.insert(entities[0], Wind2D { x: 100.0, y: 0.0 }).unwrap();
        rig.world.insert(entities[3], (Wind2D { x: 200.0, y: 0.0 }, Tagged)).unwrap();
        rig.world.insert(entities[4], Tagged).unwrap();
        rig.tick(2);
        assert_eq!(rig.xs(&entities), [102.0, 3.0, 3.0, 202.0, 3.0]);
    }
}

#[test]
fn entities_without_a_required_component_are_skipped_with_one_notice() {
    for lang in LANGS {
        let mut rig = Rig::new();
        let entities = rig.install(lang, &for_each(lang, MOVES, "px[i] = q.count"), 3);
        rig.world.remove::<Velocity2D>(entities[1]).unwrap();
        rig.tick(3);
        assert_eq!(rig.xs(&entities), [2.0, 0.0, 2.0]);
        let [notice] = &rig.scripts().take_notices()[..] else { panic!("expected one notice") };
        assert_mentions(notice, "no `Velocity2D`");
    }
}

#[test]
fn reads_are_snapshots() {
    for lang in LANGS {
        let mut rig = Rig::new();
        let entities = rig.install(
            lang,
            &for_each(lang, MOVES, "px[i] += q.read.Velocity2D.x[i]; q.read.Velocity2D.x[i] = 99"),
            2,
        );
        rig.tick(3);
        assert_eq!(rig.xs(&entities), [0.0, 3.0]);
        assert_eq!(rig.world.get::<Velocity2D>(entities[1]).unwrap().x, 1.0);
    }
}

#[test]
fn what_a_script_does_to_its_arguments_does_not_last() {
    for lang in LANGS {
        let mut rig = Rig::new();
        let lua =
            "px[1] += #px; table.insert(px, 7); table.freeze(px); table.clear(q.read.Velocity2D.x); q.write = nil";
        let js = "px[0] += px.length; q.read.Velocity2D.x.fill(0); q.read.Velocity2D = null; delete q.write";
        let entities = rig.install(lang, &script(lang, MOVES, pick(lang, lua, js)), 2);
        rig.tick(3);
        assert_eq!(rig.xs(&entities), [6.0, 0.0]);
    }
}

#[derive(Resource, Default)]
struct Moved(Vec<Entity>);

#[system(Changed<Transform>)]
fn note_moved(entity: Entity, mut moved: ResMut<Moved>) {
    moved.0.push(entity);
}

#[test]
fn only_rows_that_changed_count_as_changed_and_the_rest_of_the_transform_is_kept() {
    for lang in LANGS {
        let mut rig = Rig::new();
        rig.world.insert_resource(Moved::default());
        rig.schedule = Schedule::builder().add((note_moved.after(run_scripts), run_scripts)).build().unwrap();
        let entities = rig.install(lang, &for_each(lang, MOVES, "px[i] += q.read.Velocity2D.x[i] % 2"), 5);
        let turned = Transform { rotation: 1.5, scale: [2.0, 3.0].into(), ..Transform::default() };
        rig.world.insert(entities[1], turned).unwrap();
        rig.tick(1);
        rig.world.insert_resource(Moved::default());
        rig.tick(1);
        assert_eq!(rig.world.resource::<Moved>().0, [entities[1], entities[3]]);
        assert_eq!(rig.world.get::<Transform>(entities[1]), Some(&Transform { position: [2.0, 0.0].into(), ..turned }));
    }
}

#[test]
fn the_counters_follow_the_copies() {
    for lang in LANGS {
        let mut rig = Rig::new();
        rig.install(lang, &for_each(lang, MOVES, "px[i] = 1"), 100);
        rig.tick(1);
        let first = rig.scripts().take_frame_metrics();
        assert_eq!((first.batch_copy_in_bytes, first.batch_copy_out_bytes), (1600, 800));
        assert_eq!((first.batch_dirty_bytes, first.batch_writeback_scatters_skipped), (400, 1));
        assert!(first.batch_run_us > 0 && first.script_worker_memory_bytes_max >= 2000);
        assert_eq!(first.script_worker_memory_bytes_total, first.script_worker_memory_bytes_max);

        rig.tick(2);
        let idle = rig.scripts().take_frame_metrics();
        assert_eq!(
            (idle.batch_copy_in_bytes, idle.batch_dirty_bytes, idle.batch_writeback_scatters_skipped),
            (3200, 0, 4)
        );
        assert_eq!(rig.scripts().take_frame_metrics(), Default::default());
    }
}

#[test]
fn a_slow_script_runs_every_nth_frame_with_the_time_since_its_last_run() {
    for lang in LANGS {
        let mut rig = Rig::new();
        let entities = rig.install(
            lang,
            &for_each(lang, &format!("{MOVES}, tick_rate: 3"), "px[i] = ctx.frame * 100 + ctx.dt"),
            1,
        );
        let seen = [1, 2, 3, 4, 5, 6].map(|seconds| {
            rig.schedule.tick(&mut rig.world, Duration::from_secs(seconds)).unwrap();
            rig.xs(&entities)[0]
        });
        assert_eq!(seen, [0.0, 0.0, 306.0, 306.0, 306.0, 615.0]);
    }
}

#[test]
fn state_starts_at_its_default_and_follows_its_entity() {
    for lang in LANGS {
        let mut rig = Rig::new();
        let header = format!("{MOVES}, state: {{ heat: 10, ammo: 3 }}");
        let entities = rig.install(lang, &for_each(lang, &header, "q.state.heat[i] += q.read.Velocity2D.x[i]"), 3);
        rig.world.get_mut::<BatchScript>(entities[1]).unwrap().set_state("heat", 50.0);
        rig.tick(1);
        rig.world.despawn(entities[0]).unwrap();
        rig.world.insert(entities[1], Tagged).unwrap();
        let late = rig.spawn(&file(lang), 1)[0];
        rig.tick(1);
        assert_eq!(
            [entities[1], entities[2], late].map(|entity| rig.state(entity, "heat")),
            [52.0, 14.0, 10.0].map(Some)
        );
        assert_eq!(rig.state(late, "ammo"), Some(3.0));
    }
}

#[test]
fn printing_goes_to_the_notices_up_to_a_limit() {
    for lang in LANGS {
        let mut rig = Rig::new();
        rig.install(
            lang,
            &for_each(lang, MOVES, pick(lang, "print('of', q.count)", "console.log('of', q.count)")),
            500,
        );
        rig.tick(1);
        let notices = rig.scripts().take_notices();
        assert_eq!((notices.len(), &notices[0]), (101, &format!("main.{lang}: of 500")));
    }
}

#[test]
fn javascript_prints_objects_and_broken_text() {
    let mut rig = Rig::new();
    rig.install(Lang::Js, &script(Lang::Js, MOVES, r"console.log({ a: [1] }, px, null, '\ud800')"), 2);
    rig.tick(1);
    assert_eq!(rig.scripts().take_notices(), ["main.js: {\"a\":[1]} 0,0 null \u{fffd}"]);
}

#[test]
fn running_scripts_without_the_resource_names_it() {
    let mut rig = Rig::new();
    rig.world.remove_resource::<Scripts>();
    assert_mentions(rig.schedule.tick(&mut rig.world, Duration::ZERO).unwrap_err(), "`Scripts`");
}
