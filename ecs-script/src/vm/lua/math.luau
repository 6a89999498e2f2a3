-- The part of the host inside Luau that replaces the functions of `math` that differ between platforms, or that
-- would bend an argument in silence. `libm` has those of `math.rs`.

local libm = ...

local type, typeof, error, tonumber, select = type, typeof, error, tonumber, select
local floor, random, randomseed = math.floor, math.random, math.randomseed

-- `own_seed` is what the script last gave to `math.randomseed`.
local generator = { seed = randomseed }

-- Like the originals, the functions take numerals too.
local function number(value, name, place)
	return tonumber(value) or error(`invalid argument #{place} to '{name}' (number expected, got {typeof(value)})`, 3)
end

-- The same bits on every platform ---------------------------------------------------------------

for _, name in { "sin", "cos", "tan", "asin", "acos", "sinh", "cosh", "tanh", "exp", "log10" } do
	local native = libm[name]
	_G.math[name] = function(x)
		return (native(if type(x) == "number" then x else number(x, name, 1)))
	end
end

for _, name in { "atan2", "pow" } do
	local native = libm[name]
	_G.math[name] = function(a, b)
		if type(a) ~= "number" or type(b) ~= "number" then
			a, b = number(a, name, 1), number(b, name, 2)
		end
		return (native(a, b))
	end
end

local atan, atan2, log, log2, log10 = libm.atan, libm.atan2, libm.log, libm.log2, libm.log10

-- With the second argument of Lua 5.3.
function _G.math.atan(y, x)
	y = number(y, "atan", 1)
	return if x == nil then atan(y) else atan2(y, number(x, "atan", 2))
end

function _G.math.log(x, base)
	x = number(x, "log", 1)
	if base == nil then
		return (log(x))
	end
	base = number(base, "log", 2)
	return if base == 2 then log2(x) elseif base == 10 then log10(x) else log(x) / log(base)
end

local cross, dot, magnitude = vector.cross, vector.dot, vector.magnitude
function _G.vector.angle(a, b, axis)
	local normal = cross(a, b)
	local angle = atan2(magnitude(normal), dot(a, b))
	return if axis and dot(normal, axis) < 0 then -angle else angle
end

-- The originals round once or twice, depending on the CPU.
function _G.math.lerp(a: number, b: number, t: number)
	-- Like theirs, this takes numerals too.
	a, b, t = a - 0, b - 0, t - 0
	return if t == 1 then b else a + (b - a) * t
end

local create_vector = vector.create
function _G.vector.lerp(a: vector, b: vector, t: number)
	return if create_vector(t, 0, 0).x == 1 then b else a + (b - a) * t
end

-- Random numbers -------------------------------------------------------------------------------

local MAX_INT, MAX_EXACT = 2 ^ 31 - 1, 2 ^ 53

-- The original cuts its bounds to 32-bit integers.
function _G.math.random(...)
	local count = select("#", ...)
	if count == 0 then
		return (random())
	elseif count > 2 then
		error("wrong number of arguments to 'random'", 2)
	end
	local low, high = ...
	if count == 1 then
		low, high = 1, number(low, "random", 1)
	elseif type(low) ~= "number" or type(high) ~= "number" then
		low, high = number(low, "random", 1), number(high, "random", 2)
	end
	if floor(low) ~= low or floor(high) ~= high then
		local float = "for a float from a to b, use `a + (b - a) * math.random()`"
		error(`\`math.random\` takes whole numbers, but got {if floor(low) ~= low then low else high}; {float}`, 2)
	elseif low > high then
		error(`the interval of \`math.random\` is empty: from {low} to {high}`, 2)
	elseif low >= -MAX_INT and high <= MAX_INT then
		return (random(low, high))
	elseif low < -MAX_EXACT or high > MAX_EXACT or high - low > MAX_EXACT then
		error("the interval of `math.random` is too large: past 2^53, a number cannot tell integers apart", 2)
	end
	-- Rounding can reach the end.
	return math.min(low + floor(random() * (high - low + 1)), high)
end

local bits = buffer.create(8)

function _G.math.randomseed(seed)
	seed = number(seed, "randomseed", 1)
	generator.own_seed = seed
	-- The original would cut these to one of a few seeds.
	if floor(seed) ~= seed or math.abs(seed) > MAX_INT then
		buffer.writef64(bits, 0, seed)
		seed = bit32.bxor(buffer.readu32(bits, 0), buffer.readu32(bits, 4)) - 2 ^ 31
	end
	randomseed(seed)
end

return generator
