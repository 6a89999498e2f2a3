//! What `ecs-script play` draws, and from where.

use ecs::Component;
use ecs_macros::Columns;
use serde::{Deserialize, Serialize};

/// How an entity is drawn: `script::shape` in scenes, where each field may be left out.
#[derive(Component, Columns, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Shape2D {
    /// Scripts do not see this one.
    #[columns(skip)]
    pub kind: ShapeKind,
    /// The width in the world's units, before the transform's scale.
    pub size: f32,
    /// The fill.
    #[serde(alias = "colour")]
    pub color: ShapeColor,
}

impl Default for Shape2D {
    fn default() -> Self {
        Self { kind: ShapeKind::Circle, size: 8.0, color: ShapeColor { r: 255, g: 255, b: 255, a: 255 } }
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
}

/// The colour of a [`Shape2D`]: `"#rrggbb"` or `"#rrggbbaa"` in scenes.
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
