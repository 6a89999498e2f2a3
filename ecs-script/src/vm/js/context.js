// The part of the host inside QuickJS that makes `ctx`, and notes the names that a script did not find.
// `isReplay` says that the VM only looks for the line of an error.
(act, share, checkKey, search, isReplay) => {
  const { Proxy, TypeError } = globalThis;
  const { isArray } = Array;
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
    const answer = act(verb, a, b, c);
    if (typeof answer === "string") throw new TypeError(answer);
    return answer;
  };
  const actions = {};
  ["spawn", "despawn", "insert", "remove", "emit", "save", "load", "add"].forEach((name, verb) => {
    actions[name] = (a, b, c) => ask(verb, a, b, c);
  });

  // `ctx.shared`

  // `update` gets sealed objects. `init` and `frame` get a copy of each one that they reach for, and the host is told
  // which copies differ when they end. It is told of a store into `ctx.shared` itself at once.

  // The values as the script's turn began, and as the host will have them from what it has been told since.
  let sharedAtStart, shared, sharedView, setupView;
  // Whether one of those two is running, which alone may set them and see their own `add`s.
  let isSetup = false, hasRunSetup = false;
  // By name: the objects that the running one has reached for, and the copies that earlier ones have left as they were.
  let reached;
  const spares = { __proto__: null };
  // In a replay, by name: an error from the place that last reached for the value while that was sound.
  const blamed = { __proto__: null };

  const isObject = (value) => typeof value === "object" && value !== null;
  // An array goes by its length, since its keys would be a text for each item.
  const namesOf = (object) => (isArray(object) ? undefined : keys(object));
  const refuse = () => {
    throw new TypeError("`ctx.shared` can be set only in `init` and `frame`; in `update`, use `ctx.add(name, amount)`");
  };
  // A frozen object would ignore a store in silence.
  const refusing = { __proto__: null, set: refuse, deleteProperty: refuse, defineProperty: refuse };
  const seal = (value) => {
    if (!isObject(value)) return value;
    const names = namesOf(value);
    for (let i = 0, end = (names ?? value).length; i < end; i++) {
      const key = names ? names[i] : i;
      if (isObject(value[key])) value[key] = seal(value[key]);
    }
    return new Proxy(freeze(value), refusing);
  };

  // Adds each object of the copy to `parts`, with its keys and its values.
  const thaw = (sealed, parts) => {
    const names = namesOf(sealed), copy = names ? {} : [], values = [];
    for (let i = 0, end = (names ?? sealed).length; i < end; i++) {
      const key = names ? names[i] : i, value = sealed[key];
      copy[key] = values[i] = isObject(value) ? thaw(value, parts) : value;
    }
    parts[parts.length] = { copy, names, values };
    return copy;
  };

  const isUntouched = (parts) => {
    for (let part = 0; part < parts.length; part++) {
      const { copy, names, values } = parts[part];
      if (names === undefined) {
        if (copy.length !== values.length) return false;
        for (let i = 0, end = values.length; i < end; i++) if (copy[i] !== values[i]) return false;
      } else {
        const now = keys(copy);
        if (now.length !== names.length) return false;
        for (let i = 0; i < now.length; i++) if (now[i] !== names[i] || copy[now[i]] !== values[i]) return false;
      }
    }
    return true;
  };

  const tell = (name, value, error) => {
    const answer = share(name, value);
    if (hasOwn(answer, "problem")) {
      error ??= new TypeError();
      error.message = answer.problem;
      throw error;
    }
    // With `skip_bad_rows`, the host lets a NaN pass and drops it.
    if (answer.value === null) delete shared[name];
    else if (typeof value !== "number" || isFinite(value)) shared[name] = seal(answer.value);
  };

  // Looking at a large object again and again would take a replay past its time.
  let looksLeft = 32;
  const noteReach = (name) => {
    const here = new TypeError();
    if (here.stack === blamed[name]?.stack) return;
    if (looksLeft-- <= 0 || !hasOwn(share(name, reached[name].copy), "problem")) blamed[name] = here;
  };

  const setInSetup = (_, name, value) => {
    if (!isSetup) refuse();
    if (isObject(value) || !hasOwn(shared, name) || !is(shared[name], value)) tell(name, value);
    delete reached[name];
    // The script may go on to fill it.
    if (isObject(value)) reached[name] = { copy: value };
    if (isObject(value) && isReplay) blamed[name] = new TypeError();
    return true;
  };
  const inSetup = {
    __proto__: null,
    get(_, name) {
      const value = shared[name];
      if (!isSetup || !isObject(value) || !hasOwn(shared, name)) return value;
      if (reached[name] === undefined) {
        const parts = [];
        reached[name] = spares[name]?.of === value ? spares[name] : { of: value, parts, copy: thaw(value, parts) };
        delete spares[name];
      }
      if (isReplay) noteReach(name);
      return reached[name].copy;
    },
    set: setInSetup,
    deleteProperty: setInSetup,
  };

  const showShared = () => {
    shared = watch({ ...sharedAtStart }, "ctx.shared");
    [sharedView, setupView] = [new Proxy(shared, refusing), new Proxy(shared, inSetup)];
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
    if (!isObject(value)) return value;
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
    begin(time, input, sharedNews, events, others) {
      extras.time = time;
      if (input) {
        setPrototypeOf(input.held, keyChecker);
        setPrototypeOf(input.pressed, keyChecker);
        setPrototypeOf(input.released, keyChecker);
        extras.input = sealed(input, "ctx.input");
      }
      if (events) extras.events = sealed(events, "ctx.events");
      if (sharedNews) {
        const values = {};
        for (let i = 0; i < sharedNews.length; i++) {
          const { 0: name, 1: value } = sharedNews[i];
          values[name] = value === undefined ? sharedAtStart[name] : seal(value);
        }
        sharedAtStart = values;
        for (const name in spares) if (spares[name].of !== values[name]) delete spares[name];
      }
      if (sharedNews || hasRunSetup) showShared();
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
      if (isSetup) reached = { __proto__: null };
      extras.shared = isSetup ? setupView : sharedView;
      return { __proto__: extras, dt, frame };
    },

    // Follows an `init` or a `frame` that has succeeded.
    closeSetup() {
      isSetup = false;
      for (const name in reached) {
        const { copy, parts } = reached[name];
        if (parts !== undefined && isUntouched(parts)) spares[name] = reached[name];
        else tell(name, copy, blamed[name]);
      }
    },

    // `q.events`. Each delivery is three numbers: a position in `names`, one in that list of `ctx.events`, and a row.
    deliver(names, deliveries = []) {
      const lists = {};
      for (let i = 0; i < names.length; i++) lists[names[i]] = [];
      for (let at = 0; at < deliveries.length; at += 3) {
        const name = names[deliveries[at]], list = lists[name];
        list[list.length] = { ...extras.events[name][deliveries[at + 1]], row: deliveries[at + 2] };
      }
      return watch(lists, "q.events");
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
