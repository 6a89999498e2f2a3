//! JavaScript, on QuickJS. The host gathers straight into the typed arrays that the script gets.

use super::budget::{Meter, MeteredHeap};
use super::eval::eval;
use super::modules::{Imports, TopLevel};
use super::values::{copy_from_js, natives, shape_to_js};
use super::{math, promises};
use crate::call::budget::Budget;
use crate::call::context_cache::{ContextCache, context_bytes};
use crate::call::mistakes::{Element, Failure, MissingName, SilentMistake, UnfitValue, store_text};
use crate::call::signature::{Call, EntryPoint, EntryPoints, Signature, WATCHED_ROWS, first_columns};
use crate::call::{Exchange, Loaded, Mode, Vm};
use crate::error::{ErrorDetail, ErrorKind, SourceLine};
use crate::host::link::HostLink;
use crate::host::random::split_mix;
use crate::host::view::ScriptView;
use crate::source::Source;
use crate::text::{clip, split_line_number};
use crate::value::ScriptValue;
use crate::value::copy_limit::CopyLimit;
use ecs::{ScalarType, ShortText};
use rquickjs::context::intrinsic;
use rquickjs::convert::List;
use rquickjs::{Array, ArrayBuffer, Context, Ctx, FromJs, Function, Object, Runtime, Value, qjs};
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
    /// Its user data is the object that `host.js` returns.
    context: Context,
    sandbox: Sandbox,
    /// The length of each column's array.
    lengths: Vec<usize>,
    /// By column, what the last call got in those that it only reads, and in those of text.
    given: Vec<Vec<u8>>,
    /// One of those that it changed.
    changed_read: Option<usize>,
    column_bytes: usize,
    /// What the rest of `ctx` takes, at its peak.
    context_bytes: usize,
    cache: ContextCache,
}

/// All that a VM has outside QuickJS.
struct Sandbox {
    source: Source,
    /// The first line of `update`, or else of `frame`.
    entry: Option<SourceLine>,
    budget: Budget,
    meter: Arc<Meter>,
    random_state: Arc<AtomicU64>,
}

pub(crate) fn load(source: &Source, budget: Budget, link: &Arc<HostLink>, mode: Mode) -> Result<Loaded, ErrorDetail> {
    let mut sandbox = Sandbox {
        source: source.clone(),
        entry: None,
        budget,
        meter: Arc::new(Meter::unlimited()),
        random_state: Arc::new(AtomicU64::new(source.seed)),
    };
    let context = sandbox.start().map_err(|error| ErrorDetail::load(format!("cannot start QuickJS: {error}")))?;
    let imports = Imports::install(context.runtime(), &source.modules);
    context.with(|ctx| sandbox.caught(&ctx, sandbox.install_host(&ctx, link, mode)))?;
    sandbox.meter.start(&context, budget.time, budget.heap_limit(0));
    let (header, entry_points) = context.with(|ctx| sandbox.run_top_level(&ctx))?;
    imports.close();
    let (lengths, given, cache) = Default::default();
    let vm = JsVm { context, sandbox, lengths, given, changed_read: None, column_bytes: 0, context_bytes: 0, cache };
    Ok(Loaded { vm: Box::new(vm), header, entry_points, own_seed: None })
}

fn host_object<'js>(ctx: &Ctx<'js>) -> rquickjs::Result<Object<'js>> {
    ctx.userdata::<Object>().map(|host| host.clone()).ok_or(rquickjs::Error::Unknown)
}

impl Sandbox {
    fn start(&self) -> rquickjs::Result<Context> {
        let runtime = Runtime::new_with_alloc(MeteredHeap::new(Arc::clone(&self.meter)))?;
        promises::track(&runtime);
        let context = Context::custom::<Intrinsics>(&runtime)?;
        self.meter.watch(&context);
        Ok(context)
    }

    fn install_host(&self, ctx: &Ctx<'_>, link: &Arc<HostLink>, mode: Mode) -> rquickjs::Result<()> {
        let printer = Arc::clone(link);
        let emit = Function::new(ctx.clone(), move |line: String| printer.print(&line))?;
        let state = Arc::clone(&self.random_state);
        let random = Function::new(ctx.clone(), move || {
            let (bits, next) = split_mix(state.load(Relaxed));
            state.store(next, Relaxed);
            (bits >> 11) as f64 / (1_u64 << 53) as f64
        })?;
        let part = |text| eval::<Function>(ctx, "<host>", text, true);
        let (act, share, check_key, search) = natives(ctx, link)?;
        let context: Object =
            part(include_str!("context.js"))?.call((act, share, check_key, search, mode == Mode::Plain))?;
        let (column, row) =
            if let Mode::Traced(element) = mode { Some((element.column, element.row)) } else { None }.unzip();
        let guards: Object = part(include_str!("guards.js"))?.call((column, row))?;
        let host: Object = part(include_str!("host.js"))?.call((
            emit,
            random,
            context,
            guards,
            mode == Mode::Mistakes,
            WATCHED_ROWS,
        ))?;
        math::install(ctx)?;
        promises::install(ctx)?;
        ctx.store_userdata(host).map(drop).map_err(|_| rquickjs::Error::Unknown)
    }

