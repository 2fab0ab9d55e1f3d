"""Use the console as a person would, and read back what it has drawn."""

import re
import time
from collections import Counter
from itertools import cycle, groupby, islice
from urllib.parse import urlsplit

import numpy as np
from playwright.sync_api import expect

PATIENCE_MS = 120_000
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
IPHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 Mobile/15E148"
TRACK_TOPS = {"Final": 0, "Live": 44}
PIXELS_A_SECOND = 38

# Headless Chromium has no sensors, so the events are made here, with the clock of a 50 Hz one.
SENSE = """([rows, first]) => rows.forEach(([x, y, z, alpha, beta, gamma], n) => {
  const event = new DeviceMotionEvent("devicemotion", {
    accelerationIncludingGravity: { x, y, z },
    rotationRate: { alpha, beta, gamma },
  });
  dispatchEvent(Object.defineProperty(event, "timeStamp", { value: 20 * (first + n) }));
})"""
# The page's own clock jumps, and its timers go on as they were.
_PASS = """(seconds) => {
  const now = performance.now.bind(performance);
  performance.now = () => now() + 1000 * seconds;
}"""
_DROP = """(target, files) => {
  const dataTransfer = new DataTransfer();
  for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
  target.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""
_ROW = """(canvas, y) => {
  const { data } = canvas.getContext("2d").getImageData(0, y, canvas.width, 1);
  const colour = (_, x) => `rgb(${data.slice(4 * x, 4 * x + 3).join(", ")})`;
  return Array.from({ length: canvas.width }, colour);
}"""
_HUES = (
    """(actions) => actions.map((each) => [each.firstChild.style.background, each.textContent])"""
)


class Console:
    def __init__(self, page, url):
        self.page, self.faults = page, []
        self.view = page.locator("section:not([hidden])")
        own = urlsplit(url).netloc
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", lambda m: "Security Policy" in m.text and self.faults.append(m.text))
        page.on("request", lambda r: own not in r.url and self.faults.append(f"loaded {r.url}"))
        page.goto(url)

    def go(self, view):
        self.page.get_by_role("navigation").get_by_role("link", name=view).click()
        expect(self.view).to_have_attribute("aria-label", view)
        return self

    def button(self, name):
        return self.view.get_by_role("button", name=re.compile(f"^{re.escape(name)}"))

    def field(self, name):
        return self.view.get_by_label(name)

    def set_option(self, name, text):
        field = self.view.get_by_label(name, exact=True)
        if not field.is_visible():
            self.view.get_by_text("Reading options").click()
        field.fill(text)
        field.press("Enter")

    def drop(self, files):
        """Drop {name: text} on the view."""
        self.view.locator(".view").evaluate(_DROP, list(files.items()))

    def unlock(self, key):
        self.page.get_by_label("API key").fill(key)
        self.page.keyboard.press("Enter")

    def play(self, file, speed):
        self.field("Speed").select_option(speed)
        self.drop({file.name: file.read_text()})

    def sense(self, rows):
        """Press Start on a phone, whose sensors give these rows."""
        self.button("Start").tap()
        self.page.evaluate("DeviceMotionEvent.requestPermission?.()")  # answered after the page's
        self.page.evaluate(SENSE, [rows[:20], 0])  # for it to measure the rate
        expect(self.view.locator(".stage .state")).to_have_text(re.compile("Live|Idle"))
        self.page.evaluate(SENSE, [rows, 20])

    def download(self, button, folder):
        with self.page.expect_download() as download:
            self.button(button).click()
        download.value.save_as(path := folder / download.value.suggested_filename)
        return path

    def time_passes(self, seconds):
        self.page.evaluate(_PASS, seconds)

    def time_stands_still(self):
        """So that a source which has been heard stays live, however slow the machine."""
        self.page.evaluate("{ const now = performance.now(); performance.now = () => now; } 0")

    def reaches(self, state):
        expect(self.view.locator(".stage .state")).to_have_text(state)

    def fact(self, name):
        return self.view.locator(f"dt:text-is('{name}') + dd")

    def counts(self):
        rows = self.view.get_by_role("table", name="Actions").locator("tbody tr").all()
        cells = [row.locator("td").all_inner_texts() for row in rows]
        return +Counter({row[0]: int(row[-1]) for row in cells})

    def track(self, name, rate):
        """(label, start, end) of each block on a track that has not yet scrolled, in frames."""
        labels = dict(self.view.locator(".shares .action").evaluate_all(_HUES))
        row = self.view.locator(".timeline canvas").first.evaluate(_ROW, TRACK_TOPS[name] + 5)
        blocks, scale = [], rate / PIXELS_A_SECOND
        for colour, pixels in groupby(enumerate(row), lambda pixel: pixel[1]):
            places = [x for x, _ in pixels]
            if colour in labels and len(places) > 3:
                blocks.append((labels[colour], places[0] * scale, (places[-1] + 3) * scale))
        return blocks

    def fits_its_width(self):
        return self.page.evaluate(
            "document.documentElement.scrollWidth <= document.documentElement.clientWidth"
        )


def same_blocks(drawn, segments):
    """To within the two pixels that rounding and smoothing take."""
    return len(drawn) == len(segments) and all(
        block[0] == label and abs(block[1] - start) <= 3 and abs(block[2] - end) <= 3
        for block, (label, start, end) in zip(drawn, segments, strict=True)
    )


def clock(seconds):
    """As the page shows a time of under an hour, to a tenth."""
    return f"{seconds // 60:.0f}:{seconds % 60:04.1f}"


def phone_rows(recording, sign=1):
    """An IMU's frames as a browser gives them: in degrees, and on an iPhone with another sign."""
    return (recording.frames * np.repeat([sign, 180 / np.pi], 3)).tolist()


def keep_sending(device, frames, condition):
    """Send a frame at a time, as a device does, until `condition()`."""
    for frame in islice(cycle(frames), 600):
        if condition():
            return
        device.push([frame])
        time.sleep(0.2)
    raise TimeoutError("the page never showed it")
