// One rater's order and answers. They live in the browser's storage until they are downloaded.

const study = JSON.parse(document.getElementById("data").textContent);
const unsaved = new Map();

function stored(name) {
  try {
    return unsaved.get(name) ?? JSON.parse(localStorage.getItem(`${study.key}/${name}`));
  } catch {
    return null;
  }
}

function store(name, value) {
  try {
    localStorage.setItem(`${study.key}/${name}`, JSON.stringify(value));
  } catch {
    unsaved.set(name, value);
    document.querySelector(".caveat").hidden = false;
  }
}

function randomWord() {
  return crypto.getRandomValues(new Uint32Array(1))[0];
}

function shuffled(items) {
  const drawn = items.map((item) => [randomWord(), item]);
  return drawn.sort(([a], [b]) => a - b).map(([, item]) => item);
}

/** A prompt's clips stay together, so that half-done work still covers every model alike. */
function newOrder() {
  return shuffled([...study.prompts.keys()]).flatMap((prompt) =>
    shuffled(study.prompts[prompt].screens)
      .map(shuffled)
      .flatMap((clips) => study.questions.map((_, question) => ({ prompt, clips, question }))),
  );
}

function csvCell(value) {
  const text = String(value).replace(/^(?='*[=+\-@\t\r])/, "'"); // or it would run as a formula
  return `"${text.replaceAll('"', '""')}"`;
}

class Work {
  /** The same name, in the same browser, goes on where it stopped. */
  constructor(name) {
    this.slot = `rater/${name.toLowerCase()}`;
    // Two people may give one name, so each also gets a number.
    const begun = () => ({ rater: `${name} #${randomWord() % 1e6}`, screens: newOrder() });
    const { rater, screens } = stored(this.slot) ?? begun();
    store(this.slot, { rater, screens });
    store("name", name);
    Object.assign(this, { name, rater, screens });
  }

  /** Each answer is stored by itself, so that two tabs cannot undo each other's. */
  answerTo(place) {
    return stored(`answer/${place}/${this.rater}`);
  }

  answer(place, value) {
    store(`answer/${place}/${this.rater}`, { value, at: new Date().toISOString() });
  }

  /** Whether an answer on the same clips shows that they were watched. */
  hasSeen(place) {
    const first = place - this.screens[place].question;
    return study.questions.some((_, n) => this.answerTo(first + n)?.value);
  }

  get answered() {
    return [...this.screens.keys()].filter((place) => this.answerTo(place));
  }

  /** The number of screens, if none is left. */
  get firstOpen() {
    const place = this.screens.findIndex((_, place) => !this.answerTo(place));
    return place < 0 ? this.screens.length : place;
  }

  /** The columns of any table of labels, with blind names for the prompt and the models. */
  csv() {
    const own = study.mode === "rate" ? ["model_name", "rating"] : ["model_a", "model_b", "winner"];
    const rows = this.answered.map((place) => {
      const { prompt, clips, question } = this.screens[place];
      const { value, at } = this.answerTo(place);
      return [study.key, this.rater, study.prompts[prompt].id, ...clips, value, question + 1, at];
    });
    const header = ["rating_key", "rater", "sample_id", ...own, "question", "answered"];
    return `\ufeff${[header, ...rows].map((row) => row.map(csvCell).join(",")).join("\r\n")}\r\n`;
  }
}
