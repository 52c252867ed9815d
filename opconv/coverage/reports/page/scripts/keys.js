// The keyboard: a list or a grid is one stop for Tab, and the arrows move inside it.

const ITEM = "a, button", ROWS_PER_PAGE = 10;

// Makes `item` the group's one stop; by default its first.
function setStop(group, item = group.querySelector(ITEM)) {
  for (const other of all(":is(a, button):not([tabindex='-1'])", group)) other.tabIndex = -1;
  if (item) item.tabIndex = 0;
}

const stopOf = (group) => group.querySelector("[tabindex='0']");

// Up and down keep to the column, also across a row that has only one item.
function moveInGrid(group, rows, event) {
  let row = rows.findIndex((one) => one.contains(event.target));
  const own = all(ITEM, rows[row]);
  let column = own.length > 1 ? own.indexOf(event.target) : group.column ?? 0;
  const down = { ArrowUp: -1, ArrowDown: 1, PageUp: -ROWS_PER_PAGE, PageDown: ROWS_PER_PAGE }[event.key];
  const right = { ArrowLeft: -1, ArrowRight: 1 }[event.key], far = { Home: -Infinity, End: Infinity }[event.key];
  if (!down && !right && !far) return null;
  if (down || (far && (event.ctrlKey || own.length === 1))) row += down ?? far;
  else column = Math.min(Math.max(column + (right ?? far), 0), own.length - 1);
  group.column = column;
  const items = all(ITEM, rows[Math.min(Math.max(row, 0), rows.length - 1)]);
  return items[Math.min(column, items.length - 1)];
}

function moveInLine(items, event) {
  const step = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
  return step && items[Math.min(Math.max(items.indexOf(event.target) + step, 0), items.length - 1)];
}

// With `rowSelector` the group is a grid. After its content changes, call setStop.
function useArrows(group, rowSelector) {
  group.addEventListener("focusin", (event) => event.target.matches(ITEM) && setStop(group, event.target));
  group.addEventListener("keydown", (event) => {
    if (event.altKey || event.metaKey || !event.target.matches(ITEM)) return; // Alt with an arrow is Back
    const next = rowSelector ? moveInGrid(group, all(rowSelector, group), event) : moveInLine(all(ITEM, group), event);
    if (!next) return;
    event.preventDefault();
    next.focus({ preventScroll: true });
    next.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
  setStop(group);
}

function startKeys() {
  for (const link of all("[data-skip]")) {
    link.onclick = (event) => {
      event.preventDefault(); // the address holds the view
      const target = byId(link.dataset.skip);
      [stopOf(target), target, byId("name")].find((one) => one?.offsetParent).focus();
    };
  }
  addEventListener("keydown", (event) => {
    if (event.key === "Escape") closePanel();
    if (event.key !== "/" || event.target === byId("search") || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    byId("search").focus();
    byId("search").select();
  });
}
