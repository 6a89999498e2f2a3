const system = {
  query: { write: ["Position2D"], read: ["Health"], read_optional: ["Slowed"] },
  state: { post: 0, wait: 0, stamina: 5, pace: 0, walked: 0, rounds: 0 },
};

const POSTS = [{ x: -200, y: -200 }, { x: 200, y: -200 }, { x: 200, y: 200 }, { x: -200, y: 200 }];
const length = (dx, dy) => Math.max(Math.sqrt(dx * dx + dy * dy), 0.001);

function update({ dt }, q) {
  const { x, y } = q.write.Position2D, { hp, max } = q.read.Health, slowed = q.read_optional.Slowed;
  const { post, wait, stamina, pace, walked, rounds } = q.state;
  for (let i = 0; i < q.count; i++) {
    if (pace[i] === 0) pace[i] = 30 + Math.random() * 60;
    if (wait[i] > 0) {
      wait[i] -= dt;
      stamina[i] = Math.min(stamina[i] + 4 * dt, 5);
      continue;
    }
    const dx = POSTS[post[i]].x - x[i], dy = POSTS[post[i]].y - y[i], distance = length(dx, dy);
    const step = ((pace[i] * dt * hp[i]) / max[i]) * (slowed ? slowed.factor[i] : 1);
    x[i] += (dx / distance) * step;
    y[i] += (dy / distance) * step;
    walked[i] += step;
    stamina[i] -= step / 50;
    if (distance < 2) [post[i], rounds[i]] = [(post[i] + 1) % POSTS.length, rounds[i] + 0.25];
    else if (stamina[i] <= 0) wait[i] = 1;
  }
}
