"use strict";
// Names come from strangers' files, so they enter the page only as text nodes and attribute values.

const PAGE = 200;
const BANDS = ["no case", "<25%", "<50%", "<75%", "<100%", "100%"];
const HEADINGS = { kind: "shape", rank: "rank", tail: "32-byte tail", size: "largest tensor", special: "values" };
const HINTS = { tiny: "below 1 KiB", small: "below 256 KiB", medium: "below 16 MiB", large: "16 MiB or more",
  "rows unaligned": "the whole is a multiple of 32 bytes, its last axis is not" };
const VERDICTS = ["fail", "error", "pass", "checked", "skip", null];

const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en-US");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const view = { sort: "missing", descending: true, band: null, chosen: null, rows: [] };
let operators, withResults, packedDetails;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (char) => char.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return [...groups];
}

function sized(bytes) {
  const step = Math.min(Math.floor(Math.log2(bytes || 1) / 10), 4);
  return `${(bytes / 1024 ** step).toFixed(step ? 1 : 0)} ${["B", "KiB", "MiB", "GiB", "TiB"][step]}`;
}

// The operator list

function bandOf(row) {
  if (!row.declared) return null;
  return row.cases ? 1 + Math.floor(4 * row.share) : 0;
}

function bar(row) {
  const part = (name) => element("span", { className: name, style: `width: ${(100 * row[name]) / row.declared}%` });
  return element("span", { className: "bar" }, part("covered"), part("passed"));
}

function operatorRow(row) {
  const place = [!byId("chip").value && row.chip, row.path, row.note].filter(Boolean).join(" \u00b7 ");
  const covered = row.declared ? [`${row.covered}/${row.declared}`, bar(row)] : "\u2013";
  return element("tr", { className: row === view.chosen ? "chosen" : "", onclick: () => choose(row), operator: row },
    element("td", { title: `${row.op}\n${place}` }, element("button", {}, row.op), element("span", { className: "muted" }, place)),
    element("td", { className: "number" }, number(row.cases)),
    element("td", { className: "number" }, row.declared ? row.missing : "\u2013"),
    element("td", { className: "number" }, covered));
}

function listMore() {
  const body = byId("operators").tBodies[0];
  body.append(...view.rows.slice(body.rows.length, body.rows.length + PAGE).map(operatorRow));
}

function drawChart(rows) {
  const counts = BANDS.map((_, band) => rows.filter((row) => bandOf(row) === band).length);
  byId("chart").replaceChildren(...counts.map((count, band) => {
    const toggle = () => { view.band = view.band === band ? null : band; list(); };
    return element("button", { onclick: toggle, ariaPressed: view.band === band }, number(count),
      element("span", { className: "column", style: `height: ${(48 * count) / Math.max(...counts, 1)}px` }),
      element("span", { className: "muted" }, BANDS[band]));
  }));
}

const searchable = (text) => text.toLowerCase().replaceAll("_", "");

function list() {
  const words = searchable(byId("search").value).split(/\s+/);
  const kernels = byId("level").value === "kernel", chip = byId("chip").value;
  byId("chip").disabled = !kernels;
  const found = operators.filter((row) => words.every((word) => row.text.includes(word)));
  const matching = found.filter((row) => (row.level === "kernel") === kernels && (!chip || !row.chip || row.chip === chip));
  drawChart(matching);
  for (const button of document.querySelectorAll("[data-chip]")) button.ariaPressed = kernels && button.dataset.chip === chip;
  const key = view.sort, sign = view.descending ? -1 : 1;
  view.rows = matching.filter((row) => view.band === null || bandOf(row) === view.band)
    .sort((a, b) => sign * (key === "op" ? a.op.localeCompare(b.op) : a[key] - b[key]));
  for (const head of document.querySelectorAll("[data-sort]")) {
    head.ariaSort = head.dataset.sort !== key ? null : view.descending ? "descending" : "ascending";
  }
  const elsewhere = found.length - matching.length;
  byId("rest").textContent = `${number(view.rows.length)} listed`
    + (elsewhere ? `; ${number(elsewhere)} more under ${kernels ? "APIs or other chips" : "Kernels"}` : "");
  byId("operators").tBodies[0].replaceChildren();
  byId("operators").parentNode.scrollTop = 0;
  listMore();
}

// One operator

