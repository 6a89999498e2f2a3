const system = { query: { write: ["Health"] }, events: ["hit"], tick_rate: 3 };

function update(ctx, q) {
  for (const hit of ctx.events.hit) q.write.Health.hp[0] -= hit.damage;
}
