//! What the painter makes of shapes, text and sprites.

use crate::rig::*;
use ecs_script::draw::{Painter, View};
use ecs_script::*;

const SIDE: usize = 64;
const GROUND: u32 = 0x10_141c;

/// Gives the colour at a place in the world, where a unit is a pixel.
fn paint(rig: &Rig, painter: &mut Painter) -> impl Fn(i32, i32) -> u32 + use<> {
    painter.paint(&rig.world, &View { size: [SIDE; 2], centre: [0.0; 2], scale: 1.0 });
    let pixels = painter.pixels().to_vec();
    move |x, y| u32::from_le(pixels[(32 - y) as usize * SIDE + (32 + x) as usize]) & 0xff_ffff
}

fn picture_of(mut rig: Rig, entities: &[&str]) -> impl Fn(i32, i32) -> u32 + use<> {
    let entities =
        Vec::from_iter(entities.iter().map(|components| format!(r#"{{ "components": {{ {components} }} }}"#)));
    rig.load(Lang::Lua, &format!("[{}]", entities.join(",").replace('\'', "\"")));
    paint(&rig, &mut Painter::new(rig.root.path()))
}

#[test]
fn a_higher_layer_lies_on_top_and_within_one_sprites_shapes_and_text_follow_each_other() {
    let rig = Rig::new();
    rig.write("blue.png", png(1, &[0, 0, 255, 255]));
    let at = picture_of(
        rig,
        &[
            "'transform': { 'position': [-20, 0] }, 'script::shape': { 'size': 6, 'color': '#f00', 'layer': 1 }",
            "'transform': { 'position': [-10, 0] }, 'script::shape': { 'size': 6, 'color': '#f00' }",
            "'transform': { 'position': [12, 0] }, 'script::text': { 'text': '█', 'size': 20 }",
            "'transform': {}, 'script::shape': { 'kind': 'square', 'size': 50, 'color': '#0f0' }",
            "'transform': {}, 'script::sprite': { 'image': 'blue.png', 'size': 60 }",
        ],
    );
    assert_eq!([-20, -10, 12, 28, 31].map(|x| at(x, 0)), [0xff_0000, 0x00_ff00, 0xff_ffff, 0x00_00ff, GROUND]);
}

#[test]
fn lines_rings_and_mirrored_tinted_sprites_are_where_their_transforms_put_them() {
    let rig = Rig::new();
    rig.write("two.png", png(2, &[255, 0, 0, 255, 255, 255, 255, 255]));
    let at = picture_of(
        rig,
        &[
            "'transform': { 'rotation': 1.5708 }, 'script::shape': { 'kind': 'line', 'size': 4, 'to': [20, 0] }",
            "'transform': { 'position': [18, 18] }, 'script::shape': { 'kind': 'ring', 'size': 20 }",
            "'transform': { 'position': [0, -20], 'scale': [-1, 1] },
             'script::sprite': { 'image': 'two.png', 'size': 20, 'smooth': false, 'color': '#ff00ff' }",
        ],
    );
    assert_eq!([at(0, 1), at(0, 19), at(0, 24), at(0, -4), at(10, 0)], [0xff_ffff, 0xff_ffff, GROUND, GROUND, GROUND]);
    assert_eq!([at(18, 18), at(27, 18)], [GROUND, 0xff_ffff]);
    assert_eq!([at(-5, -20), at(5, -20)], [0xff_00ff, 0xff_0000]);
}

#[test]
fn tiles_leave_no_seams_and_absurd_shapes_do_no_harm() {
    let mut rig = Rig::new();
    let tile = Shape2D { kind: ShapeKind::Square, size: 10.3, ..Shape2D::default() };
    rig.world.spawn_batch((-3..=3).map(|nth| (Transform::from_xy(nth as f32 * 10.3, 0.0), tile)));
    for kind in [ShapeKind::Circle, ShapeKind::Square, ShapeKind::Line] {
        for odd in [f32::NAN, f32::INFINITY, 1e30] {
            let under = Shape2D { kind, layer: -1.0, color: Painter::BACKGROUND, ..tile };
            rig.world.spawn((Transform::from_xy(odd, 0.0), Shape2D { layer: odd, ..under }));
            rig.world.spawn((Transform::default().with_rotation(odd), Shape2D { size: odd, ..under }));
            rig.world.spawn((
                Transform::default(),
                Text2D { text: "x".try_into().unwrap(), size: odd, ..Text2D::default() },
            ));
        }
    }
    let at = paint(&rig, &mut Painter::new(rig.root.path()));
    assert!((-32..32).all(|x| at(x, 0) == 0xff_ffff && at(x, 20) == GROUND));
}

#[test]
fn a_child_is_drawn_at_its_parent_and_a_lost_picture_is_reported_once() {
    let mut rig = Rig::new();
    let parent = rig.world.spawn(Transform::from_xy(10.0, 0.0));
    let sprite = Sprite2D { image: "lost.png".try_into().unwrap(), ..Sprite2D::default() };
    rig.world.spawn_child(parent, (Transform::from_xy(0.0, 20.0), Shape2D::default())).unwrap();
    rig.world.spawn_child(parent, (Transform::from_xy(0.0, -20.0), sprite)).unwrap();
    let mut painter = Painter::new(rig.root.path());
    for x in [10, -10] {
        rig.world.insert(parent, Transform::from_xy(x as f32, 0.0)).unwrap();
        let at = paint(&rig, &mut painter);
        assert_eq!([at(x, 20), at(x, -20), at(-x, 20)], [0xff_ffff, 0xff_00ff, GROUND]);
    }
    let [error] = &painter.take_errors()[..] else { panic!("there is one error") };
    assert_mentions(error, "lost.png");
}

#[test]
fn a_swarm_looks_like_its_shapes_drawn_one_by_one() {
    let [few, swarm] = [0, 1000].map(|unseen| {
        let mut rig = Rig::new();
        let color = ShapeColor { r: 255, g: 128, b: 0, a: 200 };
        for (nth, kind) in (0_u8..36).zip([ShapeKind::Circle, ShapeKind::Triangle, ShapeKind::Ring].into_iter().cycle())
        {
            let place = Transform::from_xy(f32::from(nth % 6) * 12.7 - 32.3, f32::from(nth / 6) * 12.9 - 32.1);
            rig.world.spawn((
                place.with_rotation(f32::from(nth) - 9.0),
                Shape2D { kind, size: 9.3, color, ..Shape2D::default() },
            ));
        }
        rig.world.spawn_batch((0..unseen).map(|_| (Transform::from_xy(500.0, 0.0), Shape2D::default())));
        rig.world.spawn((Transform::default(), Shape2D { size: 40.0, layer: 1.0, color, ..Shape2D::default() }));
        paint(&rig, &mut Painter::new(rig.root.path()))
    });
    let places = (-32..32).flat_map(|x| (-31..=32).map(move |y| (x, y)));
    let gaps = Vec::from_iter(places.map(|(x, y)| (few(x, y) >> 16).abs_diff(swarm(x, y) >> 16)));
    assert!(gaps.iter().any(|&gap| gap > 0), "the swarm takes another path");
    assert!(gaps.iter().all(|&gap| gap < 90) && gaps.iter().sum::<u32>() < 4 * 64 * 64, "{:?}", gaps.iter().max());
}
