-- The part of the host inside Luau that makes `ctx` and `require`, and notes the names that a script did not find.

local act, load_module = ...

local type, typeof, error, next, setmetatable = type, typeof, error, next, setmetatable
local clone, freeze, info = table.clone, table.freeze, debug.info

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
	local path, chunk = load_module(name, if from == "[C]" then info(3, "s") else from, modules)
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
for verb, name in { "spawn", "despawn", "insert", "remove", "emit", "add" } do
	actions[name] = function(a, b, c)
		local problem = act(verb - 1, a, b, c)
		if problem then
			error(problem, 2)
		end
	end
end
local SHARE = 6

-- `ctx.shared`, over values that only `frame` may change.
local function view_of(values, is_writable)
	return setmetatable({}, {
		__index = values,
		__newindex = function(_, name, value)
			if not is_writable then
				error("`ctx.shared` can be set only in `frame`; in `update`, use `ctx.add(name, amount)`", 2)
			elseif value == nil or rawget(values, name) ~= value then
				local problem = act(SHARE, name, value)
				if problem then
					error(problem, 2)
				end
				values[name] = value
			end
		end,
		__iter = function()
			return next, clone(values)
		end,
	})
end

-- Other entities -----------------------------------------------------------------------------

-- A search calls this with its arguments, and with the problem unless that is their types.
local function refuser(usage)
	return function(problem, ...)
		local given = {}
		for index = 1, select("#", ...) do
			given[index] = typeof((select(index, ...)))
		end
		local colon = if given[1] == "table" then "; call it with a dot, not a colon" else ""
		local types = if #given > 0 then table.concat(given, ", ") else "nothing"
		error(problem or `\`{usage}\` takes numbers, but got: {types}{colon}`, 3)
	end
end

context.refusers = {
	row = refuser("row(entity)"),
	nearest = refuser("nearest(x, y, radius, except)"),
	within = refuser("within(x, y, radius, except)"),
}

-- `ctx` --------------------------------------------------------------------------------------

local function sealed(values, owner)
	return freeze(watch(clone(values), owner))
end

local extras = watch(clone(actions), "ctx")
extras.others = sealed({}, "ctx.others")
local inherit = freeze({ __index = extras })
local shared, shared_view

-- Starts a frame, with nil for what has not changed. What comes from the host is frozen, so that no call can leave
-- a trace for the next.
function context.begin(time, input, shared_values, events, others)
	extras.time = time
	if input then
		extras.input = sealed(input, "ctx.input")
	end
	if shared_values then
		shared = sealed(shared_values, "ctx.shared")
		shared_view = freeze(view_of(shared, false))
	end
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
	extras.shared = if is_opening then view_of(clone(shared), true) else shared_view
	return setmetatable({ dt = dt, frame = frame }, inherit)
end

return context
