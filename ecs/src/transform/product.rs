//! The product of a parent's matrix and its child's scale, rotation and translation.
//!
//! A tree's rows depend on each other, so the loop over them is scalar, and so is glam as it is set up here. On x86-64
//! the product therefore has vectors of its own. It takes the same steps as glam's, and so gives the same bits.

use glam::{Affine3, Quat, Vec3};

#[inline(always)]
pub(super) fn product(parent: &Affine3, scale: Vec3, rotation: Quat, translation: Vec3) -> Affine3 {
    // SAFETY: the build has SSE2.
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    return unsafe { sse2::product(parent, scale, rotation, translation) };
    #[allow(unreachable_code)]
    (*parent * Affine3::from_scale_rotation_translation(scale, rotation, translation))
}

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod sse2 {
    use glam::{Affine3, Quat, Vec3};
    use std::arch::x86_64::*;
    use std::mem::transmute;

    /// The lanes of a vector, or two from each of two, in another order.
    macro_rules! pick {
        ($from:expr, [$($lane:literal),*]) => { pick!($from, $from, [$($lane),*]) };
        ($low:expr, $high:expr, [$a:literal, $b:literal, $c:literal, $d:literal]) => {
            _mm_shuffle_ps::<{ $a | $b << 2 | $c << 4 | $d << 6 }>($low, $high)
        };
    }

    /// Until the last step, a vector's fourth lane holds nothing of use.
    #[inline]
    #[target_feature(enable = "sse2")]
    pub(super) fn product(parent: &Affine3, scale: Vec3, rotation: Quat, translation: Vec3) -> Affine3 {
        let (rotation, scale) = (_mm_setr_ps(rotation.x, rotation.y, rotation.z, rotation.w), scale.to_array());
        let doubled = _mm_add_ps(rotation, rotation);
        let squares = _mm_mul_ps(rotation, doubled);
        let others = _mm_add_ps(pick!(squares, [1, 0, 0, 0]), pick!(squares, [2, 2, 1, 1]));
        let crossed = _mm_mul_ps(pick!(rotation, [0, 0, 1, 1]), pick!(doubled, [1, 2, 2, 2]));
        let turned = _mm_mul_ps(pick!(rotation, [3, 3, 3, 3]), pick!(doubled, [2, 1, 0, 0]));

        // The nine numbers of the child's matrix, each with the scale of its column.
        let scale = _mm_setr_ps(scale[0], scale[1], scale[2], 0.0);
        let diagonal = _mm_mul_ps(_mm_sub_ps(_mm_set1_ps(1.0), others), scale);
        let sums = _mm_mul_ps(_mm_add_ps(crossed, turned), pick!(scale, [0, 2, 1, 3]));
        let differences = _mm_mul_ps(_mm_sub_ps(crossed, turned), pick!(scale, [1, 0, 2, 3]));

        let parent = std::ptr::from_ref(parent).cast::<f32>();
        // SAFETY: an `Affine3` is `repr(C)`, and twelve floats in the order of its columns.
        let [x, y, z, end] = unsafe {
            [
                _mm_loadu_ps(parent),
                _mm_loadu_ps(parent.add(3)),
                _mm_loadu_ps(parent.add(6)),
                _mm_loadu_ps(parent.add(8)),
            ]
        };
        let column = |a, b, c| _mm_add_ps(_mm_add_ps(_mm_mul_ps(x, a), _mm_mul_ps(y, b)), _mm_mul_ps(z, c));
        let x = column(pick!(diagonal, [0, 0, 0, 0]), pick!(sums, [0, 0, 0, 0]), pick!(differences, [1, 1, 1, 1]));
        let y = column(pick!(differences, [0, 0, 0, 0]), pick!(diagonal, [1, 1, 1, 1]), pick!(sums, [2, 2, 2, 2]));
        let z = column(pick!(sums, [1, 1, 1, 1]), pick!(differences, [2, 2, 2, 2]), pick!(diagonal, [2, 2, 2, 2]));
        let moved = column(_mm_set1_ps(translation.x), _mm_set1_ps(translation.y), _mm_set1_ps(translation.z));
        let origin = _mm_add_ps(moved, pick!(end, [1, 2, 3, 3]));

        let packed = [
            pick!(x, pick!(x, y, [2, 2, 0, 0]), [0, 1, 0, 2]),
            pick!(y, z, [1, 2, 0, 1]),
            pick!(pick!(z, origin, [2, 2, 0, 0]), origin, [0, 2, 1, 2]),
        ];
        // SAFETY: an `Affine3` is any twelve floats.
        unsafe { transmute::<[__m128; 3], Affine3>(packed) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_has_the_bits_of_glams_product() {
        let mut state = 1_u32;
        let mut next = || {
            state = state.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
            if state >> 28 == 0 { 0.0 } else { state as i32 as f32 / 3e8 }
        };
        for _ in 0..1000 {
            let parent = Affine3::from_cols_array(&std::array::from_fn(|_| next()));
            let [scale, translation] = [(); 2].map(|()| Vec3::new(next(), next(), next()));
            let rotation = Quat::from_xyzw(next(), next(), next(), 1.0 + next().abs()).normalize();
            let expected = parent * Affine3::from_scale_rotation_translation(scale, rotation, translation);
            let bits = |affine: Affine3| affine.to_cols_array().map(f32::to_bits);
            assert_eq!(bits(product(&parent, scale, rotation, translation)), bits(expected));
        }
    }
}
