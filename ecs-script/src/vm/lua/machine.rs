//! Lua scripts, on Luau with native code generation.

use super::arrays::Arrays;
use super::columns::LuaColumns;
use super::math;
use super::search::Searcher;
use super::values::{copy_from_lua, requests, shape_to_lua, without_memory_limit};
use super::watchdog::Watchdog;
use crate::call::budget::Budget;
use crate::call::context_cache::{ContextCache, context_bytes};
use crate::call::mistakes::{Failure, MissingName, SilentMistake};
use crate::call::signature::{Call, EntryPoint, EntryPoints, Signature, WATCHED_ROWS, first_columns};
use crate::call::{Exchange, Loaded, Mode, Vm};
use crate::error::{ErrorDetail, ErrorKind, SourceLine};
use crate::host::link::HostLink;
use crate::host::view::ScriptView;
use crate::lang::Lang;
use crate::source::Source;
use crate::text::{clip, split_line_number};
use crate::value::copy_limit::CopyLimit;
use mlua::chunk::{ChunkMode, Compiler};
use mlua::state::{GcIncParams, GcMode};
use mlua::{Function, IntoLua, IntoLuaMulti, Lua, LuaString, MultiValue, Table, Value};
use std::sync::Arc;
use std::time::Instant;

struct LuaVm {
    sandbox: Sandbox,
    /// By [`EntryPoint`].
    entries: [Option<Function>; 3],
    columns: LuaColumns,
    column_bytes: usize,
    /// What the rest of `ctx` takes, at its peak.
    context_bytes: usize,
    cache: ContextCache,
    /// The shapes of `q` and of each `others` query, and the names of the optional components and of the events in `q`,
    /// as Lua values.
    template: Option<(Value, Vec<Value>, Value)>,
    /// With its functions, for each `others` query.
    searchers: Vec<(Arc<Searcher>, Table)>,
    begin: Function,
    arguments: Function,
    stray: Function,
    changed_read: Function,
    /// The heap after the last full collection, or its lowest since.
    kept: usize,
}

/// A state that runs a script's code under the budget.
struct Sandbox {
    lua: Lua,
    /// What `host.luau`, `context.luau` and `math.luau` return.
    host: Table,
    context: Table,
    generator: Table,
    resume: Function,
    enter: Function,
    source: Source,
    budget: Budget,
    watchdog: Arc<Watchdog>,
}

pub(crate) fn load(
    source: &Source,
    budget: Budget,
    watchdog: &Arc<Watchdog>,
    link: &Arc<HostLink>,
    mode: Mode,
) -> Result<Loaded, ErrorDetail> {
    let sandbox = Sandbox::new(source, budget, watchdog, link, mode)?;
    sandbox.run_top_level(mode)?;

    let globals = sandbox.lua.globals();
    let system: Value = globals.raw_get("system")?;
    if system.is_nil() {
        return Err(ErrorDetail::load("the script has no header; declare a global `system = { query = { … } }`"));
    }
    let header = copy_from_lua(&system, &mut CopyLimit::new())?;
    let mut entries = [None, None, None];
    let entry_points = EntryPoints::find(&header, "declare a global", |entry| {
        entries[entry as usize] = globals.raw_get::<Value>(entry.name())?.as_function().cloned();
        Ok(entries[entry as usize].is_some())
    })?;
    let own_seed = sandbox.generator.get::<Option<f64>>("own_seed")?.map(f64::to_bits);
    let vm = LuaVm {
        entries,
        columns: LuaColumns::new(&sandbox.lua, &sandbox.host)?,
        column_bytes: 0,
        context_bytes: 0,
        cache: ContextCache::default(),
        template: None,
        searchers: Vec::new(),
        begin: sandbox.host.get("begin")?,
        arguments: sandbox.host.get("arguments")?,
        stray: sandbox.host.get("stray")?,
        changed_read: sandbox.host.get("changed_read")?,
        kept: 0,
        sandbox,
    };
    Ok(Loaded { vm: Box::new(vm), header, entry_points, own_seed })
}

fn compiler(optimization_level: u8) -> Compiler {
    Compiler::new().set_optimization_level(optimization_level).set_type_info_level(1)
}

/// The compiler of a script and its modules, which must call the host's replacements of built-ins.
fn script_compiler(source: &Source, mode: Mode) -> Compiler {
    let level = match mode {
        Mode::Fast | Mode::Mistakes => 2,
        Mode::Plain => 1,
        // Optimised code calls built-ins directly, past the tracer.
        Mode::Traced(_) => 0,
    };
    let stores = [
        "buffer.writei8",
        "buffer.writeu8",
        "buffer.writei16",
        "buffer.writeu16",
        "buffer.writei32",
        "buffer.writeu32",
    ];
    let checked = stores.into_iter().filter(|_| source.checks_buffers);
    compiler(level).set_disabled_builtins(math::REPLACED.into_iter().chain(checked))
}

