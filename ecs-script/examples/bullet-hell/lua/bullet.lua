-- An enemy's bullet. There are so many, and so few players, that each just looks at every player.
local arena = require("lib/arena")

system = {
	query = { read = { "Position2D" } },
	others = { players = { read = { "Position2D", "Player" } } },
	events = { "blast" },
	params = { reach = 6 },
}

local function each_within(q, x, y, radius, action)
	local px, py = q.read.Position2D.x, q.read.Position2D.y
	for i = 1, q.count do
		local dx, dy = px[i] - x, py[i] - y
		if dx * dx + dy * dy < radius * radius then
			action(q.entity[i])
		end
	end
end

function update(ctx, q)
	local px, py, players = q.read.Position2D.x, q.read.Position2D.y, ctx.others.players
	for i = 1, q.count do
		if arena.is_outside(px[i], py[i]) then
			ctx.despawn(q.entity[i])
		end
	end
	for _, blast in ctx.events.blast do
		each_within(q, blast.x, blast.y, blast.radius, ctx.despawn)
	end
	for j = 1, players.count do
		each_within(q, players.read.Position2D.x[j], players.read.Position2D.y[j], ctx.params.reach, function(bullet)
			ctx.emit("hit", { target = players.entity[j] })
			ctx.despawn(bullet)
		end)
	end
end
