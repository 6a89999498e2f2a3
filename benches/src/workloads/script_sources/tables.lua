system = {
	query = {
		read = { "Acceleration2D", "Force2D", "Wind2D", "Drag2D", "Torque2D" },
		write = { "Position2D", "Velocity2D", "Impulse2D" },
	},
}

function update(ctx, q)
	local dt, r, w = ctx.dt, q.read, q.write
	local ax, ay, fx, fy = r.Acceleration2D.x, r.Acceleration2D.y, r.Force2D.x, r.Force2D.y
	local wx, wy, dx, dy = r.Wind2D.x, r.Wind2D.y, r.Drag2D.x, r.Drag2D.y
	local tx, ty, ix, iy = r.Torque2D.x, r.Torque2D.y, w.Impulse2D.x, w.Impulse2D.y
	local px, py, vx, vy = w.Position2D.x, w.Position2D.y, w.Velocity2D.x, w.Velocity2D.y
	for i = 1, q.count do
		local x = (vx[i] + (ax[i] + fx[i] + wx[i]) * dt + ix[i]) * (1 - dx[i] * dt)
		local y = (vy[i] + (ay[i] + fy[i] + wy[i]) * dt + iy[i]) * (1 - dy[i] * dt)
		vx[i], vy[i] = x, y
		px[i], py[i] = px[i] + x * dt, py[i] + y * dt
		ix[i], iy[i] = ix[i] + tx[i] * dt, iy[i] + ty[i] * dt
	end
end
