//! What `ecs-script play` draws, and from where.

use ecs::{Component, ComponentType, Field, ScalarType, ShortText};
use ecs_macros::Columns;
use serde::{Deserialize, Serialize};

/// How an entity is drawn: `script::shape` in scenes, where each field may be left out.
#[derive(Component, Columns, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Shape2D {
    /// Scripts do not see this one.
    #[columns(skip)]
    pub kind: ShapeKind,
    /// The width in the world's units, before the transform's scale. For a line, its thickness.
    pub size: f32,
    /// The fill.
    #[serde(alias = "colour")]
    pub color: ShapeColor,
    /// A higher layer lies over a lower one.
    pub layer: f32,
    /// Where a line ends, from its entity. Other kinds ignore it.
    pub to: LineEnd,
}

impl Default for Shape2D {
    fn default() -> Self {
        Self { kind: ShapeKind::Circle, size: 8.0, color: ShapeColor::WHITE, layer: 0.0, to: LineEnd::default() }
    }
}

/// The outline of a [`Shape2D`], in lower case in scenes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ShapeKind {
    /// A disc.
    Circle,
    /// The rim of a disc.
    Ring,
    /// A square.
    Square,
    /// An arrowhead that points along x.
    Triangle,
    /// A line with round ends, from its entity to [`Shape2D::to`].
    Line,
}

/// The end of a line, before the transform's rotation and scale: `[x, y]` in scenes.
#[derive(Columns, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "[f32; 2]", into = "[f32; 2]")]
pub struct LineEnd {
    /// Along the x axis.
    pub x: f32,
    /// Along the y axis.
    pub y: f32,
}

impl From<[f32; 2]> for LineEnd {
    fn from([x, y]: [f32; 2]) -> Self {
        Self { x, y }
    }
}

impl From<LineEnd> for [f32; 2] {
    fn from(LineEnd { x, y }: LineEnd) -> Self {
        [x, y]
    }
}

/// Text that is drawn at its entity: `script::text` in scenes, where each field may be left out.
#[derive(Component, Columns, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Text2D {
    /// It may have several lines.
    pub text: ShortText,
    /// The size of the font in the world's units, before the transform's scale.
    pub size: f32,
    /// The colour of the letters.
    #[serde(alias = "colour")]
    pub color: ShapeColor,
    /// A higher layer lies over a lower one.
    pub layer: f32,
    /// Scripts do not see this one.
    #[columns(skip)]
    pub align: TextAlign,
}

impl Default for Text2D {
    fn default() -> Self {
        Self { text: ShortText::EMPTY, size: 16.0, color: ShapeColor::WHITE, layer: 0.0, align: TextAlign::Center }
    }
}

/// Which part of each line of a [`Text2D`] is at its entity, in lower case in scenes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TextAlign {
    /// Its start.
    Left,
    /// Its middle.
    #[serde(alias = "centre")]
    Center,
    /// Its end.
    Right,
}

/// A picture that is drawn around its entity: `script::sprite` in scenes, where each field may be left out.
#[derive(Component, Columns, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sprite2D {
    /// The path of a PNG file under the script root. If it is empty, nothing is drawn.
    pub image: ShortText,
    /// The width in the world's units, before the transform's scale. With 0, a pixel is one unit.
    pub size: f32,
    /// Each pixel is multiplied by it.
    #[serde(alias = "colour")]
    pub color: ShapeColor,
    /// A higher layer lies over a lower one.
    pub layer: f32,
    /// Whether neighbouring pixels blend when it is scaled or turned. Pixel art wants `false`.
    pub smooth: bool,
}

impl Default for Sprite2D {
    fn default() -> Self {
        Self { image: ShortText::EMPTY, size: 0.0, color: ShapeColor::WHITE, layer: 0.0, smooth: true }
    }
}

/// Whether a field holds the path of a picture.
pub(crate) fn names_picture(field: &Field) -> bool {
    field.scalar() == ScalarType::Text && field.component() == ComponentType::of::<Sprite2D>()
}

/// The colour of a shape, a text or a sprite: `"#rrggbb"` or `"#rrggbbaa"` in scenes.
#[derive(Columns, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ShapeColor {
    /// Red.
    pub r: u8,
    /// Green.
    pub g: u8,
    /// Blue.
    pub b: u8,
    /// Opacity.
    pub a: u8,
}

impl ShapeColor {
    /// Opaque white.
    pub const WHITE: Self = Self { r: 255, g: 255, b: 255, a: 255 };
}

impl TryFrom<String> for ShapeColor {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let digits = text.strip_prefix('#').unwrap_or(&text).chars().map(|digit| Some(digit.to_digit(16)? as u8));
        let channels: Vec<u8> = match digits.collect::<Option<Vec<u8>>>().unwrap_or_default() {
            short if short.len() <= 4 => short.iter().map(|digit| digit * 17).collect(),
            long if long.len() % 2 == 0 => long.chunks(2).map(|pair| pair[0] * 16 + pair[1]).collect(),
            _ => Vec::new(),
        };
        match channels[..] {
            [r, g, b] => Ok(Self { r, g, b, a: 255 }),
            [r, g, b, a] => Ok(Self { r, g, b, a }),
            _ => Err(format!("expected a colour such as \"#ff8800\", or \"#ff880080\" with opacity, found {text:?}")),
        }
    }
}

impl From<ShapeColor> for String {
    fn from(ShapeColor { r, g, b, a }: ShapeColor) -> Self {
        let opacity = if a == 255 { Self::new() } else { format!("{a:02x}") };
        format!("#{r:02x}{g:02x}{b:02x}{opacity}")
    }
}

/// Makes the view show this much of the world, around its entity: `script::camera` in scenes.
#[derive(Component, Columns, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Camera2D {
    /// Along x.
    pub width: f32,
    /// Along y.
    pub height: f32,
}

impl Default for Camera2D {
    fn default() -> Self {
        Self { width: 800.0, height: 600.0 }
    }
}
