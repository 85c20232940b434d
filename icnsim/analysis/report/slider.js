// Plays the films that slider.py makes. Names reach the page only as text nodes.
"use strict";

const byId = (id) => document.getElementById(id);
const films = JSON.parse(byId("films").textContent);
const [runMenu, contentMenu, slider, button] = ["run", "content", "time", "play"].map(byId);
const FRAME_MS = 250;
const MOST_NAMED = 60;
let player = null;

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

// The nodes' places on the map: on equal scales, and nudged apart where they would overlap.
function fit(nodes, radius) {
  const { width, height } = byId("map").viewBox.baseVal;
  const [xs, ys] = [0, 1].map((axis) => nodes.map((node) => node.place[axis]));
  const span = (values) => Math.max(...values) - Math.min(...values) || 1e-9;
  const middle = (values) => (Math.max(...values) + Math.min(...values)) / 2;
  const scale = Math.min((width - 90) / span(xs), (height - 90) / span(ys));
  const places = nodes.map((_, i) => [
    width / 2 + (xs[i] - middle(xs)) * scale + Math.cos(i) / 10,
    height / 2 - (ys[i] - middle(ys)) * scale + Math.sin(i) / 10,
  ]);
  for (let round = 0; round < 30; round++) {
    for (const a of places) {
      for (const b of places) {
        const distance = Math.hypot(a[0] - b[0], a[1] - b[1]);
        const push = a === b ? 0 : Math.max(3.4 * radius - distance, 0) / distance / 2;
        [a[0], a[1]] = [a[0] + (a[0] - b[0]) * push, a[1] + (a[1] - b[1]) * push];
      }
      a[0] = Math.min(Math.max(a[0], 2 * radius), width - 2 * radius);
      a[1] = Math.min(Math.max(a[1], 2 * radius), height - 2 * radius);
    }
  }
  return places;
}

function drawArrow(map, [x1, y1], [x2, y2], radius) {
  const tip = Math.hypot(x2 - x1, y2 - y1) - radius - 3;
  const degrees = (Math.atan2(y2 - y1, x2 - x1) * 180) / Math.PI;
  add(map, "path", {
    class: "arrow",
    d: `M0 0H${tip - 6}v-2.5l6 2.5l-6 2.5v-2.5`,
    transform: `translate(${x1} ${y1}) rotate(${degrees})`,
  });
}

function drawMap(film, frame, highest) {
  const map = byId("map");
  const named = film.nodes.length <= MOST_NAMED;
  const radius = named ? 12 : 7;
  const places = (film.places ??= fit(film.nodes, radius));
  map.replaceChildren();
  for (const [a, b] of film.links) {
    add(map, "path", { class: "link", d: `M${places[a]}L${places[b]}` });
  }
  for (const [node, peer, q, cached] of frame) {
    if (!cached && q !== null) drawArrow(map, places[node], places[peer], radius);
  }
  for (const [node, , q, cached] of frame) {
    const [x, y] = places[node];
    const cost = cached ? 0 : q;
    const fill = `hsl(207 70% ${97 - (40 * Math.max(cost, 0)) / highest}%)`;
    const style = { class: cached ? "cached" : "router", cx: x, cy: y, r: radius, fill };
    add(add(map, "circle", style), "title", {}, film.nodes[node].name);
    if (named) add(map, "text", { x, y }, cost?.toFixed(0) ?? "∞");
  }
  film.nodes.forEach(({ name, custodian }, node) => {
    const [x, y] = places[node];
    const square = { x: x - radius, y: y - radius, width: 2 * radius, height: 2 * radius };
    if (custodian) add(map, "rect", { class: "custodian", ...square });
    if (named) add(map, "text", { class: "name", x, y: y + radius + 7 }, name.slice(0, 24));
  });
}

function drawChart(film, frames, step, highest) {
  const chart = byId("chart");
  const last = frames.length - 1;
  const x = (index) => 40 + (330 * index) / Math.max(last, 1);
  const y = (q) => 200 - (175 * q) / highest;
  chart.replaceChildren();
  add(chart, "text", { x: 50, y: 8 }, "lowest Q (ms)");
  add(chart, "text", { x: 205, y: 232 }, "requests so far");
  for (const share of [0, 0.5, 1]) {
    const index = Math.round(share * last);
    add(chart, "path", { class: "link", d: `M40 ${y(share * highest)}H370` });
    add(chart, "text", { x: 20, y: y(share * highest) }, (share * highest).toFixed(0));
    add(chart, "text", { x: x(index), y: 214 }, film.steps[index][0].toLocaleString("en"));
  }
  frames[0].forEach((_, router) => {
    const points = frames.flatMap((frame, index) => {
      const q = frame[router][2];
      return q === null ? [] : [x(index), y(q)];
    });
    add(chart, "polyline", { class: "curve", points });
  });
  add(chart, "path", { class: "cursor", d: `M${x(step)} 20V200` });
}

function drawTable(film, frame) {
  byId("routers").replaceChildren();
  for (const [node, peer, q, cached] of frame) {
    const routed = q === null ? ["∞", "none"] : [q.toFixed(1), film.nodes[peer].name];
    const row = add(byId("routers"), "tr");
    for (const text of [film.nodes[node].name, ...(cached ? ["0", "(its own cache)"] : routed)]) {
      add(row, "td", {}, text);
    }
  }
}

function show() {
  const film = films[runMenu.selectedIndex];
  const { frames } = film.contents[contentMenu.selectedIndex];
  const step = slider.valueAsNumber;
  const highest = frames.flat().reduce((most, [, , q]) => Math.max(most, q), 1);
  const [requests, seconds] = film.steps[step].map((value) =>
    value.toLocaleString("en", { maximumFractionDigits: 1 }),
  );
  byId("when").textContent = `at request ${requests}, ${seconds} s`;
  drawMap(film, frames[step], highest);
  drawChart(film, frames, step, highest);
  drawTable(film, frames[step]);
}

function chooseRun() {
  const film = films[runMenu.selectedIndex];
  const kept = Math.min(Math.max(contentMenu.selectedIndex, 0), film.contents.length - 1);
  contentMenu.replaceChildren(...film.contents.map(({ name }) => new Option(name)));
  contentMenu.selectedIndex = kept;
  slider.max = film.steps.length - 1;
  show();
}

function playOrPause() {
  clearInterval(player);
  if (!player && slider.value === slider.max) slider.value = 0;
  player = player ? null : setInterval(advance, FRAME_MS);
  button.textContent = player ? "Pause" : "Play";
  show();
}

function advance() {
  slider.stepUp();
  if (slider.value === slider.max) playOrPause();
  else show();
}

runMenu.append(...films.map(({ name }) => new Option(name)));
runMenu.addEventListener("change", chooseRun);
contentMenu.addEventListener("change", show);
slider.addEventListener("input", show);
button.addEventListener("click", playOrPause);
chooseRun();
