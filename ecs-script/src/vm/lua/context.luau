-- The part of the host inside Luau that makes `ctx` and `require`, and notes the names that a script did not find.

-- `is_replay` says that the VM only looks for the line of an error.
local act, share, check_key, load_module, is_replay = ...

local type, typeof, error, next, setmetatable = type, typeof, error, next, setmetatable
local clone, freeze, isfrozen, info, rawget, rawset = table.clone, table.freeze, table.isfrozen, debug.info, rawget, rawset
local getmetatable, rawequal = getmetatable, rawequal

local context = {}

-- Misses -------------------------------------------------------------------------------------

local missed_node, missed_owner, missed_key
local watchers = {}

-- Makes a table note the names that it lacks. `owner` is how a script would spell it.
local function watch(node, owner)
	watchers[owner] = watchers[owner]
		or freeze({
			__index = function(self, key)
				if type(key) == "string" then
					missed_node, missed_owner, missed_key = self, owner, key
				end
				return nil
			end,
		})
	return setmetatable(node, watchers[owner])
end
context.watch = watch

watch(_G, "")

function context.forget_miss()
	missed_key = nil
end

-- The last one, with the names that were there.
function context.miss(globals)
	if missed_key == nil then
		return nil
	end
	local known = {}
	for _, node in { missed_node, if missed_owner == "" then globals else nil } do
		for key in next, node do
			if type(key) == "string" and #known < 256 then
				known[#known + 1] = key
			end
		end
	end
	return missed_key, missed_owner, known
end

-- Modules ------------------------------------------------------------------------------------

local modules, LOADING = {}, {}

function context.require(name)
	if modules == nil then
		error("`require` works only at the top level of a file", 2)
	elseif type(name) ~= "string" then
		error(`\`require\` takes a path in quotes, not a {typeof(name)}`, 2)
	end
	-- Past `pcall`, which has no file.
	local from = info(2, "s")
	local path, chunk = load_module(name, (if from == "[C]" then info(3, "s") else from) or "", modules)
	if path == nil then
		error(chunk, 0)
	elseif modules[path] == LOADING then
		error(`the module {path} requires itself, perhaps by way of others`, 2)
	elseif modules[path] == nil then
		modules[path] = LOADING
		local exports = chunk()
		if exports == nil then
			error(`the module {path} returns nothing; end it with \`return\` and what it shares`, 2)
		end
		modules[path] = exports
	end
	return modules[path]
end

function context.end_top_level()
	modules = nil
end

-- Effects ------------------------------------------------------------------------------------

local actions = {}
for verb, name in { "spawn", "despawn", "insert", "remove", "emit", "save", "load" } do
	actions[name] = function(a, b, c)
		local problem, handle = act(verb - 1, a, b, c)
		if problem then
			error(problem, 2)
		end
		return handle
	end
end

-- `ctx.shared` -------------------------------------------------------------------------------

-- It is made of plain tables, so that every way to iterate works. `update` gets frozen ones. `init` and `frame` get
-- copies that they can change, and the host is told which values differ when they end.

-- The values as the script's turn began, and as its `init` and `frame` have left them so far.
local shared_at_start, shared
-- While one of those two runs, the values as the host will have them from what it has been told.
local told

-- By a frozen table under a name, its copy, if the last call has left that as it was.
local spare_copies = {}
-- By a copy at any depth: the frozen table that it was made of, and the number of its entries.
local originals, sizes = setmetatable({}, { __mode = "k" }), setmetatable({}, { __mode = "k" })

local function thaw(frozen)
	local copy, size = clone(frozen), 0
	for key, value in frozen do
		size += 1
		if type(value) == "table" then
			copy[key] = thaw(value)
		end
	end
	originals[copy], sizes[copy] = frozen, size
	return copy
end

-- Whether a value is still what `thaw` made of a frozen table.
local function is_untouched(copy, frozen)
	if not rawequal(originals[copy], frozen) or getmetatable(copy) ~= nil or isfrozen(copy) then
		return false
	end
	local size = 0
	for key, value in copy do
		size += 1
		local old = frozen[key]
		if (if type(old) == "table" then not is_untouched(value, old) else value ~= old) then
			return false
		end
	end
	return size == sizes[copy]
end

-- In a replay, by name: the place that last reached for the value while that was sound.
local blamed = {}

local function tell(name, value)
	local problem, frozen = share(name, value)
	if problem then
		error((blamed[name] or "") .. problem, 0)
	end
	-- With `skip_bad_rows`, the host lets a NaN pass and drops it.
	if type(value) ~= "number" or value - value == 0 then
		told[name] = frozen
	end
end

local function open_setup()
	local spares = spare_copies
	shared, told, spare_copies = clone(shared), clone(shared), {}
	for name, value in next, told do
		if type(value) == "table" then
			shared[name] = spares[value] or thaw(value)
		end
	end
end

function context.close_setup()
	for name in next, told do
		if rawget(shared, name) == nil then
			tell(name, nil)
		end
	end
	for name, value in next, shared do
		local old = rawget(told, name)
		if type(old) == "table" and is_untouched(value, old) then
			spare_copies[old] = value
		elseif value ~= old then
			tell(name, value)
		end
	end
	-- A store into a table that the script has kept would be lost.
	if not isfrozen(shared) then
		freeze(shared)
	end
	shared, told = freeze(told), nil
end

-- Looking at a large table again and again would take a replay past its time.
local looks_left = 32

local function note_reach(name)
	local file, line = info(3, "sl")
	local here, value = `{file}:{line}: `, rawget(shared, name)
	if blamed[name] ~= here then
		local looks = value ~= nil and (type(value) ~= "table" or looks_left > 0)
		looks_left -= if looks and type(value) == "table" then 1 else 0
		blamed[name] = if looks and share(name, value) then blamed[name] else here
	end
end

local watched_shared = setmetatable({}, {
	__index = function(_, name)
		note_reach(name)
		return shared[name]
	end,
	__newindex = function(_, name, value)
		rawset(shared, name, nil)
		note_reach(name)
		shared[name] = value
	end,
	__iter = function()
		return next, shared
	end,
})

local ADD = 7
function actions.add(name, amount)
	-- The host must know what it adds to.
	if told and type(rawget(told, name)) ~= "table" and rawget(shared, name) ~= rawget(told, name) then
		tell(name, rawget(shared, name))
	end
	local problem = act(ADD, name, amount)
	if problem then
		error(problem, 2)
	elseif told and amount - amount == 0 then
		rawset(told, name, (rawget(told, name) or 0) + amount)
		rawset(shared, name, (rawget(shared, name) or 0) + amount)
	end
end

-- Input --------------------------------------------------------------------------------------

-- The metatable of `held`, `pressed` and `released`, which has the host check each name once.
local checked_keys = {}
local key_checker = freeze({
	__index = function(_, name)
		if not checked_keys[name] then
			local problem = check_key(name)
			if problem then
				error(problem, 2)
			elseif type(name) == "string" then
				checked_keys[name] = true
			end
		end
		return nil
	end,
})

-- Other entities -----------------------------------------------------------------------------

-- Words the complaint about a search's arguments.
local function misuse(usage, ...)
	local given = {}
	for index = 1, select("#", ...) do
		given[index] = typeof((select(index, ...)))
	end
	while #given > 0 and given[#given] == "nil" do
		given[#given] = nil
	end
	local colon = if given[1] == "table" then "; call it with a dot, not a colon" else ""
	return `\`{usage}\` takes numbers, but got: {if #given > 0 then table.concat(given, ", ") else "nothing"}{colon}`
end

local usages = { row = "row(entity)", nearest = "nearest(x, y, radius, except)", within = "within(x, y, radius, except)" }

-- A search of `search.rs` cannot throw. It returns false, and the problem unless that is the arguments' types.
function context.throwing(name, search)
	local usage = usages[name]
	return function(x, y, radius, except)
		local found, problem = search(x, y, radius, except)
		if found == false then
			error(problem or misuse(usage, x, y, radius, except), 2)
		end
		return found
	end
end

-- `ctx` --------------------------------------------------------------------------------------

local function sealed(values, owner)
	return freeze(watch(clone(values), owner))
end

local extras = watch(clone(actions), "ctx")
extras.others = sealed({}, "ctx.others")
local inherit = freeze({ __index = extras })

-- Starts a frame, with nil for what has not changed. What comes from the host is frozen, so that no call can leave
-- a trace for the next.
function context.begin(time, input, shared_news, events, others)
	extras.time = time
	if input then
		input = clone(input)
		for _, part in { "held", "pressed", "released" } do
			input[part] = freeze(setmetatable(clone(input[part]), key_checker))
		end
		extras.input = sealed(input, "ctx.input")
	end
	if shared_news then
		local values = {}
		for _, entry in shared_news do
			local name, value = entry[1], entry[2]
			values[name] = if value == nil then rawget(shared_at_start, name) else value
		end
		shared_at_start = freeze(watch(values, "ctx.shared"))
	end
	shared, told = shared_at_start, nil
	if events then
		extras.events = sealed(events, "ctx.events")
	end
	if others then
		local queries = {}
		for _, other in others do
			local query = clone(other.searches)
			query.count, query.read, query.entity = other.count, other.read, other.entity
			queries[other.name] = sealed(query, `ctx.others.{other.name}`)
		end
		extras.others = sealed(queries, "ctx.others")
	end
end

-- `q.events`. Each delivery is three numbers: a position in `names`, one in that list of `ctx.events`, and a row.
function context.deliver(names, deliveries)
	local lists = {}
	for _, name in names do
		lists[name] = {}
	end
	for at = 1, if deliveries then #deliveries else 0, 3 do
		local name = names[deliveries[at]]
		local list, event = lists[name], clone(extras.events[name][deliveries[at + 1]])
		event.row = deliveries[at + 2]
		list[#list + 1] = event
	end
	return watch(lists, "q.events")
end

-- Only `dt` and `frame` are its own, so that anything else in it is the script's.
function context.make(dt, frame, params, is_opening)
	missed_key = nil
	if params then
		extras.params = sealed(params, "ctx.params")
	end
	extras.dt, extras.frame = dt, frame
	if is_opening then
		open_setup()
	end
	extras.shared = if is_opening and is_replay then watched_shared else shared
	return setmetatable({ dt = dt, frame = frame }, inherit)
end

return context
