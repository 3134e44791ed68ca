import re
import signal
import socket

import numpy as np

from support.pages import errors, is_on_screen, resize, text
from support.running import WITH_WEBCAM, until, write_video
from support.scenes import PORTRAIT, placed, shut

COLOURS = """
    const canvas = document.getElementById(arguments[0]);
    const data = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
    const greys = new Set(), blue = [];
    for (let i = 0; i < data.length; i += 4) {
        if (data[i] === data[i + 2]) greys.add(data[i]);
        else if (data[i + 2] > data[i] + 120) blue.push((i / 4) % canvas.width);
    }
    return [greys.size, blue, Number(document.getElementById("field-left-x").cells[1].textContent)];
"""
OVERFLOWING = """
    const wide = [document.documentElement, ...document.querySelectorAll("th, td")];
    return wide.filter((each) => each.scrollWidth > each.clientWidth).length;
"""
# On the page's own clock, which a busy machine holds back as much as it does the page.
STATE_SOON = "setTimeout(() => arguments[0](document.getElementById('state').textContent), 1900)"
STATES_SEEN = """
    const states = new Set(), done = arguments[0];
    setInterval(() => states.add(document.getElementById("state").textContent), 20);
    setTimeout(() => done([...states]), 2500);
"""
NEXT_SIZE = """
    new PerformanceObserver((list) => arguments[0](list.getEntries()[0].encodedBodySize)).observe({ type: "resource" });
"""
NAMES_DRAWN = """
    const pen = document.getElementById("picture").getContext("2d"), done = arguments[0], names = [];
    pen.fillText = (text, x, y) => {
        const { width, fontBoundingBoxAscent: height } = pen.measureText(text);
        if (names.push([text, x - width / 2, x + width / 2, y, height]) === 2) done(names);
    };
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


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
    until(lambda: "long blink, 1." in text(browser, "events") and text(browser, "state") == "Eyes shut")
    assert all(is_on_screen(browser, id) for id in ("advice", "picture")) and not browser.execute_script(OVERFLOWING)
    assert browser.find_element("link text", "Calibrate").size["height"] >= 44
    assert "_" not in browser.find_element("tag name", "main").text and "left wink" in text(browser, "directions")
    browser.save_screenshot(tmp_path / "phone.png")
    assert not errors(browser)

    camera.film(PORTRAIT)
    run.process.send_signal(signal.SIGSTOP)
    assert browser.execute_async_script(STATE_SOON) == "Not answering"
    assert browser.find_element("id", "trace-gap").value_of_css_property("opacity") == "0.25"
    run.process.send_signal(signal.SIGCONT)
    until(lambda: text(browser, "state") == "Tracking")
    camera.become("unplugged")
    until(lambda: text(browser, "state") == "No camera")
    assert run.stop() == 0
    until(lambda: text(browser, "state") == "Not answering")

    assert "long blink" in text(browser, "events")
    camera.become("ok")
    camera.film(np.hstack([placed(200 + 200j, 80)[0][:, :290], placed(350 + 185j, 34)[0][:, 290:]]))
    port = run.link().split(":")[2].strip("/")
    track("usb:0", "--preview-address", port, "--faces", 2, program=(*WITH_WEBCAM, camera.state))
    until(lambda: text(browser, "state") == "Tracking" and text(browser, "others").startswith("Person 2: too far"))
    assert text(browser, "who") == "Person 1 (the user)" and "long blink" not in text(browser, "events")
    (user, _, right, y, height), (other, left, _, other_y, _) = browser.execute_async_script(NAMES_DRAWN)
    assert (user, other) == ("Person 1 (the user)", "Person 2") and (right < left or abs(y - other_y) > height)


def test_a_slow_link_a_hidden_tab_a_new_secret_and_the_end_of_a_video(track, browser, tmp_path):
    port, env = free_port(), {"XDG_STATE_HOME": tmp_path}

    def start(source):
        run = track(source, "--preview-address", f"0.0.0.0:{port}", env=env)
        return run, re.sub(r"//[^:]+", "//127.0.0.1", run.link())

    run, link = start("demo")
    browser.get(link)
    until(lambda: text(browser, "state") == "Tracking")
    browser.set_network_conditions(latency=20, throughput=1_500_000 // 8)  # the next picture takes 1.6 s
    assert "Not answering" not in browser.execute_async_script(STATES_SEEN)
    until(lambda: 5000 < browser.execute_async_script(NEXT_SIZE) < 50_000)
    browser.delete_network_conditions()

    page = browser.current_window_handle
    browser.switch_to.new_window("tab")
    run.process.send_signal(signal.SIGSTOP)
    browser.execute_async_script("setTimeout(arguments[0], 1700)")
    browser.switch_to.window(page)
    assert browser.execute_async_script(STATE_SOON) == "Not answering"

    run.kill()
    (tmp_path / "pupiledge/page-secret").unlink()
    run, link = start("demo")
    until(lambda: text(browser, "state") == "The link has changed")

    run.kill()
    run, link = start(write_video(tmp_path / "clip.avi", [PORTRAIT] * 9, fps=3))
    browser.get(link)
    until(lambda: text(browser, "state") == "The video is over")
