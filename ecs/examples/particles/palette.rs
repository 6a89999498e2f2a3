//! Colours that change evenly to the eye, from Björn Ottosson's OKLab space.

use glam::{Mat3, Vec2, Vec3};
use std::f32::consts::TAU;

const HUES: usize = 2048;
const LIGHTNESS: f32 = 0.7;
/// A little more than sRGB can show at some hues, which are clipped.
const CHROMA: f32 = 0.17;

/// All hues at one lightness, in sRGB.
pub struct HueWheel(Vec<Vec3>);

impl HueWheel {
    pub fn new() -> Self {
        let hue = |step: usize| Vec2::from_angle(step as f32 / HUES as f32 * TAU) * CHROMA;
        Self((0..HUES).map(hue).map(|hue| oklab_to_srgb(Vec3::new(LIGHTNESS, hue.x, hue.y))).collect())
    }

    /// The hue after so many turns, which may be negative or more than one.
    pub fn at(&self, turns: f32) -> Vec3 {
        self.0[((turns * HUES as f32) as i32).rem_euclid(HUES as i32) as usize]
    }
}

/// Clipped to 0..=1.
pub fn oklab_to_srgb(lab: Vec3) -> Vec3 {
    const TO_CONES: Mat3 = Mat3::from_cols(
        Vec3::ONE,
        Vec3::new(0.396_337_78, -0.105_561_346, -0.089_484_18),
        Vec3::new(0.215_803_76, -0.063_854_17, -1.291_485_5),
    );
    const TO_LINEAR: Mat3 = Mat3::from_cols(
        Vec3::new(4.076_741_7, -1.268_438, -0.004_196_086_4),
        Vec3::new(-3.307_711_6, 2.609_757_4, -0.703_418_6),
        Vec3::new(0.230_969_94, -0.341_319_38, 1.707_614_7),
    );
    let linear = TO_LINEAR * (TO_CONES * lab).map(|cone| cone.powi(3));
    let encode = |light: f32| if light < 0.003_130_8 { 12.92 * light } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 };
    linear.clamp(Vec3::ZERO, Vec3::ONE).map(encode)
}
