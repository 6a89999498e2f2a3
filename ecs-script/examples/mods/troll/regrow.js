// A new kind of unit, which grows stronger by the second.
const system = { query: { write: ["Unit"] }, params: { per_second: 5 } };

function update(ctx, q) {
  const { strength } = q.write.Unit;
  for (let i = 0; i < q.count; i++) strength[i] += ctx.params.per_second * ctx.dt;
}
