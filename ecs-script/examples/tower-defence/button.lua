-- Lights up under the pointer.
system = { query = { read = { "WorldPosition2D" }, write = { "Shape2D" } } }

function update(ctx, q)
	local p, pointer = q.read.WorldPosition2D, ctx.input.pointer
	for i = 1, q.count do
		local is_under = math.abs(pointer.x - p.x[i]) < 140 and math.abs(pointer.y - p.y[i]) < 28
		q.write.Shape2D.color.a[i] = if is_under then 255 else 150
	end
end
