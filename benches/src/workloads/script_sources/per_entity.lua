function update(dt, ax, ay, fx, fy, wx, wy, dx, dy, tx, ty, px, py, vx, vy, ix, iy)
	local x = (vx + (ax + fx + wx) * dt + ix) * (1 - dx * dt)
	local y = (vy + (ay + fy + wy) * dt + iy) * (1 - dy * dt)
	return px + x * dt, py + y * dt, x, y, ix + tx * dt, iy + ty * dt
end
