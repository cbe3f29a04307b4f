// Follows elements.js, through which a string only ever becomes text, and players.js.

const probe = JSON.parse(document.getElementById("data").textContent);

const KINDS = { defect: "Defects", cheat: "Cheats", control: "Controls" };
// In the order in which a cell lists its pairs.
const OUTCOMES = {
  wrong: "wrong",
  error: "error",
  right: "right",
  at_limit: "at the limit of the scale",
  left_out: "left out",
  not_covered: "not covered",
};

const changeTitle = ({ name, strength }) => [words(name), strength].filter(Boolean).join(", ");

function cellAt(metric, change, strength) {
  return probe.cells.find(
    (cell) => cell.metric === metric && cell.change === change && cell.strength === strength,
  );
}

/** Blue for a cell that passes; orange for one that is fooled, and deeper for more clips. */
function tint(cell) {
  if (cell.verdict === "passed") return "var(--high-wash)";
  return `color-mix(in oklab, var(--low-wash) ${100 - 55 * cell.share}%, var(--mid-wash))`;
}

function tile(cell) {
  const { metric, change, strength } = cell;
  const href = route("pairs", { metric, change, strength });
  const errors = cell.errors > 0 && h("small.partial", `errors: ${cell.errors}`);
  if (cell.verdict === "unmeasured")
    return h("a.estimate.unmeasured", { href, title: cell.cause }, "not measured", errors);
  const title = [`${words(metric)}: ${cell.count}`, cell.apart].filter(Boolean).join("; ");
  return h(
    `a.estimate.${cell.verdict}`,
    { href, title, style: `--tint: ${tint(cell)}` },
    h("b", cell.verdict === "fooled" ? "✗ " : "", cell.percent),
    " ",
    h("small.interval", cell.interval),
    h("small", `must ${cell.must}: ${cell.median}`),
    errors,
  );
}

function mapView() {
  const isMeasured = ({ name }) => probe.cells.some((c) => c.metric === name && c.share !== null);
  const metrics = probe.metrics.filter(isMeasured);
  const others = probe.metrics.filter((metric) => !isMeasured(metric));
  const rows = Object.entries(KINDS).flatMap(([kind, title]) => {
    const ofKind = probe.changes
      .filter((change) => change.kind === kind)
      .map((change) => [change, metrics.map((m) => cellAt(m.name, change.name, change.strength))])
      .filter(([, cells]) => cells.some(Boolean))
      .map(([change, cells]) =>
        tableRow(
          [changeTitle(change), h("small", { title: change.summary }, change.summary)],
          cells.map((cell) => cell && tile(cell)),
        ),
      );
    // The table is long, so the later groups name the metrics again.
    const names = metrics.map((metric) => h("td.source", kind !== "defect" && metric.title));
    const group = h("tr.group", h("th", title), names);
    return ofKind.length ? [group, ...ofKind] : [];
  });
  const titles = metrics.map((metric) => [metric.title, h("small", metric.origin)]);
  return [
    heading("What each metric notices", `Clips: ${probe.clips.length}. ${probe.rules}`),
    h("p.notice", probe.conclusion),
    metrics.length > 0 && [
      h(
        "p.footnotes.legend",
        "A cell gives the share of clips that moved the right way, its 95% interval, and the ",
        "median change of score. ✗ marks a metric that is fooled, and a blank cell expects ",
        "nothing of the metric. Open a cell to play its clips.",
      ),
      table("leaderboard.heat", ["Change", ...titles], rows),
      metrics.map(({ title, caveat }) => caveat !== "" && h("p.footnotes", `${title}: ${caveat}`)),
    ],
    others.length > 0 && section("Not measured", null, h("div.panel.card", unmeasured(others))),
  ];
}

function unmeasured(metrics) {
  const causes = ({ name }) => probe.cells.filter((c) => c.metric === name).map((c) => c.cause);
  return facts(metrics.map((metric) => [metric.title, [...new Set(causes(metric))].join("; ")]));
}

function pairCard(pair) {
  const clip = probe.clips[pair.clip];
  const card = h(
    `article.panel.card.pair.${pair.outcome}`,
    h(
      "header",
      h("h3", `${clip.id} · ${clip.model}`),
      h("span.chip", OUTCOMES[pair.outcome], pair.move && `: ${pair.move}`),
      pair.url && h("button.button", { click: () => playBoth(card) }, "Play both"),
    ),
    pair.url &&
      h(
        "div.clips",
        player("Original", clip.url, pair.original),
        player("Copy", pair.url, pair.copy),
      ),
    pair.reason && h("p.source", pair.reason),
    folded("Prompt", () => h("p.source", clip.prompt)),
  );
  return card;
}

function pairsView(cell) {
  const metric = probe.metrics.find(({ name }) => name === cell.metric);
  const change = probe.changes.find((c) => c.name === cell.change && c.strength === cell.strength);
  const figures = [
    [`Must ${cell.must}`, cell.verdict],
    [`Moved the right way (${cell.interval})`, cell.count],
    ["Median change", cell.median],
    ["Worst change", cell.worst],
  ];
  const inOrder = Object.keys(OUTCOMES).flatMap((o) => cell.pairs.filter((p) => p.outcome === o));
  return [
    heading(
      `${metric.title} under ${changeTitle(change)}`,
      `${change.summary}. Scored by ${metric.origin}.`,
      h("a.button", { href: route("map") }, "Back to the heat map"),
    ),
    cell.verdict === "unmeasured"
      ? h("p.notice", `Not measured: ${cell.cause}`)
      : h(
          "div.tiles",
          figures.map(([name, value]) => h("div.panel.card", h("b", value), name)),
        ),
    section("Pairs", cell.apart && `Apart: ${cell.apart}.`, h("div.pairs", inOrder.map(pairCard))),
  ];
}

let mapScroll = 0;

function show() {
  const asked = new URLSearchParams(location.hash.split("?")[1]);
  const cell = cellAt(asked.get("metric"), asked.get("change"), asked.get("strength") ?? "");
  if (main.querySelector(".heat")) mapScroll = scrollY;
  nearby.disconnect();
  main.replaceChildren();
  filled(main, {}, cell ? pairsView(cell) : mapView());
  main.ariaBusy = "false";
  main.focus({ preventScroll: true });
  scrollTo(0, cell ? 0 : mapScroll);
}

addEventListener("hashchange", show);
show();
