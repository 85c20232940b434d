// The charts, by Plotly. Each is drawn from the view that page.js makes of the page's address.

const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#000000", "#d55e00", "#56b4e9"];
const DASHES = ["solid", "dash", "dashdot", "longdash", "longdashdot"];
const MOST_LINES = 16;
let drawing; // Charts wait here for Plotly and for each other, while the page is in use.

// Plotly reads tags, entities and TeX in any text.
const literal = (text) => text.replace(/[&<>$]/g, (letter) => `&#${letter.charCodeAt(0)};`);
const folded = (text, width) =>
  (text.match(new RegExp(`.{1,${width}}(?:[ :,]|$)|.{1,${width}}`, "gu")) ?? [])
    .map(literal)
    .join("<br>");
const axis = (text, more = {}) => ({
  title: { text: folded(text, 45) },
  automargin: true,
  zeroline: false,
  gridcolor: "#e3e7ec",
  ...more,
});
const upright = (x) => ({ type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1 });

function chart(within, traces, layout) {
  const usual = {
    height: 380,
    margin: { l: 50, r: 12, t: 28, b: 40 },
    font: { family: "system-ui, sans-serif", size: 12, color: "#1d2430" },
    legend: { orientation: "h", yanchor: "bottom", y: 1.08, itemwidth: 45 },
    hoverlabel: { namelength: -1 },
    showlegend: true,
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
  };
  const buttons = [["toImage", "resetScale2d"]];
  const config = { responsive: true, displaylogo: false, modeBarButtons: buttons };
  const element = $(".chart", within);
  element.style.height = `${layout.height ?? usual.height}px`;
  const newest = (element.newest = {});
  const draw = () =>
    element.newest === newest && Plotly.react(element, traces, { ...usual, ...layout }, config);
  drawing = drawing
    .then(() => new Promise((resolve) => setTimeout(resolve)))
    .then(draw)
    .catch(reportError);
}

// A scheme looks the same in every chart, and the chosen one is bolder.
function look(view, row) {
  const index = view.lines.indexOf(row.rival);
  const color = row.reference ? "#777777" : COLOURS[index % COLOURS.length];
  const dash = row.reference ? "dot" : DASHES[index % DASHES.length];
  const width = row.rival === view.row.rival ? 3 : 1.6;
  return {
    name: folded(row.name, 40),
    line: { color, dash, width },
    marker: { color, size: 8, symbol: index % 18 },
  };
}

// As many of the rows as a chart has room for, the chosen one among them, and what to say of that.
function some(view, rows, most = MOST_LINES) {
  const kept = rows.filter((row, at) => at < most || row === view.row);
  return [
    kept,
    kept.length < rows.length ? ` These are ${kept.length} of ${rows.length} rows.` : "",
  ];
}

function points(view, rows) {
  const figures = rows.map((row) => row.figures[view.metric.key]);
  const remarks = [
    figures.some(([, interval]) => interval !== null) && "Whiskers are 95% intervals over seeds.",
    rows.some((row) => row.marks.length) && "A hollow point is marked, and cannot be ranked.",
  ];
  return {
    means: figures.map(([mean]) => mean),
    errors: { array: figures.map(([, interval]) => interval), thickness: 1.2 },
    hovertext: rows.map((row, at) => `${folded(row.name, 40)}<br>${figures[at][2]}`),
    remark: remarks.filter(Boolean).join(" "),
  };
}

function markers(view, rows) {
  const colours = rows.map((row) => look(view, row).marker.color);
  const color = rows.map((row, at) => (row.marks.length ? "#ffffff" : colours[at]));
  return { color, size: 9, line: { color: colours, width: 1.5 } };
}

function showRivals(view) {
  const { key, title, meaning } = view.metric;
  const [rows, cut] = some(
    view,
    view.rivals.filter((row) => row.figures[key]),
    40,
  );
  const { means, errors, hovertext, remark } = points(view, rows);
  const text = rows.length ? `${meaning} ${remark}${cut}` : "No row of this condition has it.";
  const within = section("rivals", `${title}${view.where}`, text);
  const y = rows.map((_, at) => at);
  const ticktext = rows.map((row) => folded(row.name, 22));
  const trace = {
    x: means,
    y,
    error_x: { ...errors, color: "#4b5565" },
    hovertext,
    hoverinfo: "text",
  };
  chart(within, [{ ...trace, mode: "markers", marker: markers(view, rows) }], {
    height: Math.max(100 + 38 * rows.length, 260),
    showlegend: false,
    xaxis: axis(title, { rangemode: "tozero" }),
    yaxis: axis("", { tickvals: y, ticktext, range: [rows.length - 0.5, -0.5] }),
  });
}

