//! The numbers of `ecs::Random`, which is a quick hash that a game would be glad of anyway.

use glam::Vec2;

pub(crate) struct Dice {
    caller: u32,
    draw: u32,
}

impl Dice {
    const STEP: u32 = 0x9e37_79b9;

    pub(crate) fn absorb(hash: u64, number: u64) -> u64 {
        let mut bits = hash.wrapping_add(0x9e37_79b9_7f4a_7c15) ^ number;
        bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ bits >> 31
    }

    /// Of a system's path, before the number of its run is absorbed.
    pub(crate) fn key(system: &str) -> u64 {
        system.bytes().map(u64::from).chain([0, 0]).fold(1, Self::absorb)
    }

    #[inline(always)]
    fn mix(mut bits: u32) -> u32 {
        bits = (bits ^ bits >> 16).wrapping_mul(0x21f0_aaad);
        bits = (bits ^ bits >> 15).wrapping_mul(0x735a_2d97);
        bits ^ bits >> 15
    }

    #[inline(always)]
    pub(crate) fn new(key: u64, id: u32) -> Self {
        Self { caller: Self::mix(id.wrapping_mul(Self::STEP) ^ key as u32), draw: (key >> 32) as u32 }
    }

    #[inline(always)]
    fn bits(&mut self) -> u32 {
        self.draw = self.draw.wrapping_add(Self::STEP);
        Self::mix(self.caller ^ Self::mix(self.draw)).wrapping_add(self.caller)
    }

    #[inline(always)]
    pub(crate) fn unit(&mut self) -> f32 {
        (self.bits() >> 8) as i32 as f32 / (1 << 24) as f32
    }

    #[inline(always)]
    pub(crate) fn below(&mut self, bound: u16) -> u32 {
        ((u64::from(self.bits()) * u64::from(bound)) >> 32) as u32
    }

    #[inline(always)]
    pub(crate) fn range(&mut self, start: f32, end: f32) -> f32 {
        let half = (end * 0.5 - start * 0.5) * self.unit();
        Some(start + half + half).filter(|&drawn| drawn < end).unwrap_or(start)
    }

    #[inline(always)]
    pub(crate) fn heading(&mut self) -> Vec2 {
        Vec2::new(self.range(-1.0, 1.0), self.range(-1.0, 1.0))
    }
}
