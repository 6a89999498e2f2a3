-- A shape that fades, and is then gone.
system = { query = { write = { "Shape2D" } } }

function update(ctx, q)
	local opacity = q.write.Shape2D.color.a
	for i = 1, q.count do
		opacity[i] = math.max(opacity[i] - math.ceil(1500 * ctx.dt), 0)
		if opacity[i] == 0 then
			ctx.despawn(q.entity[i])
		end
	end
end
