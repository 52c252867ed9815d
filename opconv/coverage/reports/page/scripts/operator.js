// The chosen operator: its name, figures, relatives and notes; or why the address names none.

const MOST_SUGGESTIONS = 8, MOST_OPEN_ITEMS = 2;
let drawnKey;

function drawRelatives(label, rows, nameOf) {
  const link = (row) => operatorLink(row, nameOf(row), row.declared > 0 && [" ", muted(`${row.covered}/${row.declared}`)]);
  refill(byId("relatives"), rows.length > 0 && [muted(label), rows.map(link)]);
  setStop(byId("relatives"));
}

function drawNotFound() {
  const { wanted } = view, name = searchable(wanted?.op ?? "");
  const namesakes = report.operators.filter((row) => searchable(row.op) === name);
  const inFolder = namesakes.some((row) => !wanted.path || row.path === wanted.path);
  refill(byId("name"), wanted?.op);
  refill(byId("facts"), element("b", {}, say(!wanted ? "noneListed" : inFolder ? "notOnChip" : namesakes.length ? "notInFolder" : "noSuchOperator", wanted ?? {})));
  const similar = wanted ? listing({ ...view, ...PLAIN_VIEW, search: wanted.op }).rows.slice(0, MOST_SUGGESTIONS) : [];
  drawRelatives(say("seeInstead"), namesakes.length ? namesakes : similar, (row) => dotted(row.op, row.chip, row.path));
}

// A short list is open from the start, and so is one that explains why there is no case.
function note(key, count, items) {
  return count > 0 && element("details", { open: items.length <= MOST_OPEN_ITEMS || !view.row.cases },
    element("summary", {}, say(key, { count })),
    element("ul", {}, items.map(([text, where]) => element("li", {}, text, muted(` \u00b7 ${where}`)))));
}

function drawNotes({ row, cases, idle, unread, unreadable, apiCases }) {
  const byFile = (some, reasonOf) => grouped(some, reasonOf).flatMap(([reason, alike]) =>
    grouped(alike, (one) => one.path).map(([path, own]) => [reason, dotted(say("cases", { count: own.length }), placeOf({ path }))]));
  const unreadByFile = grouped(unread, (one) => `${one.path}\n${one.message}`).map(([, alike]) =>
    [alike[0].message, placeOf({ path: alike[0].path, line: alike.map((one) => one.line).join(", ") })]);
  refill(byId("notes"),
    row.state === "api" && paragraph(say("throughApi", { count: apiCases })),
    row.state === "none" && paragraph(say("noCaseAtAll")),
    row.state === "elsewhere" && paragraph(say("casesElsewhere")),
    unreadable.map((one) => paragraph(say("unreadDeclaration", one))),
    note("unmatched", row.unmatched, byFile(cases.filter((one) => one.mismatch), (one) => one.mismatch)),
    note("leftOut", idle.length, byFile(idle, (one) => REASONS[one.leftOut])),
    note("unread", unread.length, unreadByFile));
}

function drawHead(row) {
  refill(byId("name"), breakable(row.op), row.chip && [" ", muted(row.chip)]);
  refill(byId("facts"), dotted(
    row.declared ? say(row.level === "kernel" ? "kernelFigure" : "apiFigure", row) : row.note,
    row.stated > row.covered && say("stated", row),
    report.withResults && row.declared > 0 && say("passed", row),
    row.definition || row.path));
  const relatives = report.operators.filter((other) => other !== row && (row.path ? other.path === row.path : other.op === row.op));
  drawRelatives(say("relatives"), relatives, (other) => (other.op === row.op && other.chip) || dotted(other.op, other.chip));
}

async function drawOperator() {
  const keyOfView = () => JSON.stringify([view.wanted, view.missing]);
  const { row } = view, key = keyOfView();
  const detail = row && (key === drawnKey ? shownDetail : await detailOf(row));
  if (key !== keyOfView()) return; // another was chosen meanwhile
  const isNew = key !== drawnKey, hadFocus = byId("detail").contains(document.activeElement);
  drawnKey = key;
  document.title = dotted(view.wanted?.op, row?.chip, byId("title").textContent);
  byId("detail").classList.toggle("empty", !row);
  if (!row) drawNotFound();
  else if (isNew) {
    shownDetail = detail;
    drawHead(row);
    drawNotes(detail);
    drawParameters(detail);
    drawHeatMap(detail);
    byId("maps").scrollTop = 0;
  }
  if (row) openPanel();
  if (hadFocus && isNew) byId("name").focus({ preventScroll: true });
}

function showDetail() {
  if (!byId("detail").classList.contains("selecting")) byId("detail").scrollIntoView();
}

function startOperator() {
  byId("help").ontoggle = () => byId("help").scrollIntoView({ block: "nearest" });
  useArrows(byId("relatives"));
  useArrows(byId("parameters"));
  useArrows(byId("heat"), "tbody tr");
}
