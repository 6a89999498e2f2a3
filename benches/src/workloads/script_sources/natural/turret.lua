system = {
	query = { read = { "Position2D" }, write = { "Rotation2D" } },
	state = { cooldown = -1, heat = 0, shots = 0 },
}

local GUN = { reload = 2, speed = 120, heat = 1.5, cooling = 0.6, limit = 3 }

local function fire(ctx, x, y, angle)
	ctx.spawn("spark", {
		Position2D = { x = x, y = y },
		Velocity2D = { x = math.cos(angle) * GUN.speed, y = math.sin(angle) * GUN.speed },
		state = { life = GUN.reload },
	})
end

function update(ctx, q)
	local p, angle, s, dt = q.read.Position2D, q.write.Rotation2D.angle, q.state, ctx.dt
	for i = 1, q.count do
		s.cooldown[i] = if s.cooldown[i] == -1 then math.random() * GUN.reload else s.cooldown[i] - dt
		s.heat[i] = math.max(s.heat[i] - GUN.cooling * dt, 0)
		angle[i] += dt
		if s.cooldown[i] <= 0 then
			fire(ctx, p.x[i], p.y[i], angle[i])
			s.cooldown[i], s.heat[i], s.shots[i] = GUN.reload, s.heat[i] + GUN.heat * 2 * math.random(), s.shots[i] + 1
			if s.heat[i] > GUN.limit then
				ctx.emit("overheat", { source = q.entity[i], heat = s.heat[i] })
				s.heat[i] = 0
			end
		end
	end
end
