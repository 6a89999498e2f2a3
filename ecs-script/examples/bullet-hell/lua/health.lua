-- Takes hits, blinks, and dies. The player and the enemies all have this script.
system = {
	query = { read = { "Position2D" }, write = { "Health", "Shape2D" } },
	events = { "hit" },
	params = { mercy = 0.05 },
}

local damage

function frame(ctx)
	damage = {}
	for _, hit in ctx.events.hit do
		damage[hit.target] = math.max(damage[hit.target] or 0, hit.damage)
	end
end

function update(ctx, q)
	local p, health = q.read.Position2D, q.write.Health
	for i = 1, q.count do
		health.safe_for[i] = math.max(health.safe_for[i] - ctx.dt, 0)
		if damage[q.entity[i]] and health.safe_for[i] == 0 then
			health.hp[i] -= damage[q.entity[i]]
			health.safe_for[i] = ctx.params.mercy
		end
		q.write.Shape2D.color.a[i] = if health.safe_for[i] % 0.2 > 0.1 then 70 else 255
		if health.hp[i] <= 0 then
			ctx.add("score", health.worth[i])
			ctx.spawn("burst", { Position2D = { x = p.x[i], y = p.y[i] } })
			ctx.despawn(q.entity[i])
		end
	end
end
