-- Builds towers where the player clicks, and shows their range around the pointer.
local board = require("lib/board")

system = { query = { write = { "Position2D", "Shape2D" } } }

-- The tile under the pointer, and whether the chosen tower can go there.
local function site(ctx)
	local shared = ctx.shared
	local column, row = board.cell_at(ctx.input.pointer.x, ctx.input.pointer.y)
	local is_free = shared.mode == "playing" and board.at(shared.tiles, column, row) == "grass"
	return column, row, is_free and shared.money >= board.COSTS[shared.chosen]
end

function frame(ctx)
	local shared, pressed = ctx.shared, ctx.input.pressed
	shared.chosen = if pressed["1"] then "cannon" elseif pressed["2"] then "frost" else shared.chosen
	local column, row, can_build = site(ctx)
	if can_build and pressed.mouse_left then
		local x, y = board.centre(column, row)
		local base = ctx.spawn("base", { Position2D = { x = x, y = y } })
		ctx.spawn(shared.chosen, { parent = base })
		shared.tiles[row][column] = "tower"
		shared.money -= board.COSTS[shared.chosen]
	end
end

function update(ctx, q)
	local column, row, can_build = site(ctx)
	q.write.Position2D.x[1], q.write.Position2D.y[1] = board.centre(column, row)
	q.write.Shape2D.color.a[1] = if can_build then 150 else 0
end
