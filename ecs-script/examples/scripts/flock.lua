-- Birds that keep apart, line up, and stay together. Each looks at all the others, so the whole
-- flock has to be in one call.
system = {
	query = { write = { "Position2D", "Velocity2D" } },
	whole_batch = true,
}

local SIGHT, ELBOW_ROOM, SPEED = 60, 16, 80
local SEPARATION, ALIGNMENT, COHESION, HOMING = 900, 1.5, 0.6, 0.1

function update(ctx, q)
	local px, py = q.write.Position2D.x, q.write.Position2D.y
	local vx, vy = q.write.Velocity2D.x, q.write.Velocity2D.y

	for i = 1, q.count do
		local ax, ay = -px[i] * HOMING, -py[i] * HOMING
		local seen, sx, sy = 0, 0, 0
		for j = 1, q.count do
			local dx, dy = px[j] - px[i], py[j] - py[i]
			local d2 = dx * dx + dy * dy
			if d2 > 0 and d2 < SIGHT * SIGHT then
				seen += 1
				sx += dx * COHESION + (vx[j] - vx[i]) * ALIGNMENT
				sy += dy * COHESION + (vy[j] - vy[i]) * ALIGNMENT
				if d2 < ELBOW_ROOM * ELBOW_ROOM then
					ax -= dx / d2 * SEPARATION
					ay -= dy / d2 * SEPARATION
				end
			end
		end
		local x = vx[i] + (ax + sx / math.max(seen, 1)) * ctx.dt + math.random() - 0.5
		local y = vy[i] + (ay + sy / math.max(seen, 1)) * ctx.dt + math.random() - 0.5
		local scale = SPEED / math.max(math.sqrt(x * x + y * y), 1e-6)
		vx[i], vy[i] = x * scale, y * scale
	end

	for i = 1, q.count do
		px[i] += vx[i] * ctx.dt
		py[i] += vy[i] * ctx.dt
	end
end
