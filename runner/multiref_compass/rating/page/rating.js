// The three views: the welcome, one screen for each question on a clip or pair, and the end.

const isChoice = study.mode === "choose";
const several = study.questions.length > 1;
const GRADES = ["Bad", "Poor", "Fair", "Good", "Excellent"];
let work = null;
let keys = {};

function show(view, ownKeys = {}) {
  keys = ownKeys;
  for (const player of main.querySelectorAll("video, audio")) release(player);
  main.replaceChildren(view);
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
  document.querySelector(".masthead").replaceChildren(...(work ? progress() : [brand()]));
}

/** A browser allows only so many players, and frees a dropped one late. */
function release(player) {
  player.removeAttribute("src");
  player.load();
}

function brand() {
  return h("span.brand", "Rate clips");
}

function progress() {
  const done = work.answered.length;
  return [
    brand(),
    h("progress", { value: done, max: work.screens.length, "aria-label": "Progress" }),
    h("span.count", `${done} of ${work.screens.length}`),
    h("button", { click: download, disabled: !done }, "Download"),
  ];
}

function download() {
  const name = `ratings-${work.rater.replace(/[^\p{L}\p{N}]+/gu, "-")}-${study.key.slice(1, 7)}.csv`;
  const href = URL.createObjectURL(new Blob([work.csv()], { type: "text/csv" }));
  h("a", { href, download: name }).click();
}

function welcome() {
  const total = study.prompts.reduce((sum, prompt) => sum + prompt.screens.length, 0);
  const name = h("input", { id: "name", required: true, pattern: ".*\\S.*", maxlength: 40 });
  name.value = stored("name") ?? "";
  const start = (event) => {
    event.preventDefault();
    work = new Work(name.value.trim());
    go(work.firstOpen);
  };
  const task = isChoice
    ? `You will see ${total} ${total === 1 ? "pair" : "pairs"} of clips. Choose the better of each.`
    : `You will see ${total} ${total === 1 ? "clip" : "clips"}. Rate each from 1 (bad) to 5 (excellent).`;
  show(
    h(
      "form.panel.card",
      { submit: start },
      h("h1", several ? `${study.questions.length} questions` : study.questions[0]),
      several && h("ol", study.questions.map((text) => h("li", text))),
      h("p", task, ` Answer ${several ? "each" : "this"} question alone, and watch with the sound on.`),
      h("p", "You may close the tab, and go on later in this browser under the same name."),
      h("label", { for: "name" }, "Your name or initials"),
      h("div.row", name, h("button.primary", "Start")),
    ),
  );
  name.focus();
}

function go(place) {
  if (place < work.screens.length) screen(place);
  else thanks();
}

function thanks() {
  const back = () => go(work.screens.length - 1);
  show(
    h(
      "div.panel.card",
      h("h1", `Thank you, ${work.name}`),
      h("p", "Download your answers, and send that one file to the person who asked you."),
      h(
        "div.row",
        h("button.primary", { click: download }, "Download my answers"),
        h("button", { click: back }, "Back"),
        h("button", { click: () => location.reload() }, "Another rater"),
      ),
    ),
    { arrowleft: back },
  );
}

/** Each is [key, label, the value in the downloaded file]. */
function answers([first, second]) {
  const sides = [
    ["a", "A is better", first],
    ["s", "The same", "tie"],
    ["b", "B is better", second],
  ];
  return isChoice ? sides : GRADES.map((grade, n) => [`${n + 1}`, grade, n + 1]);
}

function screen(place) {
  const { prompt, clips, question } = work.screens[place];
  const hint = h("p.hint", { role: "status" });
  const players = clips.map((clip) => player(clip, hint));
  players[0].addEventListener("ended", () => players[1]?.played.length === 0 && play(players[1]));

  const give = (value) => {
    const unseen = players.find((video) => !video.played.length);
    if (unseen && value !== "" && !work.hasSeen(place)) {
      hint.textContent = isChoice ? "Watch both clips first." : "Watch the clip first.";
      return play(unseen);
    }
    work.answer(place, value);
    go(place + 1);
  };
  const given = work.answerTo(place);
  const choices = [...answers(clips), ["0", "Cannot judge", ""]];
  const buttons = choices.map(([key, label, value]) =>
    h(
      `button.${value === "" ? "" : "answer"}`,
      { click: () => give(value), "aria-pressed": String(given?.value === value) },
      h("kbd", key.toUpperCase()),
      label,
    ),
  );
  const back = () => place > 0 && go(place - 1);
  const next = () => given && go(place + 1);
  const replay = () => {
    const last = players.findIndex((video) => video.classList.contains("current"));
    play(players[(last + 1) % players.length]);
  };
  const cannotJudge = buttons.pop();

  const step = `Question ${question + 1} of ${study.questions.length}`;
  const figures = players.map((video, n) => h("figure", isChoice && h("h2", "AB"[n]), video));
  const controls = [
    h("button", { click: back, disabled: place === 0 }, h("kbd", "←"), "Back"),
    h("button", { click: replay }, h("kbd", "Space"), isChoice ? "Play the other" : "Replay"),
    cannotJudge,
    h("button", { click: next, disabled: !given }, h("kbd", "→"), "Next"),
  ];
  show(
    h(
      `div.screen.${study.mode}`,
      h("h1", several && h("span.step", step), study.questions[question]),
      h("div.clips", figures),
      brief(study.prompts[prompt]),
      h("div.answers", hint, h("div.row", buttons), h("div.row.controls", controls)),
    ),
    {
      ...Object.fromEntries(choices.map(([key, , value]) => [key, () => give(value)])),
      " ": replay,
      arrowleft: back,
      arrowright: next,
    },
  );
  play(players[0]);
}

function player(clip, hint) {
  const error = ({ target }) => {
    if (target.isConnected)
      hint.textContent = "This clip does not play. Is the whole folder unpacked, with media in it?";
  };
  return h("video", { src: `media/${clip}.mp4`, controls: true, playsinline: true, error });
}

function play(video) {
  video.currentTime = 0;
  video.scrollIntoView({ block: "nearest" });
  video.play().catch(() => {}); // where a browser forbids this, the rater presses play
}

function brief({ text, lines, references }) {
  const shown = references.map(({ name, kind, file }) => {
    const src = `media/${file}`;
    const medium =
      kind === "Image"
        ? h("a", { href: src, target: "_blank" }, h("img", { src, alt: name }))
        : h(kind.toLowerCase(), { src, controls: true, playsinline: true });
    return h(`figure.${kind.toLowerCase()}`, medium, h("figcaption", name));
  });
  return h(
    "aside",
    text && [h("h2", "Prompt"), h("p.prompt", { dir: "auto" }, text)],
    lines.length > 0 && h("h2", "Lines to be spoken"),
    lines.map((line) => h("p", { dir: "auto" }, line.speaker && `${line.speaker}: `, line.text)),
    shown.length > 0 && [h("h2", "References"), h("div.references", shown)],
  );
}

// One sound at a time. `play` does not bubble, so it is caught on the way down.
addEventListener(
  "play",
  ({ target }) => {
    for (const other of main.querySelectorAll("video, audio")) {
      other.classList.toggle("current", other === target);
      if (other !== target) other.pause();
    }
  },
  true,
);

addEventListener("keydown", (event) => {
  const action = keys[event.key?.toLowerCase()];
  const isTaken = event.key === " " && event.target.matches("button, video, audio");
  if (!action || isTaken || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});

welcome();
