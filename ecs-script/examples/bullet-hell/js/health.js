// Takes hits, blinks, and dies. The player and the enemies all have this script.
const system = {
  query: { read: ["Position2D"], write: ["Health", "Shape2D"] },
  events: ["hit"],
  params: { mercy: 0.05 },
};

const damage = new Map();

function frame(ctx) {
  damage.clear();
  for (const hit of ctx.events.hit) damage.set(hit.target, Math.max(damage.get(hit.target) ?? 0, hit.damage));
}

function update(ctx, q) {
  const p = q.read.Position2D, health = q.write.Health;
  for (let i = 0; i < q.count; i++) {
    health.safe_for[i] = Math.max(health.safe_for[i] - ctx.dt, 0);
    if (damage.has(q.entity[i]) && health.safe_for[i] === 0) {
      health.hp[i] -= damage.get(q.entity[i]);
      health.safe_for[i] = ctx.params.mercy;
    }
    q.write.Shape2D.color.a[i] = health.safe_for[i] % 0.2 > 0.1 ? 70 : 255;
    if (health.hp[i] <= 0) {
      ctx.add("score", health.worth[i]);
      ctx.spawn("burst", { Position2D: { x: p.x[i], y: p.y[i] } });
      ctx.despawn(q.entity[i]);
    }
  }
}