function showSweep(view) {
  const { conditions } = view.layout;
  const [name, along] = conditions.find(([own]) => own === view.state.along) ?? conditions[0] ?? [];
  if (!name) return section("sweep");
  const others = conditions.filter(([own]) => own !== name);
  const alike = view.rows.filter(
    (row) => row.figures[view.metric.key] && agree(row, view.row, others),
  );
  const values = [...new Set(alike.map((row) => row.values[name]))];
  const numeric = values.every((value) => typeof value === "number");
  if (numeric) alike.sort((a, b) => a.values[name] - b.values[name]);
  const place = (value) => (numeric ? value : values.indexOf(value));
  const series = Map.groupBy(alike, (row) => row.rival);
  const [firsts, cut] = some(
    view,
    [...series.values()].map((own) => (own.includes(view.row) ? view.row : own[0])),
  );
  const traces = firsts.map((first) => {
    const rows = series.get(first.rival);
    const { means, errors, hovertext } = points(view, rows);
    const style = look(view, { ...first, name: first.plain });
    const marker = { ...markers(view, rows), symbol: style.marker.symbol };
    const x = rows.map((row) => place(row.values[name]));
    const mode = numeric ? "lines+markers" : "markers";
    const error_y = { ...errors, color: style.line.color };
    return { ...style, marker, mode, x, y: means, error_y, hovertext, hoverinfo: "text" };
  });
  const heading = `${view.metric.title} by ${along}${described(view.row, others)}`;
  const within = section("sweep", heading, points(view, alike).remark + cut);
  menu($("select", within), conditions, name, (own) => choose({ along: own }));
  $("label", within).hidden = conditions.length < 2;
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const ticktext = values.map((value) =>
    folded(alike.find((row) => row.values[name] === value).setting[name], 18),
  );
  const ticks = numeric && values.length > 8 ? {} : { tickvals: values.map(place), ticktext };
  const type = numeric && least > 0 && most >= 20 * least ? "log" : "linear";
  const spacing = numeric ? {} : { scattermode: "group", scattergap: 0.6 };
  chart(within, traces, {
    xaxis: axis(along, { type, ...ticks }),
    yaxis: axis(view.metric.title),
    ...spacing,
  });
}

function showTimeline(view) {
  const [rows, cut] = some(
    view,
    view.rivals.filter((row) => row.timeline?.usual),
  );
  if (!rows.length) return section("timeline");
  const { titles, usual, along, warm, caption } = view.row.timeline ?? rows[0].timeline;
  const key = [view.state.curve, view.metric.key, usual].find((own) => Object.hasOwn(titles, own));
  const text = `${caption}${warm === null ? "" : " The dotted line ends the warm-up."}${cut}`;
  const within = section("timeline", `${titles[key]} over time${view.where}`, text);
  menu($("select", within), Object.entries(titles), key, (curve) => choose({ curve }));
  const having = rows.filter((row) => row.timeline.curves[key]);
  const traces = having.flatMap((row) => {
    const { x, curves } = row.timeline;
    const [y, low, high] = curves[key];
    const style = { ...look(view, row), x, mode: "lines", legendgroup: row.rival };
    const edge = { ...style, line: { width: 0 }, showlegend: false, hoverinfo: "skip" };
    const fill = { fill: "tonexty", fillcolor: `${style.line.color}26` };
    return [
      ...(low
        ? [
            { ...edge, y: low },
            { ...edge, y: high, ...fill },
          ]
        : []),
      { ...style, y },
    ];
  });
  const shapes =
    warm === null ? [] : [{ ...upright(warm), line: { dash: "dot", width: 1, color: "#777777" } }];
  chart(within, traces, { xaxis: axis(along), yaxis: axis(titles[key]), shapes, hovermode: "x" });
}

function showDelays(view) {
  const [rows, cut] = some(
    view,
    view.rivals.filter((row) => row.delays),
  );
  if (!rows.length) return section("delays");
  const text = `Of the served requests of all seeds, up to the 99.9th percentile.${cut}`;
  const traces = rows.map((row) => {
    const style = look(view, row);
    return { ...style, ...row.delays, mode: "lines", line: { ...style.line, shape: "hv" } };
  });
  const end = highest(rows.map((row) => row.delays.x.at(-1))) || 1;
  const layout = {
    xaxis: axis("delay (ms)", { range: [-0.02 * end, 1.04 * end] }),
    yaxis: axis("share of served requests", { range: [0, 1.02] }),
  };
  chart(section("delays", `distribution of delay${view.where}`, text), traces, layout);
}
