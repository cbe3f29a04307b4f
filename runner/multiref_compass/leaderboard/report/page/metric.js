// One metric: its ranking, paired tests and breakdowns.

const VERDICTS = new Map([
  ["BETTER", { text: "better", shade: 4.5 }],
  ["WORSE", { text: "worse on shared prompts", shade: 1.5 }],
  ["DIFFERS", { text: "differs, but the mean is not shown to be higher" }],
  ["ALIKE", { text: "cannot be told apart" }],
]);

function metricView(parameters) {
  const metric = metricNamed(parameters.name);
  const board = boardNamed(parameters.board);
  const line = lineOf(board, metric.name);
  const lead = [metric.summary && `${metric.summary}. `, `Scored by ${line.source}.`];
  return [
    heading([title(metric.name), marks(line)], lead, boardSwitcher("metric", parameters)),
    unrankedNotice([line], board),
    rankingTable(metric, line, board),
    footnotes([{ ...line, rank_score_differs: false }]),
    rankNote(line),
    sharedRanking(line, board),
    pairedTests(line, board),
    breakdown(line, board),
    byBoard(metric),
  ];
}

function rankNote(line) {
  if (!line.rank_prompts) return null;
  const over = `It is over ${line.provisional ? "up to " : ""}${counted(line.rank_prompts, "prompt")}.`;
  return h("p.footnotes", `${RUN.notes.rank_score} ${over}`);
}

/** A row of figures, each a link to the model's samples. */
function modelRow(line, board, model, cells) {
  const link = (cell) => (cell instanceof Node ? cell : samplesLink(line, board, { model }, cell));
  return tableRow(model, cells.map(link));
}

function rankingTable(metric, line, board) {
  const onScale = metric.paper_scale === "raw_score" ? " (paper's scale)" : "";
  const raw = `Raw mean${rawNote(metric) || onScale}`;
  const scale = scaleOf(intervalsOf([line]));
  const stopped = line.estimates.some((estimate) => estimate.not_reached > 0);
  const header = [
    "Model",
    "Rank",
    "Rank score",
    "Mean",
    axis(scale),
    "95% interval",
    "Coverage",
    raw,
    "Scored",
    "Skipped",
    "Errors",
    "Withheld",
    ...(stopped ? ["Not reached"] : []),
  ];
  const rows = entered(line, board).map((entry) => {
    const unscored = (rows, cause) =>
      rows ? samplesLink(line, board, { model: entry.model, cause }, count(rows)) : h("span", 0);
    return modelRow(line, board, entry.model, [
      entry.rank ?? NOTHING,
      figure(entry.rank_score),
      figure(entry.mean),
      intervalMark(entry, scale),
      bounds(entry.interval),
      percent(entry.coverage),
      figure(entry.raw_mean, 4),
      count(entry.scored),
      unscored(entry.skipped, "skipped"),
      unscored(entry.failed, "error"),
      count(entry.withheld),
      ...(stopped ? [unscored(entry.not_reached, "skipped:not_reached")] : []),
    ]);
  });
  return table("figures.ranking", header, rows);
}

function sharedRanking(line, board) {
  if (!line.coverage_differs || line.indicative) return null;
  const warning = "Coverage differs, and a model can lift its mean by failing on hard prompts. ";
  if (!line.shared_prompts)
    return section("On shared prompts", `${warning}No prompt has a score for every ranked model.`);
  const scale = scaleOf(
    line.estimates.map((e) => extent({ mean: e.shared_mean, interval: e.shared_interval })),
  );
  const rows = ranked(line)
    .filter((entry) => entry.shared_rank !== null)
    .sort((a, b) => a.shared_rank - b.shared_rank)
    .map(({ model, shared_rank: rank, shared_mean: mean, shared_interval: interval }) =>
      modelRow(line, board, model, [
        rank,
        figure(mean),
        intervalMark({ mean, interval }, scale),
        bounds(interval),
      ]),
    );
  return section(
    "On shared prompts",
    `${warning}This ranking is over the ${counted(line.shared_prompts, "prompt")} on which every ranked model has a score.`,
    table("figures.shared", ["Model", "Rank", "Mean", axis(scale), "95% interval"], rows),
  );
}

function pairedTests(line, board) {
  const scored = ranked(line).filter((entry) => entry.mean !== null);
  const models = scored.map((entry) => entry.model);
  if (models.length < 2 || line.indicative) return null;
  const tests = new Map(
    line.pairs.map((test) => [JSON.stringify([test.first, test.second]), test]),
  );
  const cell = (first, second) => {
    const test = tests.get(JSON.stringify([first, second]));
    if (!test) return null;
    if (!test.prompts) return h("span.estimate", h("b", NOTHING), h("small", "no shared prompt"));
    const { text, shade } = VERDICTS.get(test.verdict);
    const p = test.p_value < 0.001 ? "p < 0.001" : `p = ${figure(test.p_value, 3)}`;
    return h(
      `a.estimate.${shade ? "best" : ""}`,
      {
        href: samplesRoute(line, board, { model: first, versus: second, sort: "disagreement" }),
        style: shade && tint(shade),
      },
      h("b", test.difference > 0 && "+", figure(test.difference)),
      h("small", text),
      test.interval && h("small", `${figure(test.interval.low)} to ${figure(test.interval.high)}`),
      h("small", `${p}, n = ${test.prompts}`),
    );
  };
  const [best, ...others] = models;
  if (!line.all_pairs) {
    const rows = others.map((own, n) => tableRow(own, [cell(best, own), cell(models[n], own)]));
    return section(
      "Paired tests",
      "The column's model minus the row's, on the n prompts that both have a score for, with its 95% interval. Each p is corrected over all pairs, also those not shown; the command compare tests any other.",
      table("leaderboard.pairs", ["Model", `The best, ${best}`, "The model above"], rows),
    );
  }
  const rows = models.slice(0, -1).map((first) => {
    const cells = others.map((second) => cell(first, second));
    return tableRow(first, cells);
  });
  return section(
    "Paired tests",
    "The row's model minus the column's, on the n prompts that both have a score for, with its 95% interval. Each p is corrected over all pairs.",
    table("leaderboard.pairs", ["Model", ...others], rows),
  );
}

function breakdown(line, board) {
  const isGiven = (column) => line.estimates.some((e) => e.breakdown[column] !== null);
  const rows = line.columns.filter(isGiven).map((column) => {
    const means = line.estimates.map((estimate) => figure(estimate.breakdown[column], 3));
    const cell = (model, number) => samplesLink(line, board, { model, column }, means[number]);
    return tableRow([title(column), h("small", direction(column))], RUN.models.map(cell));
  });
  const lead = "Each part's mean over the scored rows that have it, on its own scale.";
  if (!rows.length) return null;
  return section("Breakdown", lead, table("figures.breakdown", ["Part", ...RUN.models], rows));
}

function byBoard(metric) {
  const rows = RUN.boards.slice(1).map((board) => {
    const line = lineOf(board, metric.name);
    const label = [board.name, marks(line), h("small", counted(board.prompts, "prompt"))];
    const cells = RUN.models.map((_, number) => estimateCell(line, number, board));
    return tableRow(label, cells);
  });
  if (!rows.length) return null;
  return section("By board", null, table("leaderboard", ["Board", ...RUN.models], rows));
}
