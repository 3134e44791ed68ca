import re
import signal

import numpy as np

from support.pages import errors, is_on_screen, resize, text
from support.running import WITH_WEBCAM, until
from support.scenes import PORTRAIT, shut

COLOURS = """
    const canvas = document.getElementById(arguments[0]);
    const data = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
    const greys = new Set(), blue = [];
    for (let i = 0; i < data.length; i += 4) {
        if (data[i] === data[i + 2]) greys.add(data[i]);
        else if (data[i + 2] > data[i] + 120) blue.push((i / 4) % canvas.width);
    }
    return [greys.size, blue, Number(document.getElementById("field-x").cells[1].textContent)];
"""
OVERFLOWING = """
    const wide = [document.documentElement, ...document.querySelectorAll("th, td")];
    return wide.filter((each) => each.scrollWidth > each.clientWidth).length;
"""


def test_the_page_on_a_desktop_and_a_phone(track, browser, standin, tmp_path):
    camera = standin("v4l2").Webcam(tmp_path / "state")
    run = track("usb:0", "--preview-address", "0", program=(*WITH_WEBCAM, camera.state))
    browser.get(run.link())
    until(lambda: text(browser, "state") == "Tracking" and re.match(r"[1-9][\d.]+ fps, 640x480", text(browser, "rate")))
    greys, left_mark, left_x = browser.execute_script(COLOURS, "picture")
    assert greys > 100 and abs(np.mean(left_mark) - left_x) < 2
    yaw = 'return document.getElementById("field-gaze-yaw").cells[1].textContent'
    assert abs(float(browser.execute_script(yaw))) < 30
    until(lambda: len(set(browser.execute_script(COLOURS, "trace-gap")[1])) > 100)
    browser.save_screenshot(tmp_path / "desktop.png")

    resize(browser, 390, 700)
    camera.film(PORTRAIT)
    settled = run.next_record()["seq"] + 20
    run.next_record(lambda record: record["seq"] > settled)
    camera.film(shut(0, picture=shut(1)))
    until(lambda: "long_blink, 1.0" in text(browser, "events") and text(browser, "state") == "Eyes shut")
    assert all(is_on_screen(browser, id) for id in ("advice", "picture")) and not browser.execute_script(OVERFLOWING)
    browser.save_screenshot(tmp_path / "phone.png")
    assert not errors(browser)

    camera.film(PORTRAIT)
    run.process.send_signal(signal.SIGSTOP)
    # On the page's own clock, which a busy machine holds back as much as it does the page.
    wait = "setTimeout(() => arguments[0](document.getElementById('state').textContent), 1900)"
    assert browser.execute_async_script(wait) == "Not answering"
    run.process.send_signal(signal.SIGCONT)
    until(lambda: text(browser, "state") == "Tracking")
    camera.become("unplugged")
    until(lambda: text(browser, "state") == "No camera")
    assert run.stop() == 0
    until(lambda: text(browser, "state") == "Not answering")
