// The list of samples behind a figure: one entry for each prompt and metric.

const PAGE_LENGTH = 20;
const negated = (value) => (value === null ? null : -value);
// Each key is null for an entry that the order cannot place; those come last.
const ORDERS = new Map([
  ["lowest", { label: "Lowest first", key: (entry) => entry.own }],
  ["highest", { label: "Highest first", key: (entry) => negated(entry.own) }],
  ["disagreement", { label: "Widest disagreement", key: (entry) => negated(entry.spread) }],
  ["manifest", { label: "Manifest order", key: (entry) => entry.prompt }],
]);

function metricsInScope({ metric, group, board }) {
  if (metric) return [metricNamed(metric)];
  if (group)
    return known(lineOf(boardNamed(board), group, true), "group", group).members.map(metricNamed);
  return [...METRICS.values()];
}

function modelNumber(name) {
  return known(RUN.models.includes(name) ? RUN.models.indexOf(name) : undefined, "model", name);
}

/** A metric's scores, or one column of its breakdown, with the causes where there is no score. */
async function cellsOf(metric, column) {
  const scores = await part(`scores-${metric.number}`);
  if (!column) return scores;
  const columns = new Map((await part(`columns-${metric.number}`)).columns);
  const values = known(columns.get(column), "column", column);
  return scores.map((cell, place) => (typeof cell === "number" ? values[place] : cell));
}

async function listed(parameters) {
  const { board, model, versus, cause, flag, column, find = "", sort = "lowest" } = parameters;
  const everyone = RUN.models.map((_, number) => number);
  const chosen = model ? [modelNumber(model)] : everyone;
  const compared = model && versus ? [...chosen, modelNumber(versus)] : everyone;
  const hasCause = (cell) =>
    typeof cell === "string" && (cell === cause || cell.startsWith(`${cause}:`));
  const wanted = cause ? hasCause : (cell) => cell !== null;
  const prompts = [...RUN.prompts.keys()].filter(
    (prompt) =>
      (!board || RUN.prompt_boards[prompt] === board) &&
      RUN.prompts[prompt].toLowerCase().includes(find.toLowerCase()),
  );
  const metrics = metricsInScope(parameters);
  const tables = await Promise.all(metrics.map((metric) => cellsOf(metric, column)));
  const flagsOf = async ({ number }) =>
    new Set(new Map((await part(`columns-${number}`)).flags).get(flag));
  const flagged = flag ? await Promise.all(metrics.map(flagsOf)) : null;
  const entries = [];
  metrics.forEach((metric, number) => {
    for (const prompt of prompts) {
      const start = (m) => (prompt * everyone.length + m) * RUN.seeds;
      const seeds = everyone.map((m) => tables[number].slice(start(m), start(m + 1)));
      const cells = seeds.map(overSeeds);
      const fits = (m, seed) =>
        wanted(seeds[m][seed]) && (!flagged || flagged[number].has(start(m) + seed));
      const candidates = chosen.filter((m) => seeds[m].some((_, seed) => fits(m, seed)));
      if (!candidates.length) continue;
      const sign = sort === "highest" ? -1 : 1;
      const focus = extreme(cells, candidates, sign);
      const fitting = [...seeds[focus].keys()].filter((seed) => fits(focus, seed));
      const own = typeof cells[focus] === "number" ? cells[focus] : null;
      const focusSeed = extreme(seeds[focus], fitting, sign);
      const gap = spread(compared.map((m) => cells[m]));
      entries.push({ metric, prompt, cells, seeds, focus, focusSeed, own, spread: gap });
    }
  });
  const { key } = known(ORDERS.get(sort), "order", sort);
  return entries.sort((a, b) => (key(a) ?? Number.MAX_VALUE) - (key(b) ?? Number.MAX_VALUE));
}

/** The candidate with the lowest score, or with the highest if `sign` is -1. */
function extreme(cells, candidates, sign) {
  const value = (m) => (typeof cells[m] === "number" ? sign * cells[m] : Infinity);
  return candidates.reduce((found, m) => (value(m) < value(found) ? m : found));
}

function spread(cells) {
  const scores = cells.filter((cell) => typeof cell === "number");
  return scores.length > 1 ? Math.max(...scores) - Math.min(...scores) : null;
}

async function samplesView(parameters) {
  const { metric, group, model, versus, flag, column } = parameters;
  const entries = await listed(parameters);
  const pages = Math.max(1, Math.ceil(entries.length / PAGE_LENGTH));
  const page = Math.min(pages, Math.max(1, Number.parseInt(parameters.page) || 1));
  const shown = entries.slice((page - 1) * PAGE_LENGTH, page * PAGE_LENGTH);
  const rows = await Promise.all(shown.map((entry) => sampleRow(entry, parameters)));
  const name = [
    title(metric ?? group ?? "samples"),
    column && title(column),
    flag && `flagged as ${flag.replaceAll("_", " ")}`,
    versus ? `${model} against ${versus}` : model,
  ];
  const ranking = route("metric", { name: metric, board: parameters.board });
  const lead = [
    `${counted(entries.length, "result")}. Open one to see its clips and verdicts. `,
    metric && h("a", { href: ranking }, "Ranking and paired tests"),
  ];
  const pageRoute = (to) => to >= 1 && to <= pages && route("samples", { ...parameters, page: to });
  return [
    heading(name.filter(Boolean).join(" · "), lead),
    filters(parameters),
    rows.length
      ? table("samples", ["Prompt and reason", ...RUN.models, "Spread"], rows)
      : h("p.notice", "No sample matches."),
    footnotes(metricsInScope(parameters).map(({ indicative }) => ({ indicative }))),
    pages > 1 &&
      pager("Pages", pageRoute(page - 1), pageRoute(page + 1), `Page ${page} of ${count(pages)}`),
  ];
}

