// VGIF's failure trace: each question stands below those that it depends on.

const NODE = { width: 62, height: 28, across: 72, down: 58, margin: 8 };
const STATUS_SIGNS = new Map([["passed", "✓"], ["missed", "✕"], ["blocked", "⊘"]]);

function isTrace(items) {
  return items.length > 0 && items.every((item) => Array.isArray(item.parents) && STATUS_SIGNS.has(item.status));
}

/** Layers of questions. Those of a cycle, which no valid graph has, share the last one. */
function traceLayers(items) {
  const layers = [];
  let waiting = items;
  while (waiting.length) {
    const unplaced = new Set(waiting.map((item) => item.id));
    const ready = waiting.filter((item) => !item.parents.some((id) => unplaced.has(id)));
    layers.push(ready.length ? ready : waiting);
    waiting = waiting.filter((item) => !layers.at(-1).includes(item));
  }
  return layers;
}

/** Each question's centre by its id. A layer is ordered by its parents, so that few edges cross. */
function tracePlaces(layers, width) {
  const places = new Map();
  const pull = (item) => {
    const above = item.parents.filter((id) => places.has(id)).map((id) => places.get(id).x);
    return above.length ? sum(above) / above.length : 0;
  };
  layers.forEach((layer, depth) => {
    const y = NODE.margin + NODE.height / 2 + depth * NODE.down;
    [...layer]
      .sort((a, b) => pull(a) - pull(b))
      .forEach((item, n) => places.set(item.id, { x: width / 2 + (n - (layer.length - 1) / 2) * NODE.across, y }));
  });
  return places;
}

function traceEdge(from, to, isBroken) {
  const [top, bottom] = [from.y + NODE.height / 2, to.y - NODE.height / 2];
  const bend = (bottom - top) / 2;
  // An edge that skips a layer bows out, or it would hide behind the questions in between.
  const bow = to.y - from.y > NODE.down && Math.abs(to.x - from.x) < NODE.across ? NODE.across * 0.75 : 0;
  const d = `M${from.x},${top} C${from.x + bow},${top + bend} ${to.x + bow},${bottom - bend} ${to.x},${bottom}`;
  return svg("path", { class: `edge ${isBroken ? "broken" : ""}`, d });
}

/** `reveal(number)` shows a question's verdict. */
function traceGraph(items, details, reveal) {
  const layers = traceLayers(items);
  const width = Math.max(2, ...layers.map((layer) => layer.length)) * NODE.across + 2 * NODE.margin;
  const height = (layers.length - 1) * NODE.down + NODE.height + 2 * NODE.margin;
  const places = tracePlaces(layers, width);
  const edges = items.flatMap((item) =>
    items
      .filter((parent) => item.parents.includes(parent.id))
      .map((parent) => traceEdge(places.get(parent.id), places.get(item.id), parent.status !== "passed")),
  );
  const nodes = items.map((item, number) => {
    const { x, y } = places.get(item.id);
    const attributes = {
      class: `node ${item.status} ${item.id === details.first_failure ? "first" : ""}`,
      transform: `translate(${x},${y})`,
      role: "button",
      tabindex: 0,
      click: () => reveal(number),
      keydown: (event) => event.key === "Enter" && reveal(number),
    };
    return svg(
      "g",
      attributes,
      svg("title", {}, `${plain(item.id)}, ${item.status}: ${plain(item.question)}`),
      svg("rect", { x: -NODE.width / 2, y: -NODE.height / 2, width: NODE.width, height: NODE.height, rx: 8 }),
      svg("text", {}, `${STATUS_SIGNS.get(item.status)} ${plain(item.id).slice(0, 5)}`),
    );
  });
  const blocked = plain(details.blocked_by_first_failure);
  const first = plain(details.first_failure);
  return h(
    "figure.trace",
    svg("svg", { viewBox: `0 0 ${width} ${height}`, width, role: "group", "aria-label": "Failure trace" }, edges, nodes),
    h(
      "figcaption",
      first && h("b", `First failure: ${first}${blocked && `, which blocks ${blocked}`}.`),
      h("span", [...STATUS_SIGNS].map(([status, sign]) => `${sign} ${status}`).join(" · ")),
    ),
  );
}
