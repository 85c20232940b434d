// All that is chosen lives in the page's address, and all that is shown follows from it. So Back,
// a reload and a bookmark give the same page.

const TOPICS = {
  video: ["sessions", "abandoned", "startup_delay_ms", "stall_ratio", "mean_bitrate_bps"],
  bytes: [
    "hit_ratio",
    "byte_hit_ratio",
    "custodian_bytes",
    "chunks",
    "goodput_bps",
    "max_link_utilisation",
  ],
};
const data = { study: {}, rows: [], files: {}, maps: [] };
let shown = null; // The state that the page last showed.

const agree = (one, other, conditions) =>
  conditions.every(([name]) => one.values[name] === other.values[name]);
const described = (row, conditions) =>
  conditions.map(([name, title]) => `, ${title} ${row.setting[name]}`).join("");
const stateNow = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function decoded(text) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  return new Blob([bytes]);
}

const unpacked = (id) =>
  new Response(
    decoded($(id).textContent).stream().pipeThrough(new DecompressionStream("deflate")),
  ).text();

function choose(changes, inPlace = false) {
  const state = Object.entries({ ...stateNow(), ...changes }).filter(([, value]) => value !== "");
  history[inPlace ? "replaceState" : "pushState"](null, "", `#${new URLSearchParams(state)}`);
  return show();
}

function viewOf(state) {
  const { rows, study } = data;
  const { layout } = study;
  const row = rows.find((own) => String(own.index) === state.row && !own.reference) ?? rows[0];
  const [key, title, meaning] = layout.metrics.find(([own]) => own === state.metric) ??
    layout.metrics[0] ?? ["", "", ""];
  return {
    ...{ data, state, layout, rows, row },
    metric: { key, title, meaning },
    rivals: rows.filter((own) => agree(own, row, layout.conditions)),
    lines: [...new Set(rows.map((own) => own.rival))],
    where: described(row, layout.conditions),
  };
}

// The row with this value that is most like the chosen one.
function nearest({ rows, row, layout }, name, value) {
  const likeness = (own) =>
    2 * layout.conditions.filter((one) => agree(own, row, [one])).length +
    (own.rival === row.rival);
  const having = rows.filter((own) => !own.reference && JSON.stringify(own.values[name]) === value);
  return having.reduce((best, own) => (likeness(own) > likeness(best) ? own : best));
}

function showChoices(view) {
  const { rows, row, rivals, layout } = view;
  const form = $("#choices");
  const select = (name, title) =>
    form.elements.namedItem(name) ??
    add(add(form, "label", {}, `${capital(title)} `), "select", { name });
  layout.conditions.forEach(([name, title], at) => {
    const options = new Map(
      rows.map((own) => [JSON.stringify(own.values[name]), own.setting[name]]),
    );
    const pick = (value) => choose({ row: nearest(view, name, value).index });
    menu(select(`condition-${at}`, title), [...options], JSON.stringify(row.values[name]), pick);
  });
  const schemes = rivals.filter((own) => !own.reference).map((own) => [own.index, own.name]);
  menu(select("row", layout.compared), schemes, row.index, (own) => choose({ row: own }));
  menu(select("metric", "metric"), layout.metrics, view.metric.key, (metric) =>
    choose({ metric, curve: "" }),
  );
}

function showChosen({ row, where, layout }) {
  $("#results .chosen")?.classList.remove("chosen");
  row.element.classList.add("chosen");
  reveal(row.element);
  section("chosen", `to repeat ${row.name}${where}`);
  $("#marks").replaceChildren();
  for (const mark of row.marks) add($("#marks"), "li", {}, capital(mark));
  $("#repeat").hidden = !row.command.text;
  $("#command").textContent = row.command.text;
  $("#remark").textContent = row.command.remark;
  table($("#settings"), ["setting", "value", "meaning"], row.settings);
  const figures = layout.metrics.filter(([key]) => row.figures[key]);
  const lines = figures.map(([key, title, meaning]) => [title, row.figures[key], meaning]);
  table($("#all-figures"), ["figure", "value", "meaning"], lines);
}

