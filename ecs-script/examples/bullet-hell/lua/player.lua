local arena = require("lib/arena")

system = {
	query = { write = { "Position2D" } },
	others = { players = { read = { "Player", "Health" } } },
	params = { speed = 260, period = 0.1 },
	state = { reload = 0 },
}

function frame(ctx)
	ctx.shared.lives = ctx.others.players.read.Health.hp[1]
end

function update(ctx, q)
	local p, reload, held = q.write.Position2D, q.state.reload, ctx.input.held
	local step = ctx.params.speed * ctx.dt
	for i = 1, q.count do
		local x = math.clamp(p.x[i] + arena.axis(held, "left", "a", "right", "d") * step, -arena.RIGHT, arena.RIGHT)
		local y = math.clamp(p.y[i] + arena.axis(held, "down", "s", "up", "w") * step, -arena.TOP, arena.TOP)
		p.x[i], p.y[i] = x, y

		reload[i] -= ctx.dt
		if (held.space or held.mouse_left) and reload[i] <= 0 then
			reload[i] = ctx.params.period
			ctx.spawn("shot", { Position2D = { x = x, y = y + 12 } })
		end
		if ctx.input.pressed.b and ctx.shared.bombs > 0 then
			ctx.add("bombs", -1)
			ctx.emit("blast", { x = x, y = y })
			ctx.spawn("burst", { Position2D = { x = x, y = y }, Shape2D = { size = 440 } })
		end
	end
end
