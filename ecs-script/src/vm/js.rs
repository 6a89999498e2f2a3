//! JavaScript, on QuickJS. The host gathers straight into the typed arrays that the script gets.

use super::js_budget::{Meter, MeteredHeap};
use super::js_promises;
use super::{Budget, Call, Cell, Exchange, Failure, Printed, Signature, Slip, Source, Vm, clip, split_line_number};
use crate::columns::Shape;
use crate::error::{ErrorKind, Fault};
use crate::header::Literal;
use crate::random::split_mix;
use rquickjs::context::{EvalOptions, intrinsic};
use rquickjs::{Array, ArrayBuffer, Context, Ctx, FromJs, Function, IntoJs, Object, Runtime, Type, Value, qjs};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

/// The language without its clocks and its weak references, whose behaviour varies between runs.
type Intrinsics = (
    intrinsic::Eval,
    intrinsic::RegExpCompiler,
    intrinsic::RegExp,
    intrinsic::Json,
    intrinsic::Proxy,
    intrinsic::MapSet,
    intrinsic::TypedArrays,
    intrinsic::Promise,
);

struct JsVm {
    /// Its user data is the object that `js_host.js` returns.
    context: Context,
    sandbox: Sandbox,
    /// The length of each column's array.
    lengths: Vec<usize>,
    column_bytes: usize,
}

/// All that a VM has outside QuickJS.
struct Sandbox {
    path: String,
    text: String,
    update_line: Option<u32>,
    budget: Arc<Budget>,
    meter: Arc<Meter>,
    random_state: Arc<AtomicU64>,
}

pub(super) fn load(
    source: &Source,
    budget: &Arc<Budget>,
    printed: &Printed,
    traced: Option<Cell>,
) -> Result<(Box<dyn Vm>, Literal), Fault> {
    let mut sandbox = Sandbox {
        path: source.path.clone(),
        text: source.text.clone(),
        update_line: None,
        budget: Arc::clone(budget),
        meter: Arc::new(Meter::unlimited()),
        random_state: Arc::new(AtomicU64::new(source.seed)),
    };
    let context = sandbox.start().map_err(|error| Fault::load(format!("cannot start QuickJS: {error}")))?;
    context.with(|ctx| sandbox.caught(&ctx, sandbox.install_host(&ctx, printed, traced)))?;
    sandbox.meter.start(&context, budget.time, budget.heap_limit(0));
    let header = context.with(|ctx| sandbox.run_top_level(&ctx))?;
    Ok((Box::new(JsVm { context, sandbox, lengths: Vec::new(), column_bytes: 0 }), header))
}

fn host_object<'js>(ctx: &Ctx<'js>) -> rquickjs::Result<Object<'js>> {
    ctx.userdata::<Object>().map(|host| host.clone()).ok_or(rquickjs::Error::Unknown)
}

fn eval<'js, V: FromJs<'js>>(ctx: &Ctx<'js>, name: &str, text: &str, strict: bool) -> rquickjs::Result<V> {
    let mut options = EvalOptions::default();
    options.filename = Some(name.to_owned());
    options.strict = strict;
    ctx.eval_with_options(text, options)
}

impl Sandbox {
    fn start(&self) -> rquickjs::Result<Context> {
        let runtime = Runtime::new_with_alloc(MeteredHeap::new(Arc::clone(&self.meter)))?;
        js_promises::track(&runtime);
        let context = Context::custom::<Intrinsics>(&runtime)?;
        self.meter.watch(&context);
        Ok(context)
    }

    fn install_host(&self, ctx: &Ctx<'_>, printed: &Printed, traced: Option<Cell>) -> rquickjs::Result<()> {
        let printed = printed.clone();
        let emit = Function::new(ctx.clone(), move |line: String| printed.push(&line))?;
        let state = Arc::clone(&self.random_state);
        let random = Function::new(ctx.clone(), move || {
            let (bits, next) = split_mix(state.load(Relaxed));
            state.store(next, Relaxed);
            (bits >> 11) as f64 / (1_u64 << 53) as f64
        })?;
        let install: Function = eval(ctx, "<host>", include_str!("js_host.js"), true)?;
        let (column, row) = traced.map(|cell| (cell.column, cell.row)).unzip();
        let host: Object = install.call((emit, random, column, row))?;
        js_promises::install(ctx)?;
        ctx.store_userdata(host).map(drop).map_err(|_| rquickjs::Error::Unknown)
    }

    fn run_top_level(&mut self, ctx: &Ctx<'_>) -> Result<Literal, Fault> {
        self.settled(ctx, eval::<()>(ctx, &self.path, &self.text, false))?;
        // A top-level `const` is no property of the global object, so only code can reach it.
        let global = |name: &str| {
            let lookup = format!("typeof {name} === 'undefined' ? undefined : {name}");
            self.caught(ctx, eval::<Value>(ctx, "<host>", &lookup, true))
        };
        let system = global("system")?;
        if system.is_undefined() {
            return Err(Fault::load("the script has no header; declare `const system = { query: { … } }`"));
        }
        let Some(update) = global("update")?.into_function() else {
            return Err(Fault::load("the script has no `update`; declare `function update(ctx, q)`"));
        };
        if update.get_prototype() != Some(Function::prototype(ctx.clone())) {
            return Err(Fault::load("`update` must be a plain function, neither async nor a generator"));
        }
        self.update_line = self.caught(ctx, update.get("lineNumber"))?;
        self.caught(ctx, host_object(ctx).and_then(|host| host.set("update", update)))?;
        self.caught(ctx, literal(&system, Literal::MAX_DEPTH))
    }

