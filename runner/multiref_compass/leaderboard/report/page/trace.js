// VGIF's failure trace: each question stands below those that it depends on.

const NODE = { width: 62, height: 28, across: 72, lane: 14, down: 60 };
const STATUS_SIGNS = new Map([
  ["passed", "✓"],
  ["missed", "✕"],
  ["blocked", "⊘"],
]);

function isTrace(items) {
  return (
    items.length > 0 &&
    items.every((item) => Array.isArray(item.parents) && STATUS_SIGNS.has(item.status))
  );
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

/**
 * A slot for each question, and the slots that each edge joins. An edge gets a narrow slot of its
 * own in each layer that it skips, or it would run behind a question and seem to start there.
 */
function traceSlots(items) {
  const layers = traceLayers(items).map((layer, depth) =>
    layer.map((item) => ({ item, depth, width: NODE.across, above: [] })),
  );
  const questions = items.map((item) => layers.flat().find((slot) => slot.item === item));
  const edges = [];
  for (const child of questions) {
    for (const parent of questions.filter(({ item }) => child.item.parents.includes(item.id))) {
      const slots = [parent];
      for (let depth = parent.depth + 1; depth < child.depth; depth++) {
        slots.push({ depth, width: NODE.lane, above: [slots.at(-1)] });
        layers[depth].push(slots.at(-1));
      }
      child.above.push(slots.at(-1));
      edges.push([...slots, child]);
    }
  }
  return { layers, questions, edges };
}

/** Centres each layer on x = 0, ordered by what lies above it, so that few edges cross. */
function placeSlots(layers) {
  const pull = ({ above }) => sum(above.map(({ x = 0 }) => x)) / (above.length || 1);
  for (const layer of layers) {
    let left = -layerWidth(layer) / 2;
    for (const slot of layer.sort((a, b) => pull(a) - pull(b))) {
      slot.x = left + slot.width / 2;
      slot.y = NODE.height / 2 + slot.depth * NODE.down;
      left += slot.width;
    }
  }
}

function layerWidth(layer) {
  return sum(layer.map((slot) => slot.width));
}

function traceEdge(slots) {
  const half = NODE.height / 2;
  const [{ x, y, item }, ...rest] = slots;
  const curves = rest.map((to, number) => {
    const from = slots[number];
    const middle = (from.y + to.y) / 2;
    return `V${from.y + half} C${from.x},${middle} ${to.x},${middle} ${to.x},${to.y - half}`;
  });
  const kind = item.status === "passed" ? "edge" : "edge broken";
  return svg("path", { class: kind, d: `M${x},${y} ${curves.join(" ")}` });
}

/** `reveal(number)` shows a question's verdict. */
function traceGraph(items, details, reveal) {
  const { layers, questions, edges } = traceSlots(items);
  placeSlots(layers);
  const width = Math.max(...layers.map(layerWidth));
  const height = (layers.length - 1) * NODE.down + NODE.height;
  const corner = { x: -NODE.width / 2, y: -NODE.height / 2 };
  const nodes = questions.map(({ item, x, y }, number) => {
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
      svg("rect", { ...corner, width: NODE.width, height: NODE.height, rx: 8 }),
      svg("text", {}, `${STATUS_SIGNS.get(item.status)} ${plain(item.id).slice(0, 5)}`),
    );
  });
  const blocked = plain(details.blocked_by_first_failure);
  const first = plain(details.first_failure);
  const viewBox = `${-width / 2} 0 ${width} ${height}`;
  const frame = { viewBox, width, role: "group", "aria-label": "Failure trace" };
  return h(
    "figure.trace",
    svg("svg", frame, edges.map(traceEdge), nodes),
    h(
      "figcaption",
      first && h("b", `First failure: ${first}${blocked && `, which blocks ${blocked}`}.`),
      h("span", [...STATUS_SIGNS].map(([status, sign]) => `${sign} ${status}`).join(" · ")),
    ),
  );
}
