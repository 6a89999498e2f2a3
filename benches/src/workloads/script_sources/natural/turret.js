const system = {
  query: { read: ["Position2D"], write: ["Rotation2D"] },
  state: { cooldown: -1, heat: 0, shots: 0 },
};

const GUN = { reload: 2, speed: 120, heat: 1.5, cooling: 0.6, limit: 3 };

function fire(ctx, x, y, angle) {
  ctx.spawn("spark", {
    Position2D: { x, y },
    Velocity2D: { x: Math.cos(angle) * GUN.speed, y: Math.sin(angle) * GUN.speed },
    state: { life: GUN.reload },
  });
}

function update(ctx, q) {
  const { x, y } = q.read.Position2D, { angle } = q.write.Rotation2D, { cooldown, heat, shots } = q.state, { dt } = ctx;
  for (let i = 0; i < q.count; i++) {
    cooldown[i] = cooldown[i] === -1 ? Math.random() * GUN.reload : cooldown[i] - dt;
    heat[i] = Math.max(heat[i] - GUN.cooling * dt, 0);
    angle[i] += dt;
    if (cooldown[i] > 0) continue;
    fire(ctx, x[i], y[i], angle[i]);
    cooldown[i] = GUN.reload;
    heat[i] += GUN.heat * 2 * Math.random();
    shots[i]++;
    if (heat[i] > GUN.limit) {
      ctx.emit("overheat", { source: q.entity[i], heat: heat[i] });
      heat[i] = 0;
    }
  }
}
