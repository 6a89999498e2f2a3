-- What several scripts need to know of the playing field.
local arena = { RIGHT = 400, TOP = 300 }

function arena.is_outside(x, y)
	return math.abs(x) > arena.RIGHT + 10 or math.abs(y) > arena.TOP + 10
end

-- -1, 0 or 1, from two pairs of keys.
function arena.axis(held, less, also_less, more, also_more)
	return (if held[more] or held[also_more] then 1 else 0) - (if held[less] or held[also_less] then 1 else 0)
end

return arena
