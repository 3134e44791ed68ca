import os
import signal
import socket
import subprocess
import sys
import threading

import pytest

from pupiledge import PupiledgeError
from support import CHECKOUT
from support.running import PATIENCE_S, PUPILEDGE, environment
from support.videos import encode, read_all, textures


@pytest.fixture
def pipe_in(monkeypatch):
    def pipe_in(content):
        reading, writing = os.pipe()
        threading.Thread(target=_write, args=(writing, content), daemon=True).start()
        monkeypatch.setattr(sys, "stdin", os.fdopen(reading))
        return reading

    return pipe_in


def _write(descriptor, content):
    subprocess.run(["cat"], input=content, stdout=descriptor, timeout=PATIENCE_S)
    os.close(descriptor)


@pytest.mark.parametrize(
    ("name", "codec", "fps"),
    [("a.mkv", "libx264", None), ("a.ts", "libx264", None), ("a.h264", "libx264", 25), ("a.mjpeg", "mjpeg", 25)],
)
@pytest.mark.parametrize("text", ["-", "/dev/fd/{}"])
def test_a_pipe_gives_what_the_file_does(tmp_path, source, pipe_in, name, codec, fps, text):
    path = encode(tmp_path / name, textures(12), codec)
    piped = source(text.format(pipe_in(path.read_bytes())), fps=fps)
    frames, expected = read_all(piped), read_all(source(str(path), fps=fps))
    assert [(f.t, f.grey.tobytes()) for f in frames] == [(f.t, f.grey.tobytes()) for f in expected]
    assert len(frames) == 12 and not piped.failed


def test_an_mp4_with_its_index_last_needs_a_file(tmp_path, source, pipe_in, monkeypatch):
    path = encode(tmp_path / "a.mp4", textures(30, (480, 640)))
    pipe_in(path.read_bytes())
    with pytest.raises(PupiledgeError, match=r"standard input: .* cannot be piped"):
        source("-")
    with path.open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert len(read_all(source("-"))) == 30


def test_a_piped_playlist_fetches_nothing(debian_python):
    """With Debian 12's PyAV, because a newer FFmpeg does not take a nameless stream for a playlist."""
    script = "from pupiledge.sources.video import VideoSource; VideoSource('-')"
    with socket.create_server(("127.0.0.1", 0)) as server:
        playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nhttp://127.0.0.1:{server.getsockname()[1]}/a.ts\n"
        result = subprocess.run(
            [debian_python, "-c", script],
            input=playlist + "#EXT-X-ENDLIST\n",
            env=environment(PYTHONPATH=CHECKOUT / "edge"),
            capture_output=True,
            text=True,
            timeout=PATIENCE_S,
        )
        assert "not a video" in result.stderr
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_signal_ends_a_run_whose_writer_is_silent(tmp_path):
    content = encode(tmp_path / "a.mkv", textures(60), "ffv1", cluster_size_limit="1").read_bytes()
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*PUPILEDGE, "track", "-"], env=environment(), **pipes) as run:
        deadline = threading.Timer(PATIENCE_S, run.kill)
        deadline.start()
        run.stdin.write(content[:-4000])
        run.stdin.flush()
        assert all(run.stdout.readline() for _ in range(57))  # records do not wait for the end
        run.send_signal(signal.SIGTERM)
        status, log = run.wait(), run.stderr.read().decode()
        deadline.cancel()
    assert status == 0 and log.startswith("stopped after") and log.count("\n") == 1, log
