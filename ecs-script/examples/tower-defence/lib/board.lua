-- The grid of tiles, which lies under the HUD.
local board = { TILE = 64, COSTS = { cannon = 30, frost = 45 } }

function board.centre(column, row)
	return (column - 8.5) * board.TILE, (5.5 - row) * board.TILE
end

function board.cell_at(x, y)
	return math.round(x / board.TILE + 8.5), math.round(5.5 - y / board.TILE)
end

-- What is on a tile: "grass", "road", "tower", or nil off the board.
function board.at(tiles, column, row)
	return tiles[row] and tiles[row][column]
end

-- A grid with no towers, from the rows of a map.
function board.tiles_of(map)
	local tiles = {}
	for row, line in map do
		tiles[row] = {}
		for column = 1, #line do
			tiles[row][column] = if line:sub(column, column) == "." then "grass" else "road"
		end
	end
	return tiles
end

-- The middles of the road's tiles, from the `S` of a map to its end.
function board.route_of(map)
	local tiles, route = board.tiles_of(map), {}
	local function follow(column, row)
		if board.at(tiles, column, row) == "road" then
			local x, y = board.centre(column, row)
			table.insert(route, { x = x, y = y })
			tiles[row][column] = "walked"
			for _, step in { { 1, 0 }, { 0, 1 }, { -1, 0 }, { 0, -1 } } do
				follow(column + step[1], row + step[2])
			end
		end
	end
	for row, line in map do
		follow(line:find("S") or 0, row)
	end
	return route
end

return board
