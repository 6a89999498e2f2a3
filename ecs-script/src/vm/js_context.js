// The part of the host inside QuickJS that makes `ctx`, and notes the names that a script did not find.
(act, search) => {
  const { Proxy, TypeError } = globalThis;
  const { freeze, hasOwn, is, keys, prototype: base, setPrototypeOf } = Object;
  const { get } = Reflect;

  // Misses

  let missed;
  const watchers = { __proto__: null };

  // Makes an object note the names that it lacks. `owner` is how a script would spell it.
  const watch = (node, owner) => setPrototypeOf(node, (watchers[owner] ??= new Proxy({}, {
    get(_, key, asked) {
      if (typeof key === "string" && !(key in base) && key !== "toJSON") missed = { key, owner, asked };
      return get(base, key, asked);
    },
  })));

  // Effects

  const ask = (verb, a, b, c) => {
    const problem = act(verb, a, b, c);
    if (problem !== undefined) throw new TypeError(problem);
  };
  const actions = {};
  ["spawn", "despawn", "insert", "remove", "emit", "add"].forEach((name, verb) => {
    actions[name] = (a, b, c) => ask(verb, a, b, c);
  });
  const SHARE = 6;

  // `ctx.shared`, over values that only `frame` may change.
  const viewOf = (values, isWritable) => new Proxy(watch({ ...values }, "ctx.shared"), {
    set(copy, name, value) {
      if (!isWritable) {
        throw new TypeError("`ctx.shared` can be set only in `frame`; in `update`, use `ctx.add(name, amount)`");
      }
      if (!hasOwn(copy, name) || !is(copy[name], value)) ask(SHARE, name, value);
      copy[name] = value;
      return true;
    },
    deleteProperty: () => false,
  });

  // Other entities

  const [ROW, NEAREST, WITHIN] = [0, 1, 2];
  const check = (name, x, y, radius, entity) => {
    if (typeof x !== "number" || typeof y !== "number" || typeof radius !== "number" || typeof entity !== "number") {
      const given = name === "row" ? [entity] : [x, y, radius, entity];
      throw new TypeError(`\`${name}\` takes numbers, but got: ${given.map((value) => typeof value).join(", ")}`);
    }
  };
  const searchesOf = (query) => ({
    row: (entity) => (check("row", 0, 0, 0, entity), search(query, ROW, 0, 0, 0, entity)),
    nearest(x, y, radius, except) {
      check("nearest", x, y, (radius ??= Infinity), (except ??= 0));
      return search(query, NEAREST, x, y, radius, except);
    },
    within: (x, y, radius, except) => (
      check("within", x, y, radius, (except ??= 0)), search(query, WITHIN, x, y, radius, except)
    ),
  });

  // `ctx`

  const deepFreeze = (value) => {
    if (typeof value !== "object") return value;
    const names = keys(value);
    for (let i = 0; i < names.length; i++) deepFreeze(value[names[i]]);
    return freeze(value);
  };
  const sealed = (values, owner) => deepFreeze(watch(values, owner));

  const extras = watch({ ...actions, others: sealed({}, "ctx.others") }, "ctx");
  let shared, sharedView;

  return {
    __proto__: null,
    watch,

    // Starts a frame, with `undefined` for what has not changed. What comes from the host is frozen, so that no call
    // can leave a trace for the next.
    begin(time, input, sharedValues, events, others) {
      extras.time = time;
      if (input) extras.input = sealed(input, "ctx.input");
      if (events) extras.events = sealed(events, "ctx.events");
      if (sharedValues) sharedView = viewOf((shared = sharedValues), false);
      if (others.length === 0) return;
      const queries = {};
      for (let i = 0; i < others.length; i++) {
        const { name, ...columns } = others[i];
        queries[name] = freeze(watch({ ...columns, ...searchesOf(i) }, `ctx.others.${name}`));
      }
      extras.others = freeze(watch(queries, "ctx.others"));
    },

    // Only `dt` and `frame` are its own, as `console.log` shows it.
    make(dt, frame, params, isOpening) {
      missed = undefined;
      if (params) extras.params = sealed(params, "ctx.params");
      extras.shared = isOpening ? viewOf(shared, true) : sharedView;
      return { __proto__: extras, dt, frame };
    },

    // The last one, with the names that were there.
    miss() {
      if (missed === undefined) return undefined;
      const known = [];
      for (const name in missed.asked) if (known.length < 256) known[known.length] = name;
      return [missed.key, missed.owner, known];
    },
  };
}
