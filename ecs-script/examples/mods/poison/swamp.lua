-- Poisons every unit that is not yet poisoned, and hurts those that are.
system = {
	others = {
		healthy = { read = { "Unit" }, without = { "Poisoned" } },
		poisoned = { read = { "Unit", "Poisoned" } },
	},
}

function frame(ctx)
	for _, unit in ctx.others.healthy.entity do
		ctx.insert(unit, "Poisoned")
	end
	local poisoned = ctx.others.poisoned
	for row, unit in poisoned.entity do
		local health = poisoned.read.Unit.health[row] - poisoned.read.Poisoned.per_second[row] * ctx.dt
		ctx.insert(unit, "Unit", { health = health })
	end
end
