-- The menus, the waves, saving and loading.
local board = require("lib/board")

system = {
	others = {
		menus = { read = { "InMenu" } },
		round = { read = { "InRound" } },
		creeps = { read = { "Creep" } },
		buttons = { read = { "Button", "WorldPosition2D" } },
	},
}

local BREAK = 4

local function despawn_all(ctx, others)
	for _, entity in others.entity do
		ctx.despawn(entity)
	end
end

local function open_menu(ctx, title, subtitle)
	ctx.shared.mode = "menu"
	local menu = ctx.spawn("menu")
	local function caption(y, text, size)
		ctx.spawn("caption", { parent = menu, Position2D = { y = y }, Text2D = { text = text, size = size } })
	end
	caption(170, title, 64)
	caption(90, subtitle, 20)
	for nth, action in { "New game", "Load" } do
		ctx.spawn("button", { parent = menu, Position2D = { y = 60 - nth * 76 }, Button = { action = action } })
		caption(60 - nth * 76, action, 26)
	end
end

local function reset(shared)
	shared.tiles, shared.chosen = board.tiles_of(shared.map), "cannon"
	shared.money, shared.lives = 90, 12
	shared.wave, shared.to_come, shared.wait = 0, 0, BREAK
end

function init(ctx)
	local shared = ctx.shared
	reset(shared)
	shared.route = board.route_of(shared.map)
	for row, line in shared.tiles do
		for column, kind in line do
			local x, y = board.centre(column, row)
			ctx.spawn("tile", { Position2D = { x = x, y = y }, Sprite2D = { image = `art/{kind}.png` } })
		end
	end
	ctx.spawn("tile", { Position2D = shared.route[#shared.route], Sprite2D = { image = "art/keep.png", layer = 1 } })
	open_menu(ctx, "Tower defence", "Click the grass to build.\nLet nothing reach the keep.")
end

local function clicked_button(ctx)
	local buttons, pointer = ctx.others.buttons, ctx.input.pointer
	local at = buttons.read.WorldPosition2D
	for b = 1, if ctx.input.pressed.mouse_left then buttons.count else 0 do
		if math.abs(pointer.x - at.x[b]) < 140 and math.abs(pointer.y - at.y[b]) < 28 then
			return buttons.read.Button.action[b]
		end
	end
	return nil
end

local function run_waves(ctx)
	local shared = ctx.shared
	if shared.to_come == 0 and ctx.others.creeps.count > 0 then
		shared.wait = BREAK
	elseif shared.to_come == 0 and shared.wave == #shared.waves and shared.wait <= BREAK - 1 then
		open_menu(ctx, "Victory", `The keep stands, with {shared.lives} lives.`)
	elseif shared.wait > 0 then
		shared.wait -= ctx.dt
	elseif shared.to_come == 0 then
		shared.wave += 1
		shared.to_come = shared.waves[shared.wave].count
	else
		local wave = shared.waves[shared.wave]
		ctx.spawn(wave.prefab, { Position2D = shared.route[1] })
		shared.to_come -= 1
		shared.wait = if shared.to_come > 0 then wave.gap else BREAK
	end
end

function frame(ctx)
	local shared, pressed, action = ctx.shared, ctx.input.pressed, clicked_button(ctx)
	if action == "Load" or pressed.l then
		ctx.load()
	elseif action == "New game" then
		despawn_all(ctx, ctx.others.menus)
		despawn_all(ctx, ctx.others.round)
		reset(shared)
		shared.mode = "playing"
	elseif shared.mode == "playing" and shared.lives <= 0 then
		open_menu(ctx, "Game over", `The keep fell in wave {shared.wave}.`)
	elseif shared.mode == "playing" then
		run_waves(ctx)
		if pressed.s then
			ctx.save()
		end
	end
end
