system = {
	query = { read = { "Velocity2D" }, write = { "Position2D", "Scale2D" } },
	state = { age = 0, life = 0, glow = 1 },
}

local function fade(share)
	return 1 - share * share
end

function update(ctx, q)
	local p, v, scale, s, dt = q.write.Position2D, q.read.Velocity2D, q.write.Scale2D, q.state, ctx.dt
	for i = 1, q.count do
		if s.life[i] == 0 then
			s.life[i] = 0.01 + math.random() * 2
		end
		s.age[i] += dt
		s.glow[i] = fade(s.age[i] / s.life[i])
		scale.x[i], scale.y[i] = s.glow[i], s.glow[i]
		p.x[i] += v.x[i] * dt
		p.y[i] += v.y[i] * dt
		if s.age[i] >= s.life[i] then
			ctx.despawn(q.entity[i])
		end
	end
end
