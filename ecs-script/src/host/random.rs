//! The seeds and the generator behind scripts' random numbers.
//!
//! These are spelled out here because results must not change with a dependency's version.

const GOLDEN_GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;

/// The output that follows `state` in SplitMix64, and the state after it.
pub(crate) fn split_mix(state: u64) -> (u64, u64) {
    let next = state.wrapping_add(GOLDEN_GAMMA);
    let mixed = (next ^ (next >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    (mixed ^ (mixed >> 31), next)
}

fn absorb(seed: u64, word: u64) -> u64 {
    split_mix(split_mix(seed).0 ^ word).0
}

/// The seed of a script's top level.
pub(crate) fn script_seed(scene_seed: u64, path: &str) -> u64 {
    path.bytes().map(u64::from).fold(scene_seed, absorb)
}

/// The seed of one call of `update`.
pub(crate) fn call_seed(script_seed: u64, frame: u64, chunk: usize) -> u64 {
    absorb(absorb(script_seed, frame), chunk as u64)
}