/// Compiles a script or a module, or words its syntax error as `path:line: message`.
fn compile(
    lua: &Lua,
    path: &str,
    text: &str,
    globals: Table,
    compiler: Compiler,
) -> mlua::Result<Result<Function, String>> {
    let chunk = lua.load(text).set_name(format!("@{path}")).set_mode(ChunkMode::Text).set_environment(globals);
    match chunk.set_compiler(compiler).into_function() {
        Err(mlua::Error::SyntaxError { message, .. }) => Ok(Err(match after_position(&message, path) {
            Some((line, cause)) => {
                let hint = text.lines().nth(line.saturating_sub(1) as usize).and_then(luau_hint);
                format!("{path}:{line}: syntax error: {cause}{}", hint.map_or(String::new(), |it| format!(" ({it})")))
            }
            None => format!("syntax error: {message}"),
        })),
        compiled => compiled.map(Ok),
    }
}

/// What Lua 5.3 and later have on a line that Luau refuses.
fn luau_hint(line: &str) -> Option<&'static str> {
    let code = line.split("--").next().unwrap_or(line);
    let is_label = code.trim_start().starts_with("::") && code.matches("::").count() > 1;
    if is_label || code.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == "goto") {
        Some("Luau has no `goto`; use `continue` to skip to a loop's next turn")
    } else if code.contains("<const>") || code.contains("<close>") {
        Some("Luau has no `<const>` and no `<close>`")
    } else if code.replace("&&", "").replace("||", "").contains(['&', '|'])
        || code.contains("<<")
        || code.contains(">>")
    {
        Some("Luau has no bit operators; use `bit32`")
    } else {
        None
    }
}

/// The line and the rest of a message that starts with `file:line: `.
fn after_position<'a>(message: &'a str, file: &str) -> Option<(u32, &'a str)> {
    let (line, rest) = split_line_number(message.strip_prefix(file)?.strip_prefix(':')?)?;
    Some((line, rest.strip_prefix(": ")?))
}

/// `load_module(name, from, loaded)` gives a module's path and, unless it is loaded, its top level; or nil and why not.
fn module_loader(lua: &Lua, source: &Source, mode: Mode) -> mlua::Result<Function> {
    let (modules, compiler) = (Arc::clone(&source.modules), script_compiler(source, mode));
    let load = move |lua: &Lua, (name, from, loaded): (LuaString, LuaString, Table)| {
        let path = match modules.resolve(&name.to_string_lossy(), &from.to_string_lossy()) {
            Ok(path) if !loaded.raw_get::<Value>(&*path)?.is_nil() => return path.into_lua_multi(lua),
            Ok(path) => path,
            Err(problem) => return (Value::Nil, problem).into_lua_multi(lua),
        };
        // Luau looks a global up once, when a file is loaded, so each file must have its own.
        let globals = lua.create_table_from([("require", lua.named_registry_value::<Function>("require")?)])?;
        globals.set_metatable(lua.named_registry_value("libraries")?)?;
        globals.set_safeenv(true);
        match compile(lua, &path, &modules.text(&path).unwrap_or_default(), globals, compiler.clone())? {
            Ok(top_level) => (path, top_level).into_lua_multi(lua),
            Err(problem) => (Value::Nil, problem).into_lua_multi(lua),
        }
    };
    lua.create_function(move |lua, arguments| {
        without_memory_limit(lua, |_| {
            load(lua, arguments).or_else(|error| (Value::Nil, error.to_string()).into_lua_multi(lua))
        })
    })
}

const GC_STEP_KIB: i32 = 32;

/// Luau does not collect when an allocation fails, so garbage must not get near the limit. Returns the
/// limit for one call, which is higher by the garbage that was left in a full heap.
fn make_room(lua: &Lua, kept: &mut usize, limit: usize, budget: usize) -> mlua::Result<usize> {
    let used = lua.used_memory();
    *kept = used.min(*kept);
    // A cycle starts within a third of the room, and takes another. Both are percentages of the heap.
    let third = 100.0 * limit.saturating_sub(used) as f64 / used as f64 / 3.0;
    // A quick sweep in long steps frees whole pages, which then fill from end to end, as the cache likes it.
    let (goal, speed) = (100.0 + third.clamp(5.0, 100.0), (20_000.0 / third).clamp(1000.0, 4000.0));
    let steps = GcIncParams::default().goal(goal as i32).step_multiplier(speed as i32).step_size(GC_STEP_KIB);
    lua.gc_set_mode(GcMode::Incremental(steps));
    if used <= limit - budget / 2 {
        return Ok(limit);
    }
    if used - *kept > limit.saturating_sub(*kept) / 2 {
        lua.gc_collect()?;
        *kept = lua.used_memory();
    }
    Ok(limit.saturating_add(lua.used_memory().saturating_sub(*kept)))
}

