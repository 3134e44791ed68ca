"""The installer, run for real on a Debian system in a folder."""

from support.guest import CLONE, CONFIG, INSTALL

PYTHON, PIP = "/opt/pupiledge/bin/python", "/opt/pupiledge/bin/pip"


def home_of(root, module):
    return root.shell(f"{PYTHON} -c 'import {module}; print({module}.__file__)'")


def test_the_libraries_are_apts_and_the_extension_is_built(installed):
    for module in ("numpy", "cv2", "av", "PIL", "evdev"):
        assert home_of(installed, module).startswith("/usr/lib/python3/")
    assert home_of(installed, "pupiledge._native").startswith("/opt/pupiledge/")


def test_the_clone_is_left_as_it_was(installed, source_files):
    clone = installed.path(CLONE)
    assert {str(path.relative_to(clone)) for path in clone.rglob("*") if path.is_file()} == set(source_files)


def test_installing_again_keeps_what_the_user_added_and_brings_what_the_configuration_needs(installed):
    config, left_over = installed.path(CONFIG), home_of(installed, "pupiledge").replace("__init__", "old_module")
    before = config.read_text()
    edited = before + 'backend = "onnx"  # my own edit\n'
    config.write_text(edited)
    installed.shell(f"{PIP} install --ignore-installed numpy setuptools")
    assert home_of(installed, "numpy").startswith("/opt/pupiledge/")
    installed.shell(f"touch {left_over}; echo {left_over},, >> $(echo /opt/pupiledge/lib/*/*/pupiledge-*/RECORD)")
    try:
        installed.shell(INSTALL)
        assert config.read_text() == edited
    finally:
        config.write_text(before)
    assert not installed.path(left_over).exists()
    assert home_of(installed, "numpy").startswith("/usr/lib/python3/")
    assert home_of(installed, "setuptools").startswith("/opt/pupiledge/")

    installed.shell(INSTALL)  # now that the configuration no longer asks for onnxruntime
    assert '"face":true' in installed.shell("pupiledge track demo --backend onnx --frames 1").replace(" ", "")
