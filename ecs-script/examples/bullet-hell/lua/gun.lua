-- Fires a fan of bullets, the way that its entity faces.
system = {
	query = { read = { "Position2D" }, write = { "Rotation2D" } },
	others = { players = { read = { "Position2D", "Player" } } },
	params = { ammo = "bullet", barrels = 8, arc = 2 * math.pi, period = 0.35, speed = 110, aims = false },
	state = { reload = 1 },
}

function update(ctx, q)
	local p, angle, reload = q.read.Position2D, q.write.Rotation2D.angle, q.state.reload
	local gun, players = ctx.params, ctx.others.players
	for i = 1, q.count do
		local x, y = p.x[i], p.y[i]
		local target = gun.aims and players.nearest(x, y)
		if target then
			angle[i] = math.atan2(players.read.Position2D.y[target] - y, players.read.Position2D.x[target] - x)
		end
		reload[i] -= ctx.dt
		if reload[i] <= 0 then
			reload[i] = gun.period
			for barrel = 1, gun.barrels do
				local heading = angle[i] + gun.arc * ((barrel - 0.5) / gun.barrels - 0.5)
				ctx.spawn(gun.ammo, {
					Position2D = { x = x, y = y },
					Velocity2D = { x = math.cos(heading) * gun.speed, y = math.sin(heading) * gun.speed },
				})
			end
		end
	end
end
