//! What a script asks of the program that runs it.

/// What a script has asked of the game, which alone can write a file or replace the world.
/// [`take_requests`](crate::Scripts::take_requests) gives them.
///
/// The name of a save has 1 to 64 letters, digits, `-` and `_`, so it is safe in a file's name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ScriptRequest {
    /// `ctx.save(name)`: to save the game as it is after this tick.
    Save(String),
    /// `ctx.load(name)`: to go on from that save.
    Load(String),
}

pub(crate) fn check_save_name(name: String) -> Result<String, String> {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '-' | '_');
    match (1..=64).contains(&name.len()) && name.chars().all(is_allowed) {
        true => Ok(name),
        false => Err(format!("a save's name has 1 to 64 letters, digits, `-` and `_`, but this is {name:?}")),
    }
}
