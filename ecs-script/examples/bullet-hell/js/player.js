import { RIGHT, TOP, axis, clamp } from "lib/arena";

const system = {
  query: { write: ["Position2D"] },
  others: { players: { read: ["Player", "Health"] } },
  params: { speed: 260, period: 0.1 },
  state: { reload: 0 },
};

function frame(ctx) {
  ctx.shared.lives = ctx.others.players.read.Health.hp[0];
}

function update(ctx, q) {
  const p = q.write.Position2D, { reload } = q.state, { held, pressed } = ctx.input;
  const step = ctx.params.speed * ctx.dt;
  for (let i = 0; i < q.count; i++) {
    const x = (p.x[i] = clamp(p.x[i] + axis(held, "left", "a", "right", "d") * step, RIGHT));
    const y = (p.y[i] = clamp(p.y[i] + axis(held, "down", "s", "up", "w") * step, TOP));

    reload[i] -= ctx.dt;
    if ((held.space || held.mouse_left) && reload[i] <= 0) {
      reload[i] = ctx.params.period;
      ctx.spawn("shot", { Position2D: { x, y: y + 12 } });
    }
    if (pressed.b && ctx.shared.bombs > 0) {
      ctx.add("bombs", -1);
      ctx.emit("blast", { x, y });
      ctx.spawn("burst", { Position2D: { x, y }, Shape2D: { size: 440 } });
    }
  }
}
