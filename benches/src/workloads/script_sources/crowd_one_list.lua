-- The same rule, with one list for all the answers.
system = {
	query = { write = { "Position2D" } },
	others = { crowd = { read = { "Position2D" } } },
}

function update(ctx, q)
	local px, py, crowd = q.write.Position2D.x, q.write.Position2D.y, ctx.others.crowd
	local ox, oy, within = crowd.read.Position2D.x, crowd.read.Position2D.y, crowd.within
	local near = {}
	for i = 1, q.count do
		local x, y, ax, ay = px[i], py[i], 0, 0
		for _, j in within(x, y, 1, nil, near) do
			local dx, dy = x - ox[j], y - oy[j]
			local push = 1 - (dx * dx + dy * dy)
			ax += dx * push
			ay += dy * push
		end
		px[i], py[i] = x + ax * 0.001, y + ay * 0.001
	end
end
