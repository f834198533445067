// The baseline for signals.py: a Fastify route that keeps the last 500 signals in memory, with no auth and no checks.
const { randomUUID } = require("node:crypto");
const app = require("fastify")();
const signals = [];

app.post("/api/waggle-dance/signal", async (request, reply) => {
  const message = { id: randomUUID(), ...request.body, createdAt: new Date() };
  if (signals.push(message) > 500) signals.shift();
  reply.code(201);
  return { dispatched: true, response: "ok", message };
});
app.listen({ host: "127.0.0.1", port: 0 }).then(console.log);
