system = {
	query = {
		read = { "Acceleration2D", "Force2D", "Wind2D", "Drag2D", "Torque2D" },
		write = { "Position2D", "Velocity2D", "Impulse2D" },
	},
	mode = "buffer",
}

local get, set = buffer.readf32, buffer.writef32

function update(ctx, q)
	local dt, r, w = ctx.dt, q.read, q.write
	local ax, ay, fx, fy = r.Acceleration2D.x, r.Acceleration2D.y, r.Force2D.x, r.Force2D.y
	local wx, wy, dx, dy = r.Wind2D.x, r.Wind2D.y, r.Drag2D.x, r.Drag2D.y
	local tx, ty, ix, iy = r.Torque2D.x, r.Torque2D.y, w.Impulse2D.x, w.Impulse2D.y
	local px, py, vx, vy = w.Position2D.x, w.Position2D.y, w.Velocity2D.x, w.Velocity2D.y
	for i = 0, q.count * 4 - 4, 4 do
		local jx, jy = get(ix, i), get(iy, i)
		local x = (get(vx, i) + (get(ax, i) + get(fx, i) + get(wx, i)) * dt + jx) * (1 - get(dx, i) * dt)
		local y = (get(vy, i) + (get(ay, i) + get(fy, i) + get(wy, i)) * dt + jy) * (1 - get(dy, i) * dt)
		set(vx, i, x)
		set(vy, i, y)
		set(px, i, get(px, i) + x * dt)
		set(py, i, get(py, i) + y * dt)
		set(ix, i, jx + get(tx, i) * dt)
		set(iy, i, jy + get(ty, i) * dt)
	end
end
