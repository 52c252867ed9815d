// The list of operators, with its search box and filters. Rows are made as they are scrolled to.

const ROWS_AT_ONCE = 200;
const listed = { rows: [], key: null };
const listBody = byId("operators").tBodies[0];

function bar(row) {
  const part = (name) => element("span", { className: name, style: `width: ${(100 * row[name]) / row.declared}%` });
  return element("span", { className: "bar" }, part("covered"), part("passed"));
}

function flagsOf({ state, unmatched, leftOut, unread }) {
  const counts = Object.entries({ unmatched, leftOut, unread }).filter(([, count]) => count);
  return dotted(state === "api" && say("reached"), counts.map(([key, count]) => say(key, { count })));
}

function operatorRow(row) {
  const chip = (view.search || view.chip === ALL_CHIPS) && row.chip;
  const link = operatorLink(row, breakable(row.op));
  link.tabIndex = -1;
  return element("tr", { onclick: (event) => event.target === link || link.click() },
    element("td", {}, link, muted(dotted(chip, row.path, row.note)), flag(flagsOf(row))),
    element("td", { className: "number" }, number(row.cases)),
    element("td", { className: "number" }, row.declared ? number(row.missing) : "\u2013"),
    element("td", { className: "number" }, row.declared ? [`${row.covered}/${row.declared}`, bar(row)] : "\u2013"));
}

function listUpTo(count) {
  listBody.append(...listed.rows.slice(listBody.rows.length, count).map(operatorRow));
}

function drawStatus({ matching, rows, isSearch }) {
  const hidden = matching.length - rows.length;
  const band = view.band && byId("chart").querySelector(`[data-band="${view.band}"] .muted`).textContent;
  const showAll = () => { go({ band: "", missing: "" }); byId("search").focus(); };
  refill(byId("status"),
    element("span", {}, say(isSearch ? "found" : "listed", { count: rows.length })),
    (band || hidden > 0) && [
      element("b", {}, say(band ? "hiddenByChart" : "hiddenAsCovered", { count: hidden, band })), action(say("showAll"), showAll)]);
}

function markChosen() {
  const place = listed.rows.indexOf(view.row);
  listUpTo(place + ROWS_AT_ONCE / 2);
  const line = listBody.rows[place], link = line?.querySelector("a");
  listBody.querySelector("[aria-current]")?.removeAttribute("aria-current");
  link?.setAttribute("aria-current", "true");
  setStop(listBody, link);
  return line;
}

// On a narrow screen only the list scrolls, since the page shows the operator.
function scrollListTo(line) {
  const box = byId("rows"), { top, bottom } = box.getBoundingClientRect(), own = line.getBoundingClientRect();
  if (own.top < top + byId("operators").tHead.offsetHeight || own.bottom > bottom) box.scrollTop += own.top - (top + bottom - own.height) / 2;
  if (!isNarrow()) line.scrollIntoView({ block: "nearest" });
}

function drawList({ followsChoice = true } = {}) {
  if (byId("search").value !== view.search) byId("search").value = view.search;
  byId("level").value = view.list;
  byId("chip").value = view.chip;
  byId("missing").checked = Boolean(view.missing);
  const sort = view.sort || (view.search ? "" : USUAL_SORT);
  for (const head of all("[data-sort]")) {
    head.ariaSort = { [head.dataset.sort]: "ascending", [`-${head.dataset.sort}`]: "descending" }[sort] ?? null;
  }
  const now = listing(view), key = JSON.stringify([view.search, view.list, view.chip, view.band, view.missing, view.sort]);
  const hadFocus = listBody.contains(document.activeElement);
  drawSummary(now.matching);
  if (key !== listed.key) {
    Object.assign(listed, { rows: now.rows, key });
    drawStatus(now);
    listBody.replaceChildren();
    byId("rows").scrollTop = 0;
  }
  const line = markChosen();
  if (line && followsChoice) scrollListTo(line);
  if (hadFocus) stopOf(listBody)?.focus({ preventScroll: true });
}

// The other list opens on the same folder, if it has it.
function goToList(list) {
  const changes = { list, search: "" }, { rows } = listing({ ...view, ...changes });
  const sibling = rows.includes(view.row) ? view.row : rows.find((row) => row.path === view.row?.path);
  go({ ...changes, ...choiceOf(sibling ?? firstListed({ ...view, ...changes })) });
}

function startList() {
  // Typing leaves the address alone, so that Back finds the last step as it was.
  byId("search").oninput = () => {
    view.search = byId("search").value;
    drawList({ followsChoice: !view.search });
  };
  byId("search").onkeydown = (event) => {
    if (event.isComposing) return; // these keys belong to the input method
    if (event.key === "Enter" && listed.rows.length) openOperator(listed.rows[0]);
    if (event.key !== "ArrowDown") return;
    event.preventDefault();
    listBody.querySelector("a")?.focus();
  };
  byId("level").onchange = () => goToList(byId("level").value);
  byId("chip").onchange = () => goToChip(byId("chip").value);
  byId("missing").onchange = () => go({ missing: byId("missing").checked ? "1" : "" });
  for (const head of all("[data-sort]")) {
    head.onclick = () => {
      const descends = head.ariaSort ? head.ariaSort === "ascending" : head.dataset.sort !== "op";
      amend({ sort: `${descends ? "-" : ""}${head.dataset.sort}` });
      drawList({ followsChoice: false });
    };
  }
  listBody.addEventListener("keydown", (event) => event.key === "End" && listUpTo(Infinity));
  useArrows(listBody, "tr");
  useArrows(byId("operators").tHead);
  new IntersectionObserver(([end]) => end.isIntersecting && listUpTo(listBody.rows.length + ROWS_AT_ONCE)).observe(byId("end"));
}
