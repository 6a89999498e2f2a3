//! Each file in `pictures/` shows 64x32 pixels: red and green above blue and white.

use super::{assert_near, laid_out, lit, options, rgb, scratch_file};
use crate::layout::Layout;
use crate::options::Options;
use crate::picture::Picture;
use glam::Vec2;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const QUARTERS: [[u8; 3]; 4] = [[255, 0, 0], [0, 255, 0], [0, 0, 255], [255; 3]];

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("particles/tests/pictures").join(name)
}

fn quarters(picture: &Picture) -> [[u8; 3]; 4] {
    let middles = [[0.25, 0.25], [0.75, 0.25], [0.25, 0.75], [0.75, 0.75]];
    middles.map(|middle| picture.colour_at(middle.into()).to_array().map(|level| (level * 255.0).round() as u8))
}

#[test]
fn every_kind_of_file_gives_the_same_picture() {
    for name in ["palette.png", "deep.png", "progressive.jpg", "cmyk.jpg", "sideways.jpg"] {
        let picture = Picture::open(&sample(name), 10_000).unwrap();
        assert_eq!(picture.extent(), Vec2::new(64.0, 32.0), "{name}");
        quarters(&picture).into_iter().zip(QUARTERS).for_each(|(actual, expected)| assert_near(actual, expected));
    }
    assert_near(quarters(&Picture::open(&sample("grey.jpg"), 10_000).unwrap())[1], [182; 3]);
}

#[test]
fn a_picture_is_scaled_up_to_many_particles() {
    let layout = Layout::Picture(Arc::new(Picture::open(&sample("deep.png"), 40_000).unwrap()));
    let (simulation, _) = laid_out(&Options { layout, ..options("") });
    let (frame, lit) = (simulation.frame(), lit(simulation.frame()));
    assert_eq!((lit[0], lit.len()), ((12, 16), 96 * 48));
    for ((x, y), expected) in [(30, 25), (90, 25), (30, 55), (90, 55)].into_iter().zip(QUARTERS) {
        assert_near(rgb(frame, x, y), expected);
    }
}

#[test]
fn a_picture_is_averaged_down_to_few_particles() {
    assert_eq!(quarters(&Picture::open(&sample("deep.png"), 8).unwrap()), QUARTERS);
    let magenta_and_green = Picture::open(&sample("deep.png"), 1).unwrap();
    assert_eq!(quarters(&magenta_and_green)[..2], [[127, 0, 127], [127, 255, 127]]);
}

#[test]
fn an_unreadable_picture_is_refused_by_name_in_one_line() {
    let (png, jpeg) = (std::fs::read(sample("deep.png")).unwrap(), std::fs::read(sample("grey.jpg")).unwrap());
    let mut huge = jpeg.clone();
    let frame_header = huge.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    huge[frame_header + 5..][..4].fill(0xf0);

    let path = scratch_file("bad.png");
    let refusal = || Picture::open(&path, 1000).err().expect("it was read").to_string();
    assert!(refusal().contains("bad.png"));
    let cases: [(&[u8], &str); 6] = [
        (b"", "neither a PNG nor a JPEG"),
        (b"GIF89a", "neither a PNG nor a JPEG"),
        (&png[..png.len() / 2], ""),
        (&jpeg[..40], ""),
        (&jpeg[..jpeg.len() - 20], ""),
        (&huge, "61680x61680"),
    ];
    for (bytes, cause) in cases {
        std::fs::write(&path, bytes).unwrap();
        let error = refusal();
        assert!(error.contains("bad.png") && error.contains(cause) && !error.contains('\n'), "{error}");
    }
    std::fs::remove_file(path).unwrap();
}
