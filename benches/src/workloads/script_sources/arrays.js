const system = {
  query: {
    read: ["Acceleration2D", "Force2D", "Wind2D", "Drag2D", "Torque2D"],
    write: ["Position2D", "Velocity2D", "Impulse2D"],
  },
};

function update({ dt }, { count, read, write }) {
  const { x: ax, y: ay } = read.Acceleration2D, { x: fx, y: fy } = read.Force2D;
  const { x: wx, y: wy } = read.Wind2D, { x: dx, y: dy } = read.Drag2D;
  const { x: tx, y: ty } = read.Torque2D, { x: ix, y: iy } = write.Impulse2D;
  const { x: px, y: py } = write.Position2D, { x: vx, y: vy } = write.Velocity2D;
  for (let i = 0; i < count; i++) {
    const x = (vx[i] + (ax[i] + fx[i] + wx[i]) * dt + ix[i]) * (1 - dx[i] * dt);
    const y = (vy[i] + (ay[i] + fy[i] + wy[i]) * dt + iy[i]) * (1 - dy[i] * dt);
    vx[i] = x;
    vy[i] = y;
    px[i] += x * dt;
    py[i] += y * dt;
    ix[i] += tx[i] * dt;
    iy[i] += ty[i] * dt;
  }
}
