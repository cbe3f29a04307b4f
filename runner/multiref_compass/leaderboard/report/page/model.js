// One model: what costs it most, with the worst examples, and its place on each metric.

async function modelView({ name: model = RUN.models[0] }) {
  const number = modelNumber(model);
  const board = boardNamed();
  const links = RUN.models.map((name) => [name, route("model", { name })]);
  const isScored = (metric) => hasScores(lineOf(board, metric));
  const ofScored = RUN.losses[number]
    .map((loss) => ({ ...loss, metrics: loss.metrics.filter(isScored) }))
    .filter(({ metrics }) => metrics.length > 0);
  const losses = await Promise.all(ofScored.map((loss) => lossCard(loss, model)));
  const lead = losses.length
    ? "Each kind of finding, by the points that it takes from its metric's score."
    : "No back end gave a finding for this model. Its lowest scores lead to their reasons.";
  const lines = board.lines.filter((line) => !line.is_group && line.estimates[number].mean !== null);
  const rows = lines.map((line) => standingRow(line, board, number));
  return [
    heading(model, null, switcher("Model", links, number)),
    section("What costs it most", lead, h("div.cards.wide", losses)),
    section("Its scores", null, table("figures", ["Metric", "Mean", "Rank", "First in rank"], rows)),
    footnotes(lines),
  ];
}

async function lossCard({ metrics, kind, rows, of, points, worst }, model) {
  const [metric] = metrics;
  const example = async ({ sample_id: id, seed, time, cost, what }) => {
    const data = await promptData(id);
    const row = data.rows.find((row) => row.model_name === model && row.seed === seed);
    const found = findingsOf(data.record(metric, row)).filter((finding) => finding.what === what);
    const href = route("sample", { id, metric, model, seed, time });
    const label = [id, seed && `, seed ${seed}`, found.length > 0 && `, at ${figure(time, 1)} s`];
    const caption = h("figcaption", h("a", { href }, label), ` costs ${figure(cost)}`);
    return h("figure", clipScreen(row.clip, found, time).node, caption);
  };
  const share = `${Math.max(1, Math.round((100 * rows) / of))}% of clips (${count(rows)} of ${count(of)})`;
  const link = (metric) => h("a", { href: route("samples", { metric, model }) }, title(metric));
  const all = metrics.map((metric, number) => [number > 0 && ", ", link(metric)]);
  return h(
    "article.panel.card.loss",
    h("h3", `In ${share}, ${kind}.`),
    h("p.source", `This takes ${figure(points)} from its score on `, all, "."),
    h("div.examples", await Promise.all(worst.map(example))),
  );
}

function standingRow(line, board, number) {
  const own = line.estimates[number];
  const first = ranked(line).filter(({ rank }) => rank === 1);
  const best = first.length > 1 ? `${first.length} models` : first[0]?.model;
  return tableRow(lineLink(line, board), [
    samplesLink(line, board, { model: RUN.models[number] }, headline(line, own)),
    own.rank ?? NOTHING,
    best ? `${best}, ${headline(line, first[0])}` : NOTHING,
  ]);
}
