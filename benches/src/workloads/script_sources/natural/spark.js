const system = {
  query: { read: ["Velocity2D"], write: ["Position2D", "Scale2D"] },
  state: { age: 0, life: 0, glow: 1 },
};

const fade = (share) => 1 - share * share;

function update(ctx, q) {
  const { x, y } = q.write.Position2D, { x: vx, y: vy } = q.read.Velocity2D, { x: width, y: height } = q.write.Scale2D;
  const { age, life, glow } = q.state, { dt } = ctx;
  for (let i = 0; i < q.count; i++) {
    if (life[i] === 0) life[i] = 0.01 + Math.random() * 2;
    age[i] += dt;
    width[i] = height[i] = glow[i] = fade(age[i] / life[i]);
    x[i] += vx[i] * dt;
    y[i] += vy[i] * dt;
    if (age[i] >= life[i]) ctx.despawn(q.entity[i]);
  }
}
