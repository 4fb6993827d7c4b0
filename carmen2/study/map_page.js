"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const rows = data.rows.map(([label, kind, isRegion, population], number) => (
  { label, kind, isRegion, population, number }
));
const regions = rows.filter((row) => row.isRegion);
const groups = data.groups.length ? data.groups : [["", 0, {}]];
const controls = document.querySelector(".controls");
const map = document.querySelector("svg.map");
const tip = document.getElementById("tip");

// From light to dark, so that the order holds in grey and for colour-blind readers.
const SHADES = ["#f4f1b5", "#c3e3a8", "#82c9ad", "#3fa7b8", "#2878ad", "#24468f", "#141c52"];
const ZERO = "#ffffff";
const UNKNOWN = "#e2e4e8";
const HIGHEST_LISTED = 10;
const MOST_ZOOM = 27;

const text = (value) => (
  Number.isInteger(value) || value >= 1000 ? Math.round(value).toLocaleString("en")
    : value.toLocaleString("en", { maximumSignificantDigits: 3 })
);
const isRate = () => controls.elements.measure.value === "rate";
const group = () => groups[Math.max(controls.elements.group.selectedIndex, 0)];

// A count or a rate is null where it is hidden or has no denominator.
const countOf = (row, [, , counts] = group()) => counts[row.number] ?? (data.minCount ? null : 0);
const rateOf = (row, count) => (count === null || !row.population ? null : 1e5 * count / row.population);
const measure = (row, count = countOf(row)) => (isRate() ? rateOf(row, count) : count);

// Round lower bounds, spaced evenly on a log scale. All groups share them, so that maps compare.
function lowerBounds() {
  const values = Float64Array.from(
    groups.flatMap(([, , counts]) => Object.entries(counts))
      .filter(([number]) => rows[number].isRegion)
      .map(([number, count]) => measure(rows[number], count))
      .filter((value) => value > 0),
  ).sort();
  if (!values.length) return [];
  // A few tiny regions have extreme rates, and must not take the whole scale.
  const trimmed = isRate() ? Math.floor(values.length / 50) : 0;
  const [low, high] = [values[trimmed], values[values.length - 1 - trimmed]];
  const bounds = SHADES.map((_, step) => {
    const exact = low * (high / low) ** (step / SHADES.length);
    const power = Math.floor(Math.log10(exact));
    const near = [1, 2, 5, 10].map((digit) => Number(`${digit}e${power}`));
    return near.sort((a, b) => Math.abs(Math.log(a / exact)) - Math.abs(Math.log(b / exact)))[0];
  });
  const first = isRate() ? 0 : Math.max(data.minCount, 1);
  return [first, ...new Set(bounds.slice(1).filter((bound) => bound > values[0] && bound <= high))];
}

function classes() {
  const bounds = lowerBounds();
  return bounds.map((from, index) => {
    const next = bounds[index + 1];
    const position = bounds.length > 1 ? index / (bounds.length - 1) : 0.5;
    let label = `${text(from)} or more`;
    if (next === undefined && !from) label = "above 0";
    else if (next && isRate()) label = from ? `${text(from)} to ${text(next)}` : `under ${text(next)}`;
    else if (next) label = next - from > 1 ? `${text(from)}–${text(next - 1)}` : text(from);
    return { from, label, colour: SHADES[Math.round(position * (SHADES.length - 1))] };
  });
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function drawLegend(scale) {
  const reasons = [data.minCount && "hidden", isRate() && "no population"].filter(Boolean);
  const entries = [
    ...(data.minCount ? [] : [{ colour: ZERO, label: "0" }]),
    ...scale,
    ...(reasons.length ? [{ colour: UNKNOWN, label: reasons.join(" or ") }] : []),
  ].map(({ colour, label }) => {
    const swatch = element("i", "");
    swatch.style.background = colour;
    return element("li", "", swatch, label);
  });
  const heading = `${data.unit}${isRate() ? " per 100,000 residents" : ""}:`;
  document.querySelector(".legend").replaceChildren(element("li", "", heading), ...entries);
}

function drawTable(id, header, lines) {
  const line = (tag, cells) => (
    element("tr", "", ...cells.map((cell, column) => element(tag, column ? "number" : "label", cell)))
  );
  document.getElementById(id).replaceChildren(line("th", header), ...lines.map((cells) => line("td", cells)));
}

function drawTables() {
  const highest = regions.filter((row) => measure(row) > 0).sort((a, b) => measure(b) - measure(a));
  drawTable("highest", ["Highest", data.unit, "per 100,000"], highest.slice(0, HIGHEST_LISTED).map((row) => {
    const count = countOf(row);
    return [row.label, text(count), row.population ? text(rateOf(row, count)) : ""];
  }));

  const sums = new Map();
  for (const row of rows) {
    let kind = row.kind;
    if (row.isRegion) kind = drawn.has(row.number) ? "on the map" : `in a ${kind} that is not drawn`;
    if (countOf(row) !== null) sums.set(kind, (sums.get(kind) ?? 0) + countOf(row));
  }
  const total = group()[1];
  const lines = [...sums].filter(([kind, sum]) => sum || !kind.endsWith("drawn"));
  drawTable("accounting", ["Counted", data.unit, "share"], [...lines, ["total", total]].map(
    ([kind, sum]) => [kind, text(sum), total ? `${(100 * sum / total).toFixed(1)}%` : ""],
  ));
}

function draw() {
  const scale = classes();
  for (const shape of shapes) {
    const value = measure(rows[shape.dataset.row]);
    const colour = value ? scale.findLast(({ from }) => from <= value).colour : ZERO;
    shape.style.fill = value === null ? UNKNOWN : colour;
  }
  drawLegend(scale);
  drawTables();
}

function describe(row) {
  const count = countOf(row);
  if (count === null) return `${row.label}\nhidden`;
  const lines = [row.label, `${text(count)} ${count === 1 ? data.unit.slice(0, -1) : data.unit}`];
  if (row.population) lines.push(`${text(rateOf(row, count))} per 100,000 residents`);
  return lines.join("\n");
}

function point(event) {
  const row = rows[event.target.dataset.row];
  tip.hidden = !row;
  if (!row) return;
  tip.textContent = describe(row);
  tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
  tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 6)}px`;
}

// Each double-click closes in on its point, and after the closest view shows all again.
function zoom(event) {
  const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(map.getScreenCTM().inverse());
  const next = Math.round(3 * width / map.viewBox.baseVal.width);
  const factor = next > MOST_ZOOM || event.shiftKey ? 1 : next;
  const corner = factor > 1 ? [at.x - width / factor / 2, at.y - height / factor / 2] : [0, 0];
  map.setAttribute("viewBox", [...corner, width / factor, height / factor].join(" "));
  map.style.setProperty("--zoom", factor);
}

const { width, height } = map.viewBox.baseVal;
const shapes = [...map.querySelectorAll(".region")];
const drawn = new Set(shapes.map((shape) => Number(shape.dataset.row)));
if (data.minCount) {
  Object.assign(document.getElementById("hiding"), {
    hidden: false,
    textContent: `Counts below ${data.minCount}, zero included, are hidden. `
      + "So is a larger one where a total would otherwise give a small one away.",
  });
}
controls.addEventListener("change", draw);
map.addEventListener("pointermove", point);
map.addEventListener("pointerdown", point);
map.addEventListener("pointerleave", () => { tip.hidden = true; });
map.addEventListener("dblclick", zoom);
draw();
