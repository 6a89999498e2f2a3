use super::{assert_near, laid_out, lit, options, rgb, scratch_file};
use crate::headless::{self, DT};
use crate::input::Input;
use crate::layout::Layout;
use crate::palette::oklab_to_srgb;
use crate::simulation::Simulation;
use glam::{Vec2, Vec3};
use particles::camera::Size;
use particles::physics::Position;

fn place_all(simulation: &mut Simulation, mut place: impl FnMut(usize) -> Vec2) {
    for (nth, mut position) in simulation.world.query_mut::<&mut Position>().iter_mut().enumerate() {
        position.0 = place(nth);
    }
}

#[test]
fn the_wheel_is_a_rectangle_with_every_hue_in_its_place() {
    let (simulation, _) = laid_out(&options(""));
    let frame = simulation.frame();
    let rectangle: Vec<_> = (8..72).flat_map(|y| (12..108).map(move |x| (x, y))).collect();
    let lit = lit(frame);
    assert!(lit.iter().all(|pixel| rectangle.contains(pixel)) && lit.len() == rectangle.len());
    // Pink, olive, teal and violet. The brightest pixel nearby has enough particles not to be dimmed.
    for ((x, y), hue) in [((105, 39), Vec2::X), ((59, 69), Vec2::Y), ((13, 39), -Vec2::X), ((59, 9), -Vec2::Y)] {
        let nearby = [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(right, down)| rgb(frame, x + right, y + down));
        let expected = oklab_to_srgb(Vec3::new(0.7, hue.x * 0.17, hue.y * 0.17)) * 255.0;
        let brightest = nearby.into_iter().max_by_key(|pixel| pixel.iter().copied().max()).unwrap();
        assert_near(brightest, expected.to_array().map(|level| level as u8));
    }
}

#[test]
fn oklab_gives_the_srgb_primaries() {
    let primaries = [[0.62796, 0.22486, 0.12585], [0.86644, -0.23389, 0.17950], [0.45201, -0.03246, -0.31153]];
    for (lab, srgb) in primaries.into_iter().zip(Vec3::AXES) {
        assert!(oklab_to_srgb(lab.into()).abs_diff_eq(srgb, 0.005), "{lab:?}");
    }
}

#[test]
fn the_disc_is_round_and_evenly_filled() {
    let (simulation, _) = laid_out(&options("--layout disc"));
    let radii: Vec<f32> = simulation.world.query::<&Position>().iter().map(|position| position.0.length()).collect();
    assert!(radii.iter().all(|&radius| radius <= 360.01));
    let inner_quarter = radii.iter().filter(|&&radius| radius < 180.0).count();
    assert!(inner_quarter.abs_diff(10_000) < 100, "{inner_quarter}");
    // π × 36², and those that the rim cuts.
    assert!((4072..4250).contains(&lit(simulation.frame()).len()));
}

#[test]
fn the_points_are_new_each_time() {
    let (mut simulation, input) = laid_out(&options("--layout points"));
    let (first, shape) = (simulation.frame().pixels.clone(), lit(simulation.frame()));
    simulation.step(Input { layout: Some(Layout::Points), ..input }, DT).unwrap();
    assert_eq!(lit(simulation.frame()), shape);
    assert!(simulation.frame().pixels != first);
}

#[test]
fn a_new_layout_ignores_earlier_input_of_the_same_frame() {
    let (mut simulation, input) = laid_out(&options("--count 5k"));
    let before = simulation.frame().pixels.clone();
    let mut input = Input { pulling: true, dragged: Vec2::splat(9.0), wheel_notches: 2.0, ..input };
    input.ask_for(Layout::Wheel);
    simulation.step(input, DT).unwrap();
    assert!(simulation.frame().pixels == before);
}

#[test]
fn the_picture_is_the_same_on_any_number_of_threads() {
    for view in ["", "--density"] {
        let frame_on = |threads: usize| {
            let options = options(&format!("--count 20k --frames 6 --bounce --threads {threads} {view}"));
            let (simulation, _) = headless::simulate(&options, options.first_input()).unwrap();
            let draws = simulation.schedule.explain().systems.into_iter().filter(|it| it.name.starts_with("draw_"));
            // An optimised build may find so few particles not worth the threads.
            assert!(threads == 1 || !cfg!(debug_assertions) || draws.into_iter().any(|draw| draw.threaded_runs > 0));
            simulation.frame().pixels.clone()
        };
        let alone = frame_on(1);
        assert!(alone.iter().filter(|&&pixel| pixel != 0).count() > 5000);
        assert!(frame_on(2) == alone && frame_on(5) == alone);
    }
}

