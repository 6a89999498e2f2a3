-- Walks the road, takes hits, and pays or bites at the end.
system = {
	query = { write = { "Position2D", "Creep" } },
	events = { "hit" },
	state = { chill = 0 },
}

function update(ctx, q)
	if ctx.shared.mode ~= "playing" then
		return
	end
	local p, creep, chill, route = q.write.Position2D, q.write.Creep, q.state.chill, ctx.shared.route
	for _, hit in q.events.hit do
		creep.hp[hit.row] -= hit.damage
		chill[hit.row] = math.max(chill[hit.row], hit.chill)
	end
	for i = 1, q.count do
		local goal = route[creep.step[i]]
		if creep.hp[i] <= 0 then
			ctx.add("money", creep.bounty[i])
			ctx.spawn("note", { Position2D = { x = p.x[i], y = p.y[i] }, Text2D = { text = `+{creep.bounty[i]}` } })
			ctx.despawn(q.entity[i])
		elseif not goal then
			ctx.add("lives", -creep.bite[i])
			ctx.despawn(q.entity[i])
		else
			local dx, dy = goal.x - p.x[i], goal.y - p.y[i]
			local distance, stride = math.sqrt(dx * dx + dy * dy), creep.speed[i] * ctx.dt * (if chill[i] > 0 then 0.5 else 1)
			if distance <= stride then
				p.x[i], p.y[i], creep.step[i] = goal.x, goal.y, creep.step[i] + 1
			else
				p.x[i] += dx / distance * stride
				p.y[i] += dy / distance * stride
			end
			chill[i] = math.max(chill[i] - ctx.dt, 0)
		end
	end
end
