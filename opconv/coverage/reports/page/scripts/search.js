// Which operators a view lists, and in what order.

const BANDS = all("#chart button").map((button) => button.dataset.band);
const SORTS = all("[data-sort]").flatMap((head) => [head.dataset.sort, `-${head.dataset.sort}`]);
const USUAL_SORT = "-missing";

const searchable = (text) => text.normalize("NFKC").toLowerCase().replaceAll("_", "");

// The greatest first: `merits` gives numbers or booleans, of which the earlier weigh more.
function rankedBy(rows, merits, tie = () => 0) {
  const compare = ([a, ofA], [b, ofB]) => ofA.reduce((order, merit, place) => order || ofB[place] - merit, 0) || tie(a, b);
  return rows.map((row) => [row, merits(row)]).sort(compare).map(([row]) => row);
}

function bandOf(row) {
  if (!row.declared) return null;
  return BANDS[row.cases ? 1 + Math.floor(4 * row.share) : 0];
}

// 3 for the very name, 2 for an API's name without its prefix or a folder's name, and 1 for a name's start.
function closeness(row, words) {
  const name = searchable(row.op), short = name.replace(/^aclnn/, "");
  if (words.includes(name) || words.join("") === name) return 3;
  if (words.includes(short) || words.includes(searchable(row.path))) return 2;
  return Number(words.some((word) => name.startsWith(word) || short.startsWith(word)));
}

// A search looks through both lists and all chips, but does not repeat a loose match for each chip.
function found(words, chip) {
  const rows = report.operators.filter((row) => {
    row.text ??= searchable(`${row.op} ${row.path} ${row.chip}`);
    return words.every((word) => row.text.includes(word));
  });
  const identity = (row) => `${row.level} ${row.op} ${row.path}`;
  const onChip = new Set(rows.filter((row) => isOnChip(row, chip)).map(identity));
  return rows.filter((row) => isOnChip(row, chip) || !onChip.has(identity(row)) || closeness(row, words) === 3);
}

// `matching` is before the chart and "missing only" narrow it. They never hide the very name that was sought.
function listing({ search, list, chip, band, missing, sort }) {
  const words = searchable(search).split(/\s+/).filter(Boolean);
  const matching = words.length ? found(words, chip) : report.operators.filter((row) => row.list === list && isOnChip(row, chip));
  const passes = (row) => (!band || bandOf(row) === band) && (!missing || row.missing > 0);
  const kept = matching.filter((row) => passes(row) || closeness(row, words) === 3);
  const key = (sort || USUAL_SORT).replace("-", ""), sign = (sort || USUAL_SORT).startsWith("-") ? -1 : 1;
  const byColumn = (a, b) => sign * (key === "op" ? a.op.localeCompare(b.op) : a[key] - b[key]);
  const merits = (row) => {
    const close = closeness(row, words);
    if (close > 1) return [close, isOnChip(row, chip), row.declared > 0, row.cases];
    return sort || !words.length ? [0, 0, 0, 0] : [close, isOnChip(row, chip), row.list === list, -row.op.length];
  };
  return { matching, rows: rankedBy(kept, merits, byColumn), isSearch: words.length > 0 };
}

function firstListed(someView) {
  const { rows } = listing(someView);
  return rows.find((row) => row.cases) ?? rows[0] ?? null;
}
