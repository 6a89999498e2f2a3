//! Finds the systems among the symbols.
//!
//! Each has an `ecs::run::..::instantiate<.., BODY, IS_VECTOR>`, where `BODY` is a closure within the
//! user's function. Its vector loops are `<BODY as ecs::run::..<PARAMETERS>>::avx2` and the like.

use crate::binary::Binary;
use crate::options::Level;
use std::collections::HashSet;

pub struct System {
    /// With its module and generic arguments.
    pub path: String,
    /// The addresses of the code that tells where it is defined, the best first.
    pub code: Vec<u64>,
    pub loops: Loops,
}

#[derive(Clone, Copy)]
pub enum Loops {
    MarkedScalar,
    /// It has no vector loop, whatever its body.
    OneAtATime,
    /// The address of a function whose outermost loop visits the entities.
    Rows(u64),
    /// The address of a function with loops of any shape, as for `per_chunk`.
    Chunks(u64),
}

/// Of those with a symbol among `only`, if that is given.
pub fn find(binary: &Binary, only: Option<&HashSet<String>>, level: Level) -> Vec<System> {
    let system = |(symbol, &instantiate): (&String, &u64)| {
        let (_, arguments) = symbol.strip_prefix("ecs::run::")?.split_once("::instantiate<")?;
        let [.., body, is_vector] = split_arguments(arguments)[..] else { return None };
        let (path, _) = body.rsplit_once("::{closure#")?;
        let (prefix, suffix) = (format!("<{body} as ecs::run::"), format!(">::{}", level.kernel()));
        let methods = binary.functions.range(prefix.clone()..).take_while(|(name, _)| name.starts_with(&prefix));
        let loops = match (is_vector, methods.clone().find(|(name, _)| name.ends_with(&suffix))) {
            ("false", _) => Loops::MarkedScalar,
            ("true", None) => Loops::OneAtATime,
            ("true", Some((name, &kernel))) if visits_rows(&name[prefix.len()..]) => Loops::Rows(kernel),
            ("true", Some((_, &kernel))) => Loops::Chunks(kernel),
            _ => return None,
        };
        let code = binary.functions.get(path).into_iter().chain(methods.map(|(_, address)| address));
        Some(System { path: path.into(), code: code.copied().chain([instantiate]).collect(), loops })
    };
    binary
        .functions
        .iter()
        .filter(|(symbol, _)| only.is_none_or(|only| only.contains(*symbol)))
        .filter_map(system)
        .collect()
}

fn visits_rows(kernel: &str) -> bool {
    let is_slice = |parameter: &&str| {
        ["&[", "&mut ["].iter().any(|start| parameter.trim_start_matches("core::option::Option<").starts_with(start))
    };
    kernel.split_once("::EcsKernels<").is_some_and(|(_, parameters)| !split_arguments(parameters).iter().any(is_slice))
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