#[test]
fn moving_and_drawing_are_one_pass() {
    let (simulation, _) = laid_out(&options("--count 10"));
    let systems = simulation.schedule.explain().systems;
    let pull = systems.iter().find(|system| system.name == "pull").unwrap();
    assert_eq!(pull.fused_with, ["friction", "advance", "bounce", "draw_colours", "draw_density"]);
}

#[test]
fn overlapping_particles_add_up_to_white_in_both_views() {
    for view in ["", "--density"] {
        let (mut simulation, input) = laid_out(&options(&format!("--count 5k --threads 2 {view}")));
        place_all(&mut simulation, |nth| if nth == 0 { Vec2::new(-595.0, -395.0) } else { Vec2::new(205.0, 105.0) });
        simulation.step(input, DT).unwrap();
        assert_eq!(lit(simulation.frame()), [(0, 0), (80, 50)]);
        assert_eq!(rgb(simulation.frame(), 80, 50), [255; 3]);
        assert_ne!(rgb(simulation.frame(), 0, 0), [255; 3]);
    }
}

#[test]
fn particles_off_screen_or_at_nan_are_not_drawn() {
    let outside = [600.1, -600.1, 41_943_040.0, -1.3e8, -2.6e8, 1e30, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    for view in ["", "--density"] {
        let (mut simulation, input) = laid_out(&options(&format!("--count 19 {view}")));
        place_all(&mut simulation, |nth| match nth {
            0..9 => Vec2::new(outside[nth], 0.0),
            9..18 => Vec2::new(0.0, outside[nth - 9] / 1.5),
            _ => Vec2::new(599.9, 399.9),
        });
        simulation.step(input.clone(), DT).unwrap();
        assert_eq!(lit(simulation.frame()), [(119, 79)]);
        simulation.step(Input { pulling: true, bouncing: true, ..input }, DT).unwrap();
    }
}

#[test]
fn a_window_shrunk_to_nothing_does_no_harm() {
    let (mut simulation, input) = laid_out(&options("--count 5k --threads 2 --bounce"));
    let before = simulation.frame().pixels.clone();
    for (width, height) in [(0, 0), (0, 50), (1, 1), (80, 120), (300, 2)] {
        for density_view in [false, true] {
            simulation.step(Input { size: Size { width, height }, density_view, ..input.clone() }, DT).unwrap();
            assert_eq!(simulation.frame().pixels.len(), (width * height) as usize);
        }
    }
    simulation.step(input, DT).unwrap();
    assert!(simulation.frame().pixels == before);
}

#[test]
fn dragging_pans_and_the_wheel_zooms_about_the_pointer() {
    let (mut simulation, input) = laid_out(&options("--count 2"));
    place_all(&mut simulation, |nth| Vec2::new(5.0 + 100.0 * nth as f32, 5.0));
    let mut lit_after = |input: Input| {
        simulation.step(input, DT).unwrap();
        lit(simulation.frame())
    };
    assert_eq!(lit_after(Input { dragged: Vec2::new(-30.0, 7.0), ..input.clone() }), [(30, 47), (40, 47)]);
    let pointer = Vec2::new(30.5, 47.5);
    assert_eq!(lit_after(Input { pointer, wheel_notches: 4.0, ..input.clone() }), [(30, 47), (51, 47)]);
    assert_eq!(lit_after(Input { reset_camera: true, ..input }), [(60, 40), (70, 40)]);
}

#[test]
fn the_headless_command_saves_its_last_frame() {
    let path = scratch_file("frame.png");
    let arguments = "--headless --count 5k --frames 3";
    crate::run(crate::Options { png: Some(path.clone()), ..options(arguments) }).unwrap();
    let mut reader = png::Decoder::new(std::io::Cursor::new(std::fs::read(&path).unwrap())).read_info().unwrap();
    std::fs::remove_file(path).unwrap();
    let mut saved = vec![[0; 3]; 120 * 80];
    assert_eq!(reader.next_frame(saved.as_flattened_mut()).unwrap().width, 120);

    let (simulation, timings) = headless::simulate(&options(arguments), options(arguments).first_input()).unwrap();
    assert_eq!(timings.len(), 3);
    assert!(
        saved.into_iter().map(|rgb| particles::canvas::pack(rgb.map(u32::from))).eq(simulation
            .frame()
            .pixels
            .iter()
            .copied())
    );
}
