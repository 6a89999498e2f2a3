-- Turns on its base towards the nearest creep, and fires.
system = {
	query = { read = { "Gun", "WorldPosition2D" }, write = { "Rotation2D" } },
	others = { creeps = { read = { "Position2D", "Creep" } } },
	state = { cooldown = 0 },
}

function update(ctx, q)
	local gun, p, cooldown, creeps = q.read.Gun, q.read.WorldPosition2D, q.state.cooldown, ctx.others.creeps
	for i = 1, if ctx.shared.mode == "playing" then q.count else 0 do
		cooldown[i] = math.max(cooldown[i] - ctx.dt, 0)
		local c = creeps.nearest(p.x[i], p.y[i], gun.range[i])
		if c then
			local to = { x = creeps.read.Position2D.x[c] - p.x[i], y = creeps.read.Position2D.y[c] - p.y[i] }
			q.write.Rotation2D.angle[i] = math.atan2(to.y, to.x)
			if cooldown[i] == 0 then
				cooldown[i] = gun.reload[i]
				ctx.emit("hit", { target = creeps.entity[c], damage = gun.damage[i], chill = gun.chill[i] })
				ctx.spawn("beam", { Position2D = { x = p.x[i], y = p.y[i] }, Shape2D = { to = to } })
			end
		end
	end
end
