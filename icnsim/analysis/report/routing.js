// The time slider, which plays what routers had learned of a few contents.

const FRAME_MS = 250;
let player = null;

function drawArrow(layer, [x1, y1], [x2, y2], radius) {
  const tip = Math.hypot(x2 - x1, y2 - y1) - radius - 4;
  const degrees = (Math.atan2(y2 - y1, x2 - x1) * 180) / Math.PI;
  const transform = `translate(${x1} ${y1}) rotate(${degrees})`;
  add(layer, "path", { class: "arrow", d: `M0 0H${tip - 10}v-4l10 4l-10 4v-4`, transform });
}

function drawFrame(map, roles, names, frame, top) {
  const svg = $("#film-map");
  const { places, radius, layer, nodes } = drawMap(svg, map, roles);
  for (const [node, peer, q, cached] of frame) {
    const cost = cached ? 0 : q;
    if (!cached && q !== null) drawArrow(layer, places[node], places[peer], radius);
    nodes[node].setAttribute("fill", shade(Math.max(cost, 0) / top, 62));
    nodes[node].classList.toggle("cached", Boolean(cached));
    add(nodes[node], "title", {}, `${names[node]}: ${cost ?? "∞"} ms`);
    const [x, y] = places[node];
    if (radius > 14)
      add(svg, "text", { class: "cost", x, y, "font-size": 17 }, cost?.toFixed(0) ?? "∞");
  }
}

function playOrPause() {
  const slider = $("#time");
  const move = (step) => choose({ step }, true);
  clearInterval(player);
  if (!player && slider.value === slider.max) move(0);
  const advance = () =>
    slider.value === slider.max ? playOrPause() : move(slider.valueAsNumber + 1);
  player = player ? null : setInterval(advance, FRAME_MS);
  $("#play").textContent = player ? "Pause" : "Play";
}

function showRouting(view) {
  const films = view.rivals.filter((row) => row.routing && view.data.maps[row.network?.map]);
  const row = films.includes(view.row) ? view.row : films[0];
  const seed = row?.seeds[0] === null ? "" : `, on seed ${row?.seeds[0]}`;
  const within = section(
    "routing",
    row && `routing as it is learned, with ${row.name}${view.where}${seed}`,
  );
  if (!within) return player && playOrPause();
  const { routing, network } = row;
  const pick = (value, items) => Math.min(Math.max(Math.trunc(value) || 0, 0), items.length - 1);
  const [content, step] = [
    pick(view.state.content, routing.contents),
    pick(view.state.step, routing.steps),
  ];
  const { frames } = routing.contents[content];
  menu(
    $("#film"),
    films.map((own) => [own.index, own.name]),
    row.index,
    (own) => choose({ row: own }),
  );
  menu(
    $("#content"),
    routing.contents.map(({ name }, at) => [at, name]),
    content,
    (own) => choose({ content: own }),
  );
  Object.assign($("#time"), { max: routing.steps.length - 1, value: step });
  $("#time").oninput = () => choose({ step: $("#time").value }, true);
  $("#play").onclick = playOrPause;
  const [requests, seconds] = routing.steps[step];
  $("#when").textContent = `at request ${written(requests)}, ${written(seconds)} s`;

  const names = network.nodes.name.map((_, at) => nodeName(network.nodes, at));
  const top = highest(frames.flat().map(([, , q]) => q)) || 1;
  drawFrame(view.data.maps[network.map], network.nodes.role, names, frames[step], top);
  const lines = frames[step].map(([node, peer, q, cached]) =>
    cached
      ? [names[node], 0, "(its own cache)"]
      : [names[node], q, q === null ? "none" : names[peer]],
  );
  table($("#costs"), ["router", "lowest Q (ms)", "chosen neighbour"], lines);

  const second = routing.steps[1]?.[0] ?? 1; // The first step lies far to the left on this axis.
  const x = routing.steps.map(([made]) => Math.max(made, second / 1.3));
  const traces = frames[0].map(([node], at) => ({
    x,
    y: frames.map((frame) => frame[at][2]),
    name: literal(network.nodes.name[node].slice(0, 16)),
    mode: "lines",
    line: { width: 1.3, color: COLOURS[at % COLOURS.length], dash: DASHES[at % DASHES.length] },
  }));
  chart(within, traces, {
    height: 340,
    legend: {},
    xaxis: axis("requests so far", { type: "log" }),
    yaxis: axis("lowest Q (ms)"),
    shapes: [{ ...upright(x[step]), line: { color: "#d55e00", width: 2 } }],
  });
}
