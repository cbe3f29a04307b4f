// Marks on the scale of 1 to 5. Position and text carry every value; colour only repeats them.

/** The part of 1 to 5 that holds these intervals: on all of it, a large run's would be specks. */
function scaleOf(intervals) {
  const ends = intervals.filter(Boolean).flatMap(({ low, high }) => [low, high]);
  const [least, most] = ends.length ? [Math.min(...ends), Math.max(...ends)] : [1, 5];
  const step = most - least > 2 ? 1 : 0.5;
  // A t interval may be a point.
  const low = Math.min(Math.floor(least / step) * step, 5 - step);
  const high = Math.max(Math.ceil(most / step) * step, low + step);
  return {
    ticks: Array.from({ length: (high - low) / step + 1 }, (_, number) => low + number * step),
    along: (score) => `${((score - low) / (high - low)) * 100}%`,
  };
}

function intervalsOf(lines) {
  return lines.flatMap((line) => line.estimates.map(extent));
}

/** One prompt gives a mean, but no t interval. */
function extent({ mean, interval }) {
  return interval ?? (mean === null ? null : { low: mean, high: mean });
}

function axis({ ticks, along }) {
  const labels = ticks.map((tick) => h("span", { style: `left: ${along(tick)}` }, tick));
  return h("span.axis", labels);
}

/** Orange below the middle of the scale and blue above it. */
function tint(score) {
  const strength = Math.round(Math.abs(score - 3) * 50);
  return `--tint: color-mix(in oklab, var(${score < 3 ? "--low-wash" : "--high-wash"}) ${strength}%, var(--mid-wash))`;
}

/** A stroke at the mean, on a bar that spans its interval. */
function intervalMark({ mean, interval }, { ticks, along }) {
  const track = { style: `--steps: ${ticks.length - 1}` };
  if (mean === null) return h("span.track", track);
  const { low, high } = extent({ mean, interval });
  const span = h("span.span", { style: `left: ${along(low)}; right: calc(100% - ${along(high)})` });
  return h("span.track", track, span, h("span.mean", { style: `left: ${along(mean)}` }));
}

/** Each entry is {label, estimate, href}. */
function intervalChart(entries, scale) {
  const rows = entries.map(({ label, estimate, href }) => {
    const coverage = percent(estimate.coverage);
    return h(
      "a.chart-row",
      { href, title: `${label}: 95% interval ${bounds(estimate.interval)}, coverage ${coverage}` },
      h("span.label", label),
      intervalMark(estimate, scale),
      h("b", figure(estimate.mean)),
      h("small", coverage),
    );
  });
  const foot = h("div.chart-row", { "aria-hidden": "true" }, h("span"), axis(scale));
  return h("div.chart", rows, foot);
}

function lineChart(line, board) {
  const entry = (estimate) => ({
    label: estimate.model,
    estimate,
    href: samplesRoute(line, board, { model: estimate.model }),
  });
  return intervalChart(entered(line, board).map(entry), scaleOf(intervalsOf([line])));
}

/** One row's score, or why it has none. */
function chip(cell) {
  if (cell === null)
    return h("span.chip.blank", { title: "The manifest has no such row" }, NOTHING);
  if (typeof cell === "number") return h("span.chip", { style: tint(cell) }, figure(cell));
  const title = causeText(cell);
  if (cell.startsWith("error")) return h("span.chip.failed", { title }, "error");
  if (cell === "skipped:output_missing") return h("span.chip.failed", { title }, "missing");
  return h("span.chip.blank", { title }, cell.split(":")[1].replaceAll("_", " ") || "skipped");
}

function recordChip(metric, record) {
  const isRate = metric.raw_pooled && record?.status === "scored";
  return isRate ? rateChip(record.raw_score, record.score) : chip(cellOf(record));
}

function rateChip(value, score) {
  return h("span.chip", { style: tint(score) }, rate(value));
}
