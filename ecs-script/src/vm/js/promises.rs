//! Runs what `async` functions leave for later, and finds the errors that nothing caught.

use rquickjs::{Ctx, Runtime, Value, qjs};
use std::cell::RefCell;

/// The rejected promises that have no handler so far.
type Unhandled<'js> = RefCell<Vec<Value<'js>>>;

pub(super) fn track(runtime: &Runtime) {
    runtime.set_host_promise_rejection_tracker(Some(Box::new(|ctx, promise, _, is_handled| {
        let Some(unhandled) = ctx.userdata::<Unhandled<'_>>() else { return };
        let mut unhandled = unhandled.borrow_mut();
        if !is_handled {
            unhandled.push(promise);
        } else if let Some(position) = unhandled.iter().rposition(|other| *other == promise) {
            unhandled.remove(position);
        }
    })));
}

pub(super) fn install(ctx: &Ctx<'_>) -> rquickjs::Result<()> {
    ctx.store_userdata(Unhandled::default()).map(drop).map_err(|_| rquickjs::Error::Unknown)
}

/// Runs every job, so that none is left for the next call, and throws the first error that has no handler.
pub(super) fn settle(ctx: &Ctx<'_>) -> rquickjs::Result<()> {
    let mut thrown = None;
    loop {
        // SAFETY: a `Ctx` holds its runtime's lock, and the last argument is only written to.
        let status =
            unsafe { qjs::JS_ExecutePendingJob(qjs::JS_GetRuntime(ctx.as_raw().as_ptr()), &mut std::ptr::null_mut()) };
        match status {
            0 => break,
            1.. => {}
            _ => thrown = thrown.or(Some(ctx.catch())),
        }
    }
    let unhandled = ctx.userdata::<Unhandled<'_>>().map(|unhandled| unhandled.take()).unwrap_or_default();
    match thrown {
        Some(thrown) => Err(ctx.throw(thrown)),
        None => unhandled.first().and_then(|promise| promise.as_promise()?.result()).unwrap_or(Ok(())),
    }
}
