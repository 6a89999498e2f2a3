const system = {
  query: { write: ["Position2D", "Velocity2D"] },
  state: { heading: 0, timer: 0, speed: 20, turn: 0 },
};

const ARENA = 500;
const wrap = (along) => ((along + 3 * ARENA) % (2 * ARENA)) - ARENA;

function update({ dt }, q) {
  const { x, y } = q.write.Position2D, { x: vx, y: vy } = q.write.Velocity2D, { heading, timer, speed, turn } = q.state;
  for (let i = 0; i < q.count; i++) {
    timer[i] -= dt;
    if (timer[i] <= 0) {
      timer[i] = 1 + Math.random() * 2;
      turn[i] = Math.random() * 2 - 1;
      speed[i] = 10 + Math.random() * 30;
    }
    heading[i] += turn[i] * dt;
    vx[i] = Math.cos(heading[i]) * speed[i];
    vy[i] = Math.sin(heading[i]) * speed[i];
    x[i] = wrap(x[i] + vx[i] * dt);
    y[i] = wrap(y[i] + vy[i] * dt);
  }
}