    fn run_top_level(&mut self, ctx: &Ctx<'_>) -> Result<(ScriptValue, EntryPoints), ErrorDetail> {
        let top_level = self.settled(ctx, TopLevel::start(ctx, &self.source))?;
        let found = self.caught(ctx, top_level.finish(ctx))?;
        let system: Value = self.caught(ctx, found.get("system"))?;
        if system.is_undefined() {
            return Err(ErrorDetail::load("the script has no header; declare `const system = { query: { … } }`"));
        }
        let header = self.caught(ctx, copy_from_js(&system, &mut CopyLimit::new()))?;
        let entry_points = EntryPoints::find(&header, "declare", |entry| {
            let value = self.caught(ctx, found.get::<_, Function>(entry.name()).and_then(|lookup| lookup.call(())))?;
            self.keep_entry_point(ctx, entry.name(), value)
        })?;
        Ok((header, entry_points))
    }

    /// Returns whether it is a function.
    fn keep_entry_point<'js>(&mut self, ctx: &Ctx<'js>, name: &str, value: Value<'js>) -> Result<bool, ErrorDetail> {
        let Some(function) = value.into_function() else { return Ok(false) };
        if function.get_prototype() != Some(Function::prototype(ctx.clone())) {
            return Err(ErrorDetail::load(format!("`{name}` must be a plain function, neither async nor a generator")));
        }
        let file: Option<String> = self.caught(ctx, function.get("fileName"))?;
        let place = file.zip(self.caught(ctx, function.get::<_, Option<u32>>("lineNumber"))?);
        self.entry = self.entry.take().or(place.map(|(file, line)| SourceLine::new(&file, line)));
        self.caught(ctx, host_object(ctx).and_then(|host| host.set(name, function))).map(|()| true)
    }

    /// Lets the `async` functions that some code has started finish, as a part of it.
    fn settled<T>(&self, ctx: &Ctx<'_>, result: rquickjs::Result<T>) -> Result<T, ErrorDetail> {
        let (outcome, later) = (self.caught(ctx, result), self.caught(ctx, promises::settle(ctx)));
        outcome.and_then(|value| later.map(|()| value))
    }

    /// Turns an exception into an error. A spent budget is one too, even if the script caught it.
    fn caught<T>(&self, ctx: &Ctx<'_>, result: rquickjs::Result<T>) -> Result<T, ErrorDetail> {
        let error = match result {
            Ok(_) if self.meter.out_of_memory() => return Err(self.budget.out_of_memory().at(self.entry.clone())),
            Ok(_) if self.meter.out_of_time() => return Err(self.budget.out_of_time().at(self.entry.clone())),
            Ok(value) => return Ok(value),
            Err(error) => error,
        };
        let thrown = ctx.catch();
        let unwound = take_backtrace(ctx);
        let stack = thrown.as_exception().and_then(|error| error.stack()).or(unwound);
        let mut trace = self.places(stack);
        let error = if self.meter.out_of_memory() {
            self.budget.out_of_memory()
        } else if self.meter.out_of_time() {
            if let Some(SourceLine { file, line, .. }) = trace.first_mut() {
                *line = loop_entered_after(&self.source.text_of(file), *line).unwrap_or(*line);
            }
            self.budget.out_of_time()
        } else if error.is_exception() {
            let described = host_object(ctx).and_then(|host| host.get::<_, Function>("describe")?.call((thrown,)));
            let message: String = described.unwrap_or_else(|_| "threw a value that has no text".to_owned());
            ErrorDetail::new(ErrorKind::Runtime, clip(&message))
        } else {
            ErrorDetail::new(ErrorKind::Runtime, error.to_string())
        };
        // Looking at the thrown value may have thrown again.
        ctx.catch();
        take_backtrace(ctx);
        Err(error.at(trace))
    }

    /// The places of a stack trace that are in the script and its modules, or else its entry point.
    fn places(&self, stack: Option<String>) -> Vec<SourceLine> {
        let files = self.source.files();
        // A level is `at name (file:line:column)`, or `at file:line:column`.
        let place = |level: &str| {
            let level = level.trim_start().strip_prefix("at ")?;
            files.iter().find_map(|file| {
                let (name, rest) = match level.strip_prefix(&format!("{file}:")) {
                    Some(rest) => ("", rest),
                    None => level.split_once(&format!(" ({file}:"))?,
                };
                let function = Some(name.to_owned()).filter(|name| !name.is_empty() && !name.starts_with('<'));
                Some(SourceLine { function, ..SourceLine::new(file, split_line_number(rest)?.0) })
            })
        };
        let places = Vec::from_iter(stack.iter().flat_map(|stack| stack.lines()).filter_map(place));
        if places.is_empty() { self.entry.iter().cloned().collect() } else { places }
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

/// Gives the VM a column of text, which is a plain array there.
fn lend_texts(js_host: &Object<'_>, column: usize, values: &[u8]) -> rquickjs::Result<()> {
    let texts = values.chunks(ShortText::CAPACITY).map(|element| ShortText::from_padded(element).to_string());
    js_host.get::<_, Function>("lendTexts")?.call((column, Vec::from_iter(texts)))
}

/// Prepares a call.
fn enter(
    js_host: &Object<'_>,
    call: &Call,
    cache: &mut ContextCache,
) -> rquickjs::Result<impl FnOnce() -> rquickjs::Result<()>> {
    let count = (call.entry == EntryPoint::Update).then_some(call.count);
    let make_arguments: Function = js_host.get("makeArguments")?;
    let arguments: Array = make_arguments.call((
        call.dt,
        call.frame as f64,
        cache.new_params(call),
        count,
        call.absent,
        call.delivery_numbers(0),
    ))?;
    let arguments: (Value, Value) = (arguments.get(0)?, arguments.get(1)?);
    let function: Option<Function> = js_host.get(call.entry.name())?;
    Ok(move || function.map_or(Ok(()), |function| function.call(arguments)))
}

/// What `guards.js` has noted under a name, if anything.
fn noted<'js, V: FromJs<'js>>(ctx: &Ctx<'js>, name: &str) -> Option<V> {
    host_object(ctx).and_then(|host| host.get::<_, Object>("noted")?.get::<_, Option<V>>(name)).ok().flatten()
}

/// Hands the host the stores that the guards have refused in the last call.
fn reject_misfits(ctx: &Ctx<'_>, host: &mut dyn Exchange) -> Result<(), Failure> {
    let misfits: Vec<List<(usize, usize, Value)>> = noted(ctx, "misfits").unwrap_or_default();
    misfits.into_iter().try_for_each(|List((column, row, value))| {
        let described = || UnfitValue::Type(clip(&value.get::<String>().unwrap_or_default()));
        host.reject(Element { column, row }, value.as_number().map_or_else(described, UnfitValue::Number))
    })
}

impl JsVm {
    /// The host's half is under the budget too, since a script can put its code on prototypes.
    fn start_budget(&self) {
        let Sandbox { budget, meter, .. } = &self.sandbox;
        meter.start(&self.context, budget.time, budget.heap_limit(self.column_bytes + self.context_bytes));
    }
}

impl Vm for JsVm {
    fn begin(&mut self, signature: &Signature, view: &Arc<ScriptView>) -> Result<(), Failure> {
        let (frame, others_bytes) = (&view.frame, view.others.iter().map(|others| others.bytes()).sum::<usize>());
        self.context_bytes = self.context_bytes.max(others_bytes + context_bytes(view));
        self.lengths.resize(signature.columns.len(), 0);
        self.given.resize(signature.columns.len(), Vec::new());
        self.start_budget();
        let ([input, events], shared) = (self.cache.news(view), self.cache.new_shared(signature, view));
        let shared =
            shared.as_ref().map(|news| Vec::from_iter(news.iter().map(|(name, it)| List((*name, it.as_deref())))));
        let begun = self.context.with(|ctx| {
            let begin = || {
                let js_host = host_object(&ctx)?;
                if !js_host.contains_key("optional")? {
                    js_host.set("shape", shape_to_js(&ctx, &signature.shape, 0)?)?;
                    js_host.set("optional", signature.optional.clone())?;
                    js_host.set("targeted", signature.targeted.clone())?;
                }
                let (lend, mut queries): (Function, _) = (js_host.get("lend")?, Vec::new());
                for (first, others) in first_columns(signature, view).zip(&view.others) {
                    for (index, (column, values)) in (first..).zip(others.query.columns.iter().zip(&others.values)) {
                        if column.scalar() == ScalarType::Text {
                            lend_texts(&js_host, index, values.bytes())?;
                            continue;
                        }
                        let buffer = ArrayBuffer::new_copy(ctx.clone(), values.bytes())?;
                        lend.call::<_, ()>((index, column.scalar().name(), buffer))?;
                    }
                    let shape = shape_to_js(&ctx, &others.query.shape, first)?;
                    queries.push(List((&*others.query.name, others.entities.len(), shape)));
                }
                let begin: Function = js_host.get("begin")?;
                begin.call::<_, ()>((frame.time, input, shared, events, queries, view.rows))
            };
            self.sandbox.settled(&ctx, begin())
        });
        // The VM may lack some of what the cache has noted.
        Ok(begun.inspect_err(|_| self.cache = ContextCache::default())?)
    }

    fn call_setup(&mut self, call: &Call) -> Result<(), Failure> {
        self.sandbox.random_state.store(call.seed, Relaxed);
        self.start_budget();
        Ok(self.context.with(|ctx| {
            self.sandbox
                .settled(&ctx, host_object(&ctx).and_then(|js_host| enter(&js_host, call, &mut self.cache)?()))?;
            let close = host_object(&ctx).and_then(|js_host| js_host.get::<_, Function>("closeSetup"));
            self.sandbox.settled(&ctx, close.and_then(|close| close.call::<_, ()>(())))
        })?)
    }

    fn call(&mut self, signature: &Signature, call: &Call, host: &mut dyn Exchange) -> Result<(), Failure> {
        self.column_bytes = self.column_bytes.max(call.count * signature.row_bytes());
        self.sandbox.random_state.store(call.seed, Relaxed);
        self.start_budget();

        let Self { context, sandbox, lengths, given, changed_read, cache, .. } = self;
        context.with(|ctx| {
            let mut copy_in_and_run = || {
                let js_host = host_object(&ctx)?;
                let buffers: Array = js_host.get("buffers")?;
                for (column, spec) in signature.present(call) {
                    if spec.scalar == ScalarType::Text {
                        given[column].resize(call.count * ShortText::CAPACITY, 0);
                        host.provide(column, &mut given[column]);
                        lend_texts(&js_host, column, &given[column])?;
                        continue;
                    }
                    if std::mem::take(&mut lengths[column]) != call.count {
                        let allocate: Function = js_host.get("allocate")?;
                        allocate.call::<_, ()>((column, spec.scalar.name(), call.count))?;
                    }
                    with_bytes(&buffers, column, call.count * spec.scalar.size(), |bytes| {
                        host.provide(column, bytes);
                        if !spec.writable {
                            (*bytes).clone_into(&mut given[column]);
                        }
                    })?;
                    lengths[column] = call.count;
                }
                let update = enter(&js_host, call, cache)?;

                let start = Instant::now();
                let outcome = update();
                host.ran_for(start.elapsed());
                outcome.map(|()| buffers)
            };
            let buffers = sandbox.settled(&ctx, copy_in_and_run())?;
            reject_misfits(&ctx, host)?;
            *changed_read = None;
            for (column, _) in
                signature.present(call).filter(|(_, spec)| !spec.writable && spec.scalar != ScalarType::Text)
            {
                let is_changed = with_bytes(&buffers, column, given[column].len(), |bytes| *bytes != *given[column]);
                *changed_read = changed_read.or(sandbox.caught(&ctx, is_changed)?.then_some(column));
            }
            for (column, spec) in signature.writable() {
                if spec.scalar == ScalarType::Text {
                    let texts: Array = sandbox.caught(&ctx, buffers.get(column))?;
                    for (row, element) in given[column].chunks_mut(ShortText::CAPACITY).enumerate() {
                        let text: Option<String> = sandbox.caught(&ctx, texts.get(row))?;
                        let stored =
                            text.map_or(Err(UnfitValue::Type("undefined".to_owned())), |it| store_text(&it, element));
                        stored.or_else(|value| host.reject(Element { column, row }, value))?;
                    }
                    host.collect(column, &given[column])?;
                    continue;
                }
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

    fn blamed(&self) -> Vec<SourceLine> {
        self.context.with(|ctx| self.sandbox.places(noted(&ctx, "tracedStack")))
    }

    fn traced_number(&self) -> Option<f64> {
        self.context.with(|ctx| noted(&ctx, "tracedValue"))
    }

    fn missing_name(&self) -> Option<MissingName> {
        self.start_budget();
        self.context.with(|ctx| {
            let found = host_object(&ctx).and_then(|host| host.get::<_, Function>("miss")?.call(()));
            let List((key, owner, known)): List<(String, String, Vec<String>)> =
                self.sandbox.caught(&ctx, found).ok()?;
            Some(MissingName::new(&key, owner, known))
        })
    }

    fn mistakes(&self) -> Vec<SilentMistake> {
        self.context.with(|ctx| {
            let text = |name: &str| noted::<String>(&ctx, name).map(|text| clip(&text));
            let stray = noted(&ctx, "strayColumn").zip(text("strayKey"));
            let mistakes = [
                stray.map(|(column, key)| SilentMistake::Outside { column, key }),
                self.changed_read.map(SilentMistake::ReadOnly),
                text("others").map(SilentMistake::Others),
                text("contextKey").filter(|_| noted(&ctx, "usesColumns") != Some(true)).map(SilentMistake::Context),
            ];
            mistakes.into_iter().flatten().collect()
        })
    }
}
