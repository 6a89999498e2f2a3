-- The part of the host inside Luau that makes `ctx` and `require`, and notes the names that a script did not find.

local act, search, search_problem, port, load_module = ...

local type, typeof, error, next, setmetatable = type, typeof, error, next, setmetatable
local clone, freeze, info = table.clone, table.freeze, debug.info
local create_buffer, buffer_len, huge = buffer.create, buffer.len, math.huge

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

local ROW, NEAREST, WITHIN = 0, 1, 2
-- Where `search` collects the rows that it finds. It has room for the largest query.
local found = create_buffer(4)

local function refuse(name, ...)
	local given = {}
	for index = 1, select("#", ...) do
		given[index] = typeof((select(index, ...)))
	end
	local colon = if given[1] == "table" then "; call it with a dot, not a colon" else ""
	error(`\`{name}\` takes numbers, but got: {table.concat(given, ", ")}{colon}`, 3)
end

local searches = {}

local function searches_of(query)
	local function row(entity)
		if type(entity) ~= "number" then
			refuse("row(entity)", entity)
		end
		local answer = search(port, found, query, ROW, 0, 0, 0, entity)
		if answer == false then
			error(search_problem(query, ROW, entity), 2)
		end
		return answer
	end

	local function nearest(x, y, radius, except)
		radius, except = radius or huge, except or 0
		if type(x) ~= "number" or type(y) ~= "number" or type(radius) ~= "number" or type(except) ~= "number" then
			refuse("nearest(x, y, radius, except)", x, y, radius, except)
		end
		local answer = search(port, found, query, NEAREST, x, y, radius, except)
		if answer == false then
			error(search_problem(query, NEAREST, except), 2)
		end
		return answer
	end

	local function within(x, y, radius, except, list)
		except = except or 0
		if type(x) ~= "number" or type(y) ~= "number" or type(radius) ~= "number" or type(except) ~= "number" then
			refuse("within(x, y, radius, except)", x, y, radius, except)
		elseif list ~= nil and type(list) ~= "table" then
			error(`\`within\` fills a list of your own, but got: {typeof(list)}`, 2)
		end
		local answer = search(port, found, query, WITHIN, x, y, radius, except, list)
		if answer == false then
			error(search_problem(query, WITHIN, except), 2)
		end
		return answer
	end

	return { row = row, nearest = nearest, within = within }
end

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
		for index, other in others do
			searches[index] = searches[index] or searches_of(index - 1)
			local query = clone(searches[index])
			query.count, query.read, query.entity = other.count, other.read, other.entity
			queries[other.name] = sealed(query, `ctx.others.{other.name}`)
			if buffer_len(found) < other.count * 4 then
				found = create_buffer(other.count * 5)
			end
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
