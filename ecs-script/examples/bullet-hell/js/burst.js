// A ring that grows and fades.
const system = {
  query: { write: ["Scale2D", "Shape2D"] },
  params: { seconds: 0.4 },
  state: { age: 0 },
};

function update(ctx, q) {
  const scale = q.write.Scale2D, { age } = q.state;
  for (let i = 0; i < q.count; i++) {
    age[i] = Math.min(age[i] + ctx.dt / ctx.params.seconds, 1);
    scale.x[i] = scale.y[i] = age[i];
    q.write.Shape2D.color.a[i] = Math.round(255 * (1 - age[i]));
    if (age[i] === 1) ctx.despawn(q.entity[i]);
  }
}
