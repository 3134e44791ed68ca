"""Looking at a page in the browser as a user would."""

PHONE, DESKTOP = 390, 1280

_FAULTS = """
const faults = [], width = document.documentElement.clientWidth, boxes = [];
if (document.documentElement.scrollWidth > width) faults.push("the page scrolls sideways");
const words = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = document.createRange();
while (words.nextNode()) {
  const node = words.currentNode;
  range.selectNode(node);
  for (const box of node.data.trim() ? range.getClientRects() : []) {
    if (box.left < 0 || box.right > width) faults.push("off the screen: " + node.data);
    if (parseFloat(getComputedStyle(node.parentElement).fontSize) < 13) faults.push("small: " + node.data);
    const shared = (a, b, from, to) => Math.min(a[to], b[to]) - Math.max(a[from], b[from]) > 2;
    if (boxes.some(other => shared(box, other, "left", "right") && shared(box, other, "top", "bottom")))
      faults.push("overlaps: " + node.data);
    boxes.push(box);
  }
}
if (document.querySelector("svg text")) faults.push("words that shrink with a drawing");
if (performance.getEntriesByType("resource").length) faults.push("it loads other files");
return [innerWidth, faults];
"""


def layout_faults(browser, page, width):
    """Opens the page at that width, and lists what would make it hard to read."""
    metrics = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width == PHONE}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    browser.get(page.as_uri())
    shown, faults = browser.execute_script(_FAULTS)
    return faults if shown == width else [f"laid out {shown} px wide", *faults]


def resize(browser, width, height):
    """The page then fills a screen of that size."""
    sizes = {"width": width, "height": height, "screenWidth": width, "screenHeight": height}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", sizes | {"deviceScaleFactor": 1, "mobile": False})


def text(browser, id):
    """Empty unless it is showing."""
    return browser.find_element("id", id).text


def is_on_screen(browser, id):
    script = """
        const box = document.getElementById(arguments[0]).getBoundingClientRect();
        return box.width > 0 && box.left >= 0 && box.top >= 0 && box.right <= innerWidth && box.bottom <= innerHeight;
    """
    return browser.execute_script(script, id)


def errors(browser):
    return [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"]
