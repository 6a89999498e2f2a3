// Birds that keep apart, line up, and stay together. Each looks at all the others, so the whole
// flock has to be in one call.
const system = {
  query: { write: ["Position2D", "Velocity2D"] },
  whole_batch: true,
};

const SIGHT = 60, ELBOW_ROOM = 16, SPEED = 80;
const SEPARATION = 900, ALIGNMENT = 1.5, COHESION = 0.6, HOMING = 0.1;

function update(ctx, q) {
  const { x: px, y: py } = q.write.Position2D;
  const { x: vx, y: vy } = q.write.Velocity2D;
  const n = q.count;

  for (let i = 0; i < n; i++) {
    let ax = -px[i] * HOMING, ay = -py[i] * HOMING;
    let seen = 0, sx = 0, sy = 0;
    for (let j = 0; j < n; j++) {
      const dx = px[j] - px[i], dy = py[j] - py[i];
      const d2 = dx * dx + dy * dy;
      if (d2 === 0 || d2 >= SIGHT * SIGHT) continue;
      seen++;
      sx += dx * COHESION + (vx[j] - vx[i]) * ALIGNMENT;
      sy += dy * COHESION + (vy[j] - vy[i]) * ALIGNMENT;
      if (d2 < ELBOW_ROOM * ELBOW_ROOM) {
        ax -= (dx / d2) * SEPARATION;
        ay -= (dy / d2) * SEPARATION;
      }
    }
    const x = vx[i] + (ax + sx / Math.max(seen, 1)) * ctx.dt + Math.random() - 0.5;
    const y = vy[i] + (ay + sy / Math.max(seen, 1)) * ctx.dt + Math.random() - 0.5;
    const scale = SPEED / Math.max(Math.hypot(x, y), 1e-6);
    vx[i] = x * scale;
    vy[i] = y * scale;
  }

  for (let i = 0; i < n; i++) {
    px[i] += vx[i] * ctx.dt;
    py[i] += vy[i] * ctx.dt;
  }
}
