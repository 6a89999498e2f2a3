//! The files that a script requires or imports.

use super::file::{SourceFile, is_inside, normalize};
use crate::lang::Lang;
use crate::lock::lock;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// With the paths that were tried in vain.
const MAX_FILES: usize = 1024;

/// The modules of one version of a script. Each is read once, so that all its VMs get the same text.
pub(crate) struct Modules {
    root: PathBuf,
    lang: Lang,
    /// Every path tried, with whether there was something.
    files: Mutex<BTreeMap<String, (SourceFile, bool)>>,
}

impl Modules {
    pub fn new(root: &Path, lang: Lang) -> Self {
        Self { root: root.to_owned(), lang, files: Mutex::default() }
    }

    /// The path of the module that the file `from` calls `name`.
    pub fn resolve(&self, name: &str, from: &str) -> Result<String, String> {
        let beside = format!("{}/{name}", from.rsplit_once('/').map_or(".", |(folder, _)| folder));
        let mut stems = match name.split(['/', '\\']).next() {
            Some("." | "..") => vec![normalize(&beside)],
            _ => vec![normalize(name), normalize(&beside)],
        };
        if !is_inside(&stems[0]) {
            return Err(format!("the module {name:?} must stay inside the script root {}", self.root.display()));
        }
        stems.dedup();
        let extensions = if self.lang == Lang::Lua { [".lua", ".luau"] } else { [".js", ".mjs"] };
        let has_extension = extensions.iter().any(|extension| name.to_lowercase().ends_with(extension));
        let extensions: &[&str] = if has_extension { &[""] } else { &extensions };
        let paths = stems.iter().flat_map(|stem| extensions.iter().map(move |extension| format!("{stem}{extension}")));

        let mut files = lock(&self.files);
        for path in paths.clone() {
            if files.len() >= MAX_FILES && !files.contains_key(&path) {
                return Err(format!("a script may look for at most {MAX_FILES} module files"));
            }
            let open = || (SourceFile::open(&self.root, &path), self.root.join(&path).exists());
            match files.entry(path.clone()).or_insert_with(open) {
                (SourceFile { text: Err(error), .. }, true) => return Err(format!("{path}: {}", error.message)),
                (SourceFile { text: Ok(_), .. }, _) => return Ok(path),
                _ => {}
            }
        }
        let dots = if name.trim_start_matches(['.', '/']).contains('.') && !has_extension {
            "; part folders with `/`"
        } else {
            ""
        };
        Err(format!(
            "there is no module {name:?}: tried {} under {}{dots}",
            Vec::from_iter(paths).join(", "),
            self.root.display()
        ))
    }

    /// The text at a path from [`resolve`](Self::resolve).
    pub fn text(&self, path: &str) -> Option<String> {
        lock(&self.files).get(path)?.0.text.clone().ok()
    }

    pub fn paths(&self) -> Vec<String> {
        lock(&self.files).iter().filter(|(_, (file, _))| file.text.is_ok()).map(|(path, _)| path.clone()).collect()
    }

    pub fn any(&self, is_it: impl Fn(&str) -> bool) -> bool {
        lock(&self.files).values().any(|(file, _)| file.text.as_ref().is_ok_and(|text| is_it(text)))
    }

    /// The files whose change calls for a reload.
    pub fn watched(&self) -> Vec<SourceFile> {
        lock(&self.files).values().map(|(file, _)| file.clone()).collect()
    }
}
