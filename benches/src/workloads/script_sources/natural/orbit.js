const system = {
  query: { write: ["Position2D", "Rotation2D"] },
  state: { cx: 0, cy: 0, radius: 0, phase: 0, rate: 1 },
};

const between = (low, high) => low + Math.random() * (high - low);

function update({ dt }, q) {
  const { x, y } = q.write.Position2D, { angle } = q.write.Rotation2D, { cx, cy, radius, phase, rate } = q.state;
  for (let i = 0; i < q.count; i++) {
    if (radius[i] === 0) [cx[i], cy[i], radius[i], rate[i]] = [between(-400, 400), between(-400, 400), between(5, 50), between(0.5, 2)];
    phase[i] = (phase[i] + rate[i] * dt) % (2 * Math.PI);
    angle[i] = phase[i] + Math.PI / 2;
    x[i] = cx[i] + Math.cos(phase[i]) * radius[i];
    y[i] = cy[i] + Math.sin(phase[i]) * radius[i];
  }
}
