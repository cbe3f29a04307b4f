// The scripts of a page are joined into one module. They make every element here, and a string
// only ever becomes a text node, so nothing in a run can become markup.

const main = document.querySelector("main");

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (isShown(value)) node.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children.flat(Infinity)) if (isShown(child)) node.append(child);
  return node;
}

function isShown(value) {
  return value !== null && value !== undefined && value !== false;
}

/** `h("td.number", {title}, ...children)`. An attribute that is a function listens to its event. */
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.filter(Boolean).join(" ");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  return filled(node, attributes, children);
}

function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function route(view, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => isShown(value) && value !== "");
  return `#/${view}${given.length ? "?" : ""}${new URLSearchParams(given)}`;
}

function heading(text, lead, ...controls) {
  return h("header.heading", h("div", h("h1", text), lead && h("p.lead", lead)), controls);
}

function section(text, lead, ...content) {
  return h("section", h("h2", text), lead && h("p.lead", lead), content);
}

/** `header` holds the columns' titles, and `rows` the `tr` elements. */
function table(kind, header, rows) {
  const titles = header.map((text) => h("th", { scope: "col" }, text));
  return h("div.panel.scrolls", h(`table.${kind}`, h("thead", h("tr", titles)), h("tbody", rows)));
}

function tableRow(label, cells, selector = "tr") {
  const data = cells.map((cell) => h("td", cell));
  return h(selector, h("th", { scope: "row" }, label), data);
}

function facts(pairs) {
  const given = pairs.filter(([, value]) => isShown(value) && value !== "");
  const entries = given.map(([name, value]) => [h("dt", name), h("dd", value)]);
  return h("dl.facts", entries);
}

/** Links to the page before and the page after. One with no address is shown greyed. */
function pager(label, previous, next, between) {
  const turn = (text, href) => h("a.button", { id: text, href }, text);
  const links = [turn("Previous", previous), between, turn("Next", next)];
  return h("nav.pager", { "aria-label": label }, links);
}

/** Its content is made when it is first opened. */
function folded(label, content) {
  const fill = () => node.childElementCount === 1 && node.append(content());
  const node = h("details", { toggle: fill }, h("summary", label));
  return node;
}
