//! The pixels, and the rasteriser that fills them.
//!
//! Vello writes red first, and a window wants blue there. So every colour and picture is given to it with those two
//! swapped, which saves a pass over the pixels.

use crate::builtin::look::ShapeColor;
use vello_cpu::color::{AlphaColor, Srgb};
use vello_cpu::kurbo::Rect;
use vello_cpu::{PixmapMut, RasterizerSettings, RenderContext, Resources, TargetInit};

const MAX_SIDE: usize = 1 << 14;

/// What reaches further than so many pixels is not drawn: the rasteriser's floats could not place its edges.
const MAX_REACH: f64 = 1e6;

pub(super) fn paint_of(ShapeColor { r, g, b, a }: ShapeColor) -> AlphaColor<Srgb> {
    AlphaColor::from_rgba8(b, g, r, a)
}

pub(super) struct Surface {
    size: [u16; 2],
    /// Each has blue, green, red and opacity in memory.
    pixels: Vec<u32>,
    context: RenderContext,
    resources: Resources,
    /// What the pixels are yet to be cleared to.
    ground: Option<ShapeColor>,
    /// Whether the context has drawing that has yet to reach the pixels.
    is_behind: bool,
}

impl Surface {
    pub fn new() -> Self {
        let (context, resources) = (RenderContext::new(1, 1), Resources::new());
        Self { size: [1, 1], pixels: vec![0], context, resources, ground: None, is_behind: false }
    }

    pub fn clear(&mut self, size: [usize; 2], ground: ShapeColor) {
        let size @ [width, height] = size.map(|side| side.clamp(1, MAX_SIDE) as u16);
        if std::mem::replace(&mut self.size, size) != size {
            self.context = RenderContext::new(width, height);
            self.pixels.resize(usize::from(width) * usize::from(height), 0);
        }
        self.context.reset();
        (self.ground, self.is_behind) = (Some(ground), true);
    }

    pub fn width(&self) -> usize {
        self.size[0].into()
    }

    pub fn bounds(&self) -> Rect {
        Rect::new(0.0, 0.0, self.size[0].into(), self.size[1].into())
    }

    /// Whether something within these bounds is to be drawn. No bounds with a NaN are.
    #[inline]
    pub fn shows(&self, Rect { x0, y0, x1, y1 }: Rect) -> bool {
        let Rect { x1: width, y1: height, .. } = self.bounds();
        x1 > 0.0 && y1 > 0.0 && x0 < width && y0 < height && (x1 - x0) + (y1 - y0) < MAX_REACH
    }

    pub fn context(&mut self) -> &mut RenderContext {
        self.is_behind = true;
        &mut self.context
    }

    /// The pixels, with all that has been drawn so far.
    pub fn pixels(&mut self) -> &mut [u32] {
        if std::mem::take(&mut self.is_behind) {
            let target = PixmapMut::new(self.size[0], self.size[1], bytemuck::cast_slice_mut(&mut self.pixels));
            let target_init = self.ground.take().map_or(TargetInit::SrcOver, |it| TargetInit::Clear(paint_of(it)));
            let settings = RasterizerSettings { target_init, ..RasterizerSettings::default() };
            self.context.flush();
            self.context.render_with(target.expect("there is a pixel for each place"), &mut self.resources, settings);
            self.context.reset();
        }
        &mut self.pixels
    }
}

/// Moves the edges of a tile to those of pixels. Two soft edges that meet would let the ground show between them.
pub(super) fn snapped(rect: Rect) -> Rect {
    const LEAST_TILE: f64 = 8.0;
    // The bias keeps an edge in the very middle of a pixel from going either way by a rounding error.
    let snap = |edge: f64| (edge + 0.487).floor();
    let Rect { x0, y0, x1, y1 } = rect;
    if rect.width().min(rect.height()) < LEAST_TILE { rect } else { Rect::new(snap(x0), snap(y0), snap(x1), snap(y1)) }
}
