//! Lua scripts, on Luau with native code generation.

use super::lua_columns::LuaColumns;
use super::lua_search::Searcher;
use super::lua_values::{act, literal, shape_to_lua};
use super::{Budget, Call, Exchange, Failure, Miss, Mode, Shown, Signature, Slip, Source, Vm};
use super::{asks_for_frame, clip, first_columns, split_line_number};
use crate::Lang;
use crate::advice::luau_hint;
use crate::error::{ErrorKind, Fault, Place};
use crate::literal::{Allowance, Literal};
use crate::port::{Port, Scenery};
use mlua::chunk::{ChunkMode, Compiler};
use mlua::state::{GcIncParams, GcMode};
use mlua::{Function, IntoLua, IntoLuaMulti, Lua, LuaString, MultiValue, Table, Value};
use std::sync::Arc;
use std::time::Instant;

struct LuaVm {
    sandbox: Sandbox,
    update: Option<Function>,
    frame: Option<Function>,
    columns: LuaColumns,
    column_bytes: usize,
    /// What the rest of `ctx` takes, at its peak.
    context_bytes: usize,
    shown: Shown,
    /// The shapes of `q` and of each `others` query, and the names of the optional components, as Lua values.
    template: Option<(Value, Vec<Value>, Value)>,
    /// With its functions, for each `others` query.
    searchers: Vec<(Arc<Searcher>, Table)>,
    begin: Function,
    arguments: Function,
    slip: Function,
    /// The heap after the last full collection, or its lowest since.
    kept: usize,
}

/// A state that runs a script's code under the budget.
struct Sandbox {
    lua: Lua,
    /// What `lua_host.luau` and `lua_context.luau` return.
    host: Table,
    context: Table,
    resume: Function,
    source: Source,
    budget: Arc<Budget>,
    port: Arc<Port>,
}

pub(super) fn load(
    source: &Source,
    budget: &Arc<Budget>,
    port: &Arc<Port>,
    mode: Mode,
) -> Result<(Box<dyn Vm>, Literal), Fault> {
    let sandbox = Sandbox::new(source, budget, port, mode)?;
    sandbox.run_top_level(mode)?;

    let globals = sandbox.lua.globals();
    let system: Value = globals.raw_get("system")?;
    if system.is_nil() {
        return Err(Fault::load("the script has no header; declare a global `system = { query = { … } }`"));
    }
    let header = literal(&system, &mut Allowance::new())?;
    let function = |name: &str| globals.raw_get::<Value>(name).map(|value| value.as_function().cloned());
    let (update, frame) = (function("update")?, function("frame")?);
    if asks_for_frame(&header) && frame.is_none() {
        return Err(Fault::load("the header asks for `frame`; declare a global `function frame(ctx)`"));
    }
    if !asks_for_frame(&header) && update.is_none() {
        return Err(Fault::load("the script has no `update`; declare a global `function update(ctx, q)`"));
    }
    let vm = LuaVm {
        update,
        frame,
        columns: LuaColumns::new(&sandbox.lua, &sandbox.host)?,
        column_bytes: 0,
        context_bytes: 0,
        shown: Shown::default(),
        template: None,
        searchers: Vec::new(),
        begin: sandbox.host.get("begin")?,
        arguments: sandbox.host.get("arguments")?,
        slip: sandbox.host.get("slip")?,
        kept: 0,
        sandbox,
    };
    Ok((Box::new(vm), header))
}

fn compiler(optimization_level: u8) -> Compiler {
    let compiler = Compiler::new().set_optimization_level(optimization_level).set_type_info_level(1);
    // The host has its own.
    compiler.set_disabled_builtins(["math.lerp", "vector.lerp"])
}

