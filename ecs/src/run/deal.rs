//! Deals each lane of a vector loop the value of its own next target.
//!
//! The values lie one after the other, and a vector loop wants an array for each of their words. So this is a gather and a
//! transposition. It moves bytes without knowing their type, and is compiled once.

use crate::simd::Simd;
use crate::storage::place::Word;

/// The lanes that go through their targets together: one vector of AVX-512, or several that hide each other's latency.
pub(super) const LANES: usize = 16;
/// Words are moved in groups of this many. A list of values has room for as many more, and a turn for whole groups.
pub(super) const GROUP_WORDS: usize = 4;

/// Values of `words` words each.
#[derive(Clone, Copy)]
pub(super) struct Values {
    pub(super) first: *const Word,
    pub(super) words: usize,
}

/// Fills `turns` turns of the deck. In turn `t`, lane `l` gets the value at `targets[starts[l] + t]`. A turn has an array of
/// `LANES` for each word, with the words rounded up to whole groups.
///
/// # Safety
/// The CPU has the level. Those targets exist, and are positions among the values, which are followed by a group's worth of
/// allocated memory. The deck has room for the turns.
#[inline(never)]
pub(super) unsafe fn deal(
    simd: Simd,
    values: Values,
    targets: *const u32,
    starts: &[u32; LANES],
    turns: usize,
    deck: *mut Word,
) {
    #[cfg(target_arch = "x86_64")]
    if simd >= Simd::Avx2 {
        // SAFETY: the CPU has AVX2, and the caller has the other duties.
        return unsafe {
            match values.words {
                2 => deal_two_words(values.first, targets, starts, turns, deck),
                _ => deal_with_avx2(values, targets, starts, turns, deck),
            }
        };
    }
    let (_, turn_words) = (simd, values.words.next_multiple_of(GROUP_WORDS) * LANES);
    for word in 0..values.words {
        for turn in 0..turns {
            for (lane, &start) in starts.iter().enumerate() {
                // SAFETY: the caller promises the target, its value and the room.
                unsafe {
                    let value = values.first.add(targets.add(start as usize + turn).read() as usize * values.words);
                    deck.add(turn * turn_words + word * LANES + lane).write(value.add(word).read());
                }
            }
        }
    }
}

/// # Safety
/// The duties are those of [`deal`].
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
unsafe fn deal_with_avx2(values: Values, targets: *const u32, starts: &[u32; LANES], turns: usize, deck: *mut Word) {
    /// Loads four words from each of eight values, and then runs some instructions that store some of them by word. It is
    /// assembly because a value's padding is uninitialised, and an intrinsic would take it for a number.
    macro_rules! transpose {
        ($first:expr, $at:ident, $to:expr, [$($rest:literal),*]) => {
            std::arch::asm!(
                "vmovups {a:x}, [{first} + 4*{p0}]",
                "vmovups {b:x}, [{first} + 4*{p1}]",
                "vmovups {c:x}, [{first} + 4*{p2}]",
                "vmovups {d:x}, [{first} + 4*{p3}]",
                "vinsertf128 {a}, {a}, [{first} + 4*{p4}], 1",
                "vinsertf128 {b}, {b}, [{first} + 4*{p5}], 1",
                "vinsertf128 {c}, {c}, [{first} + 4*{p6}], 1",
                "vinsertf128 {d}, {d}, [{first} + 4*{p7}], 1",
                "vunpcklps {ab}, {a}, {b}",
                "vunpcklps {cd}, {c}, {d}",
                "vshufps {word}, {ab}, {cd}, 0x44",
                "vmovups [{to}], {word}",
                "vshufps {word}, {ab}, {cd}, 0xee",
                "vmovups [{to} + 64], {word}",
                $($rest,)*
                first = in(reg) $first, to = in(reg) $to,
                p0 = in(reg) $at[0], p1 = in(reg) $at[1], p2 = in(reg) $at[2], p3 = in(reg) $at[3],
                p4 = in(reg) $at[4], p5 = in(reg) $at[5], p6 = in(reg) $at[6], p7 = in(reg) $at[7],
                a = out(ymm_reg) _, b = out(ymm_reg) _, c = out(ymm_reg) _, d = out(ymm_reg) _,
                ab = out(ymm_reg) _, cd = out(ymm_reg) _, word = out(ymm_reg) _,
                options(nostack, preserves_flags),
            )
        };
    }
    const { assert!(LANES * size_of::<Word>() == 64 && GROUP_WORDS == 4) };
    let Values { first, words } = values;
    let turn_words = words.next_multiple_of(GROUP_WORDS) * LANES;
    for turn in 0..turns {
        for (half, starts) in starts.as_chunks::<8>().0.iter().enumerate() {
            // SAFETY: the caller promises the targets, that a whole group may be read from within any value, and the room.
            unsafe {
                let (targets, to) = (targets.add(turn), deck.add(turn * turn_words + half * 8));
                let at: [usize; 8] =
                    std::array::from_fn(|lane| targets.add(starts[lane] as usize).read() as usize * words);
                let mut word = 0;
                while word + 2 < words {
                    transpose!(
                        first.add(word),
                        at,
                        to.add(word * LANES),
                        [
                            "vunpckhps {ab}, {a}, {b}",
                            "vunpckhps {cd}, {c}, {d}",
                            "vshufps {word}, {ab}, {cd}, 0x44",
                            "vmovups [{to} + 128], {word}",
                            "vshufps {word}, {ab}, {cd}, 0xee",
                            "vmovups [{to} + 192], {word}"
                        ]
                    );
                    word += GROUP_WORDS;
                }
                if word < words {
                    transpose!(first.add(word), at, to.add(word * LANES), []);
                }
            }
        }
    }
    std::arch::x86_64::_mm256_zeroupper();
}

/// The same for the most common value, a place in a plane. Four lanes at a time keep their lists in registers.
///
/// # Safety
/// The duties are those of [`deal`], for values of two words.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
unsafe fn deal_two_words(
    first: *const Word,
    targets: *const u32,
    starts: &[u32; LANES],
    turns: usize,
    deck: *mut Word,
) {
    for (quad, starts) in starts.as_chunks::<4>().0.iter().enumerate() {
        let [a, b, c, d] = [0, 1, 2, 3].map(|lane| targets.wrapping_add(starts[lane] as usize));
        for turn in 0..turns {
            // SAFETY: the caller promises the targets, their values and the room. It is assembly for the sake of padding.
            unsafe {
                std::arch::asm!(
                    "vmovsd {low}, [{first} + 8*{a}]",
                    "vmovhps {low}, {low}, [{first} + 8*{b}]",
                    "vmovsd {high}, [{first} + 8*{c}]",
                    "vmovhps {high}, {high}, [{first} + 8*{d}]",
                    "vshufps {word}, {low}, {high}, 0x88",
                    "vmovups [{to}], {word}",
                    "vshufps {word}, {low}, {high}, 0xdd",
                    "vmovups [{to} + 64], {word}",
                    first = in(reg) first, to = in(reg) deck.add(turn * GROUP_WORDS * LANES + quad * 4),
                    a = in(reg) a.add(turn).read() as usize, b = in(reg) b.add(turn).read() as usize,
                    c = in(reg) c.add(turn).read() as usize, d = in(reg) d.add(turn).read() as usize,
                    low = out(xmm_reg) _, high = out(xmm_reg) _, word = out(xmm_reg) _,
                    options(nostack, preserves_flags),
                );
            }
        }
    }
}
