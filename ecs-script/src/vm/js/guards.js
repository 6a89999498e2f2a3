// The part of the host inside QuickJS that sees a store before a typed array bends or drops it.
//
// A typed array wraps 256 to 0, cuts 0.5 to 0, takes `null` for 0, and ignores a store outside it. Nothing of that
// shows afterwards. A guard is a proxy that acts as the array does, but notes such a store and leaves it out. It has
// no trap for reading, which keeps that fairly quick. The element that is traced also notes the line that stores into
// it.
(tracedIndex, tracedRow) => {
  const { Error, Proxy, RangeError, String } = globalThis;
  const { from } = Array;
  const { create, defineProperty, getOwnPropertyDescriptors, getPrototypeOf, setPrototypeOf } = Object;
  const { apply, ownKeys } = Reflect;
  const { toWellFormed } = String.prototype;

  const arrayTypes = {
    f32: Float32Array, f64: Float64Array, i64: BigInt64Array, u64: BigUint64Array,
    i8: Int8Array, i16: Int16Array, i32: Int32Array,
    u8: Uint8Array, u16: Uint16Array, u32: Uint32Array, bool: Uint8Array, entity: Float64Array,
  };

  // For the host to read after a call.
  const noted = { __proto__: null };

  // What fits

  // The least and the greatest value of each type that is no float. In a float, the host itself finds a NaN, or a
  // number that is no id.
  const limits = {
    __proto__: null,
    i8: [-128, 127], i16: [-32768, 32767], i32: [-2147483648, 2147483647], i64: [-(2n ** 63n), 2n ** 63n - 1n],
    u8: [0, 255], u16: [0, 65535], u32: [0, 4294967295], u64: [0n, 2n ** 64n - 1n], bool: [0, 1],
  };

  const describe = (value, type) => {
    if (typeof value === "number") return type === "i64" || type === "u64" ? `${value}, which is no BigInt,` : value;
    if (typeof value === "bigint") return `${value}n`;
    if (value === null || value === undefined) return String(value);
    return typeof value === "object" ? "an object" : `a ${typeof value}`;
  };

  // Guards

  // A guard gives what it stands for under this key: the plain array, `store(_, row, value)` and `part(start, end)`.
  const INNER = Symbol();

  // The methods of typed arrays refuse a proxy, so each is passed on. Those that store go through the guard.
  const members = getOwnPropertyDescriptors(getPrototypeOf(Int8Array.prototype));
  delete members.constructor;
  for (const name of ownKeys(members)) {
    const { get, value } = members[name];
    if (get) members[name].get = function () { return apply(get, this[INNER].array, []); };
    if (typeof value !== "function") continue;
    members[name].value = function (...parameters) {
      const { array } = this[INNER], result = apply(value, array, parameters);
      return result === array ? this : result;
    };
  }
  members.subarray.value = function (start, end) {
    return this[INNER].part(start, end);
  };
  members.fill.value = function (value, start, end) {
    const { array, store } = this[INNER].part(start, end)[INNER];
    for (let row = 0; row < array.length; row++) store(this, row, value);
    return this;
  };
  members.set.value = function (source, offset = 0) {
    const { array, store } = this[INNER], values = from(source);
    if (!(offset >= 0 && offset + values.length <= array.length)) throw new RangeError("invalid array length");
    for (let at = 0; at < values.length; at++) store(this, offset + at, values[at]);
  };
  const prototypes = { __proto__: null };

  // `storeIn(array, first)` makes the `store` of an array that starts at that row of its column.
  const guard = (type, array, storeIn) => {
    const Column = arrayTypes[type], store = storeIn(array, array.byteOffset / Column.BYTES_PER_ELEMENT);
    const part = (start, end) => guard(type, array.subarray(start, end), storeIn);
    const target = new Column(array.buffer, array.byteOffset, array.length);
    defineProperty(target, "length", { __proto__: null, value: array.length });
    defineProperty(target, INNER, { __proto__: null, value: { array, store, part } });
    setPrototypeOf(target, (prototypes[type] ??= create(Column.prototype, members)));
    return new Proxy(target, { __proto__: null, set: store });
  };

  // The first store that does not fit is to blame, and otherwise the last.
  let isMisfitTraced = false;
  const trace = (value, isMisfit) => {
    if (isMisfitTraced) return;
    isMisfitTraced = isMisfit;
    noted.tracedStack = new Error().stack;
    noted.tracedValue = typeof value === "number" ? value : undefined;
  };

  return {
    __proto__: null,
    arrayTypes,
    noted,

    isAlwaysNeeded: (index, type) => type in limits || type === "text" || index === tracedIndex,

    overTexts: (index, texts) => new Proxy(texts, {
      __proto__: null,
      set(_, key, value) {
        const row = +key, isMisfit = typeof value !== "string";
        if (typeof texts[row] !== "string") {
          if (noted.strayKey === undefined) [noted.strayColumn, noted.strayKey] = [index, apply(toWellFormed, key, [])];
          return true;
        }
        if (isMisfit) (noted.misfits ??= []).push([index, row, typeof value === "number" ? "a number" : describe(value)]);
        else texts[row] = apply(toWellFormed, value, []);
        if (index === tracedIndex && row === tracedRow) trace(value, isMisfit);
        return true;
      },
    }),

    overWritable(index, type, buffer) {
      const isFloat = !(type in limits), { 0: least, 1: most } = limits[type] ?? [0, 0];
      const isBig = typeof least === "bigint", isTraced = index === tracedIndex;
      // It runs for every store, so it calls nothing on its usual path.
      return guard(type, new arrayTypes[type](buffer), (array, first) => (_, key, value) => {
        const row = +key;
        if (array[row] === undefined) {
          if (noted.strayKey === undefined) [noted.strayColumn, noted.strayKey] = [index, apply(toWellFormed, key, [])];
          return true;
        }
        const isMisfit = typeof value === "number" ? !isFloat && (isBig || value < least || value > most || value % 1 !== 0)
          : typeof value === "bigint" ? !isBig || value < least || value > most
          : isBig || typeof value !== "boolean";
        if (isMisfit) (noted.misfits ??= []).push([index, first + row, describe(value, type)]);
        else array[row] = value;
        if (isTraced && first + row === tracedRow) trace(value, isMisfit);
        return true;
      });
    },

    // `name` is how a script would spell the column.
    overOthers: (name, type, buffer) => guard(type, new arrayTypes[type](buffer), () => () => {
      noted.others ??= name;
      return true;
    }),
  };
}
