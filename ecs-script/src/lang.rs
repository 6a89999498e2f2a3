//! The scripting languages.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::Path;

/// The language of a script: `"js"` or `"lua"` in a scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Lang {
    /// JavaScript, run by QuickJS.
    Js,
    /// Lua, in the Luau dialect.
    Lua,
}

impl Lang {
    /// Lua for `.lua` and `.luau` files, JavaScript for all others.
    pub fn from_path(path: impl AsRef<Path>) -> Self {
        let extension = path.as_ref().extension().unwrap_or_default();
        let is_lua = ["lua", "luau"].iter().any(|lua| extension.eq_ignore_ascii_case(lua));
        if is_lua { Self::Lua } else { Self::Js }
    }

    /// Whether this build has the language's cargo feature on.
    pub fn is_available(self) -> bool {
        match self {
            Self::Js => cfg!(feature = "js"),
            Self::Lua => cfg!(feature = "lua"),
        }
    }

    /// The index of an array's first item.
    pub(crate) fn first_index(self) -> usize {
        usize::from(self == Self::Lua)
    }
}

/// The name in scenes, which is also the name of the cargo feature.
impl fmt::Display for Lang {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Js => "js",
            Self::Lua => "lua",
        })
    }
}
