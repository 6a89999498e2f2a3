system = {
	query = { write = { "Position2D", "Rotation2D" } },
	state = { cx = 0, cy = 0, radius = 0, phase = 0, rate = 1 },
}

local function between(low, high)
	return low + math.random() * (high - low)
end

function update(ctx, q)
	local p, angle, s = q.write.Position2D, q.write.Rotation2D.angle, q.state
	for i = 1, q.count do
		if s.radius[i] == 0 then
			s.cx[i], s.cy[i], s.radius[i], s.rate[i] = between(-400, 400), between(-400, 400), between(5, 50), between(0.5, 2)
		end
		local phase = (s.phase[i] + s.rate[i] * ctx.dt) % (2 * math.pi)
		s.phase[i], angle[i] = phase, phase + math.pi / 2
		p.x[i], p.y[i] = s.cx[i] + math.cos(phase) * s.radius[i], s.cy[i] + math.sin(phase) * s.radius[i]
	end
end
