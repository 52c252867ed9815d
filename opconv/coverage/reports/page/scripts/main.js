// Starting the page, and drawing it for each view.

function draw() {
  drawList();
  return drawOperator();
}

// For a link, a reload, Back and Forward.
async function followAddress() {
  readAddress();
  const isLink = view.wanted && !history.state;
  if (!view.wanted) Object.assign(view, choiceOf(firstListed(view)));
  await draw();
  if (isLink && isNarrow()) showDetail();
}

async function start() {
  await loadReport();
  startSummary();
  startList();
  startOperator();
  startKeys();
  addEventListener("popstate", followAddress);
  await followAddress();
}

start().catch((error) => refill(byId("facts"), say("oldBrowser", { error })));