    /// Lets the `async` functions that some code has started finish, as a part of it.
    fn settled<T>(&self, ctx: &Ctx<'_>, result: rquickjs::Result<T>) -> Result<T, Fault> {
        let (outcome, later) = (self.caught(ctx, result), self.caught(ctx, js_promises::settle(ctx)));
        outcome.and_then(|value| later.map(|()| value))
    }

    /// Turns an exception into a fault. So too a spent budget, even if the script caught it.
    fn caught<T>(&self, ctx: &Ctx<'_>, result: rquickjs::Result<T>) -> Result<T, Fault> {
        let error = match result {
            Ok(_) if self.meter.out_of_memory() => return Err(self.budget.out_of_memory().at(self.update_line)),
            Ok(_) if self.meter.out_of_time() => return Err(self.budget.out_of_time().at(self.update_line)),
            Ok(value) => return Ok(value),
            Err(error) => error,
        };
        let thrown = ctx.catch();
        let unwound = take_backtrace(ctx);
        let stack = thrown.as_exception().and_then(|error| error.stack()).or(unwound);
        let mut line = stack.and_then(|stack| self.line_in(&stack)).or(self.update_line);
        let fault = if self.meter.out_of_memory() {
            self.budget.out_of_memory()
        } else if self.meter.out_of_time() {
            line = line.map(|line| loop_entered_after(&self.text, line).unwrap_or(line));
            self.budget.out_of_time()
        } else if error.is_exception() {
            let described = host_object(ctx).and_then(|host| host.get::<_, Function>("describe")?.call((thrown,)));
            let message: String = described.unwrap_or_else(|_| "threw a value that has no text".to_owned());
            Fault::new(ErrorKind::Runtime, clip(&message))
        } else {
            Fault::new(ErrorKind::Runtime, error.to_string())
        };
        // Looking at the thrown value may have thrown again.
        ctx.catch();
        take_backtrace(ctx);
        Err(fault.at(line))
    }

    /// The script's innermost line in a stack trace.
    fn line_in(&self, stack: &str) -> Option<u32> {
        let marker = format!("{}:", self.path);
        stack.split(&marker).skip(1).find_map(split_line_number).map(|(line, _)| line)
    }
}

/// QuickJS interrupts a loop just after the jump back, and so blames the statement before the loop.
/// This finds the loop that starts right after `line`, unless `line` starts one itself.
fn loop_entered_after(text: &str, line: u32) -> Option<u32> {
    let starts_loop =
        |code: &str| code.split(|c: char| !c.is_alphanumeric()).any(|word| matches!(word, "while" | "for" | "do"));
    let code_lines = text.lines().map(|line| line.split_once("//").map_or(line, |(code, _)| code).trim());
    let mut lines = (1..).zip(code_lines).skip_while(|(number, _)| *number < line);
    lines.next().filter(|(_, code)| !starts_loop(code))?;
    let (number, code) = lines.find(|(_, code)| !matches!(*code, "" | "{" | "}"))?;
    starts_loop(code).then_some(number)
}

/// The stack at the last uncaught `throw`, which is the only record of one that threw no `Error`.
fn take_backtrace(ctx: &Ctx<'_>) -> Option<String> {
    const TAKE_ERROR_BACKTRACE: std::ffi::c_int = 2;
    let mut raw = qjs::JS_UNDEFINED;
    // SAFETY: this command takes a context and a place for a value, which it hands over to us.
    let backtrace = unsafe {
        qjs::js_std_cmd(TAKE_ERROR_BACKTRACE, ctx.as_raw().as_ptr(), &raw mut raw);
        Value::from_raw(ctx.clone(), raw)
    };
    backtrace.as_string()?.to_string().ok()
}

/// Lends the `len` bytes of a column's buffer to `borrow`, which must not enter the VM.
fn with_bytes<R>(
    buffers: &Array<'_>,
    column: usize,
    len: usize,
    borrow: impl FnOnce(&mut [u8]) -> R,
) -> rquickjs::Result<R> {
    let buffer: ArrayBuffer = buffers.get(column)?;
    let bytes = buffer.as_raw().filter(|bytes| bytes.len() == len);
    let mut bytes =
        bytes.ok_or_else(|| rquickjs::Exception::throw_type(buffers.ctx(), "a column's buffer was detached"))?;
    // SAFETY: `buffer` keeps the bytes alive, and no JavaScript runs while they are borrowed.
    Ok(borrow(unsafe { bytes.as_mut() }))
}

