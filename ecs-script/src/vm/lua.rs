//! Lua scripts, on Luau with native code generation.

use super::lua_columns::LuaColumns;
use super::{Budget, Call, Cell, Exchange, Failure, Printed, Signature, Slip, Source, Vm, clip, split_line_number};
use crate::columns::Shape;
use crate::error::{ErrorKind, Fault};
use crate::header::Literal;
use mlua::chunk::{ChunkMode, Compiler};
use mlua::state::{GcIncParams, GcMode};
use mlua::{Function, IntoLua, Lua, LuaString, MultiValue, Table, Value};
use std::sync::Arc;
use std::time::Instant;

struct LuaVm {
    sandbox: Sandbox,
    update: Function,
    columns: LuaColumns,
    column_bytes: usize,
    /// The signature's shape and optional names, as Lua values.
    template: Option<(Value, Value)>,
    arguments: Function,
    slip: Function,
    /// The heap after the last full collection, or its lowest since.
    kept: usize,
}

/// A state that runs a script's code under the budget.
struct Sandbox {
    lua: Lua,
    /// What `lua_host.luau` returns.
    host: Table,
    resume: Function,
    path: String,
    budget: Arc<Budget>,
}

pub(super) fn load(
    source: &Source,
    budget: &Arc<Budget>,
    printed: &Printed,
    traced: Option<Cell>,
) -> Result<(Box<dyn Vm>, Literal), Fault> {
    let sandbox = Sandbox::new(source, budget, printed, traced)?;
    // Optimised code calls built-ins directly, past the tracer.
    let level = if traced.is_some() { 0 } else { 2 };
    let chunk = sandbox.lua.load(&source.text).set_name(format!("@{}", source.path));
    let top_level = chunk.set_mode(ChunkMode::Text).set_compiler(compiler(level)).into_function();
    let top_level = top_level.map_err(|error| match error {
        mlua::Error::SyntaxError { message, .. } => {
            let (line, message) = sandbox.split_position(&message);
            Fault::load(format!("syntax error: {message}")).at(line)
        }
        other => other.into(),
    })?;
    sandbox.run(&top_level, MultiValue::new(), budget.heap_limit(0))?;

    let globals = sandbox.lua.globals();
    let system: Value = globals.raw_get("system")?;
    if system.is_nil() {
        return Err(Fault::load("the script has no header; declare a global `system = { query = { … } }`"));
    }
    let Value::Function(update) = globals.raw_get("update")? else {
        return Err(Fault::load("the script has no `update`; declare a global `function update(ctx, q)`"));
    };
    let vm = LuaVm {
        update,
        columns: LuaColumns::new(&sandbox.lua, &sandbox.host)?,
        column_bytes: 0,
        template: None,
        arguments: sandbox.host.get("arguments")?,
        slip: sandbox.host.get("slip")?,
        kept: 0,
        sandbox,
    };
    let header = literal(&system, Literal::MAX_DEPTH)?;
    Ok((Box::new(vm), header))
}

fn compiler(optimization_level: u8) -> Compiler {
    let compiler = Compiler::new().set_optimization_level(optimization_level).set_type_info_level(1);
    // The host has its own.
    compiler.set_disabled_builtins(["math.lerp", "vector.lerp"])
}

/// Luau does not collect when an allocation fails, so garbage must not get near the limit. Returns the
/// limit for one call, which is higher by the garbage that was left in a full heap.
fn make_room(lua: &Lua, kept: &mut usize, limit: usize, budget: usize) -> mlua::Result<usize> {
    let used = lua.used_memory();
    *kept = used.min(*kept);
    // A cycle starts within a third of the room, and takes another. Both are percentages of the heap.
    let third = 100.0 * limit.saturating_sub(used) as f64 / used as f64 / 3.0;
    let (goal, speed) = (100.0 + third.clamp(5.0, 100.0), (20_000.0 / third).clamp(200.0, 4000.0));
    lua.gc_set_mode(GcMode::Incremental(GcIncParams::default().goal(goal as i32).step_multiplier(speed as i32)));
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
    fn new(source: &Source, budget: &Arc<Budget>, printed: &Printed, traced: Option<Cell>) -> mlua::Result<Self> {
        let lua = Lua::new();
        let printed = printed.clone();
        let emit = lua.create_function(move |_, line: LuaString| {
            printed.push(&line.to_string_lossy());
            Ok(())
        })?;
        let chunk = lua.load(include_str!("lua_host.luau")).set_name("=host");
        let host: Table = chunk.set_compiler(compiler(2)).call(emit)?;
        if let Some(cell) = traced {
            host.get::<Function>("trace")?.call::<()>((cell.column + 1, cell.row + 1))?;
        }
        host.get::<Function>("seed")?.call::<()>(source.seed as i32)?;
        // Freezes the libraries and marks the globals as safe, which Luau's fast paths depend on.
        lua.sandbox(true)?;
        Ok(Self { resume: host.get("resume")?, lua, host, path: source.path.clone(), budget: Arc::clone(budget) })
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
        let line = self.host.get::<Function>("line_in")?.call::<Option<u32>>((thread, &*self.path))?;
        Err(Fault { line: fault.line.or(line), ..fault })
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
        match self.split_position(&text) {
            (_, "not enough memory" | "memory allocation error: block too big") => self.budget.out_of_memory(),
            (line, message @ "attempt to modify a readonly table") => {
                let hint = "a library cannot be changed, nor a column replaced: store into its elements";
                Fault::new(ErrorKind::Runtime, format!("{message} ({hint})")).at(line)
            }
            (line, message) => Fault::new(ErrorKind::Runtime, message).at(line),
        }
    }

    /// Takes the `path:line: ` off the front of a message. A position in the host is dropped.
    fn split_position<'a>(&self, message: &'a str) -> (Option<u32>, &'a str) {
        let after = |chunk: &str| {
            let (line, rest) = split_line_number(message.strip_prefix(chunk)?.strip_prefix(':')?)?;
            Some((line, rest.strip_prefix(": ")?))
        };
        match (after(&self.path), after("host")) {
            (Some((line, rest)), _) => (Some(line), rest),
            (None, Some((_, rest))) => (None, rest),
            (None, None) => (None, message),
        }
    }
}

