// Findings in time: a clip's poster frame, its timeline, and the boxes over its picture.

const INTO_FRAME = 0.01; // seconds; at a frame's very start, a browser may show the one before

/** Those that have a time, the costliest first. */
function findingsOf(record) {
  return objects(record?.details?.findings)
    .filter(({ start, end }) => Number.isFinite(start) && Number.isFinite(end))
    .sort((a, b) => (b.cost ?? 0) - (a.cost ?? 0));
}

function momentText({ start, end }) {
  const [from, to] = [figure(start, 1), figure(end, 1)];
  return from === to ? `${from} s` : `${from}–${to} s`;
}

/** Runs as soon as the clip's length is known. */
function onceOpen(video, action) {
  if (video.readyState > 0) action();
  else video.addEventListener("loadedmetadata", action, { once: true });
}

/** Rests on the frame at `time`, or in the middle. Played from there, it starts at the start. */
function posterAt(video, time) {
  onceOpen(video, () => {
    video.currentTime = time === undefined ? video.duration / 2 : time + INTO_FRAME;
    video.posterTime = video.currentTime;
  });
  video.addEventListener("play", () => {
    if (Math.abs(video.currentTime - video.posterTime) < 0.1) video.currentTime = 0;
    video.posterTime = undefined;
  });
  return video;
}

/** Stops every clip in `clips` at that moment. */
function seekAll(clips, time) {
  for (const video of clips.querySelectorAll(".screen > video")) {
    video.src ||= video.dataset.url;
    onceOpen(video, () => {
      video.pause();
      video.posterTime = undefined;
      video.currentTime = time + INTO_FRAME;
    });
  }
}

function seekButton(selector, finding, attributes, ...content) {
  const click = (event) => {
    event.stopPropagation();
    seekAll(event.target.closest(".clips"), finding.start);
  };
  return h(`button.${selector}`, { ...attributes, click }, content);
}

/** The clip, with the box of each finding for as long as it lasts. */
function screenOf(video, found) {
  const boxed = found.filter(({ box }) => Array.isArray(box) && box.every(Number.isFinite));
  const overlay = svg("svg", { "aria-hidden": "true" }, []);
  const draw = () => {
    const { videoWidth: across, videoHeight: down, currentTime: now } = video;
    const outline = ({ box: [left, top, right, bottom] }) => {
      const size = { width: (right - left) * across, height: (bottom - top) * down };
      return svg("rect", { x: left * across, y: top * down, ...size });
    };
    const current = boxed.filter(({ start, end }) => start <= now && now < Math.max(end, start + 0.1));
    overlay.setAttribute("viewBox", `0 0 ${across} ${down}`);
    overlay.replaceChildren(...current.map(outline));
  };
  // The browser's controls would cover the frame that is to be looked at.
  const reveal = () => (video.controls = true);
  const hide = () => (video.controls = !video.paused);
  const events = { timeupdate: draw, mouseenter: reveal, focus: reveal, mouseleave: hide };
  filled(video, { tabindex: 0, ...events }, []).controls = false;
  return h("div.screen", video, overlay);
}

/** A lane for each of `lanes`, which are [metric, its findings]. The first is the view's own. */
function timeline(video, lanes) {
  const last = Math.max(0, ...lanes.flatMap(([, found]) => found.map(({ end }) => end)));
  let length = last || 1;
  const mark = (finding) => {
    const text = `${momentText(finding)}: ${plain(finding.what)}`;
    const weight = Math.min(1, 0.25 + (Number(finding.cost) || 0));
    const style = `--start: ${finding.start}; --end: ${finding.end}; --weight: ${weight * 100}%`;
    return seekButton("mark", finding, { style, title: text, "aria-label": text });
  };
  const seek = ({ currentTarget: track, clientX }) => {
    const { left, width } = track.getBoundingClientRect();
    seekAll(track.closest(".clips"), ((clientX - left) / width) * length);
  };
  const longestFirst = (a, b) => b.end - b.start - (a.end - a.start); // so none hides another
  const lane = ([name, found]) => [
    h("small", { title: title(name) }, title(name)),
    h("div.lane", { click: seek }, found.toSorted(longestFirst).map(mark)),
  ];
  const end = h("span");
  const node = h("div.timeline", lanes.map(lane), h("small.ends", h("span", "0 s"), end));
  const measure = () => {
    length = Math.max(last, Number.isFinite(video.duration) ? video.duration : 0) || 1;
    node.style.setProperty("--length", length);
    node.style.setProperty("--now", video.currentTime);
    end.textContent = `${figure(length, 1)} s`;
  };
  for (const event of ["loadedmetadata", "timeupdate"]) video.addEventListener(event, measure);
  measure();
  return node;
}

function findingList(found) {
  const entry = (finding) => {
    const cost = finding.cost >= 0.005 && h("b", `−${figure(finding.cost)}`);
    const text = [h("time", momentText(finding)), h("span", plain(finding.what)), cost];
    return h("li", seekButton("finding", finding, {}, text));
  };
  return found.length > 0 && h("ul.found", { "aria-label": "Findings" }, found.map(entry));
}
