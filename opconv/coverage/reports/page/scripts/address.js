// The view, and its place in the address and the browser's history: #OPERATOR,CHIP,FOLDER?OPTION=VALUE.

const PLAIN_VIEW = { search: "", band: "", missing: "", sort: "", cell: "" };
// `wanted` is what the address asks for, and `row` the operator that answers it, if there is one.
const view = { ...PLAIN_VIEW, list: "kernel", chip: ALL_CHIPS, wanted: null, row: null };

const OWN_STEP = true; // tells a step of the history from a link, which has no state

const firstChip = () => report.chips.find((chip) => chip !== ALL_CHIPS && chip !== ANY_CHIP) ?? ALL_CHIPS;
const wantOf = ({ op, chip, path, level }) => ({ op, chip, path, level });

// The name may be in any case, and the rest may be left out.
function resolve({ op, chip, path, level }, usualChip) {
  const fits = (row) => searchable(row.op) === searchable(op) && (!chip || isOnChip(row, chip))
    && (!path || row.path === path) && (!level || row.level === level);
  const merits = (row) => [row.op === op, row.chip === chip, row.path === path, row.chip === usualChip, row.declared > 0, row.cases];
  return rankedBy(report.operators.filter(fits), merits)[0] ?? null;
}

// What the view is where the address does not say.
function usualView(wanted, row) {
  const chip = [row?.chip, wanted?.chip].find((one) => report.chips.includes(one)) ?? firstChip();
  return { ...PLAIN_VIEW, chip, list: (row ?? report.operators[0])?.list ?? "kernel" };
}

function addressOf({ wanted, row, ...rest }) {
  const usual = Object.entries(usualView(wanted, row));
  const options = new URLSearchParams(usual.filter(([key, value]) => key in rest && rest[key] !== value).map(([key]) => [key, rest[key]]));
  const hasTwin = (other) => other !== row && other.op === row.op && other.chip === row.chip && other.path === row.path;
  if (row && report.operators.some(hasTwin)) options.set("level", row.level);
  const parts = wanted ? [wanted.op, wanted.chip ?? "", wanted.path ?? ""] : [];
  return `#${parts.map((part) => encodeURIComponent(part).replaceAll("%2F", "/")).join(",")}${String(options) && `?${options}`}`;
}

function readAddress() {
  const [name, query] = location.hash.slice(1).split("?");
  const options = new URLSearchParams(query);
  // Unlike decodeURIComponent, this takes a link that was cut short in an escape.
  const [op, chip, path] = name.split(",").map((part) => new URLSearchParams(`=${part.replace(/[+&]/g, encodeURIComponent)}`).get(""));
  view.wanted = op ? { op, chip: chip?.toLowerCase(), path, level: options.get("level") } : null;
  view.row = view.wanted && resolve(view.wanted, options.get("chip") ?? firstChip());
  if (view.row) view.wanted = wantOf(view.row);
  const allowed = { chip: report.chips, list: ["kernel", "api"], band: BANDS, sort: SORTS, missing: ["1"] };
  for (const [key, usual] of Object.entries(usualView(view.wanted, view.row))) {
    view[key] = options.has(key) && (allowed[key]?.includes(options.get(key)) ?? true) ? options.get(key) : usual;
  }
}

// A step that Back undoes.
function go(changes) {
  Object.assign(view, changes);
  if (addressOf(view) !== location.hash) history.pushState(OWN_STEP, "", addressOf(view));
  return draw();
}

// A change too small to be a step.
function amend(changes) {
  history.replaceState(OWN_STEP, "", addressOf(Object.assign(view, changes)));
}

const choiceOf = (row) => ({ row, wanted: row && wantOf(row), cell: "" });

// The list and the chip follow the operator.
async function openOperator(row) {
  const chip = isOnChip(row, view.chip) ? view.chip : row.chip;
  await go({ ...choiceOf(row), list: row.list, chip });
  if (isNarrow()) showDetail();
}

function operatorLink(row, ...children) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    openOperator(row);
  };
  return element("a", { href: addressOf(choiceOf(row)), onclick }, children);
}

// The same operator on that chip; from an API, the kernel of its folder.
function goToChip(chip) {
  const { wanted, row } = view, changes = { chip, list: "kernel" };
  if (row?.list === "api") {
    const kernel = report.operators.find((other) => other.list === "kernel" && other.path === row.path && isOnChip(other, chip));
    return go({ ...changes, ...choiceOf(kernel ?? firstListed({ ...view, ...changes })) });
  }
  if (!wanted || (row && isOnChip(row, chip))) return go(changes);
  const there = { ...wanted, chip: chip === ALL_CHIPS || chip === ANY_CHIP ? "" : chip };
  const found = resolve(there, firstChip());
  return go({ ...changes, ...choiceOf(found), wanted: found ? wantOf(found) : there });
}
