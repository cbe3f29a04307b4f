// One prompt: its references, and the models' clips side by side with what was found in each.

async function sampleView({ id, metric: name = firstScored(), model: focus, seed, time }) {
  const metric = metricNamed(name);
  const data = await promptData(id);
  const isEntered = (row) => row.clip || data.record(name, row)?.code !== "not_entered";
  const shown = data.rows.some(isEntered) ? data.rows.filter(isEntered) : data.rows;
  const all = RUN.models.flatMap((model) => shown.filter((row) => row.model_name === model));
  const own = all.filter((row) => row.model_name === focus);
  const chosen = own.find((row) => row.seed === (seed ?? "")) ?? own[0];
  const rows = [...new Set([chosen, ...own, ...all])].filter(Boolean);
  const line = lineOf(boardNamed(), name);
  const cards = rows.map((row) => clipCard(row, rows[0], metric, data, row === chosen));
  const clips = h("div.clips", cards);
  if (Number.isFinite(Number(time))) seekAll(clips, Number(time));
  const change = (event) =>
    (location.hash = route("sample", { id, metric: event.target.value, model: focus, seed }));
  const options = RUN.metrics.map((m) =>
    h("option", { value: m.name, selected: m.name === name }, title(m.name)),
  );
  const number = PROMPTS.get(id);
  const promptRoute = (to) =>
    to !== undefined && route("sample", { id: to, metric: name, model: focus, seed });
  return [
    heading(
      [id, RUN.prompt_boards[number] && h("span.tag", RUN.prompt_boards[number])],
      null,
      pager("Prompts", promptRoute(RUN.prompts[number - 1]), promptRoute(RUN.prompts[number + 1])),
    ),
    brief(rows[0]),
    h(
      "div.toolbar",
      h("select", { id: "metric", "aria-label": "Metric", change }, options),
      h(
        "p.lead",
        metric.summary && `${metric.summary}. `,
        `Scored by ${line.source}.`,
        metric.indicative && " Indicative only.",
      ),
      h("button.button", { click: () => playTogether(clips) }, "Play together"),
    ),
    clips,
    section("Every score on this prompt", null, scoreTable(id, all, data)),
    footnotes(RUN.metrics),
  ];
}

function firstScored() {
  return (RUN.metrics.find((m) => hasScores(lineOf(boardNamed(), m.name))) ?? RUN.metrics[0]).name;
}

/** What the generator was given. */
function brief({ prompt, chinese_prompt: chinese, references }) {
  if (!prompt && !chinese && !references.length) return null;
  const marked = (text) =>
    text.split(/(@(?:Image|Video|Audio)\d+)/).map((piece, n) => (n % 2 ? h("mark", piece) : piece));
  const reference = ({ name, kind, file }) => {
    const medium = kind === "Image" ? picture(file) : player(kind.toLowerCase(), file);
    return h("figure", medium, h("figcaption", name));
  };
  const translation = chinese && h("p.prompt", { lang: "zh" }, marked(chinese));
  return h(
    "div.panel.brief",
    h("div.prompts", h("p.prompt", marked(prompt)), translation),
    h("div.references", references.map(reference)),
  );
}

function clipCard(row, first, metric, data, isFocus) {
  const record = data.record(metric.name, row);
  const isPublished = metric.paper_scale === "raw_score" && record?.status === "scored";
  const given = ({ prompt, chinese_prompt, references }) =>
    JSON.stringify([prompt, chinese_prompt, references]);
  const lane = ({ name }) => [name, findingsOf(data.record(name, row))];
  const others = RUN.metrics.filter(({ name }) => name !== metric.name).map(lane);
  const own = findingsOf(record);
  const lanes = [[metric.name, own], ...others.filter(([, found]) => found.length > 0)];
  const { node, video } = clipScreen(row.clip, own, own[0]?.start);
  return h(
    `article.panel.clip.${isFocus ? "focus" : ""}`,
    h(
      "header",
      h("h2", rowName(row)),
      isPublished && h("small", `${figure(record.raw_score, 4)} on the paper's scale`),
      recordChip(metric, record),
    ),
    node,
    video && timeline(video, lanes),
    h(
      "div.findings",
      row.clip?.original !== undefined && copyNote(row.clip),
      given(row) !== given(first) &&
        folded("Its prompt or references differ", () => brief(row) ?? h("p", "It has none.")),
      row.rewritten_prompt &&
        folded("Its prompt was rewritten", () => h("p.prompt", row.rewritten_prompt)),
      contest(row, data.record("autobench_answer", row)),
      reasons(record),
      metric.steps.map((step) => stepReasons(step, data.record(step, row))),
    ),
  );
}

