-- Sways across the top of the field, and keeps clear of other enemies.
system = {
	query = { read = { "Position2D" }, write = { "Velocity2D" } },
	others = { enemies = { read = { "Position2D", "Enemy" } } },
	params = { height = 170, elbow_room = 90 },
}

function update(ctx, q)
	local p, v, enemies = q.read.Position2D, q.write.Velocity2D, ctx.others.enemies
	local other = enemies.read.Position2D
	for i = 1, q.count do
		v.x[i] = 70 * math.sin(ctx.time * 0.6) - 0.15 * p.x[i]
		v.y[i] = ctx.params.height - p.y[i]
		for _, j in enemies.within(p.x[i], p.y[i], ctx.params.elbow_room, q.entity[i]) do
			v.x[i] += p.x[i] - other.x[j]
			v.y[i] += p.y[i] - other.y[j]
		end
	end
end
