system = {
	query = { write = { "Position2D" }, read = { "Health" }, read_optional = { "Slowed" } },
	state = { post = 0, wait = 0, stamina = 5, pace = 0, walked = 0, rounds = 0 },
}

local POSTS = { { x = -200, y = -200 }, { x = 200, y = -200 }, { x = 200, y = 200 }, { x = -200, y = 200 } }

local function towards(x, y, goal)
	local dx, dy = goal.x - x, goal.y - y
	local distance = math.max(math.sqrt(dx * dx + dy * dy), 0.001)
	return dx / distance, dy / distance, distance
end

function update(ctx, q)
	local p, health, slowed, s, dt = q.write.Position2D, q.read.Health, q.read_optional.Slowed, q.state, ctx.dt
	for i = 1, q.count do
		if s.pace[i] == 0 then
			s.pace[i] = 30 + math.random() * 60
		end
		if s.wait[i] > 0 then
			s.wait[i] -= dt
			s.stamina[i] = math.min(s.stamina[i] + 4 * dt, 5)
		else
			local dx, dy, distance = towards(p.x[i], p.y[i], POSTS[s.post[i] + 1])
			local step = s.pace[i] * dt * health.hp[i] / health.max[i] * (if slowed then slowed.factor[i] else 1)
			p.x[i] += dx * step
			p.y[i] += dy * step
			s.walked[i] += step
			s.stamina[i] -= step / 50
			if distance < 2 then
				s.post[i], s.rounds[i] = (s.post[i] + 1) % #POSTS, s.rounds[i] + 0.25
			elseif s.stamina[i] <= 0 then
				s.wait[i] = 1
			end
		end
	end
end
