// Numbers and names as text.

const NOTHING = "–";
const TITLES = new Map([
  ["vgif", "VGIF-Score"],
  ["autobench", "VideoAutoBench"],
  ["audio_video_consistency", "Audio-video consistency"],
  ["word_error_rate", "Word error rate (WER)"],
  ["character_error_rate", "Character error rate (CER)"],
  ["lse_c", "LSE-C"],
  ["lse_d", "LSE-D"],
  ["judge_sd", "Judge's deviation"],
]);

function title(name) {
  const words = String(name).replaceAll("_", " ");
  return TITLES.get(name) ?? words.charAt(0).toUpperCase() + words.slice(1);
}

/** An exact half goes to the even digit, as in the run's tables; `toFixed` would round it up. */
function figure(value, decimals = 2) {
  if (typeof value !== "number") return NOTHING;
  const isHalf = Math.abs(value * 2 ** (decimals + 1)) % 2 === 1;
  const even = (2 * Math.round((value * 10 ** decimals) / 2)) / 10 ** decimals;
  return (isHalf ? even : value).toFixed(decimals).replace(/^-(?=[0.]*$)/, "");
}

function bounds(interval) {
  return interval ? `${figure(interval.low)}–${figure(interval.high)}` : NOTHING;
}

/** Rounds down, so that only full coverage reads 100%. */
function percent(share) {
  return share === null ? NOTHING : `${Math.floor(share * 100 + 1e-9)}%`;
}

/** An error rate, such as WER. */
function rate(value) {
  return typeof value === "number" ? `${figure(100 * value, 1)}%` : NOTHING;
}

function isRate(line) {
  return !line.is_group && Boolean(METRICS.get(line.name).raw_pooled);
}

/** The figure that stands for a model: its mean score, or its error rate. */
function headline(line, estimate) {
  return isRate(line) ? rate(estimate.raw_mean) : figure(estimate.mean);
}

/** SyncNet's offset follows the protocol, and has the other sign than the face mesh's. */
const SIGNS = new Map([
  ["offset_frames", "positive if the sound is early"],
  ["offset_ms", "positive if the sound is late"],
]);

/** Of a raw figure; empty where the catalogue does not know it, as for a user's own tool. */
function direction(key, metric) {
  const ofRaw = () =>
    metric?.raw_better ??
    DIRECTIONS.get(`${metric?.tool}/${metric?.name}`) ??
    DIRECTIONS.get(`${metric?.tool}/`);
  const way = key === "raw_score" ? ofRaw() : DIRECTIONS.get(key);
  const sign = SIGNS.has(key) ? `${SIGNS.get(key)}; ` : "";
  return way ? ` (${sign}${way} is better)` : "";
}

function count(number) {
  return number.toLocaleString("en");
}

function counted(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}

/** Any JSON value: a user's own tool may put anything in its details. */
function plain(value) {
  if (value === null || value === undefined) return "";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "number")
    return String(Number.isInteger(value) ? value : Number(value.toPrecision(4)));
  if (typeof value === "string") return value;
  if (!Array.isArray(value)) return Object.keys(value).length ? JSON.stringify(value) : "";
  return value.map(plain).join(", ");
}

function causeText(cause) {
  const [status, code] = cause.split(":");
  return code ? `${title(status)}: ${code.replaceAll("_", " ")}` : title(status);
}

function rowName({ model_name: model, seed }) {
  return seed ? `${model}, seed ${seed}` : model;
}

function marks(line) {
  return [
    line.indicative && h("abbr", { title: "Indicative only" }, " †"),
    line.coverage_differs && h("abbr", { title: "The means are over different prompts" }, " ‡"),
    line.provisional && h("abbr", { title: "The ranks are provisional" }, " §"),
  ];
}

function footnotes(lines) {
  return h(
    "p.footnotes",
    lines.some((line) => line.indicative) &&
      h("span", "† Indicative only: left out of group scores and the gate."),
    lines.some((line) => line.coverage_differs) &&
      h("span", "‡ The models' means are over different prompts."),
    lines.some((line) => line.provisional) && h("span", `§ ${RUN.notes.provisional}`),
    lines.some((line) => line.rank_score_differs) && h("span", RUN.notes.rank_score),
  );
}

/** How to read a companion's raw mean; empty for other metrics. */
function rawNote({ raw_better, raw_pooled }) {
  return raw_better ? ` (${raw_pooled ? "pooled, " : ""}${raw_better} is better)` : "";
}
