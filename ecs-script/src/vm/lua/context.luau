-- The part of the host inside Luau that makes `ctx` and `require`, and notes the names that a script did not find.

-- `is_replay` says that the VM only looks for the line of an error.
local act, check_key, load_module, is_replay = ...

local type, typeof, error, next, setmetatable = type, typeof, error, next, setmetatable
local clone, freeze, isfrozen, info, rawget, rawset = table.clone, table.freeze, table.isfrozen, debug.info, rawget, rawset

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
for verb, name in { "spawn", "despawn", "insert", "remove", "emit" } do
	actions[name] = function(a, b, c)
		local problem = act(verb - 1, a, b, c)
		if problem then
			error(problem, 2)
		end
	end
end

-- `ctx.shared` -------------------------------------------------------------------------------

-- It is a plain table, so that every way to iterate works. `init` and `frame` get one that they can change, and the
-- host is told the differences when they end. `update` gets a frozen one.

local SHARE = 6
-- The numbers as the script's turn began, and as its `init` and `frame` have left them so far.
local shared_at_start, shared
-- While one of those two runs, the numbers as the host will have them from what it has been told.
local told

local function tell(name, value, level)
	local problem = act(SHARE, name, value)
	if problem then
		error(problem, level)
	end
	-- With `skip_bad_rows`, the host lets a NaN pass and drops it.
	if value - value == 0 then
		told[name] = value
	end
end

function context.close_setup()
	for name in next, told do
		if rawget(shared, name) == nil then
			tell(name, nil, 0)
		end
	end
	for name, value in next, shared do
		if value ~= rawget(told, name) then
			tell(name, value, 0)
		end
	end
	-- A store into a table that the script has kept would be lost.
	if not isfrozen(shared) then
		freeze(shared)
	end
	shared, told = freeze(told), nil
end

-- A replay tells the host of each store at once, which gives a wrong one its line.
local telling = setmetatable({}, {
	__index = function(_, name)
		return shared[name]
	end,
	__newindex = function(_, name, value)
		tell(name, value, 3)
		shared[name] = value
	end,
	__iter = function()
		return next, shared
	end,
})

local ADD = 5
function actions.add(name, amount)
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
function context.begin(time, input, shared_values, events, others)
	extras.time = time
	if input then
		input = clone(input)
		for _, part in { "held", "pressed", "released" } do
			input[part] = freeze(setmetatable(clone(input[part]), key_checker))
		end
		extras.input = sealed(input, "ctx.input")
	end
	if shared_values then
		shared_at_start = sealed(shared_values, "ctx.shared")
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

-- Only `dt` and `frame` are its own, so that anything else in it is the script's.
function context.make(dt, frame, params, is_opening)
	missed_key = nil
	if params then
		extras.params = sealed(params, "ctx.params")
	end
	extras.dt, extras.frame = dt, frame
	if is_opening then
		shared, told = clone(shared), clone(shared)
	end
	extras.shared = if is_opening and is_replay then telling else shared
	return setmetatable({ dt = dt, frame = frame }, inherit)
end

return context