function cellButton(cases, title, isGap, label) {
  const heat = Math.min(25 + 12 * Math.log2(cases.length), 100);
  const has = (...verdicts) => cases.some((one) => verdicts.includes(one.verdict));
  const outcome = has("fail", "error") ? "failing" : has("pass") ? "passing" : "";
  const look = cases.length ? `hit ${outcome} ${heat > 70 ? "hot" : ""}` : isGap ? "gap" : "";
  const count = cases.length > 999 ? `${Math.floor(cases.length / 1000)}k` : String(cases.length || (isGap ? 0 : "\u00a0"));
  const button = element("button", { className: `cell ${look}`, title: `${title}: ${counted(cases.length, "case")}` },
    label ? `${label} \u00b7 ${count}` : count);
  if (cases.length) button.style.setProperty("--heat", `${heat}%`);
  button.onclick = () => {
    document.querySelector(".cell.chosen")?.classList.remove("chosen");
    button.classList.add("chosen");
    showCases(cases, title);
  };
  return button;
}

function titleOf(cell) {
  const hint = HINTS[cell.value] ? ` (${HINTS[cell.value]})` : "";
  return `${cell.subject === "rank" ? "rank " : ""}${cell.value}${hint}`;
}

function nameOf(cell) {
  if (cell.aspect === "dtype") return `${cell.subject}: ${cell.value}`;
  const side = (text) => {
    const runs = [];
    for (const name of text.trim().split(", ")) runs.at(-1)?.[0] === name ? runs.at(-1).push(name) : runs.push([name]);
    return runs.map((run) => (run.length > 2 ? `${run[0]}\u00a0\u00d7${run.length}` : run.join(", "))).join(", ");
  };
  return cell.value.replace(/\b(bf|f|u|i|c)(?:loat|int|nt|omplex)(?=\d)/g, "$1").split("->").map(side).join(" \u2192 ");
}

function heatMap(row, { cells, cases, tensors }) {
  const lines = cells.filter((cell) => cell.aspect === "combination" || cell.aspect === "dtype");
  if (row.level === "kernel") lines.sort((a, b) => !a.cases.length - !b.cases.length);
  const groups = grouped(cells.filter((cell) => cell.aspect === "shape" || cell.aspect === "value"), (cell) => cell.subject);
  const columns = groups.flatMap(([, group]) => group.map((cell, place) => ({ ...cell, className: place ? "" : "first" })));
  const crossed = (name, own) => columns.map((column) => element("td", { className: column.className },
    cellButton(own.filter((one) => one.cells.has(column.place)), `${name}, ${titleOf(column)}`, own === cases)));
  const line = (name, remark, own) => element("tr", {},
    element("th", { className: "mono" }, name, remark && element("span", { className: "untested" }, ` ${remark}`)),
    own.length ? [element("td", {}, cellButton(own, name, true)), ...crossed(name, own)]
      : element("td", { colSpan: columns.length + 1 }, element("span", { className: "cell gap wide" }, "no case")));
  const heading = (column) => element("th", { title: titleOf(column), className: column.className },
    element("span", { className: column.subject === "rank" ? "" : "upright" }, column.value.replace(" ", "\n")));
  return element("table", { id: "heat" },
    element("thead", {},
      element("tr", {}, element("th", { rowSpan: 2 }, tensors.join(", ")), element("th", { rowSpan: 2 }, "cases"),
        groups.map(([subject, group]) => element("th", { colSpan: group.length }, HEADINGS[subject]))),
      element("tr", {}, columns.map(heading))),
    element("tbody", {}, line("any dtype", "", cases),
      lines.map((cell) => line(nameOf(cell), row.declared && !cell.declared ? "undeclared" : "", cell.cases))));
}

function parameters({ cells }) {
  const own = cells.filter((cell) => ["optional", "attribute", "list"].includes(cell.aspect));
  const groups = grouped(own, (cell) => cell.subject + (cell.aspect === "list" ? " length" : ""));
  for (const [, group] of groups) group.sort((a, b) => a.value.localeCompare(b.value));
  return element("div", { id: "parameters" }, groups.map(([name, group]) => element("div", {},
    element("span", { className: "mono" }, name),
    group.map((cell) => cellButton(cell.cases, `${name} ${cell.value}`, true, cell.value)))));
}

function legend() {
  const entries = [["gap", "no case"], ["hit", withResults ? "none passed" : "has cases; click to list them"],
    ...(withResults ? [["hit passing", "some passed"], ["hit failing", "some failed"]] : [])];
  return element("p", { className: "legend muted" },
    entries.map(([look, text]) => element("span", {}, element("span", { className: `cell ${look}` }, "\u00a0"), text)));
}

