-- A ring that grows and fades.
system = {
	query = { write = { "Scale2D", "Shape2D" } },
	params = { seconds = 0.4 },
	state = { age = 0 },
}

function update(ctx, q)
	local scale, age = q.write.Scale2D, q.state.age
	for i = 1, q.count do
		age[i] = math.min(age[i] + ctx.dt / ctx.params.seconds, 1)
		scale.x[i], scale.y[i] = age[i], age[i]
		q.write.Shape2D.color.a[i] = math.round(255 * (1 - age[i]))
		if age[i] == 1 then
			ctx.despawn(q.entity[i])
		end
	end
end
