"""Where there is a compiler, C that does not compile must stop the install, not leave it on NumPy."""

import subprocess
import sys
import tarfile


def test_a_syntax_error_in_the_c_fails_the_install(tmp_path, dist, tool):
    with tarfile.open(dist["archive"]) as archive:
        archive.extractall(tmp_path / "source")
    (source,) = (tmp_path / "source").iterdir()
    (source / "edge/native/binding.c").write_text("this is not C\n")
    command = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", tmp_path / "site", source]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode and "this is not C" in done.stderr
