system = {
	query = { write = { "Position2D", "Velocity2D" } },
	state = { heading = 0, timer = 0, speed = 20, turn = 0 },
}

local ARENA = 500

local function wrap(along)
	return (along + ARENA) % (2 * ARENA) - ARENA
end

function update(ctx, q)
	local p, v, s, dt = q.write.Position2D, q.write.Velocity2D, q.state, ctx.dt
	for i = 1, q.count do
		s.timer[i] -= dt
		if s.timer[i] <= 0 then
			s.timer[i], s.turn[i], s.speed[i] = 1 + math.random() * 2, math.random() * 2 - 1, 10 + math.random() * 30
		end
		s.heading[i] += s.turn[i] * dt
		v.x[i], v.y[i] = math.cos(s.heading[i]) * s.speed[i], math.sin(s.heading[i]) * s.speed[i]
		p.x[i], p.y[i] = wrap(p.x[i] + v.x[i] * dt), wrap(p.y[i] + v.y[i] * dt)
	end
end
