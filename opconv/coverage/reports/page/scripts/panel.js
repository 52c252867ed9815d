// The panel under the heat map: the cases of the chosen square, or how to add one.

const CASES_AT_ONCE = 200;

function copyable(text) {
  const code = element("code", { className: "mono" }, text), result = element("span", { className: "muted", role: "status" });
  const copy = async () => {
    getSelection().selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(text);
      result.textContent = say("copied");
    } catch { // a page that is served without HTTPS has no clipboard
      result.textContent = say("selected");
    }
  };
  return element("p", { className: "copyable" }, code, action(say("copy"), copy), result);
}

function howToAdd(state) {
  const { command, folder } = shownDetail;
  if (state && !STATES[state].wants_case) return [];
  return [
    state ? command && [paragraph(say("fill")), copyable(command)] : paragraph(say("emptyClass")),
    folder && [paragraph(say("folder")), copyable(folder)],
  ];
}

// From the operator's folder, which the page shows above.
function placeOf({ path, line }) {
  const folder = `${shownDetail.row.path}/`;
  return `${path.startsWith(folder) ? path.slice(folder.length) : path}${line ? `:${line}` : ""}`;
}

function caseRow(one) {
  return element("tr", {},
    element("td", {}, breakable(one.name)),
    report.withResults && element("td", { className: one.verdict ?? "" }, one.verdict ? VERDICTS[one.verdict] : say("notRun")),
    element("td", {}, element("span", { className: "mono" }, one.inputs),
      flag(one.mismatch), flag(one.leftOut && say("willNotRun", { reason: REASONS[one.leftOut] }))),
    element("td", { className: "number" }, sized(one.size)),
    element("td", { className: "muted" }, placeOf(one)));
}

function caseTable(cases) {
  const order = [...Object.keys(VERDICTS), null];
  const ordered = rankedBy(cases, (one) => [!one.leftOut, -order.indexOf(one.verdict), Boolean(one.mismatch)]);
  const table = byId("case-table").content.firstElementChild.cloneNode(true), body = table.tBodies[0];
  const addRows = () => {
    body.append(...ordered.slice(body.rows.length, body.rows.length + CASES_AT_ONCE).map(caseRow));
    more.hidden = body.rows.length === ordered.length;
  };
  const more = action(say("showMore"), () => { addRows(); if (more.hidden) byId("cases").focus({ preventScroll: true }); });
  addRows();
  return [table, more];
}

function drawPanel({ key, title, cases, idle, state, meaning, refusal }) {
  for (const button of all("#maps .chosen")) button.classList.remove("chosen");
  squareAt(key)?.classList.add("chosen");
  const close = Object.assign(action(say("close"), closePanel), { id: "close" });
  refill(byId("cases"), close,
    element("h3", {}, dotted(say("cases", { count: cases.length }), idle.length > 0 && say("leftOut", { count: idle.length })), " ", muted(title)),
    meaning && paragraph(muted(meaning)),
    STATES[state]?.meaning && paragraph(STATES[state].meaning),
    refusal && [refusal.message && paragraph(element("code", { className: "mono" }, refusal.message)), paragraph(muted(placeOf(refusal)))],
    !cases.length && howToAdd(state),
    cases.length + idle.length > 0 && caseTable([...cases, ...idle]));
  byId("cases").scrollTop = 0;
}

const squareAt = (key) => byId("maps").querySelector(`button[name="${CSS.escape(key)}"]`);

// The square and the panel are both in sight. On a narrow screen the panel comes up over the page.
function revealSquare(button) {
  byId("detail").classList.add("selecting");
  if (!isNarrow()) byId("cases").scrollIntoView({ block: "nearest" });
  button.scrollIntoView({ block: "nearest", inline: "nearest" });
  const covered = button.getBoundingClientRect().bottom - byId("cases").getBoundingClientRect().top;
  if (isNarrow() && covered > 0) scrollBy(0, covered + button.offsetHeight);
}

function select(selection) {
  amend({ cell: selection.key });
  drawPanel(selection);
  revealSquare(squareAt(selection.key));
}

function closePanel() {
  if (byId("cases").contains(document.activeElement)) byId("maps").querySelector(".chosen")?.focus();
  byId("detail").classList.remove("selecting");
}

// The square that the address names; else the first that lacks a case, if only those are shown; else the first.
function openPanel() {
  const linked = view.cell && squareAt(view.cell);
  const first = linked || (view.missing && byId("heat").querySelector(".wide")) || stopOf(byId("heat"));
  byId("cases").hidden = !first;
  closePanel();
  if (first) drawPanel(first.selection);
  if (!linked) return;
  setStop(linked.closest("#heat, #parameters"), linked);
  revealSquare(linked);
}
