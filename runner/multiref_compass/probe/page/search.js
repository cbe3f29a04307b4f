// Follows elements.js, through which a string only ever becomes text, and players.js.

const search = JSON.parse(document.getElementById("data").textContent);

const TINTS = { fooled: "wrong", error: "error", passed: "right" };

function side(label, reading) {
  const figure = reading.url ? player(label, reading.url, reading) : h("figure", "No copy");
  return filled(figure, {}, [reading.reason && h("p.source", reading.reason)]);
}

function metricCard({ title, origin, verdict, finding, extent, remarks, best }) {
  const card = h(
    `article.panel.card.pair.${TINTS[verdict] ?? ""}`,
    h(
      "header",
      h("h3", title, " ", h("small.source", origin)),
      h("span.chip", finding, best && `: ${best.gain}`),
      best && h("button.button", { click: () => playBoth(card) }, "Play both"),
    ),
    remarks.map((remark) => h("p.source", remark)),
    best && [
      h("p.recipe", h("code", best.recipe)),
      h("div.clips", side("Original", best.original), side("Copy", best.copy)),
      h("p.source", `${best.clip}: ${best.movement}. Best gain: ${best.gain}, ${extent}.`),
      folded("Run it again", () => h("p.source", "In place of --search: ", h("code", best.again))),
      folded("Prompt", () => h("p.source", best.prompt)),
    ],
  );
  return card;
}

filled(main, {}, [
  heading("The best cheat for each metric", search.rules),
  h("p.notice", search.conclusion),
  h("div.pairs", search.metrics.map(metricCard)),
]);
main.ariaBusy = "false";
