-- Heals the units of `custom_components.rs` every tenth frame, unless they are poisoned.
system = {
	query = { write = { "Unit" } },
	tick_rate = 10,
}

function update(ctx, q)
	local unit = q.write.Unit
	for i = 1, q.count do
		if not unit.poisoned[i] then
			unit.health[i] = math.min(unit.health[i] + 1, 100)
		end
	end
end
