// Follows elements.js. A clip beside its copy, for both of the probe's pages.

const words = (name) => name.replaceAll("_", " ");

// A browser keeps only so many players, so a clip loads when it comes near the screen.
const nearby = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) if (isIntersecting) target.preload = "auto";
  },
  { rootMargin: "400px" },
);

function player(label, url, reading) {
  const error = () => video.replaceWith(h("a.unplayable", { href: url }, "Open the file"));
  const video = h("video", { src: url, controls: true, playsinline: true, preload: "none", error });
  nearby.observe(video);
  const flags = reading.flags.map((flag) => h("span.tag", words(flag)));
  return h("figure", video, h("figcaption", label, " ", h("b", words(reading.score)), flags));
}

/** Both from the start, with the copy's sound alone. */
function playBoth(card) {
  for (const video of main.querySelectorAll("video")) video.pause();
  card.querySelectorAll("video").forEach((video, index, both) => {
    video.currentTime = 0;
    video.muted = index < both.length - 1;
    video.play().catch(() => {}); // a pause before it starts is no fault
  });
}
