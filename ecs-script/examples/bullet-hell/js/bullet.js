// An enemy's bullet. There are so many, and so few players, that each just looks at every player.
import { isOutside } from "lib/arena";

const system = {
  query: { read: ["Position2D"] },
  others: { players: { read: ["Position2D", "Player"] } },
  events: ["blast"],
  params: { reach: 6 },
};

function eachWithin(q, x, y, radius, action) {
  const { x: px, y: py } = q.read.Position2D;
  for (let i = 0; i < q.count; i++) {
    const dx = px[i] - x, dy = py[i] - y;
    if (dx * dx + dy * dy < radius * radius) action(q.entity[i]);
  }
}

function update(ctx, q) {
  const { x, y } = q.read.Position2D, { players } = ctx.others, theirs = players.read.Position2D;
  for (let i = 0; i < q.count; i++) {
    if (isOutside(x[i], y[i])) ctx.despawn(q.entity[i]);
  }
  for (const blast of ctx.events.blast) eachWithin(q, blast.x, blast.y, blast.radius, ctx.despawn);
  for (let j = 0; j < players.count; j++) {
    eachWithin(q, theirs.x[j], theirs.y[j], ctx.params.reach, (bullet) => {
      ctx.emit("hit", { target: players.entity[j] });
      ctx.despawn(bullet);
    });
  }
}
