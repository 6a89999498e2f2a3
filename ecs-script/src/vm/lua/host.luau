-- The half of the host that runs inside Luau. It runs before the libraries are frozen, and holds
-- on to what it needs in locals, out of the script's reach.

local emit, context, reseed = ...

local type, typeof, select, tostring, error = type, typeof, select, tostring, error
local getmetatable, setmetatable, ipairs, next, rawget = getmetatable, setmetatable, ipairs, next, rawget
local create, clone, move, concat, isfrozen = table.create, table.clone, table.move, table.concat, table.isfrozen
local freeze = table.freeze
local readf32, readf64, readu8 = buffer.readf32, buffer.readf64, buffer.readu8
local writef32, writef64, writeu8 = buffer.writef32, buffer.writef64, buffer.writeu8
local info, max, min, running, watch = debug.info, math.max, math.min, coroutine.running, context.watch
local buffer_length, new_buffer, copy_bytes, readu32 = buffer.len, buffer.create, buffer.copy, buffer.readu32

local host = { resume = coroutine.resume }

-- Sandbox ------------------------------------------------------------------------------------

-- These reach the disk or the clock, differ between runs, or switch off Luau's fast paths.
for _, name in { "os", "debug", "require", "loadstring", "getfenv", "setfenv", "collectgarbage", "gcinfo" } do
	_G[name] = nil
end

function _G.print(...)
	local parts = {}
	for index = 1, select("#", ...) do
		parts[index] = tostring((select(index, ...)))
	end
	emit(concat(parts, " "))
end

-- The original cannot be interrupted, and moving nils takes no memory.
function _G.table.move(from, first, last, ...)
	if last - first >= 2 ^ 24 then
		error("table.move cannot move more than 16777216 items at once", 2)
	end
	return move(from, first, last, ...)
end

-- The file, the line and the function of each level of a thread's stack, the innermost first.
local function stack_of(thread)
	local stack = {}
	for level = 0, 100 do
		local source, line, name = info(thread, level, "sln")
		if source == nil then
			break
		end
		stack[level + 1] = { source, line, name }
	end
	return stack
end
host.stack_of = stack_of

-- Calls a function of the script from a metamethod, across which nothing can yield. That makes the watchdog's
-- `lua_break` an error on the line that is running.
local entry, entry_ctx, entry_q
local unyielding = setmetatable({}, {
	__index = function()
		if entry_q then
			entry(entry_ctx, entry_q)
		elseif entry_ctx then
			entry(entry_ctx)
			context.close_setup()
		else
			entry()
		end
	end,
})

function host.enter(callee, ctx, q)
	entry, entry_ctx, entry_q = callee, ctx, q
	return unyielding[1]
end

-- Columns as tables --------------------------------------------------------------------------

local columns, capacities, lengths = {}, {}, {}