impl Sandbox {
    fn new(
        source: &Source,
        budget: Budget,
        watchdog: &Arc<Watchdog>,
        link: &Arc<HostLink>,
        mode: Mode,
    ) -> mlua::Result<Self> {
        let lua = Lua::new();
        let printer = Arc::clone(link);
        let emit = lua.create_function(move |_, line: LuaString| {
            printer.print(&line.to_string_lossy());
            Ok(())
        })?;
        let part = |text: &'static str| lua.load(text).set_name("=host").set_compiler(compiler(2));
        let generator: Table = part(include_str!("math.luau")).call(math::natives(&lua)?)?;
        let (reseed, [act, share, check_key]) = (generator.get::<Function>("seed")?, requests(&lua, link)?);
        let natives = (act, share, check_key, module_loader(&lua, source, mode)?, mode == Mode::Plain);
        let context: Table = part(include_str!("context.luau")).call(natives)?;
        let host: Table = part(include_str!("host.luau")).call((emit, &context, &reseed))?;
        if source.checks_buffers {
            host.get::<Function>("check_buffers")?.call::<()>(())?;
        }
        if let Mode::Traced(element) = mode {
            host.get::<Function>("trace")?.call::<()>((element.column + 1, element.row + 1))?;
        }
        reseed.call::<()>(source.seed as i32)?;
        // Freezes the libraries and marks the globals as safe, which Luau's fast paths depend on.
        lua.sandbox(true)?;
        lua.set_named_registry_value("libraries", lua.globals().metatable())?;
        lua.set_named_registry_value("require", context.get::<Function>("require")?)?;
        let (source, watchdog) = (source.clone(), Arc::clone(watchdog));
        let (resume, enter) = (host.get("resume")?, host.get("enter")?);
        Ok(Self { resume, enter, generator, lua, host, context, source, budget, watchdog })
    }

    /// `require` is there only while this runs, so that all the VMs of a script have the same modules.
    fn run_top_level(&self, mode: Mode) -> Result<(), ErrorDetail> {
        let (globals, require) = (self.lua.globals(), Value::Function(self.context.get("require")?));
        let compiler = script_compiler(&self.source, mode);
        let top_level = compile(&self.lua, &self.source.path, &self.source.text, globals.clone(), compiler)?;
        let top_level = top_level.map_err(|message| self.describe_text(&message))?;
        globals.raw_set("require", &require)?;
        self.context.get::<Function>("forget_miss")?.call::<()>(())?;
        self.run(&top_level, MultiValue::new(), self.budget.heap_limit(0)).map_err(|mut error| {
            if let Some(miss) = self.missing_name().filter(|_| error.may_come_from_missing_name(Lang::Lua)) {
                error.message += &format!(" ({})", miss.hint());
            }
            error
        })?;
        if globals.raw_get::<Value>("require")? == require {
            globals.raw_remove("require")?;
        }
        Ok(self.context.get::<Function>("end_top_level")?.call(())?)
    }

    fn missing_name(&self) -> Option<MissingName> {
        let miss = self.context.get::<Function>("miss").ok()?;
        let (key, owner, known): (LuaString, String, Vec<LuaString>) = miss.call(self.lua.globals()).ok()?;
        let known = known.iter().map(|name| clip(&name.to_string_lossy())).collect();
        Some(MissingName::new(&key.to_string_lossy(), owner, known))
    }

    /// The places in the script and its modules, of a stack from the host's `stack_of`.
    fn places(&self, stack: Vec<Table>) -> Vec<SourceLine> {
        let files = self.source.files();
        let place = |level: Table| {
            let (file, line, name): (String, u32, String) =
                (level.get(1).ok()?, level.get(2).ok()?, level.get(3).ok()?);
            files.contains(&file).then(|| SourceLine {
                file,
                line,
                function: Some(name).filter(|name| !name.is_empty()),
            })
        };
        stack.into_iter().filter_map(place).collect()
    }

