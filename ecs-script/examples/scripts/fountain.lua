-- Drops that fall, and start again when their time is up. Buffer mode is the fastest way to run a
-- script: a column is a `buffer`, and an f32 takes 4 bytes.
system = {
	query = { write = { "Position2D", "Velocity2D" } },
	state = { life = 0 },
	mode = "buffer",
}

local get, set = buffer.readf32, buffer.writef32
local GRAVITY = -98

function update(ctx, q)
	local px, py = q.write.Position2D.x, q.write.Position2D.y
	local vx, vy = q.write.Velocity2D.x, q.write.Velocity2D.y
	local life, dt = q.state.life, ctx.dt

	for at = 0, (q.count - 1) * 4, 4 do
		if get(life, at) <= 0 then
			set(life, at, 2 + math.random() * 2)
			set(px, at, -100)
			set(py, at, 0)
			set(vx, at, math.random(-25, 25))
			set(vy, at, math.random(150, 180))
		end
		set(life, at, get(life, at) - dt)
		set(vy, at, get(vy, at) + GRAVITY * dt)
		set(px, at, get(px, at) + get(vx, at) * dt)
		set(py, at, get(py, at) + get(vy, at) * dt)
	end
end
