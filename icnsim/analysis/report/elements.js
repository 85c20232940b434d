// Elements, menus and tables. Users' text reaches the page only as text nodes and attributes.
"use strict";

const $ = (selector, within = document) => within.querySelector(selector);
const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const PRINTED_LETTERS = 125; // Across a page, in a table's type.

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

// Counts in full, and other numbers to four digits.
const [COUNT, MEASURE] = [{}, { maximumSignificantDigits: 4 }].map(
  (options) => new Intl.NumberFormat("en", options),
);
function written(value) {
  if (value === null) return "-";
  if (typeof value !== "number") return value;
  return (Number.isInteger(value) ? COUNT : MEASURE).format(value);
}

// `options` are pairs of a value and its text.
function menu(select, options, value, onChange) {
  select.replaceChildren(...options.map(([own, text]) => new Option(text, own)));
  select.value = value;
  select.onchange = () => onChange(select.value);
}

// Shows a section under this heading and text, or without a heading hides it.
function section(id, heading, text) {
  const element = document.getElementById(id);
  element.hidden = !heading;
  if (heading) $("h2", element).textContent = capital(heading);
  if (text !== undefined) $("p", element).textContent = text;
  return heading ? element : null;
}

// A cell is a value, or `[value, interval, text]`. A click on a heading sorts by its column, and
// the box remembers that. Gives the rows' elements, in the order given.
function table(box, header, lines, { sortBy } = {}) {
  box.replaceChildren();
  const element = add(box, "table");
  const [head, body] = [add(add(element, "thead"), "tr"), add(element, "tbody")];
  const valueOf = (cell) => (Array.isArray(cell) ? cell[0] : cell);
  const isName = header.map((_, at) => lines.every((line) => typeof line[at] === "string"));
  const rows = lines.map((line) => {
    const row = add(body, "tr");
    line.forEach((cell, at) => {
      const text = Array.isArray(cell) ? cell[2].replace("± ", "±\u00a0") : written(cell);
      add(row, "td", isName[at] ? { class: "name" } : {}, text);
    });
    return row;
  });
  const byText = new Intl.Collator("en", { numeric: true }).compare;
  function sort(text, way) {
    const at = header.indexOf(text);
    if (at < 0) return;
    box.order = [text, way];
    const order = lines.map((line, index) => [valueOf(line[at]), rows[index]]);
    order.sort(
      ([a], [b]) => (a === null) - (b === null) || way * (isName[at] ? byText(a, b) : a - b),
    );
    body.append(...order.map(([, row]) => row));
    for (const cell of head.cells) cell.removeAttribute("aria-sort");
    head.cells[at].ariaSort = way > 0 ? "ascending" : "descending";
  }
  header.forEach((text, at) => {
    const again = () => (box.order?.[0] === text ? -box.order[1] : isName[at] ? 1 : -1);
    const cell = add(head, "th", isName[at] ? { class: "name" } : {});
    add(cell, "button", { type: "button" }, text).onclick = () => sort(text, again());
  });
  sort(...(box.order ?? [sortBy, -1]));
  fit(box);
  return rows;
}

// A table that would be cut has its intervals wrap, and if that is not enough becomes cards. On a
// screen, the short ones scroll instead.
function fit(box, printing = false) {
  const header = $$("th", box).map((cell) => cell.textContent);
  const rows = $$("tbody tr", box);
  box.classList.remove("cards", "tight");
  box.classList.toggle("tight", printing || box.scrollWidth > box.clientWidth);
  const longest = (text) => Math.max(...text.split(" ").map((word) => word.length));
  const letters = (text, at) =>
    rows.reduce((most, { cells }) => Math.max(most, longest(cells[at].textContent)), longest(text));
  const cut = printing
    ? header.reduce((sum, text, at) => sum + letters(text, at) + 2, 0) > PRINTED_LETTERS
    : !box.matches(".short") && box.scrollWidth > box.clientWidth;
  if (!cut) return;
  for (const row of rows) [...row.cells].forEach((cell, at) => (cell.dataset.label = header[at]));
  box.classList.add("cards");
}

// Scrolls a row's box, and not the page, until the row shows.
function reveal(row) {
  const box = row.closest(".box");
  const [top, bottom] = [
    row.offsetTop - $("thead", box).offsetHeight,
    row.offsetTop + row.offsetHeight,
  ];
  box.scrollTop = Math.min(Math.max(box.scrollTop, bottom - box.clientHeight), top);
}