function showCases(cases, title) {
  const ordered = [...cases].sort((a, b) => VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict));
  const body = element("tbody", {});
  const more = element("button", { className: "more" }, "Show more");
  more.onclick = () => {
    body.append(...ordered.slice(body.rows.length, body.rows.length + PAGE).map((one) => element("tr", {},
      element("td", { title: one.name }, one.name),
      withResults && element("td", { className: `verdict ${one.verdict}` }, one.verdict || "not run"),
      element("td", { className: "mono", title: one.inputs }, one.inputs),
      element("td", { className: "number" }, sized(one.size)),
      element("td", { className: "muted", title: one.path }, `${one.path.split("/").pop()}:${one.line}`))));
    if (body.rows.length === ordered.length) more.remove();
  };
  const heads = ["Case", withResults && "Verdict", "Inputs", "Size", "File"].filter(Boolean);
  const head = element("tr", {}, heads.map((name) => element("th", { className: name.toLowerCase() }, name)));
  byId("cases").replaceChildren(
    element("h3", {}, counted(cases.length, "case"), element("span", { className: "muted" }, ` ${title}`)),
    ...(cases.length ? [element("table", {}, element("thead", {}, head), body), more] : []));
  more.click();
  byId("cases").scrollTop = 0;
}

async function detailOf(row) {
  packedDetails ??= byId("details").textContent.split(" ");
  const { tensors, paths, ...packed } = await unpack(packedDetails[row.place]);
  const cells = packed.cells.map(([aspect, subject, value, declared], place) => ({ aspect, subject, value, declared, place, cases: [] }));
  const cases = packed.cases.map(([name, path, line, inputs, size, verdict, places]) =>
    ({ name, path: paths[path], line, inputs, size, verdict, cells: new Set(places) }));
  for (const one of cases) for (const place of one.cells) cells[place].cases.push(one);
  return { tensors, cells, cases };
}

const anchorOf = (row) => `#${[row.op, row.chip, row.path].map(encodeURIComponent).join(",")}`;

async function choose(row) {
  view.chosen = row;
  history.replaceState(null, "", anchorOf(row));
  for (const line of byId("operators").tBodies[0].rows) line.classList.toggle("chosen", line.operator === row);
  const detail = await detailOf(row);
  if (view.chosen !== row) return;
  const what = row.level === "kernel" ? "declared combinations" : "documented dtypes";
  const facts = [
    row.declared ? `${row.covered} of ${row.declared} ${what} covered` : row.note,
    withResults && row.declared && `${row.passed} by a case that passed`,
    row.unmatched && `${counted(row.unmatched, "case")} not as declared`,
    row.definition || row.path,
  ];
  byId("detail").replaceChildren(
    element("div", { id: "maps" }, legend(),
      element("h2", {}, row.op, element("span", { className: "muted" }, ` ${row.chip}`)),
      element("p", { className: "muted" }, facts.filter(Boolean).join(" \u00b7 ")),
      parameters(detail), heatMap(row, detail)),
    element("div", { id: "cases", hidden: !row.cases }));
  showCases(detail.cases, "any dtype");
}

async function start() {
  const data = await unpack(byId("data").textContent);
  withResults = data.withResults;
  operators = data.operators.op.map((_, place) => {
    const row = Object.fromEntries(Object.entries(data.operators).map(([name, values]) => [name, values[place]]));
    const share = row.declared ? row.covered / row.declared : -1;
    return { ...row, place, share, missing: row.declared - row.covered, text: searchable(`${row.op} ${row.path}`) };
  });
  const chips = [...new Set(operators.map((row) => row.chip))].filter(Boolean).sort();
  byId("chip").append(...chips.map((chip) => new Option(chip)));
  const linked = operators.find((row) => anchorOf(row) === location.hash);
  byId("chip").value = linked?.chip || (document.querySelector("[data-chip]")?.dataset.chip ?? chips[0] ?? "");
  if ((linked || operators[0])?.level !== "kernel") byId("level").value = "api";
  byId("search").oninput = byId("level").onchange = byId("chip").onchange = list;
  byId("filters").onsubmit = (event) => { event.preventDefault(); if (view.rows.length) choose(view.rows[0]); };
  for (const head of document.querySelectorAll("[data-sort]")) {
    head.onclick = () => {
      view.descending = view.sort === head.dataset.sort ? !view.descending : head.dataset.sort !== "op";
      view.sort = head.dataset.sort;
      list();
    };
  }
  for (const button of document.querySelectorAll("[data-chip]")) {
    button.onclick = () => { byId("level").value = "kernel"; byId("chip").value = button.dataset.chip; list(); };
  }
  list();
  new IntersectionObserver(([end]) => end.isIntersecting && listMore()).observe(byId("rest"));
  const first = linked || view.rows.find((row) => row.cases) || view.rows[0];
  if (first) await choose(first);
}

start().catch((error) => {
  byId("detail").replaceChildren(element("div", {}, `This page needs a browser from 2023 or later: ${error}`));
});
