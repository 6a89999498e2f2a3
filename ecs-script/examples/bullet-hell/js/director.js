// Sends in the waves, and starts again when the player has died.
import { RIGHT, TOP } from "lib/arena";

const system = {
  others: { enemies: { read: ["Enemy"] }, players: { read: ["Player"] } },
};

function frame(ctx) {
  const { enemies, players } = ctx.others, shared = ctx.shared;
  if (players.count === 0) {
    for (const enemy of enemies.entity) ctx.despawn(enemy);
    Object.assign(shared, { best: Math.max(shared.best ?? 0, shared.score), score: 0, wave: 0, bombs: 3 });
    ctx.emit("blast", { radius: 1000 });
    ctx.spawn("player");
  } else if (enemies.count === 0) {
    shared.wave += 1;
    for (let i = 1; i <= 2 + shared.wave; i++) {
      const x = (Math.random() * 2 - 1) * (RIGHT - 60);
      ctx.spawn(i % 3 === 0 ? "hunter" : "spinner", { Position2D: { x, y: TOP } });
    }
  }
  if (ctx.input.pressed.t) ctx.spawn("storm", { Position2D: { y: 60 } });
}
