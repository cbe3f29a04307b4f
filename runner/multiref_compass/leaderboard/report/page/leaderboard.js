// The leaderboard with the models' profiles, and the charts of intervals.

/** Each link is [text, address]. */
function switcher(label, links, current) {
  const link = ([text, href], n) =>
    h("a", { href, id: `${label}-${n}`, "aria-current": n === current && "true" }, text);
  return h("nav.switcher", { "aria-label": label }, links.map(link));
}

function boardSwitcher(view, parameters) {
  const link = ({ name }) => [name || "All prompts", route(view, { ...parameters, board: name })];
  const current = RUN.boards.indexOf(boardNamed(parameters.board));
  return RUN.boards.length > 1 && switcher("Board", RUN.boards.map(link), current);
}

function leaderboardView(parameters) {
  const board = boardNamed(parameters.board);
  const scored = board.lines.filter(hasScores);
  const lead =
    `${counted(RUN.models.length - board.absent.length, "model")} on ${counted(board.prompts, "prompt")}. ` +
    (RUN.seeds > 1 ? `Up to ${RUN.seeds} seeds are averaged within each prompt. ` : "") +
    "Mean score from 1 to 5, its 95% interval and its coverage. Click a score for its samples, or a model for what costs it most.";
  const rows = scored.flatMap((line) => [
    leaderboardRow(line, board),
    rankScoreRow(line, board),
    paperRow(line, board),
  ]);
  return [
    heading("Leaderboard", lead, boardSwitcher("leaderboard", parameters)),
    errorNotice(),
    unrankedNotice(scored, board),
    h(
      `div.overview.${RUN.models.length <= 4 ? "few" : ""}`,
      h(
        "div",
        scored.length > 0 && table("leaderboard", ["Metric", ...RUN.models.map(modelLink)], rows),
        footnotes(scored),
        h(
          "p.footnotes",
          "The first in rank is bold, whether or not it can be told from the next: a metric's name leads to its paired tests.",
        ),
        withoutScores(board),
      ),
      profiles(board),
    ),
    scored.length === 1 && soleMetric(scored[0], board),
  ];
}

/** A run of one metric, such as VGIF's, has room for that metric's details on its first page. */
function soleMetric(line, board) {
  const metric = metricNamed(line.name);
  return [
    section("Ranking", null, rankingTable(metric, line, board)),
    breakdown(line, board),
    byBoard(metric),
  ];
}

function errorNotice() {
  const causes = RUN.causes.filter(({ cause }) => cause.startsWith("error"));
  const errors = sum(causes.flatMap(({ rows }) => rows));
  const text = `${counted(errors, "row")} of this run ended in an error`;
  const link = h("a", { href: route("unscored") }, text);
  return errors > 0 && h("p.notice", link, ". No mean counts an error as a score.");
}

function unrankedNotice(lines, board) {
  const names = lines.filter((line) => line.unranked && !line.is_group).map(({ name }) => title(name));
  const cure = !board.name && RUN.boards.length > 1 && " Each board is ranked by itself too.";
  return names.length > 0 && h("p.notice", `${names.join(", ")}: ${RUN.notes.no_ranks}`, cure);
}

function modelLink(name) {
  return h("a", { href: route("model", { name }) }, name);
}

function lineLink(line, board) {
  const href = line.is_group
    ? samplesRoute(line, board)
    : route("metric", { name: line.name, board: board.name });
  return [h("a", { href }, title(line.name)), marks(line)];
}

function leaderboardRow(line, board) {
  const source = line.is_group ? `mean of ${counted(line.members.length, "metric")}` : line.source;
  return h(
    `tr.${line.is_group ? "group" : "metric"}`,
    h("th", { scope: "row" }, lineLink(line, board), h("small", { title: line.source }, source)),
    RUN.models.map((model, number) => h("td", estimateCell(line, number, board))),
  );
}

