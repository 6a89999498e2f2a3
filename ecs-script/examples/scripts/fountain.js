// Drops that fall, and start again when their time is up. Those with a `wind2d` drift with it.
const system = {
  query: { write: ["Position2D", "Velocity2D"], read_optional: ["Wind2D"] },
  state: { life: 0 },
};

const GRAVITY = -98;

function update({ dt }, q) {
  const { x: px, y: py } = q.write.Position2D;
  const { x: vx, y: vy } = q.write.Velocity2D;
  const { life } = q.state;
  const wind = q.read_optional.Wind2D; // For every entity of this call, or null.

  for (let i = 0; i < q.count; i++) {
    if (life[i] <= 0) {
      life[i] = 2 + Math.random() * 2;
      px[i] = 100;
      py[i] = 0;
      vx[i] = Math.random() * 50 - 25;
      vy[i] = 150 + Math.random() * 30;
    }
    life[i] -= dt;
    if (wind) vx[i] += wind.x[i] * dt;
    vy[i] += GRAVITY * dt;
    px[i] += vx[i] * dt;
    py[i] += vy[i] * dt;
  }
}
