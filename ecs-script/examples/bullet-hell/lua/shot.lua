-- The player's shot.
local arena = require("lib/arena")

system = {
	query = { read = { "Position2D" } },
	others = { enemies = { read = { "Position2D", "Enemy" } } },
	params = { reach = 20 },
}

function update(ctx, q)
	local p, enemies = q.read.Position2D, ctx.others.enemies
	for i = 1, q.count do
		local struck = enemies.nearest(p.x[i], p.y[i], ctx.params.reach)
		if struck then
			ctx.emit("hit", { target = enemies.entity[struck] })
		end
		if struck or arena.is_outside(p.x[i], p.y[i]) then
			ctx.despawn(q.entity[i])
		end
	end
end
