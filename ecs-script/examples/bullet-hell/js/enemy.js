// Sways across the top of the field, and keeps clear of other enemies.
const system = {
  query: { read: ["Position2D"], write: ["Velocity2D"] },
  others: { enemies: { read: ["Position2D", "Enemy"] } },
  params: { height: 170, elbow_room: 90 },
};

function update(ctx, q) {
  const p = q.read.Position2D, v = q.write.Velocity2D, { enemies } = ctx.others;
  const other = enemies.read.Position2D;
  for (let i = 0; i < q.count; i++) {
    v.x[i] = 70 * Math.sin(ctx.time * 0.6) - 0.15 * p.x[i];
    v.y[i] = ctx.params.height - p.y[i];
    for (const j of enemies.within(p.x[i], p.y[i], ctx.params.elbow_room, q.entity[i])) {
      v.x[i] += p.x[i] - other.x[j];
      v.y[i] += p.y[i] - other.y[j];
    }
  }
}
