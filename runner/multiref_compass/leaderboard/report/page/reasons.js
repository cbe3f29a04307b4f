// Why one clip got its score: the reason, the verdicts, the evidence and the steps before it.

function objects(value) {
  return Array.isArray(value) ? value.filter((item) => item && typeof item === "object") : [];
}

/** `fold(label, content)` holds the raw details. */
function reasons(record, fold = folded) {
  if (!record) return h("p.reason", "The run was interrupted before this row.");
  const details = { ...record.details, ...record.output };
  const [items, ratings] = [details.items, details.ratings].map(objects);
  const hasRaw = Object.keys(details).length > 0 || typeof record.raw_score === "number";
  return [
    ["skipped", "error"].includes(record.status) && h("p.cause", causeText(cellOf(record))),
    record.reason && h("p.reason", record.reason.replaceAll(" | ", "\n")),
    findingList(findingsOf(record)),
    isTrace(items) ? trace(items, details) : verdicts(items),
    ratings.length > 0 && [h("h4", "Ratings"), verdicts(ratings)],
    Object.entries(record.artifacts ?? {}).map(([name, path]) => evidence(name, path)),
    hasRaw && fold("Raw details", () => rawDetails(record, details)),
  ];
}

function rawDetails(record, details) {
  const isScalar = ([key, value]) =>
    typeof value !== "object" && !["reason", "first_failure"].includes(key);
  const figures = [["raw_score", record.raw_score], ...Object.entries(details).filter(isScalar)];
  const shown = ([key, value]) => [
    title(key),
    plain(value) && [plain(value), h("small", direction(key, METRICS.get(record.metric)))],
  ];
  return h(
    "div.findings",
    facts(figures.map(shown)),
    verdicts(objects(details.windows).filter((window) => "lse_c" in window).map(windowItem)),
    h("pre", JSON.stringify(details, null, 2)),
  );
}

function trace(items, details) {
  const list = verdicts(items);
  return [traceGraph(items, details, (number) => list.children[number].focus()), list];
}

function verdicts(items) {
  return items.length > 0 && h("ul.verdicts", items.map(verdict));
}

function verdict(item) {
  const inTrace = STATUS_SIGNS.has(item.status);
  const answer = plain(item.verdict ?? item.answer);
  const tags = [
    inTrace && item.status,
    answer !== plain(item.score) && answer && `answer: ${answer}`,
    plain(item.category ?? item.type).replaceAll("_", " "),
    plain(item.parents) && `needs ${plain(item.dependency) || plain(item.parents)}`,
    item.doubtful === true && "doubtful",
    typeof item.probability === "number" && `probability ${figure(item.probability)}`,
  ];
  return h(
    "li",
    { tabindex: -1 },
    inTrace ? h(`span.chip.${item.status}`, STATUS_SIGNS.get(item.status)) : itemScore(item.score),
    h(
      "div",
      h("p.question", inTrace && h("b", `${plain(item.id)} `), plain(item.question)),
      h("p.why", plain(item.reason)),
      item.first &&
        h("p.why", `At first, ${plain(item.first.verdict)}: ${plain(item.first.reason)}`),
      tags.filter(Boolean).map((tag) => h("span.tag", tag)),
    ),
  );
}

function itemScore(score) {
  if (typeof score !== "number") return h("span.chip.blank", { title: "Not rated" }, NOTHING);
  const style = score >= 1 && score <= 5 && tint(score);
  return h("span.chip", { style }, figure(score, Number.isInteger(score) ? 0 : 2));
}

/** A window of speech that lip sync looked at. */
function windowItem({ start, end, outcome, score, lse_c, lse_d, offset_frames }) {
  const offset = `offset ${plain(offset_frames)} frames (${SIGNS.get("offset_frames")})`;
  const measures = `LSE-C ${figure(lse_c)}, LSE-D ${figure(lse_d)}, ${offset}`;
  return {
    question: `Speech from ${figure(start, 1)} to ${figure(end, 1)} s`,
    score,
    reason: typeof lse_c === "number" ? measures : "",
    category: outcome,
  };
}

function evidence(name, path) {
  const steps = path?.split("/") ?? [".."];
  const url = steps.includes("..") ? null : `./${steps.map(encodeURIComponent).join("/")}`;
  return h("figure.evidence", picture({ name, url }), h("figcaption", title(name)));
}

/** A checklist is not shown: its questions are the metric's own items. */
function stepReasons(step, record) {
  if (!record || (step === "checklist" && record.status === "done")) return null;
  const label = [
    `Step: ${title(step).toLowerCase()}`,
    record.reason && h("span.why", record.reason),
  ];
  const unfolded = (_, content) => content();
  return folded(label, () => h("div.findings", reasons(record, unfolded)));
}
