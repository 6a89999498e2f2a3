// The half of the host that runs inside QuickJS. It runs before the script, and holds on to what it
// needs, out of the script's reach.
(emit, random, context, watches, tracedIndex, tracedRow) => {
  const { ArrayBuffer, Error, Proxy, RangeError, String, TypeError } = globalThis;
  const { isArray } = Array;
  const { defineProperty, freeze, is, keys } = Object;
  const { transferToImmutable } = ArrayBuffer.prototype;
  const { apply } = Reflect;
  const { stringify } = JSON;
  const { toWellFormed } = String.prototype;
  const arrayTypes = {
    f32: Float32Array, f64: Float64Array, i64: BigInt64Array, u64: BigUint64Array,
    i8: Int8Array, i16: Int16Array, i32: Int32Array,
    u8: Uint8Array, u16: Uint16Array, u32: Uint32Array, bool: Uint8Array, entity: Float64Array,
  };

  // Sandbox

  // There is nothing to wait for, and no other thread.
  for (const name of ["Promise", "queueMicrotask", "SharedArrayBuffer", "Atomics"]) delete globalThis[name];
  // Errors need their stack for the line, and call sites would hand out the host's functions.
  delete Error.prepareStackTrace;
  delete Error.stackTraceLimit;

  for (const name of ["transfer", "transferToFixedLength", "transferToImmutable"]) {
    ArrayBuffer.prototype[name] = () => {
      throw new TypeError("a script cannot detach a buffer");
    };
  }

  // These walk a sparse array without taking memory, and cannot be interrupted.
  const scans = [
    "concat", "copyWithin", "flat", "flatMap", "join", "reverse", "shift", "slice",
    "sort", "splice", "toLocaleString", "unshift",
  ];
  for (const name of scans) {
    const method = Array.prototype[name];
    Array.prototype[name] = function (...parameters) {
      if (this.length > 2 ** 24) throw new RangeError(`${name} takes at most 16777216 items`);
      return apply(method, this, parameters);
    };
  }

  Math.random = random;

  // Text: of any value, and without half a character, which Rust would refuse

  const wellFormed = (text) => apply(toWellFormed, text, []);

  // Like JSON, for what has none. The host keeps 1,000 characters, so it soon leaves off.
  const inspect = (root) => {
    let text = "";
    const add = (value, around) => {
      if (typeof value === "bigint") return void (text += `${value}n`);
      if (typeof value === "string") return void (text += stringify(value));
      if (typeof value === "function") return void (text += "[function]");
      if (typeof value !== "object" || value === null) return void (text += String(value));
      if (around.includes(value)) return void (text += "[circular]");
      if (around.length > 8) return void (text += "…");
      const isList = isArray(value), names = keys(value), inside = [...around, value];
      text += isList ? "[" : "{";
      for (let i = 0; i < names.length && text.length < 2000; i++) {
        text += (i > 0 ? "," : "") + (isList ? "" : `${stringify(names[i])}:`);
        try {
          add(value[names[i]], inside);
        } catch {
          text += "[unreadable]";
        }
      }
      text += isList ? "]" : "}";
    };
    try {
      add(root, []);
    } catch {
      text += "[unreadable]";
    }
    return text;
  };
  const textOf = (value, usual) => {
    try {
      return wellFormed(`${usual(value)}`);
    } catch {
      return wellFormed(inspect(value));
    }
  };

  const show = (value) => (value?.constructor === Object ? stringify(value) : String(value));
  const log = (...values) => emit(values.map((value) => textOf(value, show)).join(" "));
  globalThis.console = { log, info: log, warn: log, error: log, debug: log };

  // Tracing: finding the line that stores into one cell, or what has no effect

  const noteStores = (column, action) => {
    const before = column[tracedRow];
    const result = action();
    if (!is(column[tracedRow], before)) host.tracedStack = new Error().stack;
    return result;
  };
  const spyOn = (column, index) => new Proxy(column, {
    get: (_, key) => typeof column[key] === "function"
      ? (...parameters) => noteStores(column, () => column[key](...parameters))
      : column[key],
    set(_, key, value) {
      noteStores(column, () => (column[key] = value));
      // A typed array drops a store under a number that is no index of it.
      if (!(key in column) && host.strayKey === undefined) [host.strayColumn, host.strayKey] = [index, String(key)];
      return true;
    },
  });

  const spyOnArguments = (ctx, q) => {
    const note = (key) => {
      if (typeof key === "string" && !(key in ctx)) host.contextKey ??= wellFormed(key);
    };
    const get = (_, key) => (note(key), ctx[key]);
    const set = (_, key, value) => (note(key), (ctx[key] = value), true);
    const use = (_, key) => ((host.usesColumns ||= typeof q[key] === "object"), q[key]);
    return [new Proxy(ctx, { get, set }), new Proxy(q, { get: use })];
  };

  // Columns

  const buffers = [];
  const columns = [];

  const refuse = () => {
    throw new TypeError("a column cannot be replaced: store into its elements, or use its `set`");
  };

  // `fixed` makes it an error to replace a column, which would lose what the script meant to write.
  const instantiate = (shape, owner, fixed) => {
    if (typeof shape === "number") {
      return shape === tracedIndex || (fixed && watches) ? spyOn(columns[shape], shape) : columns[shape];
    }
    const node = isArray(shape) ? [] : {};
    const names = keys(shape);
    for (let i = 0; i < names.length; i++) {
      const part = shape[names[i]];
      const child = instantiate(part, typeof part === "object" && `${owner}.${names[i]}`, fixed);
      if (fixed) defineProperty(node, names[i], { __proto__: null, enumerable: true, get: () => child, set: refuse });
      else node[names[i]] = child;
    }
    return isArray(shape) ? node : context.watch(node, owner);
  };

  const host = {
    __proto__: null,
    buffers,
    miss: context.miss,

    allocate(index, type, count) {
      const Column = arrayTypes[type];
      buffers[index] = columns[index] = null;
      buffers[index] = new ArrayBuffer(count * Column.BYTES_PER_ELEMENT);
      columns[index] = new Column(buffers[index]);
    },

    // A column of `others`, which ignores stores.
    lend(index, type, buffer) {
      columns[index] = new arrayTypes[type](apply(transferToImmutable, buffer, []));
    },

    // `others` has the name, the count and the shape of each query.
    begin(time, input, shared, events, others) {
      for (let i = 0; i < others.length; i++) {
        const { 0: name, 1: count, 2: shape } = others[i];
        const read = freeze(instantiate(shape.read, `ctx.others.${name}.read`, false));
        others[i] = { name, count, read, entity: columns[shape.entity] };
      }
      context.begin(time, input, shared, events, others);
    },

    // They are made anew for each call, so that nothing a script does to them lasts. `frame` has no count.
    makeArguments(dt, frame, params, count, absent) {
      const ctx = context.make(dt, frame, params, count === undefined);
      if (count === undefined) return [ctx];
      const q = {
        count,
        read: instantiate(host.shape.read, "q.read", false),
        read_optional: instantiate(host.shape.read_optional, "q.read_optional", false),
        write: instantiate(host.shape.write, "q.write", true),
        state: instantiate(host.shape.state, "q.state", true),
      };
      if (host.shape.entity !== undefined) q.entity = columns[host.shape.entity];
      for (let i = 0; i < host.optional.length; i++) {
        if ((absent >> i) & 1) q.read_optional[host.optional[i]] = null;
      }
      context.watch(q, "q");
      return watches ? spyOnArguments(ctx, q) : [ctx, q];
    },

    describe(thrown) {
      if (thrown instanceof Error) return textOf(thrown, String);
      return `threw ${textOf(thrown, typeof thrown === "object" ? stringify : String)}`;
    },
  };
  return host;
}
