// The run as a whole: the rows without a score, the cost and the provenance.

const CAUSE_MEANINGS = new Map([
  [
    "skipped:not_applicable",
    "The prompt or its references ask for nothing that the metric measures.",
  ],
  ["skipped:not_entered", "The manifest says that the model does not compete here."],
  ["skipped:not_covered", "The profile or the judge cannot measure this."],
  [
    "skipped:output_missing",
    "The generator's own video, sound or speech is absent. This lowers its coverage.",
  ],
  [
    "skipped:not_reached",
    "The run stopped early, before these rows. They are unknown, not withheld; evaluate scores them.",
  ],
  ["error:interrupted", "The run ended before these rows. Run its command again to resume."],
]);

function unscoredView() {
  const causes = [...new Set(RUN.causes.map(({ cause }) => cause))].sort();
  const lead = causes.length
    ? "The rows without a score, by cause. None of them counts towards a mean; a withheld one counts as 1 in the rank score."
    : "Every row has a score.";
  return [heading("Skips and errors", lead), causes.map(causeSection)];
}

function causeSection(cause) {
  const entries = RUN.causes.filter((entry) => entry.cause === cause);
  const row = ({ metric, rows, reasons }) => {
    const link = (model, text) =>
      h("a", { href: route("samples", { metric, model, cause }) }, text);
    const cells = RUN.models.map((model, n) => (rows[n] ? link(model, count(rows[n])) : NOTHING));
    const why = reasons.map((reason) => h("span.why", reason));
    return tableRow([link(null, title(metric)), why], cells);
  };
  return section(
    [causeText(cause), h("span.tag", counted(sum(entries.flatMap(({ rows }) => rows)), "row"))],
    CAUSE_MEANINGS.get(cause),
    table("figures.causes", ["Metric and common reasons", ...RUN.models], entries.map(row)),
  );
}

function runView() {
  const { config } = RUN;
  if (!config) {
    const rows = RUN.metrics.map(({ name, backend, judge }) =>
      tableRow(title(name), [backend || "unknown", judge || NOTHING]),
    );
    const lead =
      "These scores come from tables with no run folder, so their full cost and provenance are unknown. The tables name these:";
    return [
      heading("Cost and provenance", lead),
      table("figures", ["Metric", "Back end", "Judge"], rows),
    ];
  }
  const about = [
    ...titled(config, ["protocol", "profile", "runtime", "seed", "started", "state", "input"]),
    ["Rows' SHA-256", config.manifest_sha256],
    ...asStored(config.versions),
  ];
  const settings = folded("Every setting", () => facts(asStored(config.settings)));
  const methods = Object.entries(config.provenance).map(method);
  return [
    heading("Cost and provenance"),
    spending(config.work),
    costOfResults(),
    section("The run", null, h("div.panel.card.record", facts(about), settings)),
    section("How each metric and step was computed", null, h("div.panel.card.record", methods)),
  ];
}

function method([name, info]) {
  const source = [info.backend || "not covered", info.judge].filter(Boolean).join(" · ");
  return folded([h("b", title(name)), h("span.source", source)], () =>
    facts([
      ...titled(info, ["tool", "devices", "environments", "stacks", "model_versions", "steps"]),
      ["Method version", plain(info.method_version)],
      ["Code's SHA-256", info.code_sha256],
      ["Lock's SHA-256", info.lock_sha256],
      ...Object.entries(info.weights).map(([file, { sha256, revision }]) => [
        file,
        revision ? `${sha256} (revision ${revision})` : sha256,
      ]),
      ...asStored(info.options),
    ]),
  );
}

function titled(values, keys) {
  return keys.map((key) => [title(key), plain(values[key])]);
}

/** Under their own names, and with no number rounded. */
function asStored(values) {
  const text = (value) => (typeof value === "number" ? String(value) : plain(value));
  return Object.entries(values).map(([key, value]) => [key, text(value)]);
}

/** An unknown price is never shown as nothing to pay. */
function dollars({ calls, cost_usd: cost, unpriced_calls: unpriced }) {
  if (unpriced > 0 && unpriced === calls) return "price unknown";
  return `${unpriced > 0 ? "at least " : ""}$${figure(cost, cost > 0 && cost < 1 ? 4 : 2)}`;
}

function spending({ tasks_run, tasks_cached, usage }) {
  const priced = {
    calls: usage.calls,
    cost_usd: usage.cost_usd ?? 0,
    unpriced_calls: usage.cost_usd === null ? usage.calls : 0,
  };
  const tiles = [
    [count(tasks_run), "tasks run"],
    [count(tasks_cached), "tasks from the cache"],
    [count(usage.calls), "judge calls"],
    [count(usage.input_tokens + usage.output_tokens), "tokens"],
    [dollars(priced), "cost"],
  ];
  const cards = tiles.map(([value, label]) => h("p.panel.card", h("b", value), label));
  return section("What this run spent", null, h("div.tiles", cards));
}

function costOfResults() {
  if (!RUN.costs.length) return null;
  const keys = Object.keys(RUN.costs[0][1]);
  const total = Object.fromEntries(
    keys.map((key) => [key, sum(RUN.costs.map(([, cost]) => cost[key]))]),
  );
  const rows = [...RUN.costs, ["total", total]].map(([name, cost]) => {
    const counts = [cost.calls, cost.input_tokens, cost.output_tokens].map(count);
    return tableRow(title(name), [...counts, dollars(cost)]);
  });
  const header = ["Metric or step", "Judge calls", "Input tokens", "Output tokens", "Cost"];
  const lead = "In this run, or in the earlier one that filled the cache.";
  return section("What its results took to make", lead, table("figures.costs", header, rows));
}