function showTopics({ rivals, layout, where }) {
  const rows = rivals.filter((row) => !row.reference);
  const has = {
    video: rows.some(({ figures }) => figures.sessions),
    bytes: rows.some(
      ({ figures: f }) =>
        f.goodput_bps ||
        f.max_link_utilisation ||
        (f.byte_hit_ratio && f.byte_hit_ratio[0] !== f.hit_ratio?.[0]),
    ),
  };
  for (const [topic, keys] of Object.entries(TOPICS)) {
    const metrics = keys.flatMap((key) => layout.metrics.filter(([own]) => own === key));
    const meanings = metrics.map(
      ([, title, meaning]) =>
        `${capital(title)}: ${meaning.charAt(0).toLowerCase()}${meaning.slice(1)}`,
    );
    const within = section(topic, has[topic] && topic + where, meanings.join(" "));
    const lines = rows.map((row) => [
      row.name,
      ...metrics.map(([key]) => row.figures[key] ?? null),
    ]);
    if (within)
      table($(".box", within), [layout.compared, ...metrics.map(([, title]) => title)], lines);
  }
}

function showGroups(view) {
  const [rows, cut] = some(
    view,
    view.rivals.filter((row) => row.groups),
  );
  if (!rows.length) return section("groups");
  const { by, all, titles, rows: first } = rows[0].groups;
  const few =
    first.length < all
      ? `These are the ${first.length} largest of ${written(all)} groups; groups.csv has all.`
      : "";
  const groups = Map.groupBy(
    rows.flatMap((row) =>
      row.groups.rows.map(([group, ...figures]) => [group, row.name, ...figures]),
    ),
    ([group]) => group,
  );
  const within = section("groups", `by ${by}${view.where}`, few + cut);
  table($(".box", within), [by, view.layout.compared, ...titles], [...groups.values()].flat());
}

// Redraws what depends on the keys that changed.
async function show() {
  const state = stateNow();
  const view = viewOf(state);
  const parts = [
    [showChoices, "metric"],
    [showChosen],
    [showTopics],
    [showGroups],
    [showNetwork, "shade"],
    [showRivals, "metric"],
    [showSweep, "metric", "along"],
    [showTimeline, "metric", "curve"],
    [showDelays],
    [showRouting, "content", "step"],
  ];
  const stale = parts.filter(
    ([, ...keys]) => !shown || ["row", ...keys].some((key) => shown[key] !== state[key]),
  );
  shown = state;
  document.body.ariaBusy = true;
  for (const [draw] of stale) draw(view);
  await drawing;
  if (shown === state) document.body.ariaBusy = false;
}

function wire() {
  $$("#results tbody tr").forEach((element, index) => {
    const row = data.rows[index];
    if (!row) return;
    Object.assign(row, { element, index });
    if (row.reference) return element.classList.add("reference");
    element.tabIndex = 0;
    element.onclick = () => choose({ row: index });
    element.onkeydown = (event) => event.key === "Enter" && element.click();
  });
  for (const link of $$("a[download]")) {
    const file = data.files[link.download];
    link.href = file ? URL.createObjectURL(decoded(file)) : link.download;
  }
  for (const link of $$("a[href^='#']"))
    link.onclick = () => ($(link.hash).scrollIntoView(), false);
  $("#copy").onclick = () => {
    getSelection().selectAllChildren($("#command"));
    navigator.clipboard?.writeText($("#command").textContent);
  };
}

async function start() {
  const fitAll = (printing) => $$(".box").forEach((box) => fit(box, printing));
  for (const box of $$(".results")) {
    $$("tbody tr:first-child", box)[0]
      ?.querySelectorAll("td.name")
      .forEach((_, at) => ($$("th", box)[at].className = "name"));
  }
  fitAll(false);
  addEventListener("resize", () => fitAll(matchMedia("print").matches));
  addEventListener("toggle", () => fitAll(false), true);
  addEventListener("beforeprint", () => fitAll(true));
  addEventListener("afterprint", () => fitAll(false));
  matchMedia("print").onchange = ({ matches }) => fitAll(matches);

  for (const line of (await unpacked("#data")).split("\n").filter(Boolean)) {
    const [kind, key] = line.split(" ", 2);
    let value; // Parsed when it is first needed.
    const get = () => (value ??= JSON.parse(line.slice(kind.length + key.length + 2)));
    if (kind in data) Object.defineProperty(data[kind], key, { get, enumerable: true });
    else Object.defineProperty(data.rows[key] ?? {}, kind, { get });
  }
  wire();
  if (!data.rows.length) return (document.body.ariaBusy = false);
  drawing = unpacked("#plotly").then((code) => add(document.body, "script", {}, code));
  addEventListener("popstate", show);
  await show();
}

start();
