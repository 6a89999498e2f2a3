// Fires a fan of bullets, the way that its entity faces.
const system = {
  query: { read: ["Position2D"], write: ["Rotation2D"] },
  others: { players: { read: ["Position2D", "Player"] } },
  params: { ammo: "bullet", barrels: 8, arc: 2 * Math.PI, period: 0.35, speed: 110, aims: false },
  state: { reload: 1 },
};

function update(ctx, q) {
  const p = q.read.Position2D, { angle } = q.write.Rotation2D, { reload } = q.state;
  const gun = ctx.params, { players } = ctx.others, theirs = players.read.Position2D;
  for (let i = 0; i < q.count; i++) {
    const x = p.x[i], y = p.y[i];
    const target = gun.aims ? players.nearest(x, y) : null;
    if (target !== null) angle[i] = Math.atan2(theirs.y[target] - y, theirs.x[target] - x);
    reload[i] -= ctx.dt;
    if (reload[i] > 0) continue;
    reload[i] = gun.period;
    for (let barrel = 0; barrel < gun.barrels; barrel++) {
      const heading = angle[i] + gun.arc * ((barrel + 0.5) / gun.barrels - 0.5);
      ctx.spawn(gun.ammo, {
        Position2D: { x, y },
        Velocity2D: { x: Math.cos(heading) * gun.speed, y: Math.sin(heading) * gun.speed },
      });
    }
  }
}