impl Vm for LuaVm {
    fn call(&mut self, signature: &Signature, call: &Call, host: &mut dyn Exchange) -> Result<(), Failure> {
        let Sandbox { lua, budget, .. } = &self.sandbox;
        self.column_bytes = self.column_bytes.max(LuaColumns::bytes_for(signature, call.count));
        let limit = budget.heap_limit(self.column_bytes);

        self.columns.copy_in(signature, call, host)?;
        let (shape, optional) = match &self.template {
            Some(template) => template,
            None => {
                self.template.insert((shape_to_lua(lua, &signature.shape)?, signature.optional.clone().into_lua(lua)?))
            }
        };
        let facts = (shape, optional, call.absent, call.count, call.dt, call.frame as f64, call.seed as i32);
        let arguments: MultiValue = self.arguments.call(facts)?;
        let limit = make_room(lua, &mut self.kept, limit, budget.memory)?;

        let start = Instant::now();
        let outcome = self.sandbox.run(&self.update, arguments, limit);
        host.ran_for(start.elapsed());
        outcome?;
        self.columns.copy_out(signature, call, host)
    }

    fn column_bytes(&self) -> usize {
        self.column_bytes
    }

    fn blamed_line(&self) -> Option<u32> {
        let traced: Option<u32> = self.sandbox.host.get("traced_line").ok()?;
        traced.or_else(|| self.update.info().line_defined?.try_into().ok())
    }

    fn slip(&self) -> Option<Slip> {
        let (key, column): (Option<LuaString>, Option<usize>) = self.slip.call(()).ok()?;
        let key = clip(&key?.to_string_lossy());
        Some(match column {
            Some(column) => Slip::Outside { column: column - 1, key },
            None => Slip::Context(key),
        })
    }
}

fn shape_to_lua(lua: &Lua, shape: &Shape) -> mlua::Result<Value> {
    let table = lua.create_table()?;
    match shape {
        Shape::Column(index) => return (index + 1).into_lua(lua),
        Shape::Fields(fields) => {
            for (name, field) in fields {
                table.raw_set(name.as_str(), shape_to_lua(lua, field)?)?;
            }
        }
        Shape::Items(items) => {
            for item in items {
                table.raw_push(shape_to_lua(lua, item)?)?;
            }
        }
    }
    Ok(Value::Table(table))
}

fn literal(value: &Value, depth: usize) -> mlua::Result<Literal> {
    Ok(match value {
        Value::Nil => Literal::Nil,
        Value::Boolean(value) => Literal::Bool(*value),
        Value::Integer(value) => Literal::Number(*value as f64),
        Value::Number(value) => Literal::Number(*value),
        Value::String(text) => Literal::Text(clip(&text.to_string_lossy())),
        Value::Table(table) if depth > 0 => {
            let (mut items, mut fields) = (Vec::new(), Vec::new());
            for entry in table.pairs::<Value, Value>().take(Literal::MAX_ENTRIES) {
                let (key, value) = entry?;
                let value = literal(&value, depth - 1)?;
                match key {
                    Value::String(name) => fields.push((clip(&name.to_string_lossy()), value)),
                    _ => items.push(value),
                }
            }
            match (items.is_empty(), fields.is_empty()) {
                (_, true) => Literal::List(items),
                (true, false) => Literal::Map(fields),
                (false, false) => Literal::Other("a mix of list items and named fields"),
            }
        }
        Value::Table(_) => Literal::Other("a table"),
        Value::Function(_) => Literal::Other("a function"),
        _ => Literal::Other("a value of another type"),
    })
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
