// Marks on the scale of 1 to 5. Position and text carry every value; colour only repeats them.

function along(score) {
  return `${((score - 1) / 4) * 100}%`;
}

/** Orange below the middle of the scale and blue above it. */
function tint(score) {
  const strength = Math.round(Math.abs(score - 3) * 50);
  return `--tint: color-mix(in oklab, var(${score < 3 ? "--low-wash" : "--high-wash"}) ${strength}%, var(--mid-wash))`;
}

/** A dot at the mean, on a bar that spans its interval. */
function intervalMark({ mean, interval }) {
  if (mean === null) return h("span.track");
  const span = `left: ${along(interval.low)}; right: calc(100% - ${along(interval.high)})`;
  return h("span.track", h("span.span", { style: span }), h("span.dot", { style: `left: ${along(mean)}` }));
}

/** Each entry is {label, estimate, href}. */
function intervalChart(entries) {
  const rows = entries.map(({ label, estimate, href }) =>
    h(
      "a.chart-row",
      { href, title: `${label}: 95% interval ${bounds(estimate.interval)}, coverage ${percent(estimate.coverage)}` },
      h("span.label", label),
      intervalMark(estimate),
      h("b", figure(estimate.mean)),
      h("small", percent(estimate.coverage)),
    ),
  );
  const ticks = [1, 2, 3, 4, 5].map((tick) => h("span", { style: `left: ${along(tick)}` }, tick));
  return h("div.chart", rows, h("div.chart-row", { "aria-hidden": "true" }, h("span"), h("span.axis", ticks)));
}

function lineChart(line, board) {
  const entry = (estimate) => ({
    label: estimate.model,
    estimate,
    href: samplesRoute(line, board, { model: estimate.model }),
  });
  return intervalChart(ranked(line).map(entry));
}

/** One row's score, or why it has none. */
function chip(cell) {
  if (cell === null) return h("span.chip.blank", { title: "The manifest has no such row" }, NOTHING);
  if (typeof cell === "number") return h("span.chip", { style: tint(cell) }, figure(cell));
  const failed = cell.startsWith("error");
  return h(`span.chip.${failed ? "failed" : "blank"}`, { title: causeText(cell) }, failed ? "error" : "skipped");
}
