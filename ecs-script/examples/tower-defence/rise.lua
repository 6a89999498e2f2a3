-- A note that is gone after a moment. Native motion carries it up.
system = { state = { life = 0.8 } }

function update(ctx, q)
	for i = 1, q.count do
		q.state.life[i] -= ctx.dt
		if q.state.life[i] <= 0 then
			ctx.despawn(q.entity[i])
		end
	end
end
