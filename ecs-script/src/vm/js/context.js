// The part of the host inside QuickJS that makes `ctx`, and notes the names that a script did not find.
(act, checkKey, search) => {
  const { Proxy, TypeError } = globalThis;
  const { freeze, hasOwn, is, keys, prototype: base, setPrototypeOf } = Object;
  const { apply, get } = Reflect;
  const { isFinite } = Number;
  const { toWellFormed } = String.prototype;

  // Names that were not found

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

  // `ctx.shared`

  // The numbers as the script's turn began, and as its `init` and `frame` have left them so far.
  let sharedAtStart, shared, sharedView;
  // Whether one of those two is running, which alone may set them and see their own `add`s.
  let isSetup = false, hasRunSetup = false;

  const showShared = () => {
    shared = watch({ ...sharedAtStart }, "ctx.shared");
    sharedView = new Proxy(shared, {
      set(_, name, value) {
        if (!isSetup) {
          throw new TypeError("`ctx.shared` can be set only in `frame`; in `update`, use `ctx.add(name, amount)`");
        }
        if (!hasOwn(shared, name) || !is(shared[name], value)) ask(SHARE, name, value);
        // With `skip_bad_rows`, the host lets a NaN pass and drops it.
        if (isFinite(value)) shared[name] = value;
        return true;
      },
      deleteProperty() {
        throw new TypeError("a number of `ctx.shared` cannot be deleted; set it to 0");
      },
    });
  };

  const { add } = actions;
  actions.add = (name, amount) => {
    add(name, amount);
    if (isSetup && isFinite(amount)) shared[name] = (hasOwn(shared, name) ? shared[name] : 0) + amount;
  };

  // Input

  // The prototype of `held`, `pressed` and `released`, which has the host check each name once.
  const checkedKeys = { __proto__: null, toJSON: true };
  const keyChecker = new Proxy({}, {
    get(_, name, asked) {
      if (typeof name === "string" && !checkedKeys[name] && !(name in base)) {
        const problem = checkKey(apply(toWellFormed, name, []));
        if (problem !== undefined) throw new TypeError(problem);
        checkedKeys[name] = true;
      }
      return get(base, name, asked);
    },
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

  return {
    __proto__: null,
    watch,

    // Starts a frame, with `undefined` for what has not changed. What comes from the host is frozen, so that no call
    // can leave a trace for the next.
    begin(time, input, sharedValues, events, others) {
      extras.time = time;
      if (input) {
        setPrototypeOf(input.held, keyChecker);
        setPrototypeOf(input.pressed, keyChecker);
        setPrototypeOf(input.released, keyChecker);
        extras.input = sealed(input, "ctx.input");
      }
      if (events) extras.events = sealed(events, "ctx.events");
      if (sharedValues) sharedAtStart = sharedValues;
      if (sharedValues || hasRunSetup) showShared();
      hasRunSetup = false;
      if (others.length === 0) return;
      const queries = {};
      for (let i = 0; i < others.length; i++) {
        const { name, ...columns } = others[i];
        queries[name] = freeze(watch({ ...columns, ...searchesOf(i) }, `ctx.others.${name}`));
      }
      extras.others = freeze(watch(queries, "ctx.others"));
    },

    // Only `dt` and `frame` are its own, as `console.log` shows it.
    make(dt, frame, params, startsSetup) {
      isSetup = startsSetup;
      hasRunSetup ||= startsSetup;
      missed = undefined;
      if (params) extras.params = sealed(params, "ctx.params");
      extras.shared = sharedView;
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
