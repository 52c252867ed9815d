// The cards above the list: the chosen chip's figure, the chips and the chart.

const TALLEST_COLUMN = 44;

function drawSummary(rows) {
  for (const card of all("[data-figure]")) card.hidden = card.dataset.figure !== view.chip;
  for (const button of all("[data-chip]")) button.ariaPressed = button.dataset.chip === view.chip;
  if (byId("chips")) setStop(byId("chips"), byId("chips").querySelector("[aria-pressed=true]"));
  const counts = BANDS.map((band) => rows.filter((row) => bandOf(row) === band).length);
  all("#chart button").forEach((button, place) => {
    button.ariaPressed = button.dataset.band === view.band;
    button.querySelector(".count").textContent = number(counts[place]);
    button.querySelector(".column").style.height = `${(TALLEST_COLUMN * counts[place]) / Math.max(...counts, 1)}px`;
  });
}

function startSummary() {
  for (const button of all("[data-chip]")) button.onclick = () => goToChip(button.dataset.chip);
  for (const button of all("#chart button")) {
    button.onclick = () => go({ band: view.band === button.dataset.band ? "" : button.dataset.band });
  }
  for (const group of all("#chips, #chart, #changes ul")) useArrows(group);
}
