// The run as a whole: the rows without a score, the cost and the provenance.

const CAUSE_MEANINGS = new Map([
  [
    "skipped:not_applicable",
    "The prompt or its references ask for nothing that the metric measures.",
  ],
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
  const row = ({ metric, rows, reasons }) =>
    tableRow(
      [
        h("a", { href: route("samples", { metric, cause }) }, title(metric)),
        reasons.map((reason) => h("span.why", reason)),
      ],
      RUN.models.map((model, number) =>
        rows[number]
          ? h("a", { href: route("samples", { metric, model, cause }) }, count(rows[number]))
          : NOTHING,
      ),
    );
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
  const pairs = (values) =>
    Object.entries(values).map(([key, value]) => [
      key,
      typeof value === "number" ? String(value) : plain(value),
    ]);
  const about = [
    ...["protocol", "profile", "runtime", "seed", "started", "state", "input"].map((key) => [
      title(key),
      plain(config[key]),
    ]),
    ["Rows' SHA-256", config.manifest_sha256],
    ["Media's SHA-256", config.media_sha256],
    ...pairs(config.versions),
  ];
  const method = ([name, info]) =>
    folded(
      [
        h("b", title(name)),
        h("span.source", [info.backend || "not covered", info.judge].filter(Boolean).join(" · ")),
      ],
      () =>
        facts([
          ...["tool", "devices", "environments", "stacks", "model_versions", "steps"].map((key) => [
            title(key),
            plain(info[key]),
          ]),
          ["Method version", plain(info.method_version)],
          ["Code's SHA-256", info.code_sha256],
          ["Lock's SHA-256", info.lock_sha256],
          ...Object.entries(info.weights).map(([file, { sha256, revision }]) => [
            file,
            revision ? `${sha256} (revision ${revision})` : sha256,
          ]),
          ...pairs(info.options),
        ]),
    );
  return [
    heading("Cost and provenance"),
    spending(config.work),
    costOfResults(),
    section(
      "The run",
      null,
      h(
        "div.panel.card.record",
        facts(about),
        folded("Every setting", () => facts(pairs(config.settings))),
      ),
    ),
    section(
      "How each metric and step was computed",
      null,
      h("div.panel.card.record", Object.entries(config.provenance).map(method)),
    ),
  ];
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
  return section(
    "What this run spent",
    null,
    h(
      "div.tiles",
      tiles.map(([value, label]) => h("p.panel.card", h("b", value), label)),
    ),
  );
}

function costOfResults() {
  if (!RUN.costs.length) return null;
  const keys = Object.keys(RUN.costs[0][1]);
  const total = Object.fromEntries(
    keys.map((key) => [key, sum(RUN.costs.map(([, cost]) => cost[key]))]),
  );
  const row = ([name, cost]) =>
    tableRow(title(name), [
      count(cost.calls),
      count(cost.input_tokens),
      count(cost.output_tokens),
      dollars(cost),
    ]);
  return section(
    "What its results took to make",
    "In this run, or in the earlier one that filled the cache.",
    table(
      "figures.costs",
      ["Metric or step", "Judge calls", "Input tokens", "Output tokens", "Cost"],
      [...RUN.costs, ["total", total]].map(row),
    ),
  );
}
