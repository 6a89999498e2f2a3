system = { query = { read = { "Health" } }, params = { damage = 1 }, state = { blows = 0 }, native_motion = true }

function update(ctx, q)
	q.state.blows[1] += 1
	ctx.emit("hit", { target = q.read.Health.foe[1], damage = ctx.params.damage })
	ctx.add("score", 1)
	if ctx.input.pressed.space then
		ctx.add("jumps", 1)
	end
	if ctx.input.held.mouse_left then
		ctx.add("dragged", ctx.input.pointer.x)
	end
	if ctx.frame == 2 then
		ctx.spawn("spark")
	end
end
