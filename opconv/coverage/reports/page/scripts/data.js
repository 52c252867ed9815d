// The report's data, as data.py packs it. An operator's detail is unpacked only when it is shown.

const ALL_CHIPS = "all", ANY_CHIP = "any";
const report = { operators: [], chips: all("#chip option").map((option) => option.value), withResults: false };
let packedDetails, shownDetail;

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (char) => char.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

async function loadReport() {
  const { operators: columns, withResults } = await unpack(byId("data").textContent);
  report.withResults = withResults;
  report.operators = columns.op.map((_, place) => {
    const row = Object.fromEntries(Object.entries(columns).map(([name, values]) => [name, values[place]]));
    const share = row.declared ? row.covered / row.declared : -1;
    return { ...row, place, share, missing: row.declared - row.covered, list: row.level === "kernel" ? "kernel" : "api" };
  });
}

// `cases` will run, and `idle` ones will not; so also for each cell.
async function detailOf(row) {
  packedDetails ??= byId("details").textContent.split(" ");
  const { paths, ...packed } = await unpack(packedDetails[row.place]);
  const cells = packed.cells.map(([aspect, subject, value, declared, state, refusal], place) =>
    ({ aspect, subject, value, declared, state, refusal, place, cases: [], idle: [] }));
  const every = packed.cases.map(([name, path, line, inputs, size, verdict, places, mismatch, leftOut]) =>
    ({ name, path: paths[path], line, inputs, size, verdict, mismatch, leftOut, cells: new Set(places) }));
  for (const one of every) for (const place of one.cells) cells[place][one.leftOut ? "idle" : "cases"].push(one);
  return { ...packed, row, cells, cases: every.filter((one) => !one.leftOut), idle: every.filter((one) => one.leftOut) };
}

// A row that names no chip is shown on each.
function isOnChip(row, chip) {
  return chip === ALL_CHIPS || !row.chip || row.chip === chip;
}