    /// Runs a function of the script. It gets a coroutine, whose stack outlives an error: that
    /// gives a line even for the errors that skip message handlers, such as running out of memory.
    fn run(&self, function: &Function, arguments: MultiValue, heap_limit: usize) -> Result<(), ErrorDetail> {
        let thread = self.lua.create_thread(self.enter.clone())?;
        // Only the script is limited. The host allocates by the population, and must not fail.
        let resume = || {
            self.lua.set_memory_limit(heap_limit)?;
            let outcome = self.resume.call::<(bool, Value)>((&thread, function, arguments));
            self.lua.set_memory_limit(0)?;
            outcome
        };
        let (outcome, overdue) = (self.watchdog.watch(&self.lua, self.budget.time, resume)).map_err(|error| {
            ErrorDetail::new(ErrorKind::Runtime, format!("cannot start the watchdog thread: {error}"))
        })?;
        let error = match outcome {
            Ok((true, _)) => return Ok(()),
            _ if overdue => self.budget.out_of_time(),
            Ok((false, thrown)) => self.describe(&thrown),
            Err(mlua::Error::MemoryError(_)) => self.budget.out_of_memory(),
            Err(other) => other.into(),
        };
        let mut trace = self.places(self.host.get::<Function>("stack_of")?.call(thread)?);
        // The message may blame a caller, or a module that did not compile.
        if let Some(blamed) = error.trace.first() {
            match trace.iter().position(|place| place.is(blamed)) {
                Some(level) => drop(trace.drain(..level)),
                None => trace.insert(0, blamed.clone()),
            }
        }
        Err(error.at(trace))
    }

    /// Words a thrown value without running any more of the script, so without `__tostring`.
    fn describe(&self, thrown: &Value) -> ErrorDetail {
        let text = match thrown {
            Value::Table(table) => match table.raw_get("message") {
                Ok(message @ Value::String(_)) => return self.describe(&message),
                _ => "threw a table".to_owned(),
            },
            Value::String(text) => clip(&text.to_string_lossy()),
            Value::Integer(number) => format!("threw {number}"),
            Value::Number(number) => format!("threw {number}"),
            other => format!("threw a value of type {}", other.type_name()),
        };
        self.describe_text(&text)
    }

    fn describe_text(&self, text: &str) -> ErrorDetail {
        let files = self.source.files();
        let placed = files
            .iter()
            .find_map(|file| after_position(text, file).map(|(line, rest)| (SourceLine::new(file, line), rest)));
        let (place, rest) = placed.unzip();
        // A position in the host is dropped.
        match rest.or(after_position(text, "host").map(|(_, rest)| rest)).unwrap_or(text) {
            "not enough memory" | "memory allocation error: block too big" => self.budget.out_of_memory(),
            message @ "attempt to modify a readonly table" => {
                let hint = "the libraries and what `ctx` holds cannot be changed; nor can a column be replaced: store \
                            into its elements; only `init` and `frame` may change `ctx.shared`, and `update` may use `ctx.add(name, amount)`";
                ErrorDetail::new(ErrorKind::Runtime, format!("{message} ({hint})")).at(place)
            }
            message @ "attempt to yield across metamethod/C-call boundary" => {
                ErrorDetail::new(ErrorKind::Runtime, format!("{message} (a script cannot yield to the host)")).at(place)
            }
            message => ErrorDetail::new(ErrorKind::Runtime, message).at(place),
        }
    }
}

impl LuaVm {
    fn run(&self, entry: EntryPoint, arguments: MultiValue, heap_limit: usize) -> Result<(), ErrorDetail> {
        self.entries[entry as usize].as_ref().map_or(Ok(()), |it| self.sandbox.run(it, arguments, heap_limit))
    }

    /// The arguments of a call, and its heap limit.
    fn arguments(&mut self, call: &Call) -> mlua::Result<(MultiValue, usize)> {
        let has_q = call.entry == EntryPoint::Update;
        let Sandbox { lua, budget, .. } = &self.sandbox;
        let (shape, names) = self.template.as_ref().filter(|_| has_q).map(|(q, _, names)| (q, names)).unzip();
        let (frame, seed) = (call.frame as f64, call.seed as i32);
        let arguments = self.arguments.call((
            call.dt,
            frame,
            self.cache.new_params(call),
            seed,
            shape,
            names,
            call.absent,
            call.count,
            call.delivery_numbers(1),
        ))?;
        let limit = budget.heap_limit(self.column_bytes + self.context_bytes);
        Ok((arguments, make_room(lua, &mut self.kept, limit, budget.memory)?))
    }
}

impl Vm for LuaVm {
    fn end(&mut self) {
        // SAFETY: the searchers are this VM's, which is not running.
        self.searchers.iter().for_each(|(searcher, _)| unsafe { searcher.show(None, Arrays::default()) });
    }

