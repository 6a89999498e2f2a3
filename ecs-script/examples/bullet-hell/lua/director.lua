-- Sends in the waves, and starts again when the player has died.
local arena = require("lib/arena")

system = {
	others = { enemies = { read = { "Enemy" } }, players = { read = { "Player" } } },
}

function frame(ctx)
	local enemies, shared = ctx.others.enemies, ctx.shared
	if ctx.others.players.count == 0 then
		for i = 1, enemies.count do
			ctx.despawn(enemies.entity[i])
		end
		shared.best = math.max(shared.best or 0, shared.score)
		shared.score, shared.wave, shared.bombs = 0, 0, 3
		ctx.emit("blast", { radius = 1000 })
		ctx.spawn("player")
	elseif enemies.count == 0 then
		shared.wave += 1
		for i = 1, 2 + shared.wave do
			local x = (math.random() * 2 - 1) * (arena.RIGHT - 60)
			ctx.spawn(if i % 3 == 0 then "hunter" else "spinner", { Position2D = { x = x, y = arena.TOP } })
		end
	end
	if ctx.input.pressed.t then
		ctx.spawn("storm", { Position2D = { y = 60 } })
	end
end