/// Compiles a script or a module, or words its syntax error as `path:line: message`.
fn compile(lua: &Lua, path: &str, text: &str, globals: Table, mode: Mode) -> mlua::Result<Result<Function, String>> {
    let level = match mode {
        Mode::Fast | Mode::Slips => 2,
        Mode::Plain => 1,
        // Optimised code calls built-ins directly, past the tracer.
        Mode::Traced(_) => 0,
    };
    let chunk = lua.load(text).set_name(format!("@{path}")).set_mode(ChunkMode::Text).set_environment(globals);
    match chunk.set_compiler(compiler(level)).into_function() {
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

/// The line and the rest of a message that starts with `file:line: `.
fn after_position<'a>(message: &'a str, file: &str) -> Option<(u32, &'a str)> {
    let (line, rest) = split_line_number(message.strip_prefix(file)?.strip_prefix(':')?)?;
    Some((line, rest.strip_prefix(": ")?))
}

/// `load_module(name, from, loaded)` gives a module's path and, unless it is loaded, its top level; or nil and why not.
fn module_loader(lua: &Lua, source: &Source, mode: Mode) -> mlua::Result<Function> {
    let modules = Arc::clone(&source.modules);
    lua.create_function(move |lua, (name, from, loaded): (LuaString, LuaString, Table)| {
        let path = match modules.resolve(&name.to_string_lossy(), &from.to_string_lossy()) {
            Ok(path) if !loaded.raw_get::<Value>(&*path)?.is_nil() => return path.into_lua_multi(lua),
            Ok(path) => path,
            Err(problem) => return (Value::Nil, problem).into_lua_multi(lua),
        };
        // Luau looks a global up once, when a file is loaded, so each file must have its own.
        let globals = lua.create_table_from([("require", lua.named_registry_value::<Function>("require")?)])?;
        globals.set_metatable(lua.named_registry_value("libraries")?)?;
        globals.set_safeenv(true);
        match compile(lua, &path, &modules.text(&path).unwrap_or_default(), globals, mode)? {
            Ok(top_level) => (path, top_level).into_lua_multi(lua),
            Err(problem) => (Value::Nil, problem).into_lua_multi(lua),
        }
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
    fn new(source: &Source, budget: &Arc<Budget>, port: &Arc<Port>, mode: Mode) -> mlua::Result<Self> {
        let lua = Lua::new();
        let printer = Arc::clone(port);
        let emit = lua.create_function(move |_, line: LuaString| {
            printer.print(&line.to_string_lossy());
            Ok(())
        })?;
        let part = |text: &'static str| lua.load(text).set_name("=host").set_compiler(compiler(2));
        let natives = (act(&lua, port)?, module_loader(&lua, source, mode)?);
        let context: Table = part(include_str!("lua_context.luau")).call(natives)?;
        let host: Table = part(include_str!("lua_host.luau")).call((emit, &context))?;
        if let Mode::Traced(cell) = mode {
            host.get::<Function>("trace")?.call::<()>((cell.column + 1, cell.row + 1))?;
        }
        host.get::<Function>("seed")?.call::<()>(source.seed as i32)?;
        // Freezes the libraries and marks the globals as safe, which Luau's fast paths depend on.
        lua.sandbox(true)?;
        lua.set_named_registry_value("libraries", lua.globals().metatable())?;
        lua.set_named_registry_value("require", context.get::<Function>("require")?)?;
        let (source, budget, port) = (source.clone(), Arc::clone(budget), Arc::clone(port));
        Ok(Self { resume: host.get("resume")?, lua, host, context, source, budget, port })
    }

    /// `require` is there only while this runs, so that all the VMs of a script have the same modules.
    fn run_top_level(&self, mode: Mode) -> Result<(), Fault> {
        let (globals, require) = (self.lua.globals(), Value::Function(self.context.get("require")?));
        let top_level = compile(&self.lua, &self.source.path, &self.source.text, globals.clone(), mode)?;
        let top_level = top_level.map_err(|message| self.describe_text(&message))?;
        globals.raw_set("require", &require)?;
        self.context.get::<Function>("forget_miss")?.call::<()>(())?;
        self.run(&top_level, MultiValue::new(), self.budget.heap_limit(0)).map_err(|mut fault| {
            if let Some(miss) = self.miss().filter(|_| fault.may_follow_a_miss(Lang::Lua)) {
                fault.message += &format!(" ({})", miss.hint());
            }
            fault
        })?;
        if globals.raw_get::<Value>("require")? == require {
            globals.raw_remove("require")?;
        }
        Ok(self.context.get::<Function>("end_top_level")?.call(())?)
    }

    fn miss(&self) -> Option<Miss> {
        let miss = self.context.get::<Function>("miss").ok()?;
        let (key, owner, known): (LuaString, String, Vec<LuaString>) = miss.call(self.lua.globals()).ok()?;
        let known = known.iter().map(|name| clip(&name.to_string_lossy())).collect();
        Some(Miss::new(&key.to_string_lossy(), owner, known))
    }

    /// The places in the script and its modules, of a stack from the host's `stack_of`.
    fn places(&self, stack: Vec<Table>) -> Vec<Place> {
        let files = self.source.files();
        let place = |level: Table| {
            let (file, line, name): (String, u32, String) =
                (level.get(1).ok()?, level.get(2).ok()?, level.get(3).ok()?);
            files.contains(&file).then(|| Place { file, line, function: Some(name).filter(|name| !name.is_empty()) })
        };
        stack.into_iter().filter_map(place).collect()
    }

    /// Runs a function of the script. It gets a coroutine, whose stack outlives an error: that
    /// gives a line even for the errors that skip message handlers, such as running out of memory.
    fn run(&self, function: &Function, arguments: MultiValue, heap_limit: usize) -> Result<(), Fault> {
        let thread = self.lua.create_thread(function.clone())?;
        // Only the script is limited. The host allocates by the population, and must not fail.
        let resume = || {
            self.lua.set_memory_limit(heap_limit)?;
            let outcome = self.resume.call::<(bool, Value)>((&thread, arguments));
            self.lua.set_memory_limit(0)?;
            outcome
        };
        let (outcome, overdue) = (self.budget.watchdog.watch(&self.lua, self.budget.time, resume))
            .map_err(|error| Fault::new(ErrorKind::Runtime, format!("cannot start the watchdog thread: {error}")))?;
        let fault = match outcome {
            Ok((true, _)) if thread.is_finished() => return Ok(()),
            _ if overdue => self.budget.out_of_time(),
            Ok((true, _)) => Fault::new(ErrorKind::Runtime, "a script cannot yield to the host"),
            Ok((false, thrown)) => self.describe(&thrown),
            Err(mlua::Error::MemoryError(_)) => self.budget.out_of_memory(),
            Err(other) => other.into(),
        };
        let mut trace = self.places(self.host.get::<Function>("stack_of")?.call(thread)?);
        // The message may blame a caller, or a module that did not compile.
        if let Some(blamed) = fault.trace.first() {
            match trace.iter().position(|place| place.is(blamed)) {
                Some(level) => drop(trace.drain(..level)),
                None => trace.insert(0, blamed.clone()),
            }
        }
        Err(fault.at(trace))
    }

    /// Words a thrown value without running any more of the script, so without `__tostring`.
    fn describe(&self, thrown: &Value) -> Fault {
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

    fn describe_text(&self, text: &str) -> Fault {
        let files = self.source.files();
        let placed =
            files.iter().find_map(|file| after_position(text, file).map(|(line, rest)| (Place::new(file, line), rest)));
        let (place, rest) = placed.unzip();
        // A position in the host is dropped.
        match rest.or(after_position(text, "host").map(|(_, rest)| rest)).unwrap_or(text) {
            "not enough memory" | "memory allocation error: block too big" => self.budget.out_of_memory(),
            message @ "attempt to modify a readonly table" => {
                let hint = "the libraries and what `ctx` holds cannot be changed; nor can a column be replaced: store \
                            into its elements";
                Fault::new(ErrorKind::Runtime, format!("{message} ({hint})")).at(place)
            }
            message => Fault::new(ErrorKind::Runtime, message).at(place),
        }
    }
}

impl LuaVm {
    /// The arguments of a call, and its heap limit.
    fn arguments(&mut self, call: &Call, has_q: bool) -> mlua::Result<(MultiValue, usize)> {
        let Sandbox { lua, budget, .. } = &self.sandbox;
        let (shape, optional) = self.template.as_ref().filter(|_| has_q).map(|(q, _, optional)| (q, optional)).unzip();
        let (frame, seed) = (call.frame as f64, call.seed as i32);
        let arguments = self.arguments.call((
            call.dt,
            frame,
            self.shown.new_params(call),
            seed,
            shape,
            optional,
            call.absent,
            call.count,
        ))?;
        let limit = budget.heap_limit(self.column_bytes + self.context_bytes);
        Ok((arguments, make_room(lua, &mut self.kept, limit, budget.memory)?))
    }
}

impl Vm for LuaVm {
    fn begin(&mut self, signature: &Signature, scenery: &Scenery) -> Result<(), Failure> {
        let lua = &self.sandbox.lua;
        let firsts = || first_columns(signature, scenery).zip(&scenery.others);
        let (_, shapes, _) = match &self.template {
            Some(template) => template,
            None => {
                let others = firsts().map(|(first, others)| shape_to_lua(lua, &others.query.shape, first));
                let (others, optional) = (others.collect::<Result<_, _>>()?, signature.optional.clone().into_lua(lua)?);
                self.template.insert((shape_to_lua(lua, &signature.shape, 0)?, others, optional))
            }
        };
        let (all, mut queries) = (&scenery.all, Vec::new());
        let mut bytes = scenery.events.bytes() + all.shared.bytes();
        for query in self.searchers.len()..scenery.others.len() {
            self.searchers.push(Searcher::new(lua, &self.sandbox.port, query, &self.sandbox.context.get("refusers")?)?);
        }
        for (((first, others), shape), (searcher, searches)) in firsts().zip(shapes).zip(&self.searchers) {
            bytes += self.columns.copy_others(first, others, searcher)?;
            let (name, count) = ((&*others.query.name).into_lua(lua)?, others.entities.len().into_lua(lua)?);
            queries.push([name, count, shape.clone(), searches.into_lua(lua)?]);
        }
        self.context_bytes = self.context_bytes.max(bytes);
        let [input, shared, events] = self.shown.news(scenery);
        Ok(self.begin.call((all.time, input, shared, events, Some(queries).filter(|all| !all.is_empty())))?)
    }

    fn frame(&mut self, call: &Call) -> Result<(), Failure> {
        let (arguments, limit) = self.arguments(call, false)?;
        Ok(self.frame.as_ref().map_or(Ok(()), |frame| self.sandbox.run(frame, arguments, limit))?)
    }

    fn call(&mut self, signature: &Signature, call: &Call, host: &mut dyn Exchange) -> Result<(), Failure> {
        self.column_bytes = self.column_bytes.max(LuaColumns::bytes_for(signature, call.count));
        self.columns.copy_in(signature, call, host)?;
        let (arguments, limit) = self.arguments(call, true)?;

        let start = Instant::now();
        let outcome = self.update.as_ref().map_or(Ok(()), |update| self.sandbox.run(update, arguments, limit));
        host.ran_for(start.elapsed());
        outcome?;
        self.columns.copy_out(signature, call, host)
    }

    fn column_bytes(&self) -> usize {
        self.column_bytes
    }

    fn blamed(&self) -> Vec<Place> {
        let start = || {
            let info = self.update.as_ref()?.info();
            Some(Place::new(&info.short_src?, info.line_defined?.try_into().ok()?))
        };
        let traced = self.sandbox.host.get("traced_stack").map(|stack| self.sandbox.places(stack));
        traced.unwrap_or_else(|_| start().into_iter().collect())
    }

    fn slip(&self) -> Option<Slip> {
        let (key, column): (Option<LuaString>, Option<usize>) = self.slip.call(()).ok()?;
        let key = clip(&key?.to_string_lossy());
        Some(match column {
            Some(column) => Slip::Outside { column: column - 1, key },
            None => Slip::Context(key),
        })
    }

    fn miss(&self) -> Option<Miss> {
        self.sandbox.miss()
    }
}

impl From<mlua::Error> for Fault {
    fn from(error: mlua::Error) -> Self {
        Self::new(ErrorKind::Runtime, error.to_string())
    }
}

impl From<mlua::Error> for Failure {
    fn from(error: mlua::Error) -> Self {
        Self::Fault(error.into())
    }
}