    fn begin(&mut self, signature: &Signature, view: &Arc<ScriptView>) -> Result<(), Failure> {
        let lua = &self.sandbox.lua;
        let firsts = || first_columns(signature, view).zip(&view.others);
        let (_, shapes, _) = match &self.template {
            Some(template) => template,
            None => {
                let others = firsts().map(|(first, others)| shape_to_lua(lua, &others.query.shape, first));
                let names = [signature.optional.clone(), signature.targeted.clone()].into_lua(lua)?;
                let others = others.collect::<Result<_, _>>()?;
                self.template.insert((shape_to_lua(lua, &signature.shape, 0)?, others, names))
            }
        };
        let (frame, mut queries) = (&view.frame, Vec::new());
        let mut bytes = context_bytes(view);
        for query in self.searchers.len()..view.others.len() {
            self.searchers.push(Searcher::new(lua, query, &self.sandbox.context.get("throwing")?)?);
        }
        for (((first, others), shape), (searcher, searches)) in firsts().zip(shapes).zip(&self.searchers) {
            let (heap, arrays) = self.columns.copy_others(first, others)?;
            bytes += heap;
            // SAFETY: the searcher is this VM's, which is not running.
            unsafe { searcher.show(Some(Arc::clone(view)), arrays) };
            let (name, count) = ((&*others.query.name).into_lua(lua)?, others.entities.len().into_lua(lua)?);
            queries.push([name, count, shape.clone(), searches.into_lua(lua)?]);
        }
        self.context_bytes = self.context_bytes.max(bytes);
        let [input, events] = self.cache.news(view);
        let shared = self.cache.new_shared(signature, view).map(|news| {
            let entries = news.iter().map(|(name, value)| Ok([name.into_lua(lua)?, value.as_deref().into_lua(lua)?]));
            entries.collect::<mlua::Result<Vec<_>>>()
        });
        let queries = Some(queries).filter(|all| !all.is_empty());
        Ok(self.begin.call((
            frame.time,
            input,
            shared.transpose()?,
            events,
            queries,
            view.rows,
            view.rows <= WATCHED_ROWS,
        ))?)
    }

    fn call_setup(&mut self, call: &Call) -> Result<(), Failure> {
        let (arguments, limit) = self.arguments(call)?;
        Ok(self.run(call.entry, arguments, limit)?)
    }

    fn call(&mut self, signature: &Signature, call: &Call, host: &mut dyn Exchange) -> Result<(), Failure> {
        self.column_bytes = self.column_bytes.max(LuaColumns::bytes_for(signature, call.count));
        self.columns.copy_in(signature, call, host)?;
        let (arguments, limit) = self.arguments(call)?;

        let start = Instant::now();
        let outcome = self.run(call.entry, arguments, limit);
        host.ran_for(start.elapsed());
        outcome?;
        self.columns.copy_out(signature, call, host)
    }

    fn column_bytes(&self) -> usize {
        self.column_bytes
    }

    fn blamed(&self) -> Vec<SourceLine> {
        let start = || {
            let info = self.entries[EntryPoint::Update as usize].as_ref()?.info();
            Some(SourceLine::new(&info.short_src?, info.line_defined?.try_into().ok()?))
        };
        let traced = self.sandbox.host.get("traced_stack").map(|stack| self.sandbox.places(stack));
        traced.unwrap_or_else(|_| start().into_iter().collect())
    }

    fn traced_number(&self) -> Option<f64> {
        self.sandbox.host.get("traced_number").ok()
    }

    fn mistakes(&self) -> Vec<SilentMistake> {
        let (key, column): (Option<LuaString>, Option<usize>) = self.stray.call(()).unwrap_or_default();
        let stray = key.map(|key| clip(&key.to_string_lossy())).map(|key| match column {
            Some(column) => SilentMistake::Outside { column: column - 1, key },
            None => SilentMistake::Context(key),
        });
        let changed_read: Option<usize> = self.changed_read.call(()).unwrap_or_default();
        stray.into_iter().chain(changed_read.map(|column| SilentMistake::ReadOnly(column - 1))).collect()
    }

    fn missing_name(&self) -> Option<MissingName> {
        self.sandbox.missing_name()
    }
}

impl From<mlua::Error> for ErrorDetail {
    fn from(error: mlua::Error) -> Self {
        Self::new(ErrorKind::Runtime, error.to_string())
    }
}

impl From<mlua::Error> for Failure {
    fn from(error: mlua::Error) -> Self {
        Self::Error(error.into())
    }
}