async function sampleRow({ metric, prompt, cells, seeds, focus, focusSeed, spread }, parameters) {
  const id = RUN.prompts[prompt];
  const data = await promptData(id);
  const rowsOf = (number) => data.rows.filter((row) => row.model_name === RUN.models[number]);
  const shown = rowsOf(focus)[focusSeed];
  const href = (model, seed) => route("sample", { id, metric: metric.name, model, seed });
  const reason = gist(data.record(metric.name, shown));
  const mark = (cell, rows) => {
    if (typeof cell !== "number") return chip(cell);
    if (parameters.column) return h("span.chip", plain(cell));
    if (!metric.raw_pooled) return chip(cell);
    return rateChip(overSeeds(rows.map((row) => data.record(metric.name, row)?.raw_score)), cell);
  };
  const eachSeed = (number) => {
    const links = rowsOf(number).map((row, n) =>
      h(
        "a",
        { href: href(row.model_name, row.seed), title: rowName(row) },
        mark(seeds[number][n], [row]),
      ),
    );
    return links.length > 1 && h("span.seeds", links);
  };
  const whose = (!parameters.model || shown.seed !== "") && h("b", `${rowName(shown)}: `);
  const link = h(
    "a.entry",
    { href: href(shown.model_name, shown.seed) },
    h("span.id", id),
    !parameters.metric && h("span.tag", title(metric.name), metric.indicative && " †"),
    h("span.excerpt", shown.prompt),
    reason && h("span.why", whose, reason),
  );
  return h(
    "tr",
    h("th", { scope: "row" }, link),
    cells.map((cell, number) =>
      h(
        number === focus ? "td.focus" : "td",
        cell === null
          ? chip(cell)
          : h("a", { href: href(RUN.models[number]) }, mark(cell, rowsOf(number))),
        eachSeed(number),
      ),
    ),
    h("td.spread", figure(spread)),
  );
}

/** The reason for a result, with that of its weakest item if it names no loss and leaves that out. */
function gist(record) {
  const rated = objects(record?.details?.items).filter((item) => typeof item.score === "number");
  const weakest = rated.sort((a, b) => a.score - b.score)[0];
  const reason = record?.reason ?? "";
  const isPlain = !weakest || weakest.score >= 5 || findingsOf(record).length > 0;
  if (isPlain || reason.includes(plain(weakest.reason))) return reason;
  const finding = [weakest.question, weakest.reason].map(plain).filter(Boolean).join(": ");
  return [finding, reason].filter(Boolean).join(" | ");
}

function filters(parameters) {
  const go = (changes) =>
    (location.hash = route("samples", { ...parameters, page: null, ...changes }));
  // Each option is [label, the parameters that it sets].
  const menu = (label, options, resets = {}) => {
    const isCurrent = ([, sets]) =>
      Object.entries(sets).every(([key, value]) => (parameters[key] ?? null) === value);
    const change = (event) => go({ ...resets, ...options[event.target.selectedIndex][1] });
    const items = options.map((option) => h("option", { selected: isCurrent(option) }, option[0]));
    return h("div", h("label", { for: label }, label), h("select", { id: label, change }, items));
  };
  const scope = (line) =>
    line.is_group
      ? [`${title(line.name)} (group)`, { metric: null, group: line.name }]
      : [title(line.name), { metric: line.name, group: null }];
  const board = boardNamed(parameters.board);
  const columns = parameters.metric
    ? ["raw_score", ...lineOf(board, parameters.metric).columns]
    : [];
  const causes = [...new Set(["error", "skipped", ...RUN.causes.map(({ cause }) => cause)])].sort();
  const scopes = [["All metrics", { metric: null, group: null }], ...board.lines.map(scope)];
  const figures = columns.map((column) => [title(column), { column }]);
  const models = RUN.models.map((model) => [model, { model }]);
  const boards = RUN.boards.map(({ name }) => [name || "All prompts", { board: name || null }]);
  const statuses = causes.map((cause) => [causeText(cause), { cause }]);
  const orders = [...ORDERS].map(([sort, { label }]) => [label, { sort }]);
  const find = (event) => go({ find: event.target.value });
  const search = h("input", { id: "find", type: "search", value: parameters.find, change: find });
  return h(
    "div.filters",
    menu("Metric", scopes, { column: null, flag: null }),
    figures.length > 0 && menu("Figure", [["Score", { column: null }], ...figures]),
    menu("Model", [["All models", { model: null }], ...models], { versus: null }),
    boards.length > 1 && menu("Board", boards),
    menu("Status", [["Any", { cause: null }], ...statuses]),
    menu("Order", orders),
    h("div", h("label", { for: "find" }, "Sample id"), search),
  );
}
