const system = { events: ["overheat"], frame: true };

function frame(ctx) {
  ctx.add("overheated", ctx.events.overheat.length);
  if (ctx.frame % 90 === 0) ctx.emit("rain", { amount: Math.random() });
}

function update() {}
