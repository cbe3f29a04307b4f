// The address holds the whole state of a view, so links and the browser's history just work.

const VIEWS = new Map([
  ["leaderboard", { draw: leaderboardView, tab: "leaderboard" }],
  ["intervals", { draw: intervalsView, tab: "intervals" }],
  ["metric", { draw: metricView, tab: "intervals" }],
  ["model", { draw: modelView, tab: "model" }],
  ["samples", { draw: samplesView, tab: "samples" }],
  ["sample", { draw: sampleView, tab: "samples" }],
  ["unscored", { draw: unscoredView, tab: "unscored" }],
  ["run", { draw: runView, tab: "run" }],
]);
const pageTitle = document.title;
const scrolled = new Map(); // by history entry
let entry = null;

async function show() {
  const address = location.hash;
  const [, name, query] = address.match(/^#?\/?([^?]*)\??(.*)$/);
  const view = VIEWS.get(name || "leaderboard");
  scrolled.set(entry, scrollY);
  if (!history.state) history.replaceState(Math.random(), "");
  entry = history.state;
  main.setAttribute("aria-busy", "true");
  nearView.disconnect();

  let content;
  try {
    content = await known(view, "view", name).draw(Object.fromEntries(new URLSearchParams(query)));
  } catch (error) {
    content = [
      heading("This view cannot be shown"),
      h("p.notice", { role: "alert" }, error.message),
    ];
  }
  if (address !== location.hash) return; // a later view has taken over

  const control = document.activeElement?.id;
  const isFirst = !main.querySelector("h1");
  main.replaceChildren(h("div", content));
  for (const link of document.querySelectorAll(".masthead nav a")) {
    link.ariaCurrent = link.hash === route(view?.tab) ? "page" : null;
  }
  document.title = `${main.querySelector("h1").textContent} · ${pageTitle}`;
  if (!isFirst)
    ((control && document.getElementById(control)) || main).focus({ preventScroll: true });
  scrollTo(0, scrolled.get(entry) ?? 0);
  main.setAttribute("aria-busy", "false");
}

history.scrollRestoration = "manual";
addEventListener("hashchange", show);
show();
