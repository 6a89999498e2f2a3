//! Runs a JavaScript file's top level: as a module if it has `import` or `export`, and otherwise as a classic script.

use super::eval::eval;
use crate::source::Source;
use crate::source::modules::Modules;
use rquickjs::loader::{ImportAttributes, Loader, Resolver};
use rquickjs::{Ctx, Exception, Module, Object, Promise, Runtime, Value, qjs};
use std::ffi::CString;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A top-level `const` is no property of the global object, and a module need not export it, so only code in its
/// scope can reach it.
const ENTRY_POINTS: &str = "({ system: typeof system === 'undefined' ? undefined : system, \
                            update: () => typeof update === 'undefined' ? undefined : update, \
                            init: () => typeof init === 'undefined' ? undefined : init, \
                            frame: () => typeof frame === 'undefined' ? undefined : frame })";

/// Finds a script's imports.
#[derive(Clone)]
pub(super) struct Imports {
    modules: Arc<Modules>,
    is_closed: Arc<AtomicBool>,
}

impl Imports {
    pub fn install(runtime: &Runtime, modules: &Arc<Modules>) -> Self {
        let imports = Self { modules: Arc::clone(modules), is_closed: Arc::default() };
        runtime.set_loader(imports.clone(), imports.clone());
        imports
    }

    /// The top level has ended. A later `import()` would load a module in some of a script's VMs only.
    pub fn close(&self) {
        self.is_closed.store(true, Relaxed);
    }
}

impl Resolver for Imports {
    fn resolve<'js>(
        &mut self,
        ctx: &Ctx<'js>,
        base: &str,
        name: &str,
        _: Option<ImportAttributes<'js>>,
    ) -> rquickjs::Result<String> {
        let path = match self.is_closed.load(Relaxed) {
            true => Err("`import` works only at the top level of a file".to_owned()),
            false => self.modules.resolve(name, base),
        };
        path.map_err(|problem| Exception::throw_message(ctx, &problem))
    }
}

impl Loader for Imports {
    fn load<'js>(
        &mut self,
        ctx: &Ctx<'js>,
        path: &str,
        _: Option<ImportAttributes<'js>>,
    ) -> rquickjs::Result<Module<'js>> {
        Module::declare(ctx.clone(), path, self.modules.text(path).unwrap_or_default())
    }
}

/// A top level that has been started. Its jobs have to run before it is finished.
pub(super) enum TopLevel<'js> {
    Classic,
    Module(Object<'js>, Promise<'js>),
}

impl<'js> TopLevel<'js> {
    pub fn start(ctx: &Ctx<'js>, source: &Source) -> rquickjs::Result<Self> {
        let Source { path, text, .. } = source;
        if !(text.contains("import") || text.contains("export")) || is_classic(ctx, text)? {
            return eval::<()>(ctx, path, text, false).map(|()| Self::Classic);
        }
        let text = format!("{text}\n;export const $entry = () => {ENTRY_POINTS};");
        let (module, done) = Module::declare(ctx.clone(), &**path, text)?.eval()?;
        Ok(Self::Module(module.namespace()?, done))
    }

    /// An object with `system`, and for each entry point a function that gives it.
    pub fn finish(self, ctx: &Ctx<'js>) -> rquickjs::Result<Object<'js>> {
        let Self::Module(exports, done) = self else { return eval(ctx, "<host>", ENTRY_POINTS, true) };
        done.result::<()>().unwrap_or_else(|| Err(Exception::throw_message(ctx, "the top level waits for ever")))?;
        exports.get::<_, rquickjs::Function>("$entry")?.call(())
    }
}

/// Whether the text compiles as a classic script, in which `import` and `export` are no statements.
fn is_classic(ctx: &Ctx<'_>, text: &str) -> rquickjs::Result<bool> {
    let (code, flags) = (CString::new(text)?, qjs::JS_EVAL_TYPE_GLOBAL | qjs::JS_EVAL_FLAG_COMPILE_ONLY);
    // SAFETY: both texts end in NUL, the length is that of the first, and the result is ours to free.
    let compiled = unsafe {
        let raw = qjs::JS_Eval(ctx.as_raw().as_ptr(), code.as_ptr(), text.len() as _, c"<host>".as_ptr(), flags as _);
        (!qjs::JS_IsException(raw)).then(|| Value::from_raw(ctx.clone(), raw))
    };
    if compiled.is_none() {
        ctx.catch();
    }
    Ok(compiled.is_some())
}
