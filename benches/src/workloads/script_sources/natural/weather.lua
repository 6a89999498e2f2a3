system = { events = { "overheat" }, frame = true }

function frame(ctx)
	ctx.add("overheated", #ctx.events.overheat)
	if ctx.frame % 90 == 0 then
		ctx.emit("rain", { amount = math.random() })
	end
end

function update() end
