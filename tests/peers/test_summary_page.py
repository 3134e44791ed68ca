"""The summary's page in a real browser, on a screen and on paper."""

import base64
import io
import re
import zlib
from pathlib import Path

import pytest
from PIL import Image

from pupiledge.viewers.documents.charts import HEAT
from support import CHECKOUT
from support.pages import DESKTOP, PHONE, errors, layout_faults, resize
from support.recordings import looking, sitting, write
from support.summaries import scope, summary

RELEASED = CHECKOUT / "tests/released/37460e1"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_page_in_a_browser(tmp_path, browser):
    name = "=1+1;<img src=x onerror=alert(1)>&amp;.csv"
    for folder, seconds in (("a", 20), ("b", 40)):
        Path(folder).mkdir()
        write(Path(folder, "eyes.jsonl"), sitting(seconds))
    rows = summary(write(Path(name), sitting()), tmp_path / "a/eyes.jsonl", tmp_path / "b/eyes.jsonl")
    assert {row["recording"] for row in scope(rows, "recording")} == {f"./{name}", "a/eyes.jsonl", "b/eyes.jsonl"}
    assert tmp_path.name not in Path("out.html").read_text() + Path("out.csv").read_text()
    for width in (PHONE, DESKTOP):
        assert layout_faults(browser, tmp_path / "out.html", width) == []
    assert not browser.find_elements("css selector", "img, script")
    words = browser.find_element("tag name", "body").text
    assert (
        name.removesuffix(".csv") in words
        and "Blinks a minute\n15.0\n18 in all" in words
        and "Each record stands for" in words
    )
    frame = browser.find_element("css selector", ".map svg").rect
    hottest = browser.find_elements("css selector", ".map .boxes")[-1].rect
    place = [(hottest[at] - frame[at]) / frame[size] for at, size in (("x", "width"), ("y", "height"))]
    assert place == pytest.approx([6 / 32, 5 / 18], abs=0.01)  # the cell of (0.2, 0.3)
    for other, title in ((write(Path("c.csv"), sitting(screen=False)), "Gaze"), (RELEASED / "recording.csv", "Pupils")):
        summary(other)
        assert layout_faults(browser, tmp_path / "out.html", PHONE) == []
        assert re.fullmatch(
            f"{title}( within the eyes)?: heat map", browser.find_element("css selector", ".map h3").text
        )


def colour(element, x, y):
    picture = Image.open(io.BytesIO(element.screenshot_as_png)).convert("RGB")
    return picture.getpixel((int(x * picture.width), int(y * picture.height)))


def test_a_study_opens_with_its_quality_and_draws_each_trial_over_its_stimulus(tmp_path, browser):
    name = "<img src=x>"
    Image.new("RGB", (400, 300), "#00f").save("blue.png")
    Path("t.csv").write_text(f"trial,start,end,stimulus\n{name},0,3,blue.png\n")
    Path("a.csv").write_text(f"area,left,top,right,bottom\n{name},0,0,0.5,1\n")
    write(Path("p1.csv"), looking((2, (0.25, 0.75)), (1, (0.75, 0.25))))
    write(Path("p2.csv"), looking((1, (0.25, 0.75)), (2, None), seed=1))
    summary("p1.csv", "p2.csv", "--trials", "t.csv", "--areas", "a.csv")
    for width in (PHONE, DESKTOP):
        assert layout_faults(browser, tmp_path / "out.html", width) == []
    assert not browser.find_elements("css selector", "img, script") and not errors(browser)
    resize(browser, DESKTOP, 1400)
    poor, good = browser.find_element("tag name", "tbody").find_elements("tag name", "tr")
    assert poor.text.startswith("p2 Poor: little tracked") and good.text == "p1 Good 3.0 s 98% 98% 3.0% 0.00° 0%"
    assert colour(poor, 0.995, 0.1) != colour(good, 0.995, 0.1)
    trial = browser.find_element("class name", "trial")
    assert f"Trial {name}" in trial.text and f"p1 {name} 66.7% 0.00 s 1" in trial.text
    heat, paths, *_ = trial.find_elements("class name", "screen")
    assert heat.rect["width"] / heat.rect["height"] == pytest.approx(4 / 3, abs=0.01)
    for drawing in (heat, paths):
        blues = [colour(drawing, *place)[2] for place in ((0.25, 0.75), (0.76, 0.26), (0.75, 0.75), (0.25, 0.25))]
        assert max(blues[:2]) < 250 < min(blues[2:])


def test_the_keys_keep_their_colours_on_paper(tmp_path, browser):
    summary(write(Path("p.csv"), looking((2, (0.5, 0.5)))))
    browser.get((tmp_path / "out.html").as_uri())
    browser.execute_script("document.querySelectorAll('svg').forEach(drawing => drawing.remove())")
    pdf = base64.b64decode(browser.execute_cdp_cmd("Page.printToPDF", {"printBackground": False})["data"])
    streams = re.findall(rb"(?s)stream\n(.*?)\nendstream", pdf)
    drawn = b"".join(zlib.decompress(stream) for stream in streams if stream.startswith(b"x"))
    fills = {
        bytes(round(255 * float(part)) for part in fill.split()).hex()
        for fill in re.findall(rb"((?:[\d.]+ ){3})rg", drawn)
    }
    assert {shade[1:] for shade in HEAT} <= fills
