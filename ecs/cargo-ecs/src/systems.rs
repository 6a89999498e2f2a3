//! Finds the systems among the symbols.
//!
//! Each has an `ecs::run::..::instantiate<.., BODY, IS_VECTOR>`, where `BODY` is a closure within the
//! user's function. It refers to the loops, of which the vector ones are `<BODY as ecs::run::..<PARAMETERS>>::avx2` and the like.

use crate::ir::debug::Frame;
use crate::ir::program::{Definition, Program};
use crate::options::Level;

pub struct System<'a> {
    /// With its module and generic arguments.
    pub path: String,
    /// The library's functions that were made for its body. `instantiate` comes first.
    pub code: Vec<Definition<'a>>,
    /// The user's function, which makes the system.
    pub constructor: Option<Definition<'a>>,
    pub loops: Loops<'a>,
    pub is_near: bool,
}

#[derive(Clone, Copy)]
pub enum Loops<'a> {
    MarkedScalar,
    /// It has no vector loop, whatever its body.
    OneAtATime,
    Kernel(Definition<'a>, Shape),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// The outermost loop visits the entities.
    Rows,
    /// The loops are the body's own, as for `per_chunk`.
    Chunks,
    /// The loop that calls the body is one of several.
    Pairs,
}

impl<'a> System<'a> {
    /// `None` unless the definition is an `instantiate` of a system that loops over entities.
    pub fn of(program: &Program<'a>, instantiate: Definition<'a>, level: Level) -> Option<Self> {
        let name = instantiate.symbol.contains("instantiate").then(|| instantiate.name())?;
        let (kind, arguments) = name.strip_prefix("ecs::run::")?.split_once("::instantiate<")?;
        let [.., body, is_vector] = split_arguments(arguments)[..] else { return None };
        let (path, _) = body.rsplit_once("::{closure#")?;
        if !name.ends_with('>') || !instantiate.is_function() {
            return None;
        }
        // LLVM 21 merges the loops of two systems with the same code, so a loop may bear another body's name.
        let is_loop = |name: String| name.contains(body) || name.contains(" as ecs::run::") && name.contains("::Ecs");
        let mut code = program.reach([instantiate], |other| !other.is_function() || is_loop(other.name()));
        code.retain(Definition::is_function);
        let method = |method: &str| {
            let mut names = code.iter().map(|function| (*function, function.name()));
            names.find(|(_, name)| name.contains(" as ecs::run::") && name.ends_with(&format!(">::{method}")))
        };
        let loops = match (is_vector, method(level.kernel())) {
            // A system with an `On` is called for each event, and has only the loop over listed rows.
            ("false", _) if kind == "rows" && method("plain_spans").is_none() => return None,
            ("false", _) => Loops::MarkedScalar,
            ("true", None) => Loops::OneAtATime,
            ("true", Some((kernel, _))) if kind != "rows" => Loops::Kernel(kernel, Shape::Pairs),
            ("true", Some((kernel, name))) if takes_slices(&name) => Loops::Kernel(kernel, Shape::Chunks),
            ("true", Some((kernel, _))) => Loops::Kernel(kernel, Shape::Rows),
            _ => return None,
        };
        Some(Self { path: path.into(), code, constructor: program.named(path), loops, is_near: kind == "near" })
    }

    pub fn is_in_body(&self, frames: &[Frame]) -> bool {
        frames.iter().any(|frame| frame.function.strip_prefix(&self.path).is_some_and(|rest| rest.starts_with("::{")))
    }
}

fn takes_slices(kernel: &str) -> bool {
    let is_slice = |parameter: &&str| {
        ["&[", "&mut ["].iter().any(|start| parameter.trim_start_matches("core::option::Option<").starts_with(start))
    };
    kernel.split_once("::EcsKernels<").is_some_and(|(_, parameters)| split_arguments(parameters).iter().any(is_slice))
}

/// The generic arguments up to the `>` that closes them.
pub fn split_arguments(text: &str) -> Vec<&str> {
    let (mut arguments, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, letter) in text.char_indices() {
        match letter {
            '<' | '(' | '[' | '{' => depth += 1,
            '>' if text[..at].ends_with('-') => {}
            ',' | '>' if depth == 0 => {
                arguments.push(text[start..at].trim());
                start = at + 1;
                if letter == '>' {
                    break;
                }
            }
            '>' | ')' | ']' | '}' => depth -= 1,
            _ => {}
        }
    }
    arguments
}

/// A path without its modules, such as `Ship::steer` or `fade<Colour>`.
pub fn short_name(path: &str) -> String {
    let mut name = String::new();
    for piece in path.split_inclusive("::") {
        let stem = piece.strip_suffix("::").filter(|stem| !stem.ends_with('>'));
        name +=
            stem.map_or(piece, |stem| stem.trim_end_matches(|letter: char| letter.is_alphanumeric() || letter == '_'));
    }
    match name.strip_prefix('<').map(split_arguments).as_deref() {
        Some([owner]) if !owner.contains(" as ") => format!("{owner}{}", &name[owner.len() + 2..]),
        _ => name,
    }
}

/// The function's own name, such as `steer`.
pub fn identifier(path: &str) -> String {
    let mut depth = 0;
    let outside = |&letter: &char| {
        depth += i32::from(letter == '<') - i32::from(letter == '>');
        depth == 0 && letter != '>'
    };
    let bare: String = path.replace("->", "").chars().filter(outside).collect();
    bare.rsplit("::").find(|part| !part.is_empty()).unwrap_or_default().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_lose_their_modules_and_keep_their_types() {
        let names = |path| (short_name(path), identifier(path));
        assert_eq!(names("game::ships::orbit"), ("orbit".into(), "orbit".into()));
        assert_eq!(names("game::fade<game::Colour, 3>"), ("fade<Colour, 3>".into(), "fade".into()));
        assert_eq!(names("<game::Ship<a::B>>::steer"), ("Ship<B>::steer".into(), "steer".into()));
        assert_eq!(names("game::each<fn(u8) -> a::B>"), ("each<fn(u8) -> B>".into(), "each".into()));
    }

    #[test]
    fn arguments_are_split_only_at_the_top() {
        assert_eq!(
            split_arguments("(A, B), fn(u8) -> C<D, E>, true>::rest, F"),
            ["(A, B)", "fn(u8) -> C<D, E>", "true"]
        );
    }
}
