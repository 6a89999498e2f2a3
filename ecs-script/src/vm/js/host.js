// The half of the host that runs inside QuickJS. It runs before the script, and holds on to what it
// needs, out of the script's reach.
(emit, random, context, guards, watches, watchedRows) => {
  const { ArrayBuffer, Error, Proxy, RangeError, String, TypeError } = globalThis;
  const { isArray } = Array;
  const { defineProperty, freeze, keys } = Object;
  const { transferToImmutable } = ArrayBuffer.prototype;
  const { apply } = Reflect;
  const { stringify } = JSON;
  const { toWellFormed } = String.prototype;
  const { arrayTypes, noted } = guards;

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

  // Finding a script that takes `ctx` for something else

  const spyOnArguments = (ctx, q) => {
    const note = (key) => {
      if (typeof key === "string" && !(key in ctx)) noted.contextKey ??= wellFormed(key);
    };
    const get = (_, key) => (note(key), ctx[key]);
    const set = (_, key, value) => (note(key), (ctx[key] = value), true);
    const use = (_, key) => ((noted.usesColumns ||= typeof q[key] === "object"), q[key]);
    return [new Proxy(ctx, { get, set }), new Proxy(q, { get: use })];
  };

  // Columns

  const buffers = [];
  const columns = [];
  const types = [];
  const guarded = [];
  // Whether the script has few enough entities for a guard on every column that it writes.
  let isSmall = false;

  const setColumn = (index, type, buffer) => {
    [buffers[index], columns[index], types[index], guarded[index]] = [buffer, new arrayTypes[type](buffer), type, null];
  };

  // How each kind of column is handed out. `name` is how a script would spell it.
  const plain = (index) => (types[index] === "text" ? freeze(columns[index]) : columns[index]);
  const writable = (index) => (isSmall || guards.isAlwaysNeeded(index, types[index])
    ? (guarded[index] ??= types[index] === "text"
      ? guards.overTexts(index, columns[index])
      : guards.overWritable(index, types[index], buffers[index]))
    : columns[index]);
  const watched = (index, name) => (
    types[index] === "text" ? plain(index) : guards.overOthers(name, types[index], buffers[index])
  );

  const refuse = () => {
    throw new TypeError("a column cannot be replaced: store into its elements, or use its `set`");
  };

  const instantiate = (shape, owner, column) => {
    if (typeof shape === "number") return column(shape, owner);
    // It is an error to replace a column, which would lose what the script meant to write.
    const fixed = column === writable;
    const node = isArray(shape) ? [] : {};
    const names = keys(shape);
    for (let i = 0; i < names.length; i++) {
      const part = shape[names[i]];
      const child = instantiate(part, (typeof part === "object" || column === watched) && `${owner}.${names[i]}`, column);
      if (fixed) defineProperty(node, names[i], { __proto__: null, enumerable: true, get: () => child, set: refuse });
      else node[names[i]] = child;
    }
    return isArray(shape) ? node : context.watch(node, owner);
  };

  const host = {
    __proto__: null,
    buffers,
    noted,
    miss: context.miss,
    closeSetup: context.closeSetup,

    allocate(index, type, count) {
      buffers[index] = columns[index] = guarded[index] = null;
      setColumn(index, type, new ArrayBuffer(count * arrayTypes[type].BYTES_PER_ELEMENT));
    },

    // A column of `others`, which ignores stores.
    lend(index, type, buffer) {
      setColumn(index, type, apply(transferToImmutable, buffer, []));
    },

    lendTexts(index, texts) {
      [buffers[index], columns[index], types[index], guarded[index]] = [texts, texts, "text", null];
    },

    // `others` has the name, the count and the shape of each query, and `rows` is the number of the script's entities.
    begin(time, input, shared, events, others, rows) {
      isSmall = watches || rows <= watchedRows;
      for (let i = 0; i < others.length; i++) {
        const { 0: name, 1: count, 2: shape } = others[i];
        // A guard slows reading too, and the script may read each row for each of its own.
        const column = watches || rows * count <= watchedRows ** 2 ? watched : plain;
        const read = freeze(instantiate(shape.read, `ctx.others.${name}.read`, column));
        const entity = shape.entity === undefined ? undefined : column(shape.entity, `ctx.others.${name}.entity`);
        others[i] = { name, count, read, entity };
      }
      noted.others = undefined;
      context.begin(time, input, shared, events, others);
    },

    // They are made anew for each call, so that nothing a script does to them lasts. Only `update` has a count.
    makeArguments(dt, frame, params, count, absent, deliveries) {
      const ctx = context.make(dt, frame, params, count === undefined);
      if (count === undefined) return [ctx];
      noted.misfits = noted.strayKey = undefined;
      const q = {
        count,
        read: instantiate(host.shape.read, "q.read", plain),
        read_optional: instantiate(host.shape.read_optional, "q.read_optional", plain),
        write: instantiate(host.shape.write, "q.write", writable),
        state: instantiate(host.shape.state, "q.state", writable),
        events: context.deliver(host.targeted, deliveries),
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
