// The run's summary, and the parts that are parsed only when a view asks for them.

const RUN = JSON.parse(document.getElementById("summary").textContent);
const METRICS = new Map(RUN.metrics.map((metric, number) => [metric.name, { ...metric, number }]));
const PROMPTS = new Map(RUN.prompts.map((id, number) => [id, number]));
const DIRECTIONS = new Map(RUN.directions);
const PARTS_KEPT = 80;
const recentParts = new Map();

function part(name) {
  const parsed = recentParts.get(name) ?? partText(name).then(JSON.parse);
  recentParts.delete(name);
  recentParts.set(name, parsed);
  if (recentParts.size > PARTS_KEPT) recentParts.delete(recentParts.keys().next().value);
  return parsed;
}

async function partText(name) {
  const inline = document.getElementById(name);
  if (inline) return inline.textContent;
  const folder = RUN.side_folder;
  const script = h("script", { src: `${folder}/${name}.js` });
  await new Promise((settle) =>
    document.head.append(filled(script, { load: settle, error: settle }, [])),
  );
  script.remove();
  if (script.json) return script.json;
  throw new Error(
    `The samples of this run are in the folder ${folder}, which must lie beside this page.`,
  );
}

/** A prompt's rows of the manifest, and their results. */
async function promptData(id) {
  const number = known(PROMPTS.get(id), "prompt", id);
  const { rows, records } = await part(`prompts-${Math.floor(number / RUN.prompts_per_part)}`);
  const own = records.filter((record) => record.sample_id === id);
  return {
    rows: rows.filter((row) => row.sample_id === id),
    record: (metric, { model_name: model, seed }) =>
      own.find((r) => r.metric === metric && r.model_name === model && (r.seed ?? "") === seed),
  };
}

function known(found, kind, name) {
  if (found === undefined) throw new Error(`This run has no ${kind} named “${name ?? ""}”.`);
  return found;
}

function boardNamed(name = "") {
  const board = RUN.boards.find((board) => board.name === name);
  return known(board, "board", name);
}

function metricNamed(name) {
  return known(METRICS.get(name), "metric", name);
}

function lineOf(board, name, isGroup = false) {
  return board.lines.find((line) => line.name === name && line.is_group === isGroup);
}

/** A line's estimates with their models, best first. */
function ranked(line) {
  const entries = RUN.models.map((model, number) => ({ ...line.estimates[number], model }));
  return entries.sort((a, b) => (a.rank ?? entries.length + 1) - (b.rank ?? entries.length + 1));
}

/** As `ranked`, without the models that do not compete on the board. */
function entered(line, board) {
  return ranked(line).filter(({ model }) => !board.absent.includes(model));
}

function hasScores(line) {
  return line.estimates.some((estimate) => estimate.mean !== null);
}

/** The samples behind a figure of this line. */
function samplesRoute(line, board, more = {}) {
  const scope = line.is_group ? { group: line.name } : { metric: line.name };
  return route("samples", { ...scope, board: board.name, ...more });
}

function samplesLink(line, board, more, ...text) {
  return h("a", { href: samplesRoute(line, board, more) }, text);
}

/** A model's value on a prompt: the mean of its seeds' numbers, or else the first one's cause. */
function overSeeds(cells) {
  const numbers = cells.filter((cell) => typeof cell === "number");
  return numbers.length ? sum(numbers) / numbers.length : cells[0];
}

/** A record's score, or "status:code" where it has none, as in the parts of scores. */
function cellOf(record) {
  if (!record) return "error:interrupted";
  return record.status === "scored" ? record.score : `${record.status}:${record.code ?? ""}`;
}
