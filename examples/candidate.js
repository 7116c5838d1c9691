// A complete candidate in JavaScript. Check it with: hrem verify --exec "node candidate.js"
"use strict";
const fs = require("node:fs");

// The perceptron

const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);
const sigmoid = (a) => 1 / (1 + Math.exp(-a));
const chance = (bit, a) => sigmoid(bit ? a : -a); // never 1 - sigmoid(a), which cancels

/** For one input: its activations, and P(y, z | x) for every hidden state z. */
function forward(w, row, m) {
  const x = [1, ...row];
  const hidden = Array.from({ length: m }, (_, i) => dot(x, w.slice(i * x.length)));
  const states = Array.from({ length: 2 ** m }, (_, code) => {
    const z = [1, ...hidden.map((_, i) => (code >> i) & 1)];
    const prior = hidden.reduce((p, a, i) => p * chance(z[i + 1], a), 1);
    const output = dot(z, w.slice(m * x.length));
    return { z, output, joint: [0, 1].map((y) => prior * chance(y, output)) };
  });
  const p = [0, 1].map((y) => states.reduce((sum, state) => sum + state.joint[y], 0));
  return { x, hidden, states, p };
}

function kl(w, problem) {
  const divergences = problem.x.map((row, t) => {
    const { p } = forward(w, row, problem.hidden);
    const labels = [1 - problem.y[t], problem.y[t]];
    return labels.reduce((sum, q, y) => sum + (q > 0 ? q * Math.log(q / p[y]) : 0), 0);
  });
  return dot(problem.weight, divergences);
}

/** The paper's increment. The trace bounds the largest eigenvalue, so the step is safe. */
function emStep(w, problem) {
  const gradient = w.map(() => 0);
  problem.x.forEach((row, t) => {
    const { x, hidden, states, p } = forward(w, row, problem.hidden);
    for (const { z, output, joint } of states) {
      for (const y of [0, 1]) {
        const share = (problem.weight[t] * (y ? problem.y[t] : 1 - problem.y[t]) * joint[y]) / p[y];
        const slopes = hidden.flatMap((a, i) => x.map((value) => (sigmoid(a) - z[i + 1]) * value));
        slopes.push(...z.map((value) => (sigmoid(output) - y) * value));
        slopes.forEach((slope, j) => (gradient[j] += share * slope));
      }
    }
  });
  const trace = dot(problem.weight, problem.x.map((row) => 1 + dot(row, row)));
  const step = 4 / Math.max(trace, problem.hidden + 1);
  return w.map((value, j) =>
    Math.min(problem.bound, Math.max(-problem.bound, value - step * gradient[j])),
  );
}

// The searches

/** Standard normal numbers from a seed: a scrambled counter, then Box-Muller. */
function normals(seed) {
  const scramble = (n) => {
    n = Math.imul(n ^ (n >>> 16), 0x85ebca6b);
    n = Math.imul(n ^ (n >>> 13), 0xc2b2ae35);
    return (n ^ (n >>> 16)) >>> 0;
  };
  let counter = scramble(seed);
  const uniform = () => (scramble((counter = (counter + 0x9e3779b9) | 0)) + 0.5) / 2 ** 32;
  return () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
}

/** The state of Solis-Wets: the point w, its value k, and the bias b. */
function walker(objective, { w0, lower, upper, options }) {
  const normal = normals(options.seed);
  const walk = { w: w0, k: objective(w0), b: w0.map(() => 0) };
  const movesBy = (sign, xi) => {
    const trial = walk.w.map((value, j) => value + sign * xi[j]);
    if (trial.some((value, j) => value < lower[j] || value > upper[j])) return false;
    const k = objective(trial);
    if (!(k < walk.k)) return false; // also for NaN
    Object.assign(walk, { w: trial, k });
    return true;
  };
  walk.iterate = () => {
    const xi = walk.b.map((b) => b + options.sigma * normal());
    if (movesBy(1, xi)) walk.b = walk.b.map((b, j) => 0.4 * xi[j] + 0.2 * b);
    else if (movesBy(-1, xi)) walk.b = walk.b.map((b, j) => b - 0.4 * xi[j]);
    else walk.b = walk.b.map((b) => 0.5 * b);
  };
  return walk;
}

function* solisWets(objective, request) {
  const walk = walker(objective, request);
  for (let i = 0; i < request.options.iterations; i++) {
    walk.iterate();
    yield walk.w;
  }
}

function* hrem(objective, em, request) {
  const { options } = request;
  const walk = walker(objective, request);
  let searching = false;
  for (let i = 0; i < options.iterations; i++) {
    const k2 = walk.k;
    if (searching) {
      walk.iterate();
      searching = k2 - walk.k <= Math.max(options.gain * Math.abs(k2), options.epsilon);
    } else {
      walk.w = em(walk.w);
      walk.k = objective(walk.w);
      searching = Math.abs(k2 - walk.k) < options.epsilon_prime;
    }
    yield walk.w;
    if (walk.k < options.epsilon) return;
  }
}

// The protocol: one JSON object a line. Anything else must go to console.error.

const chunk = Buffer.alloc(1 << 16);
let unread = "";

function receive() {
  while (!unread.includes("\n")) {
    const length = fs.readSync(0, chunk);
    if (length === 0) process.exit(0);
    unread += chunk.toString("utf8", 0, length);
  }
  const line = unread.slice(0, unread.indexOf("\n"));
  unread = unread.slice(line.length + 1);
  return JSON.parse(line);
}

const send = (message) => fs.writeFileSync(1, JSON.stringify(message) + "\n");

function ask(name, w) {
  send({ [name]: w });
  return receive().value;
}

function yieldAll(points) {
  for (const point of points) send({ yield: point });
  return null;
}

const objective = (w) => Number(ask("objective", w)); // the string "nan" becomes NaN
const calls = {
  functions: () => ["kl", "em_step", "solis_wets", "hrem"],
  kl: (request) => kl(request.w, request.problem),
  em_step: (request) => emStep(request.w, request.problem),
  solis_wets: (request) => yieldAll(solisWets(objective, request)),
  hrem: (request) => yieldAll(hrem(objective, (w) => ask("em_step", w), request)),
};

for (;;) {
  const request = receive();
  try {
    send({ return: calls[request.call](request) });
  } catch (error) {
    send({ error: String(error) });
  }
}
