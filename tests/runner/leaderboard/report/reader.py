"""Reads a report in Chromium, as a person does."""

from itertools import count
from urllib.parse import urlencode

from playwright.sync_api import expect

OFFLINE = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
PATIENCE = 120_000  # milliseconds; only a failing test waits so long

expect.set_options(timeout=PATIENCE)


class Reader:
    def __init__(self, page):
        self.page = page
        self.errors, self.requests = [], []
        self._visits = count()
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("request", lambda request: self.requests.append(request.url))

    def open(self, folder, view="leaderboard", **parameters):
        visit = next(self._visits)  # a new query loads the page afresh
        address = f"{(folder / 'report.html').as_uri()}?{visit}#/{view}?{urlencode(parameters)}"
        self.page.goto(address)
        self.page.wait_for_selector("main[aria-busy=false]")

    def after(self, action):
        """Does something that leads to another view, and waits for that view."""
        self.page.evaluate("document.querySelector('main').ariaBusy = 'true'")
        action()
        self.page.wait_for_selector("main[aria-busy=false]")

    def click(self, selector):
        self.after(self.page.locator(selector).first.click)

    def choose(self, menu, option):
        self.after(lambda: self.page.get_by_label(menu, exact=True).select_option(label=option))

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def rows(self, table):
        """The text of each row's cells, by the first line of its heading."""
        rows = self.page.locator(f"{table} tbody tr").evaluate_all(
            "rows => rows.map(row => [...row.cells].map(cell => cell.innerText))"
        )
        return {row[0].split("\n")[0]: [" ".join(c.split()) for c in row[1:]] for row in rows}

    def loaded(self, selector):
        """Scrolls to each picture, clip or sound, and says if the browser could decode it."""
        return self.page.locator(selector).evaluate_all(
            """async nodes => {
                const isReady = node => node.naturalWidth > 0 || node.duration > 0;
                for (const node of nodes) {
                    node.scrollIntoView();
                    while (node.isConnected && !isReady(node))
                        await new Promise(wake => setTimeout(wake, 20));
                }
                return nodes.map(isReady);
            }"""
        )

    def times(self):
        """Where each of a prompt's clips rests, once its frame is there."""
        return self.page.locator(".screen > video").evaluate_all(
            """async videos => {
                while (videos.some(video => video.readyState < 2 || video.seeking))
                    await new Promise(wake => setTimeout(wake, 20));
                return videos.map(video => video.currentTime);
            }"""
        )
