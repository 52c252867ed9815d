// Sentences and numbers in the page's language. The scripts have no words of their own: see words.py.

const LANGUAGE = document.documentElement.lang;
const { sentences: SENTENCES, states: STATES, reasons: REASONS, groups: GROUPS, classes: CLASSES, verdicts: VERDICTS } =
  JSON.parse(byId("words").textContent);
const plurals = new Intl.PluralRules(LANGUAGE), numbers = new Intl.NumberFormat(LANGUAGE);
const number = (value) => numbers.format(value);

// A sentence with two forms goes by `count`.
function say(key, values = {}) {
  const [one, several = one] = [SENTENCES[key]].flat();
  const sentence = plurals.select(values.count) === "one" ? one : several;
  return sentence.replace(/\{(\w+)\}/g, (_, name) => (typeof values[name] === "number" ? number(values[name]) : values[name]));
}

const dotted = (...parts) => present(parts).join(" \u00b7 ");

function sized(bytes) {
  const step = Math.min(Math.floor(Math.log2(bytes || 1) / 10), 4);
  return `${(bytes / 1024 ** step).toFixed(step ? 1 : 0)} ${["B", "KiB", "MiB", "GiB", "TiB"][step]}`;
}

// The name of a cell's class, and what it means where the name does not say.
function classOf(cell) {
  const [label, meaning] = CLASSES[`${cell.aspect} ${cell.value}`] ?? [cell.value, ""];
  return { label, meaning };
}

function lineName(cell) {
  if (cell.aspect === "dtype") return `${cell.subject}: ${cell.value}`;
  const side = (text) => {
    const runs = [];
    for (const name of text.trim().split(", ")) runs.at(-1)?.[0] === name ? runs.at(-1).push(name) : runs.push([name]);
    return runs.map((run) => (run.length > 2 ? `${run[0]}\u00a0\u00d7${run.length}` : run.join(", "))).join(", ");
  };
  return cell.value.replace(/\b(bf|f|u|i|c)(?:loat|int|nt|omplex)(?=\d)/g, "$1").split("->").map(side).join(" \u2192 ");
}