function estimateCell(line, number, board) {
  const { mean, interval, coverage, rank } = line.estimates[number];
  const href = samplesRoute(line, board, { model: RUN.models[number] });
  const why = board.absent.includes(RUN.models[number]) ? "not entered" : "no score";
  if (mean === null) return h("a.estimate", { href }, h("b", NOTHING), h("small", why));
  const place = rank === null ? "not ranked" : `rank ${rank}`;
  const covered = h(coverage < 1 ? "span.partial" : "span", percent(coverage));
  return h(
    `a.estimate.${rank === 1 ? "best" : ""}`,
    { href, style: !line.indicative && tint(mean), title: `${RUN.models[number]}: ${place}` },
    h("b", headline(line, line.estimates[number])),
    h("small", h("span", isRate(line) ? "coverage" : bounds(interval)), " ", covered),
  );
}

/** A lesser row below a line's own. `text(estimate)` fills each model's cell. */
function detailRow(label, line, board, text) {
  const cell = (model, number) => samplesLink(line, board, { model }, text(line.estimates[number]));
  return tableRow(label, RUN.models.map(cell), "tr.paper");
}

/** Where the figure that is ranked is not the mean. */
function rankScoreRow(line, board) {
  if (!line.rank_score_differs) return null;
  return detailRow("rank score", line, board, ({ rank_score, withheld, rank_prompts }) => [
    figure(rank_score),
    rank_score !== null && `, ${count(withheld)} withheld`,
    line.provisional && rank_prompts > 0 && `, on ${counted(rank_prompts, "prompt")}`,
  ]);
}

/** For a companion, or a metric whose published figure is the raw score. */
function paperRow(line, board) {
  const metric = !line.is_group && METRICS.get(line.name);
  if (!metric?.shows_raw) return null;
  const asScore = ({ mean, interval }) => `${figure(mean)} (${bounds(interval)})`;
  if (isRate(line)) return detailRow("as a score from 1 to 5", line, board, asScore);
  const label = metric.paper_scale === "raw_score" ? "on the paper's scale" : "raw";
  return detailRow(label + rawNote(metric), line, board, ({ raw_mean }) => figure(raw_mean, 4));
}

function withoutScores(board) {
  const links = board.lines
    .filter((line) => !hasScores(line))
    .map((line, number) => [number > 0 && ", ", samplesLink(line, board, {}, title(line.name))]);
  return links.length > 0 && h("p.footnotes.unscored", "No model has a score on: ", links, ".");
}

function profiles(board) {
  const groups = board.lines.filter((line) => line.is_group);
  if (!groups.length) return null;
  const scale = scaleOf(intervalsOf(groups));
  const profile = (model, number) => {
    if (board.absent.includes(model)) return null;
    const entries = groups.map((line) => ({
      label: title(line.name),
      estimate: line.estimates[number],
      href: samplesRoute(line, board, { model }),
    }));
    return h("article.panel.card", h("h3", modelLink(model)), intervalChart(entries, scale));
  };
  const cards = h("div.cards", RUN.models.map(profile));
  return h("section.profiles", h("h2", "Profiles across the groups"), cards);
}

function intervalsView(parameters) {
  const board = boardNamed(parameters.board);
  const scored = board.lines.filter(hasScores);
  const card = (line) =>
    h(
      "article.panel.card",
      h("h3", lineLink(line, board)),
      h("p.source", line.is_group ? `mean of ${line.members.map(title).join(", ")}` : line.source),
      lineChart(line, board),
    );
  const cards = (name, isGroup) => {
    const lines = scored.filter((line) => line.is_group === isGroup);
    return lines.length > 0 && section(name, null, h("div.cards.wide", lines.map(card)));
  };
  const lead =
    "Each stroke is a mean, on its 95% interval, and each percentage a coverage. The axes differ. " +
    "Intervals can overlap where one model always wins, so read differences from a metric's paired tests.";
  return [
    heading("Intervals", lead, boardSwitcher("intervals", parameters)),
    cards("Groups", true),
    cards("Metrics", false),
    footnotes(scored),
    withoutScores(board),
  ];
}
