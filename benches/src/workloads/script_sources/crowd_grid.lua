-- The same rule over a grid of its own, which like `within` has no bounds: a list of rows for each cell.
system = { query = { write = { "Position2D" } }, whole_batch = true }

function update(ctx, q)
	local px, py = q.write.Position2D.x, q.write.Position2D.y
	local ox, oy, cells = table.clone(px), table.clone(py), {}
	for i = 1, q.count do
		local key = math.floor(px[i]) * 100003 + math.floor(py[i])
		if cells[key] then
			table.insert(cells[key], i)
		else
			cells[key] = { i }
		end
	end
	for i = 1, q.count do
		local x, y, ax, ay = px[i], py[i], 0, 0
		local column, row = math.floor(x), math.floor(y)
		for cx = column - 1, column + 1 do
			for cy = row - 1, row + 1 do
				local cell = cells[cx * 100003 + cy]
				if cell then
					for _, j in cell do
						local dx, dy = x - ox[j], y - oy[j]
						local push = 1 - (dx * dx + dy * dy)
						if push > 0 then
							ax += dx * push
							ay += dy * push
						end
					end
				end
			end
		end
		px[i], py[i] = x + ax * 0.001, y + ay * 0.001
	end
end
