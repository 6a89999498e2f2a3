-- Writes the labels above the board.
local board = require("lib/board")

system = { query = { read = { "Label" }, write = { "Text2D" } } }

function update(ctx, q)
	local shared = ctx.shared
	local function tower(key, name)
		local text = `{key} {name} ${board.COSTS[name]}`
		return if shared.chosen == name then `[{text}]` else ` {text} `
	end
	local texts = {
		money = `${shared.money}`,
		lives = `Lives {math.max(shared.lives, 0)}`,
		wave = `Wave {shared.wave} of {#shared.waves}`,
		keys = `{tower(1, "cannon")} {tower(2, "frost")}  S save  L load`,
	}
	for i, name in q.read.Label.shows do
		q.write.Text2D.text[i] = texts[name]
	end
end
