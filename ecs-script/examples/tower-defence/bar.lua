-- Shows a creep's health. As its child, the bar follows it and goes with it.
system = {
	query = { read = { "Bar" }, write = { "Shape2D" } },
	others = { creeps = { read = { "Creep" } } },
}

function update(ctx, q)
	local creeps = ctx.others.creeps
	local creep = creeps.read.Creep
	for i, owner in q.read.Bar.of do
		local c = creeps.row(owner)
		q.write.Shape2D.to.x[i] = 28 * math.max(creep.hp[c], 0) / creep.max[c]
	end
end
