system = {
	query = { write = { "Health", "Scale2D" } },
	events = { "rain" },
	state = { age = 0, growth = 0, water = 1, sun = 0, roots = 1, leaves = 0, thirst = 0, seeds = 0 },
}

local SEASONS = { 1.2, 1.5, 0.7, 0.2 }

local function clamp(value, low, high)
	return math.max(low, math.min(value, high))
end

function update(ctx, q)
	local health, scale, s, dt = q.write.Health, q.write.Scale2D, q.state, ctx.dt
	local light, rain = SEASONS[ctx.frame // 300 % #SEASONS + 1], 0
	for _, shower in ctx.events.rain do
		rain += shower.amount
	end
	for i = 1, q.count do
		if s.thirst[i] == 0 then
			s.thirst[i] = 0.1 + math.random() * 0.4
		end
		s.age[i] += dt
		s.water[i] = clamp(s.water[i] + rain * s.roots[i] - s.thirst[i] * dt, 0, 2)
		s.sun[i] += (light - s.sun[i]) * dt
		s.growth[i] += s.water[i] * s.sun[i] * dt * 0.1
		if s.growth[i] >= 1 then
			s.growth[i], s.leaves[i], s.seeds[i] = 0, s.leaves[i] + 1, s.seeds[i] + 2
		end
		health.hp[i] = clamp(health.hp[i] + (s.water[i] - 1) * dt, 1, health.max[i])
		scale.x[i], scale.y[i] = 1 + s.growth[i], 1 + s.growth[i] * 2
	end
end
