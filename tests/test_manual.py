"""The manual's links lead somewhere, and its page on Python describes the code."""

import inspect
import pkgutil
import re

import pytest

import pupiledge
from pupiledge.app.cli import DEVICE_COMMANDS, WORKSTATION_COMMANDS
from support import CHECKOUT

DOCS = CHECKOUT / "docs"
PAGES = [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("models/*.md"), *DOCS.rglob("*.md")]
PYTHON = (DOCS / "reference/python.md").read_text()
# Each name in a table's first column, with the parameters that it shows and the text beside it.
LISTED = {
    name: (parameters, text)
    for names, text in re.findall(r"(?m)^\| (`.*?) \| (.*) \|$", PYTHON)
    for name, parameters in re.findall(r"`([\w.]+)(\(.*?\))?`", names)
}


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text())


def links(page):
    """The file and the anchor of each link that stays within the project."""
    targets = [target.partition("#") for target in re.findall(r"\]\(([^)]+)\)", prose(page)) if "://" not in target]
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in targets]


def anchors(page):
    """As GitHub makes them."""
    return {
        re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", prose(page))
    }


def named(name):
    return pkgutil.resolve_name(name if name.startswith("pupiledge") else f"pupiledge.{name}")


def parameters_of(function):
    return [(p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values() if p.name != "self"]


def test_every_link_and_anchor_resolves():
    broken = [
        f"{page.relative_to(CHECKOUT)} -> {path.name}#{anchor}"
        for page in PAGES
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert not broken, "\n".join(broken)


def test_every_page_is_in_the_index():
    left_out = set(DOCS.rglob("*.md")) - {path for path, _ in links(DOCS / "README.md")}
    assert left_out == {DOCS / "README.md", DOCS / "configuration.md"}  # installed services name that old address


def test_every_page_that_the_code_names_exists():
    folders = ("edge", "export", "firmware_scripts", "benchmarks", "models/recipes")
    kinds = {".py", ".c", ".h", ".ino", ".sh", ".toml"}
    code = "\n".join(p.read_text() for folder in folders for p in (CHECKOUT / folder).rglob("*") if p.suffix in kinds)
    pages = set(re.findall(r"docs/[\w/-]+\.md", code))
    assert pages and [page for page in pages if not (CHECKOUT / page).exists()] == []


def test_every_command_is_listed():
    listed = re.findall(r"`(\w+)`", (DOCS / "start/tracking.md").read_text().partition("## The commands")[2])
    assert set(listed) >= {*DEVICE_COMMANDS, *WORKSTATION_COMMANDS}


@pytest.mark.parametrize("name", LISTED)
def test_the_python_page_describes_the_code(name):
    thing, (parameters, text) = named(name), LISTED[name]
    if parameters:
        shown, real = parameters_of(eval(f"lambda {parameters[1:-1]}: None")), parameters_of(thing)
        if name.startswith("pupiledge"):  # a module's function may take more, for the command's own use
            assert all(default is not inspect.Parameter.empty for *_, default in real[len(shown) :])
            real = real[: len(shown)]
        assert shown == real
    assert set(getattr(thing, "_fields", ())) <= set(re.findall(r"`(\w+)`", text))


def test_the_python_page_has_all_that_the_package_offers_and_the_manual_imports():
    assert {name.split(".")[0] for name in LISTED} >= set(pupiledge.__all__)
    imports = re.findall(r"(?m)^from (pupiledge[._][\w.]+) import (.*)", "\n".join(page.read_text() for page in PAGES))
    assert imports and {f"{module}.{name}" for module, names in imports for name in names.split(", ")} <= set(LISTED)


def test_the_python_pages_examples_run(capsys):
    for example in re.findall(r"(?s)```python\n(.*?)```", PYTHON):
        exec(example, {})
    printed = capsys.readouterr().out
    assert (len(printed.splitlines()), printed.count("Record(")) == (9, 3) and "face=False" not in printed
