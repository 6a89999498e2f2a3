// The player's shot.
import { isOutside } from "lib/arena";

const system = {
  query: { read: ["Position2D"] },
  others: { enemies: { read: ["Position2D", "Enemy"] } },
  params: { reach: 20 },
};

function update(ctx, q) {
  const p = q.read.Position2D, { enemies } = ctx.others;
  for (let i = 0; i < q.count; i++) {
    const struck = enemies.nearest(p.x[i], p.y[i], ctx.params.reach);
    if (struck !== null) ctx.emit("hit", { target: enemies.entity[struck] });
    if (struck !== null || isOutside(p.x[i], p.y[i])) ctx.despawn(q.entity[i]);
  }
}
