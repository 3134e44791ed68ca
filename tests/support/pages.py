"""Looking at a page in the browser as a user would."""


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
