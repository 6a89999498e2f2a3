const system = {
  query: { write: ["Health", "Scale2D"] },
  events: ["rain"],
  state: { age: 0, growth: 0, water: 1, sun: 0, roots: 1, leaves: 0, thirst: 0, seeds: 0 },
};

const SEASONS = [1.2, 1.5, 0.7, 0.2];
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

function update(ctx, q) {
  const { hp, max } = q.write.Health, { x: width, y: height } = q.write.Scale2D, { dt } = ctx;
  const { age, growth, water, sun, roots, leaves, thirst, seeds } = q.state;
  const light = SEASONS[Math.floor(ctx.frame / 300) % SEASONS.length];
  const rain = ctx.events.rain.reduce((sum, shower) => sum + shower.amount, 0);
  for (let i = 0; i < q.count; i++) {
    if (thirst[i] === 0) thirst[i] = 0.1 + Math.random() * 0.4;
    age[i] += dt;
    water[i] = clamp(water[i] + rain * roots[i] - thirst[i] * dt, 0, 2);
    sun[i] += (light - sun[i]) * dt;
    growth[i] += water[i] * sun[i] * dt * 0.1;
    if (growth[i] >= 1) [growth[i], leaves[i], seeds[i]] = [0, leaves[i] + 1, seeds[i] + 2];
    hp[i] = clamp(hp[i] + (water[i] - 1) * dt, 1, max[i]);
    width[i] = 1 + growth[i];
    height[i] = 1 + growth[i] * 2;
  }
}
