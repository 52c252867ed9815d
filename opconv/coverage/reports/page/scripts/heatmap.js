// One operator's squares: the heat map, and the classes of its parameters.
// Each stands for a selection: its `key` in the address, a `title`, its `cases` and `idle` ones, and perhaps a `state`, a `meaning` and a `refusal`.

const HEAT_STEPS = [1, 4, 16, 64]; // the fewest cases of each shade
const LONGEST_CORNER = 48; // more would make the heading, which stays in sight, too tall

function square(selection, { label, isGap = true } = {}) {
  const { cases, title, key, refusal } = selection, has = (...verdicts) => cases.some((one) => verdicts.includes(one.verdict));
  const outcome = has("fail", "error") ? "failing" : has("pass") ? "passing" : "";
  const look = cases.length ? `heat${HEAT_STEPS.findLastIndex((step) => cases.length >= step)} ${outcome}` : refusal ? "quiet" : isGap ? "gap" : "";
  const count = cases.length > 999 ? say("thousands", { count: Math.floor(cases.length / 1000) }) : cases.length || (refusal ? "\u00d7" : isGap ? 0 : "\u00a0");
  const ariaLabel = refusal ? dotted(title, STATES[selection.state].label) : say("square", { title, count: cases.length });
  return element("button", { className: `cell ${look}`, tabIndex: -1, ariaLabel, name: key, onclick: () => select(selection), selection },
    dotted(label, count));
}

function columnsOf(cells) {
  const groups = grouped(cells.filter((cell) => cell.aspect === "shape" || cell.aspect === "value"), (cell) => cell.subject);
  const columns = groups.flatMap(([, group]) => group.map((cell, place) => ({ ...cell, ...classOf(cell), className: place ? "" : "first" })));
  return { groups, columns };
}

function heatLine(selection, columns, name, isTotal) {
  const { cases, idle, key, title, state } = selection, { label, tone } = STATES[state] ?? {};
  const head = element("th", { className: "mono", scope: "row" }, name, cases.length > 0 && flag(label));
  if (!cases.length) {
    const wide = Object.assign(square(selection), { className: `cell wide ${tone}`, ariaLabel: dotted(title, label) });
    refill(wide, element("span", {}, label));
    return element("tr", {}, head, element("td", { colSpan: columns.length + 1 }, wide));
  }
  const crossed = (column) => ({
    key: `${key}.${column.place}`, title: dotted(title, say("inGroup", { group: GROUPS[column.subject], name: column.label })),
    state: column.state, refusal: column.refusal,
    meaning: column.meaning, cases: cases.filter((one) => one.cells.has(column.place)), idle: idle.filter((one) => one.cells.has(column.place)),
  });
  return element("tr", { className: isTotal ? "total" : "" }, head, element("td", {}, square(selection)),
    columns.map((column) => element("td", { className: column.className }, square(crossed(column), { isGap: isTotal }))));
}

const everyCase = ({ cases, idle }) => ({ key: "all", title: say("anyDtype"), cases, idle, state: cases.length ? null : "not-run" });

function drawHeatMap(detail) {
  const { row, cells, cases, idle, tensors } = detail, { groups, columns } = columnsOf(cases.length ? cells : []);
  const every = cells.filter((cell) => cell.aspect === "combination" || cell.aspect === "dtype");
  const lines = view.missing ? every.filter((cell) => cell.declared && !cell.cases.length) : [...every];
  if (row.level === "kernel") lines.sort((a, b) => !a.cases.length - !b.cases.length);
  const names = tensors.join(", "), fitsCorner = names.length <= LONGEST_CORNER;
  const selectionOf = (cell) => ({
    key: String(cell.place), cases: cell.cases, idle: cell.idle, state: cell.state,
    title: cell.aspect === "dtype" ? lineName(cell) : cell.value.replace("->", "\u2192"),
  });
  const heading = (column) => element("th", { className: column.className, scope: "col" },
    element("span", { className: column.subject === "rank" ? "" : "upright" }, column.label.replace(" ", "\n")));
  refill(byId("heat").tHead,
    element("tr", {}, element("th", { rowSpan: 2, className: "corner" }, fitsCorner && names), element("th", { rowSpan: 2 }, say("casesColumn")),
      groups.map(([subject, group]) => element("th", { colSpan: group.length }, GROUPS[subject]))),
    element("tr", {}, columns.map(heading)));
  refill(byId("heat").tBodies[0], cases.length + idle.length > 0 && heatLine(everyCase(detail), columns, say("anyDtype"), true),
    lines.map((cell) => heatLine(selectionOf(cell), columns, lineName(cell), false)));
  byId("map").hidden = !byId("heat").tBodies[0].rows.length;
  byId("map").scrollTo(0, 0);
  refill(byId("map-note"), dotted(!fitsCorner && say("tensors", { names }),
    lines.length < every.length && say("hiddenLines", { count: every.length - lines.length })));
  setStop(byId("heat"));
}

function drawParameters({ cells, cases }) {
  const own = cells.filter((cell) => ["optional", "attribute", "list"].includes(cell.aspect) && !(view.missing && (cell.cases.length || cell.refusal)));
  const groups = grouped(cases.length ? own : [], (cell) => (cell.aspect === "list" ? say("lengthOf", { name: cell.subject }) : cell.subject));
  const squareOf = (group, cell) => {
    const { label, meaning } = classOf(cell);
    return square({ ...cell, key: String(cell.place), title: say("inGroup", { group, name: label }), meaning }, { label });
  };
  refill(byId("parameters"), groups.map(([name, group]) => element("div", {}, element("span", { className: "mono" }, name),
    group.sort((a, b) => a.value.localeCompare(b.value)).map((cell) => squareOf(name, cell)))));
  setStop(byId("parameters"));
}