/** What VideoAutoBench's judge compared, under the letters that its verdicts use. */
function contest({ persona, reference }, answered) {
  const texts = [
    ["Who asks", persona],
    ["Answer A, the reference", reference],
    ["Answer B, this model's", answered?.output?.response],
  ];
  const shown = ([label, text]) => text && h("div.contest", h("h4", label), h("p.prompt", text));
  return reference && texts.map(shown);
}

/** The `node` to show, and the `video` in it if there is one. */
function clipScreen(clip, found, posterTime) {
  if (!clip?.url) return { node: clip ? absent(clip) : h("p.absent", "No clip was given.") };
  const video = posterAt(player("video", clip), posterTime);
  return { node: screenOf(video, found), video };
}

function copyNote({ name, original }) {
  const scored = original ? h("a", { href: original }, name) : name;
  return h("p.copy", h("small", "A copy for the browser. The scores are of ", scored, "."));
}

function scoreTable(id, rows, data) {
  const isCovered = ({ name }) => rows.some((row) => data.record(name, row)?.code !== "not_covered");
  const line = (metric) => {
    const { name, indicative } = metric;
    const cells = rows.map((row) => {
      const href = route("sample", { id, metric: name, model: row.model_name, seed: row.seed });
      return h("a", { href }, recordChip(metric, data.record(name, row)));
    });
    return tableRow([title(name), marks({ indicative })], cells);
  };
  return table("scores", ["Metric", ...rows.map(rowName)], RUN.metrics.filter(isCovered).map(line));
}

/** Only the first clip is heard. */
function playTogether(clips) {
  clips.querySelectorAll(".screen > video").forEach((video, number) => {
    video.src ||= video.dataset.url;
    video.muted = number > 0;
    video.posterTime = undefined;
    onceOpen(video, () => (video.currentTime = 0));
    video.play().catch(() => {}); // its error event says so on the page
  });
}

const nearView = new IntersectionObserver(
  (changes) => {
    for (const { target } of changes.filter((change) => change.isIntersecting)) {
      target.src ||= target.dataset.url;
      nearView.unobserve(target);
    }
  },
  { rootMargin: "200px" },
);

function player(tag, file) {
  if (!file.url) return absent(file);
  const attributes = {
    controls: true,
    preload: "metadata",
    "aria-label": file.name,
    "data-url": file.url,
  };
  const node = h(tag, { ...attributes, error: () => node.replaceWith(absent(file)) });
  // A browser that knows only the sound's codec plays the sound, and raises no error.
  node.addEventListener("loadedmetadata", () => {
    if (node.videoWidth === 0) node.replaceWith(absent(file));
  });
  nearView.observe(node);
  return node;
}

function picture(file) {
  if (!file.url) return absent(file);
  const image = h("img", {
    loading: "lazy",
    src: file.url,
    alt: file.name,
    error: () => link.replaceWith(absent(file)),
  });
  const link = h("a", { href: file.url, target: "_blank" }, image);
  return link;
}

function absent({ name, url, original }) {
  const text = url
    ? [h("a", { href: original ?? url }, name), " is missing, or this browser cannot show it."]
    : `${name} is not included.`;
  return h("p.absent", h("span", text));
}
