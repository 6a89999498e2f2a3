//! All the components and events that scripts can name.

use super::exposed::Exposed;
use crate::text::unknown;
use ecs::ComponentType;

pub(crate) struct Catalog {
    /// Those from Rust, and then the declared ones.
    pub components: Vec<Exposed>,
    from_rust: usize,
}

impl Catalog {
    pub fn new(from_rust: Vec<Exposed>) -> Self {
        Self { from_rust: from_rust.len(), components: from_rust }
    }

    /// The same components from Rust, with other declared types.
    pub fn with_declared(&self, types: impl Iterator<Item = ComponentType>) -> Self {
        let from_rust = self.components[..self.from_rust].iter().cloned();
        Self { components: from_rust.chain(types.map(Exposed::declared)).collect(), from_rust: self.from_rust }
    }

    /// Each of these may be a component or an event.
    pub fn declared(&self) -> impl Iterator<Item = ComponentType> {
        self.components[self.from_rust..].iter().map(|exposed| exposed.component)
    }

    /// The type of an event that a script names.
    pub fn event(&self, name: &str) -> Result<ComponentType, String> {
        self.declared().find(|declared| declared.name() == name).ok_or_else(|| {
            let names = Vec::from_iter(self.components[self.from_rust..].iter().map(|exposed| &exposed.name));
            format!("{} (a scene declares events under \"types\")", unknown("event", name, &names))
        })
    }

    /// The position in `components` of one that a script names.
    pub fn position(&self, name: &str) -> Result<usize, String> {
        let mut found = (0..self.components.len()).filter(|&at| self.components[at].name == name);
        match (found.next(), found.next()) {
            (Some(at), None) => Ok(at),
            (Some(built_in), Some(declared)) if self.components[built_in].gives_way => Ok(declared),
            (Some(_), Some(_)) => Err(format!("the game exposes `{name}` and a scene declares it too; rename one")),
            (None, _) => Err(unknown("component", name, &Vec::from_iter(self.components.iter().map(|it| &it.name)))),
        }
    }

    pub fn find_all(&self, names: &[String]) -> Result<Vec<Exposed>, String> {
        names.iter().map(|name| Ok(self.components[self.position(name)?].clone())).collect()
    }
}