impl Vm for JsVm {
    fn call(&mut self, signature: &Signature, call: &Call, host: &mut dyn Exchange) -> Result<(), Failure> {
        let Self { context, sandbox, lengths, column_bytes } = self;
        *column_bytes = (*column_bytes).max(call.count * signature.row_bytes());
        sandbox.random_state.store(call.seed, Relaxed);
        // The host's half is under the budget too, since a script can put its code on prototypes.
        sandbox.meter.start(context, sandbox.budget.time, sandbox.budget.heap_limit(*column_bytes));

        context.with(|ctx| {
            let mut copy_in_and_run = || {
                let js_host = host_object(&ctx)?;
                if !js_host.contains_key("optional")? {
                    js_host.set("shape", shape_to_js(&ctx, &signature.shape)?)?;
                    js_host.set("optional", signature.optional.clone())?;
                    lengths.resize(signature.columns.len(), 0);
                }
                let buffers: Array = js_host.get("buffers")?;
                for (column, spec) in signature.present(call) {
                    if std::mem::take(&mut lengths[column]) != call.count {
                        let allocate: Function = js_host.get("allocate")?;
                        allocate.call::<_, ()>((column, spec.scalar.name(), call.count))?;
                    }
                    with_bytes(&buffers, column, call.count * spec.scalar.size(), |bytes| host.provide(column, bytes))?;
                    lengths[column] = call.count;
                }
                let make_arguments: Function = js_host.get("makeArguments")?;
                let arguments: Array = make_arguments.call((call.absent, call.count, call.dt, call.frame as f64))?;
                let arguments: (Value, Value) = (arguments.get(0)?, arguments.get(1)?);
                let update: Function = js_host.get("update")?;

                let start = Instant::now();
                let outcome = update.call::<_, ()>(arguments);
                host.ran_for(start.elapsed());
                outcome.map(|()| buffers)
            };
            let buffers = sandbox.settled(&ctx, copy_in_and_run())?;
            for (column, spec) in signature.writable() {
                let collected =
                    with_bytes(&buffers, column, call.count * spec.scalar.size(), |bytes| host.collect(column, bytes));
                sandbox.caught(&ctx, collected)??;
            }
            Ok(())
        })
    }

    fn column_bytes(&self) -> usize {
        self.column_bytes
    }

    fn blamed_line(&self) -> Option<u32> {
        self.context.with(|ctx| {
            let stack: Option<String> = host_object(&ctx).ok()?.get("tracedStack").ok()?;
            stack.and_then(|stack| self.sandbox.line_in(&stack)).or(self.sandbox.update_line)
        })
    }

    fn watch_for_slips(&mut self) {
        // If this fails, no slip is seen.
        let _ = self.context.with(|ctx| host_object(&ctx)?.set("watches", true));
    }

    fn slip(&self) -> Option<Slip> {
        self.context.with(|ctx| {
            let host = host_object(&ctx).ok()?;
            let text = |name: &str| host.get::<_, Option<String>>(name).ok().flatten().map(|text| clip(&text));
            match text("strayKey") {
                Some(key) => Some(Slip::Outside { column: host.get("strayColumn").ok()?, key }),
                None => text("contextKey").filter(|_| host.get("usesColumns").ok() != Some(true)).map(Slip::Context),
            }
        })
    }
}

fn shape_to_js<'js>(ctx: &Ctx<'js>, shape: &Shape) -> rquickjs::Result<Value<'js>> {
    match shape {
        Shape::Column(index) => index.into_js(ctx),
        Shape::Fields(fields) => {
            let object = Object::new(ctx.clone())?;
            for (name, field) in fields {
                object.set(name, shape_to_js(ctx, field)?)?;
            }
            Ok(object.into_value())
        }
        Shape::Items(items) => {
            let items = items.iter().map(|item| shape_to_js(ctx, item));
            items.collect::<rquickjs::Result<Vec<_>>>()?.into_js(ctx)
        }
    }
}

fn literal(value: &Value<'_>, depth: usize) -> rquickjs::Result<Literal> {
    Ok(match value.type_of() {
        Type::Undefined | Type::Null => Literal::Nil,
        Type::Bool => Literal::Bool(value.get()?),
        Type::Int | Type::Float => Literal::Number(value.get()?),
        Type::String => Literal::Text(clip(&value.get::<String>()?)),
        Type::Array | Type::Object if depth > 0 => {
            let object: Object = value.get()?;
            let mut fields = Vec::new();
            for entry in object.props::<String, Value>().take(Literal::MAX_ENTRIES) {
                let (name, field) = entry?;
                fields.push((clip(&name), literal(&field, depth - 1)?));
            }
            if value.is_array() {
                Literal::List(fields.into_iter().map(|(_, item)| item).collect())
            } else {
                Literal::Map(fields)
            }
        }
        Type::Array => Literal::Other("an array"),
        Type::Object => Literal::Other("an object"),
        Type::Function | Type::Constructor => Literal::Other("a function"),
        _ => Literal::Other("a value of another type"),
    })
}
