//! All the components and events that scripts can name.

use super::exposed::Exposed;
use crate::declared::types::ScriptTypes;
use crate::text::unknown;

pub(crate) struct Catalog {
    /// Those from Rust, and then the declared ones.
    pub components: Vec<Exposed>,
    from_rust: usize,
    pub types: ScriptTypes,
}

impl Catalog {
    pub fn new(components: Vec<Exposed>) -> Self {
        Self { from_rust: components.len(), components, types: ScriptTypes::default() }
    }

    /// The same components from Rust, with other declared types.
    pub fn with_types(&self, types: ScriptTypes) -> Self {
        let from_rust = self.components[..self.from_rust].iter().cloned();
        let components = from_rust.chain(types.iter().map(|declaration| declaration.expose())).collect();
        Self { components, from_rust: self.from_rust, types }
    }

    pub fn position(&self, name: &str) -> Result<usize, String> {
        let mut found = (0..self.components.len()).filter(|&at| self.components[at].name == name);
        match (found.next(), found.next()) {
            (Some(at), None) => Ok(at),
            (Some(_), Some(_)) => Err(format!("the game exposes `{name}` and a scene declares it too; rename one")),
            (None, _) => Err(unknown("component", name, &Vec::from_iter(self.components.iter().map(|it| &it.name)))),
        }
    }

    pub fn find_all(&self, names: &[String]) -> Result<Vec<Exposed>, String> {
        names.iter().map(|name| Ok(self.components[self.position(name)?].clone())).collect()
    }
}
