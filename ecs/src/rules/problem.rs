//! Messages, put together where `format!` cannot run.

/// Longer messages are cut short.
const MAX_MESSAGE: usize = 1024;

/// A template, and the words that `{0}`, `{1}` and so on stand for.
#[derive(Clone, Copy)]
pub(crate) struct Problem {
    template: &'static str,
    words: [&'static str; 4],
}

/// What is wrong, what to do about it, and the words for both.
macro_rules! problem {
    ($what:expr, $help:expr $(, $word:expr)*) => {
        $crate::rules::problem::Problem::new(concat!($what, "\nhelp: ", $help), &[$($word),*])
    };
}
pub(crate) use problem;

impl Problem {
    pub(crate) const fn new(template: &'static str, given: &[&'static str]) -> Self {
        let mut words = [""; 4];
        each!(at, word in given => { words[at] = word });
        Self { template, words }
    }
}

/// Stops the compilation, if there is a problem.
#[track_caller]
pub(crate) const fn raise(problem: Option<Problem>) {
    let Some(Problem { template, words }) = problem else { return };
    let (mut message, mut len) = ([0; MAX_MESSAGE], 0);
    let mut rest = template.as_bytes();
    loop {
        let piece;
        (piece, rest) = match rest {
            [] => break,
            [b'{', digit @ b'0'..=b'3', b'}', rest @ ..] => (words[(*digit - b'0') as usize].as_bytes(), rest),
            _ => rest.split_at(1),
        };
        each!(byte in piece => {
            if len < MAX_MESSAGE {
                message[len] = *byte;
                len += 1;
            }
        });
    }
    // A cut may have split a character.
    loop {
        match str::from_utf8(message.split_at(len).0) {
            Ok(message) => panic!("{}", message),
            Err(error) => len = error.valid_up_to(),
        }
    }
}
