//! How a command fails.

/// An error that ends the command. It is only ever printed.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
