// The half of the host that runs inside QuickJS. It runs before the script, and holds on to what it
// needs, out of the script's reach.
(emit, random, tracedIndex, tracedRow) => {
  const { ArrayBuffer, Error, Proxy, RangeError, String, TypeError } = globalThis;
  const { isArray } = Array;
  const { defineProperty, is, keys } = Object;
  const { apply } = Reflect;
  const arrayTypes = {
    f32: Float32Array, f64: Float64Array, i64: BigInt64Array, u64: BigUint64Array,
    i8: Int8Array, i16: Int16Array, i32: Int32Array,
    u8: Uint8Array, u16: Uint16Array, u32: Uint32Array, bool: Uint8Array,
  };

  // Sandbox

  // Nothing ever runs a promise's callbacks here, and there is no other thread.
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
  const show = (value) => (value?.constructor === Object ? JSON.stringify(value) : String(value));
  const log = (...values) => emit(values.map(show).join(" ").toWellFormed());
  globalThis.console = { log, info: log, warn: log, error: log, debug: log };

  // Tracing: finding the line that stores into one cell

  const noteStores = (column, action) => {
    const before = column[tracedRow];
    const result = action();
    if (!is(column[tracedRow], before)) host.tracedStack = new Error().stack;
    return result;
  };
  const spyOn = (column) => new Proxy(column, {
    get: (_, key) => typeof column[key] === "function"
      ? (...parameters) => noteStores(column, () => column[key](...parameters))
      : column[key],
    set: (_, key, value) => noteStores(column, () => ((column[key] = value), true)),
  });

  // Columns

  const buffers = [];
  const columns = [];

  const refuse = () => {
    throw new TypeError("a column cannot be replaced: store into its elements, or use its `set`");
  };

  // `fixed` makes it an error to replace a column, which would lose what the script meant to write.
  const instantiate = (shape, fixed) => {
    if (typeof shape === "number") return shape === tracedIndex ? spyOn(columns[shape]) : columns[shape];
    const node = isArray(shape) ? [] : {};
    const names = keys(shape);
    for (let i = 0; i < names.length; i++) {
      const child = instantiate(shape[names[i]], fixed);
      if (fixed) defineProperty(node, names[i], { __proto__: null, enumerable: true, get: () => child, set: refuse });
      else node[names[i]] = child;
    }
    return node;
  };

  const host = {
    __proto__: null,
    buffers,

    allocate(index, type, count) {
      const Column = arrayTypes[type];
      buffers[index] = columns[index] = null;
      buffers[index] = new ArrayBuffer(count * Column.BYTES_PER_ELEMENT);
      columns[index] = new Column(buffers[index]);
    },

    // They are made anew for each call, so that nothing a script does to them lasts.
    makeArguments(absent, count, dt, frame) {
      const q = {
        count,
        read: instantiate(host.shape.read, false),
        read_optional: instantiate(host.shape.read_optional, false),
        write: instantiate(host.shape.write, true),
        state: instantiate(host.shape.state, true),
      };
      for (let i = 0; i < host.optional.length; i++) {
        if ((absent >> i) & 1) q.read_optional[host.optional[i]] = null;
      }
      return [{ dt, frame }, q];
    },

    describe(thrown) {
      if (thrown instanceof Error) return String(thrown);
      return `threw ${typeof thrown === "object" ? JSON.stringify(thrown) : String(thrown)}`;
    },
  };
  return host;
}