-- The table of a column, with nothing past `count`. It is kept from call to call.
function host.table_for(index, count)
	local column = columns[index]
	if column == nil or capacities[index] < count or isfrozen(column) or getmetatable(column) ~= nil then
		-- Spare room keeps a growing population from reallocating every frame. The odd 16 slots
		-- start neighbouring columns in different cache sets.
		capacities[index] = (count + count // 32 + 255) // 256 * 256 + 16
		column = create(capacities[index])
		columns[index] = column
	else
		for row = max(#column, lengths[index]), count + 1, -1 do
			column[row] = nil
		end
	end
	lengths[index] = count
	return column
end

-- The table of a column after a call, safe to index without running the script's code.
local function plain_table(index, count)
	local column = columns[index]
	return if getmetatable(column) == nil then column else move(column, 1, count, 1, {})
end

-- `fill` copies a buffer into a table. `drain` copies it back, and returns whether each row held a
-- value of the right type.
host.fill, host.drain = {}, {}

function host.fill.f32(column, from: buffer, count: number)
	for row = 1, count do
		column[row] = readf32(from, row * 4 - 4)
	end
end

function host.drain.f32(index, to: buffer, count: number)
	local column = plain_table(index, count)
	for row = 1, count do
		local value = column[row]
		if type(value) ~= "number" then
			return false
		end
		writef32(to, row * 4 - 4, value)
	end
	return true
end

function host.fill.f64(column, from: buffer, count: number)
	for row = 1, count do
		column[row] = readf64(from, row * 8 - 8)
	end
end

function host.drain.f64(index, to: buffer, count: number)
	local column = plain_table(index, count)
	for row = 1, count do
		local value = column[row]
		if type(value) ~= "number" then
			return false
		end
		writef64(to, row * 8 - 8, value)
	end
	return true
end

function host.fill.bool(column, from: buffer, count: number)
	for row = 1, count do
		column[row] = readu8(from, row - 1) ~= 0
	end
end

function host.drain.bool(index, to: buffer, count: number)
	local column = plain_table(index, count)
	for row = 1, count do
		local value = column[row]
		if type(value) ~= "boolean" then
			return false
		end
		writeu8(to, row - 1, if value then 1 else 0)
	end
	return true
end

-- Replaces what is not of the type of `filler` in a column. Returns each such row, and the type that it held.
function host.mend(index, count, filler)
	local column, rows, types = plain_table(index, count), {}, {}
	column = if isfrozen(column) then clone(column) else column
	for row = 1, count do
		if type(column[row]) ~= type(filler) then
			rows[#rows + 1], types[#types + 1] = row, typeof(column[row])
			column[row] = filler
		end
	end
	columns[index], capacities[index] = column, 0
	return rows, types
end

host.columns = columns

-- A key of a drained column that is no row of it. What follows the last row is short.
local function stray_key(column, count)
	if rawget(column, 0) ~= nil then
		return 0
	end
	for key in next, column, count do
		if type(key) ~= "number" or key < 1 or key > count or key % 1 ~= 0 then
			return key
		end
	end
	return nil
end

local function spell(key)
	return if type(key) == "number" or type(key) == "string" then tostring(key) else `a {typeof(key)}`
end

local ctx, writable = nil, {}

-- By column that the script only reads: where the copied stretch starts, its length, and the copy.
local read_starts, read_lengths, read_copies = {}, {}, {}
-- Comparing all that a crowd reads would take as long as copying it in. So after its first call, only one stretch
-- is compared, in about one call of each frame. The call's seed chooses both.
local STRETCH, is_crowd, is_first_call, stretch_choice = 64, false, true, 0
local all_rows, checks_reads = 0, true

local function copy_read(index)
	local column = columns[index]
	local is_table = type(column) == "table"
	local size = if is_table then lengths[index] else buffer_length(column)
	local stretch = if is_first_call or not is_crowd then max(size, 1) elseif is_table then STRETCH else 8 * STRETCH
	local start = stretch_choice % max((size + stretch - 1) // stretch, 1) * stretch
	local length = min(stretch, size - start)
	read_starts[index], read_lengths[index] = start, length
	if is_table then
		read_copies[index] = move(column, start + 1, start + length, 1, read_copies[index] or create(length))
	else
		if read_copies[index] == nil or buffer_length(read_copies[index]) < length then
			read_copies[index] = new_buffer(length)
		end
		copy_bytes(read_copies[index], 0, column, start, length)
	end
end

local function bytes_differ(column: buffer, start: number, copy: buffer, length: number)
	local whole = length - length % 4
	for at = 0, whole - 4, 4 do
		if readu32(column, start + at) ~= readu32(copy, at) then
			return true
		end
	end
	for at = whole, length - 1 do
		if readu8(column, start + at) ~= readu8(copy, at) then
			return true
		end
	end
	return false
end

-- A column that the last call only reads, and has changed.
function host.changed_read()
	if not checks_reads then
		return nil
	end
	local found
	for index, copy in read_copies do
		local column, start, length = columns[index], read_starts[index], read_lengths[index]
		if type(copy) == "buffer" then
			found = found or bytes_differ(column, start, copy, length) and index
		else
			for row = 1, length do
				local now, before = rawget(column, start + row), copy[row]
				if now ~= before and (now == now or before == before) then
					found = found or index
				end
			end
		end
	end
	if is_first_call then
		read_copies, is_first_call = {}, false
	end
	return found or nil
end

-- What the last call stored under a key that means nothing: the key, and its column unless that is `ctx`.
function host.stray()
	for index in writable do
		local key = stray_key(columns[index], lengths[index])
		if key ~= nil then
			return spell(key), index
		end
	end
	for key in next, ctx do
		if key ~= "dt" and key ~= "frame" then
			return spell(key), nil
		end
	end
	return nil, nil
end

-- Tracing: finding the line that stores into one element ----------------------------------------

local traced_index, traced_row

local function note_traced(value)
	host.traced_stack, host.traced_number = stack_of(running()), if type(value) == "number" then value else nil
end

function host.trace(index, row)
	traced_index, traced_row = index, row
	for name, size in { writef32 = 4, writef64 = 8 } do
		local write = buffer[name]
		_G.buffer[name] = function(to, at, value)
			if to == columns[index] and at == (row - 1) * size then
				note_traced(value)
			end
			write(to, at, value)
		end
	end
end

local function spy_on(column)
	return setmetatable({}, {
		__index = column,
		__newindex = function(_, row, value)
			if row == traced_row then
				note_traced(value)
			end
			column[row] = value
		end,
		__len = function()
			return #column
		end,
		__iter = function()
			return ipairs(column)
		end,
	})
end

-- Integers in buffers --------------------------------------------------------------------------

-- By writable buffer of integers or flags: its index, the size of an element, and its least and greatest value.
local limits = setmetatable({}, { __mode = "k" })
host.limits = limits

-- The originals cut a fraction and wrap an overflow. These leave such a store out, and list its column, its row and
-- its value in `host.misfits`.
function host.check_buffers()
	for name, size in { writei8 = 1, writeu8 = 1, writei16 = 2, writeu16 = 2, writei32 = 4, writeu32 = 4 } do
		local write = buffer[name]
		_G.buffer[name] = function(to, at, value)
			local column = limits[to]
			if column and column[2] == size and type(value) == "number" then
				if not (value >= column[3] and value <= column[4] and value % 1 == 0) then
					-- This throws if the place is wrong too.
					readu8(to, at)
					local index, row = column[1], at // size + 1
					host.misfits = host.misfits or {}
					host.misfits[#host.misfits + 1] = { index, row, value }
					if index == traced_index and row == traced_row then
						note_traced(value)
					end
					return
				end
			end
			write(to, at, value)
		end
	end
end

-- The arguments of `update` -------------------------------------------------------------------

-- How a script would spell each part of a shape.
local owners = {}

-- `fixed` makes it an error to replace a column, which would lose what the script meant to write.
local function instantiate(shape, owner, fixed)
	if type(shape) == "number" then
		local column = columns[shape]
		if fixed and type(column) == "table" and not isfrozen(column) then
			writable[shape] = true
		elseif not fixed and column ~= nil and checks_reads then
			copy_read(shape)
		end
		return if shape == traced_index and type(column) == "table" then spy_on(column) else column
	end
	local node = clone(shape)
	for key, child in shape do
		if type(child) == "table" and owners[child] == nil then
			owners[child] = `{owner}.{key}`
		end
		node[key] = instantiate(child, owners[child], fixed)
	end
	watch(node, owner)
	return if fixed then freeze(node) else node
end

-- `others` has the name, the count, the shape and the searches of each query.
function host.begin(time, input, shared, events, others, rows, is_small)
	all_rows, is_crowd = rows, not is_small
	for index, other in others or {} do
		local name, shape = other[1], other[3]
		local read = instantiate(shape.read, `ctx.others.{name}.read`, true)
		others[index] = { name = name, count = other[2], read = read, entity = columns[shape.entity], searches = other[4] }
	end
	context.begin(time, input, shared, events, others)
end

-- They are made anew for each call, so that nothing a script does to them lasts. Only `update` has a shape.
-- `names` has those of the optional components, and those of `q.events`.
function host.arguments(dt, frame, params, seed, shape, names, absent, count, deliveries)
	reseed(seed)
	ctx = context.make(dt, frame, params, shape == nil)
	if shape == nil then
		return ctx
	end
	stretch_choice, host.misfits = seed, nil
	checks_reads = is_first_call or not is_crowd or seed // 256 % all_rows < count
	local q = {
		count = count,
		entity = shape.entity and instantiate(shape.entity, nil, false),
		read = instantiate(shape.read, "q.read", false),
		read_optional = instantiate(shape.read_optional, "q.read_optional", false),
		write = instantiate(shape.write, "q.write", true),
		state = instantiate(shape.state, "q.state", true),
		events = context.deliver(names[2], deliveries),
	}
	for index, name in names[1] do
		if absent // 2 ^ (index - 1) % 2 == 1 then
			q.read_optional[name] = nil
		end
	end
	return ctx, watch(q, "q")
end

return host
