// The map, and the tables of routers and links beside it. Pointing at one lights up the other.

const SIDE = 1000; // The map's width, in its own units.
const ROUTER_TITLES = {
  hit_ratio: "hit ratio",
  hits: "hits",
  lookups: "look-ups",
  capacity: "cache size",
  requests: "own requests",
  mean_delay_ms: "their delay (ms)",
  failed: "failed",
};
const LINK_TITLES = {
  data: "Data packets",
  bytes: "bytes",
  utilisation: "utilisation",
  offered_load: "offered load",
  interest: "Interests",
  dropped: "dropped",
  delay_ms: "delay (ms)",
};

const shade = (share, darkest = 30) => `hsl(207 70% ${98 - (98 - darkest) * share}%)`;
const highest = (values) => values.reduce((most, value) => Math.max(most, value), 0);
const nodeName = ({ name, id }, at) => (name[at] === id[at] ? name[at] : `${name[at]} (${id[at]})`);

// Draws the links, nodes and names. Gives their elements, and an empty layer between the first two.
function drawMap(svg, map, roles) {
  const at = ([x, y]) => [SIDE * x, SIDE * (map.height - y)];
  const [places, radius] = [map.points.map(at), SIDE * map.radius];
  svg.replaceChildren();
  svg.setAttribute("viewBox", `0 0 ${SIDE} ${SIDE * map.height}`);
  const paths = (name) =>
    map.links.map(([a, b]) => add(svg, "path", { class: name, d: `M${places[a]}L${places[b]}` }));
  const [links, reaches, layer] = [paths("link"), paths("reach"), add(svg, "g")];
  const nodes = places.map(([x, y], node) => {
    if (roles[node] !== "custodian")
      return add(svg, "circle", { class: "router", cx: x, cy: y, r: radius });
    const half = Math.max(radius, 10);
    return add(svg, "rect", {
      class: "custodian",
      x: x - half,
      y: y - half,
      width: 2 * half,
      height: 2 * half,
    });
  });
  for (const [kind, [size, names]] of Object.entries(map.names)) {
    const group = add(svg, "g", { class: kind, "font-size": SIDE * size });
    for (const [x, y, text] of names)
      add(group, "text", { x: at([x, y])[0], y: at([x, y])[1] }, text);
  }
  return { places, radius, links, reaches, layer, nodes };
}

function point(text, shape, row) {
  for (const old of $$("#network .pointed")) old.classList.remove("pointed");
  for (const element of [shape, row]) element?.classList.add("pointed");
  $("#pointed").textContent = text;
}

// Lists routers or links, and ties each row to its shape, and to the `targets` that stand for it.
function list(box, kind, names, columns, titles, shapes = [], targets = shapes) {
  const keys = Object.keys(titles).filter((key) => columns[key]);
  const lines = names.map((name, at) => [name, ...keys.map((key) => columns[key][at])]);
  const rows = table(box, [kind, ...keys.map((key) => titles[key])], lines, {
    sortBy: titles[keys[0]],
  });
  rows.forEach((row, at) => {
    const figures = keys.map((key) => `${titles[key]} ${written(columns[key][at])}`);
    const text = `${names[at]}: ${figures.join(", ")}`;
    row.onpointerenter = () => point(text, shapes[at], row);
    if (!targets[at]) return;
    add(targets[at], "title", {}, text);
    targets[at].onpointerenter = () => (point(text, shapes[at], row), reveal(row));
  });
}

function leaders(nodes, links, names) {
  const lead = (words, own, values) => {
    const most = highest(values ?? []);
    return most ? `${words}: ${own[values.indexOf(most)]}, with ${written(most)}.` : "";
  };
  const [byData, byBytes] = [links.data, links.bytes].map((values) =>
    values?.indexOf(highest(values)),
  );
  return [
    lead("Highest hit ratio", names, nodes.hit_ratio),
    lead("Busiest link, in Data packets", links.name, links.data),
    byData === byBytes ? "" : lead("In bytes", links.name, links.bytes),
    lead("Highest utilisation", links.name, links.utilisation),
  ].join(" ");
}

function showNetwork(view) {
  const { network, name, seeds } = view.row;
  const seed = seeds[0] === null ? "" : `, on seed ${seeds[0]}`;
  if (!section("network", network && `the network with ${name}${view.where}${seed}`)) return;
  const { nodes, links, counts } = network;
  const names = nodes.name.map((_, at) => nodeName(nodes, at));
  const map = view.data.maps[network.map];
  const drawn = map ? drawMap($("#map"), map, nodes.role) : {};
  $("#drawing").hidden = !map;
  $("#leaders").textContent = leaders(nodes, links, names);
  list($("#routers"), "router", names, nodes, ROUTER_TITLES, drawn.nodes);
  list($("#links"), "link", links.name, links, LINK_TITLES, drawn.links, drawn.reaches);
  const listed = `${written(names.length)} of ${written(counts.nodes)} nodes and ${written(links.name.length)} of ${written(counts.links)} links`;
  $("#listed").textContent =
    `A link's counts are of both directions, and its loads of the busier one.${
      map
        ? ""
        : ` To keep the page small there is no map, and the tables list the busiest ${listed}.`
    }`;
  if (!map) return;

  const options = Object.entries(ROUTER_TITLES).filter(([key]) => nodes[key]);
  const [key, title] = options.find(([own]) => own === view.state.shade) ?? options[0];
  menu($("#shade"), options, key, (own) => choose({ shade: own }));
  const networks = view.rivals.flatMap((row) => row.network ?? []);
  const ofRouters = ({ nodes: own }) =>
    own[key]?.filter((_, at) => own.role[at] !== "custodian") ?? [];
  const top = highest(networks.flatMap(ofRouters));
  const busiest = highest(networks.flatMap((own) => own.links.data));
  drawn.nodes.forEach((node, at) => node.setAttribute("fill", shade(nodes[key][at] / (top || 1))));
  drawn.links.forEach((link, at) => {
    link.setAttribute(
      "stroke-width",
      0.8 + 0.9 * drawn.radius * Math.sqrt(links.data[at] / (busiest || 1)),
    );
  });
  $("#key").textContent =
    `Shade: ${title}, from 0 (white) to ${written(top)}. Width: the square root of Data packets, up to ` +
    `${written(busiest)}. The scales hold for all rows of this condition. A square is a custodian.`;
  point("Point at a router or a link for its numbers.");
}
