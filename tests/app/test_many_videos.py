import contextlib
import json
import os
import pty
import re
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from pupiledge.app import cli
from pupiledge.app.batch import Result, command, plan_videos, running, track_video
from pupiledge.app.batch.reporting import Progress, table
from pupiledge.errors import UsageError
from pupiledge.model.bundle import bundle_path
from pupiledge.sources.demo import DemoScene
from support import CHECKOUT, guides
from support.running import PATIENCE_S, PUPILEDGE, environment, until
from support.videos import decode, encode, textures

OUT = "results/{name}.csv"
A, B = "videos/a.mp4", "videos/b.mp4"


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder, scene = tmp_path_factory.mktemp("videos"), DemoScene((320, 240))
    for name, count in (("a", 8), ("b", 12)):
        encode(folder / f"{name}.mp4", [scene.frame(count + k / 30) for k in range(count)])
    # Joined end to end, so that it lasts far longer than any test.
    (folder / "long.ts").write_bytes(encode(folder / "long.ts", [scene.frame(0)] * 15).read_bytes() * 1000)
    return folder


@pytest.fixture(autouse=True)
def folder(originals, tmp_path, monkeypatch):
    shutil.copytree(originals, tmp_path / "videos", ignore=shutil.ignore_patterns("*.ts"))
    monkeypatch.chdir(tmp_path)
    before = signal.getsignal(signal.SIGTERM)
    yield
    signal.signal(signal.SIGTERM, before)


@pytest.fixture
def start():
    started = []

    def begin(*arguments, stderr=subprocess.PIPE):
        pipes = {"stdout": subprocess.PIPE, "stderr": stderr, "text": True}
        command = [*PUPILEDGE, *map(str, arguments)]
        started.append(subprocess.Popen(command, env=environment(), start_new_session=True, **pipes))
        return started[-1]

    yield begin
    for process in started:
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.communicate()


def ended(process):
    """The exit status, each video's result, and the log. The pipes close only when every worker has gone."""
    printed, log = process.communicate(timeout=PATIENCE_S)
    assert "Traceback" not in (log or ""), log
    return process.returncode, {Path(row.split()[0]).name: row.split()[1] for row in printed.splitlines()[1:-1]}, log


def one(video=A, **options):
    (job,) = plan_videos([video], **{"out": OUT} | options)
    return track_video(job)


def alone(video, suffix=".csv", *options):
    cli.main(["track", str(video), "--out", f"alone{suffix}", "--overwrite", *options])
    return Path(f"alone{suffix}").read_bytes()


def parts():
    return list(Path("results").glob(".*.part*"))


def workers(process):
    return [child for child in psutil.Process(process.pid).children() if "spawn_main" in str(child.cmdline())]


def test_the_guides_first_command_goes_past_a_bad_file_and_dask_does_the_same(start):
    Path("videos/0.mp4").write_text("no video")
    status, results, log = ended(start(*guides.commands("many-videos.md")[0]))
    assert (status, results) == (1, {"0.mp4": "failed", "a.mp4": "done", "b.mp4": "done"})
    assert "videos/0.mp4: not a video" in log and "3 of 3 videos" in log and "\r" not in log
    assert [Path(f"results/{name}.csv").read_bytes() for name in "ab"] == [alone(A), alone(B)]
    assert not Path("results/0.csv").exists() and not parts()

    os.remove("results/b.csv")
    Path("job.py").write_text(
        re.search(r"(?s)```python\n(.*?)```", (CHECKOUT / "docs/guides/many-videos.md").read_text())[1]
    )
    done = subprocess.run([sys.executable, "job.py"], capture_output=True, text=True, timeout=3 * PATIENCE_S)
    assert [line.split()[1] for line in done.stdout.splitlines()] == ["failed", "skipped", "done"], done.stderr
    assert Path("results/b.csv").read_bytes() == alone(B)


def test_the_guides_command_for_equal_names_and_several_results(start):
    for person, video in (("anna", A), ("ben", B)):
        os.makedirs(f"study/{person}")
        shutil.copy(video, f"study/{person}/left.mp4")
    assert ended(start(*guides.commands("many-videos.md")[1]))[0] == 0
    for person, video, frames in (("anna", A, 8), ("ben", B, 12)):
        for suffix in (".csv", ".jsonl"):
            assert Path(f"results/{person}/left{suffix}").read_bytes() == alone(video, suffix)
        assert len(decode(f"drawn/{person}-left.mp4")) == frames


def test_options_reach_each_video_and_threads_keep_their_messages_apart():
    Path("bad.mp4").touch()
    with ThreadPoolExecutor(3) as threads:
        results = list(threads.map(track_video, plan_videos([A, "bad.mp4", B, f"./{A}"], out=Path(OUT), mirror=True)))
    counts = [(each.status, each.frames, each.frames_with_face, len(each.messages)) for each in results]
    assert counts == [("done", 8, 8, 0), ("failed", 0, 0, 1), ("done", 12, 12, 0)]
    assert Path("results/b.csv").read_bytes() == alone(B, ".csv", "--mirror") != alone(B)


def test_a_bundle_that_is_replaced_between_two_jobs_is_read_again():
    for bundle in (bundle_path(), next((CHECKOUT / "tests/released").rglob("*.npz"))):
        shutil.copy(bundle, "model.npz")
        assert track_video(plan_videos(A, out=OUT, model="model.npz", overwrite=True)[0]).status == "done"
        assert Path("results/a.csv").read_bytes() == alone(A, ".csv", "--model", "model.npz", "--overwrite")


def test_finished_results_are_left_alone_even_when_copied_or_joined_by_another(monkeypatch):
    assert one().status == "done"
    shutil.copytree("videos", "copy/videos")
    shutil.copytree("results", "copy/results")
    monkeypatch.chdir("copy")
    before = os.stat("results/a.csv").st_ino
    assert (one(backend="numpy").status, one().frames) == ("skipped", 8)
    assert one(out=[OUT, "results/{name}.jsonl"]).status == "done"
    assert os.stat("results/a.csv").st_ino == before and Path("results/a.jsonl").exists()


def change_a_byte_unseen(path):
    before, content = os.stat(path), Path(path).read_bytes()
    Path(path).write_bytes(content.replace(b"x264 - core", b"x264 + core"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    ("change", "options", "reason"),
    [
        (lambda: shutil.copy(B, A), {}, "the video has changed"),
        (lambda: change_a_byte_unseen(A), {}, "the video has changed"),
        (lambda: None, {"frames": 3, "smoothing": False}, "other settings (frames, smoothing)"),
        (lambda: None, {"use_eye": "left"}, "other settings (use_eye)"),
        (lambda: None, {"model": next((CHECKOUT / "tests/released").rglob("*.npz"))}, "other settings (model)"),
        (lambda: os.truncate("results/a.csv", 500), {}, "changed or damaged"),
        (lambda: os.remove("results/.a.csv.receipt"), {}, "no receipt"),
        (lambda: os.truncate("results/.a.csv.receipt", 50), {}, "no receipt"),
    ],
)
def test_a_stale_spoilt_or_foreign_file_is_neither_skipped_nor_lost(change, options, reason):
    one()
    change()
    before, result = Path("results/a.csv").read_bytes(), one(**options)
    assert result.status == "failed" and reason in result.messages[0]
    assert Path("results/a.csv").read_bytes() == before
    assert [one(**options, overwrite=True).status, one(**options).status] == ["done", "skipped"]


def test_a_damaged_video_keeps_its_records_and_is_tried_again():
    whole = encode(Path("cut.mkv"), textures(30)).read_bytes()
    os.truncate("cut.mkv", len(whole) * 2 // 3)
    for _ in range(2):
        result = one("cut.mkv")
        assert result.status == "damaged" and "cut.mkv is cut short" in result.messages[-1]
    assert Path("results/cut.csv").read_bytes() == alone("cut.mkv")
    Path("cut.mkv").write_bytes(whole)
    assert (one("cut.mkv").status, one("cut.mkv").frames) == ("done", 30)


@pytest.mark.parametrize(
    ("meanwhile", "reason", "left"),
    [
        (lambda: os.utime(A, (1, 1)), "changed while it was being read", []),
        (lambda: Path("results/a.csv").write_text("mine"), "no receipt", ["mine"]),
        (lambda: [os.remove(part) for part in parts()], "could not be written whole", []),
    ],
)
def test_what_happens_during_a_job_is_noticed(monkeypatch, meanwhile, reason, left):
    monkeypatch.setattr(running, "PROGRESS_EVERY_S", 0)
    result = track_video(plan_videos(A, out=OUT)[0], lambda share: share == 0.5 and meanwhile())
    assert result.status == "failed" and reason in result.messages[-1]
    assert [file.read_text() for file in Path("results").iterdir()] == left


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (f"{A} {B}", "need a file each"),
        (f"{A} {B} --out all.csv", "same file for every video"),
        (f"{A} {B} --out {OUT} --annotate all.mp4", "same file for every video"),
        (f"{A} {B} --out {OUT} --out -", "cannot keep videos apart"),
        (f"{A} --out {OUT} --out udp://127.0.0.1:9", "cannot keep videos apart"),
        (f"{A} --out {OUT}?split=1MB", "split and keep"),
        (f"{A} --out {{time}}{{name}}.csv", "could not be found again"),
        (f"{A} --out {OUT} --preview", "--preview is for one source"),
        (f"{A} --out {OUT} --save-frames frames", "--save-frames is for one source"),
        (f"{A} --annotate {{name}}.gif", "must end in"),
        (f"{A} --annotate videos/{{name}}.mp4 --overwrite", "also a result"),
        (f"{A} usb:0 --out {OUT}", "source 2 (usb) is not a video file"),
        (f"--out {OUT}", "no video file is given"),
        (f"{A} other/A.avi --out {OUT}", "use both {folder} and {name}"),
        (f"{A} videos/a.avi --out {OUT}", "rename one"),
        ("1.png 2.png --fps 30", "put the pattern in quotes"),
        (f"{A} *.mov --out {OUT}", "no file matches"),
        (f"{A} --out {OUT} --jobs 0", "from 1 up"),
        (f"{A} --out {OUT} --calibration none.json", "none.json"),
        (f"{A} --out {B}/{{name}}.csv", "cannot make the folder"),
    ],
)
def test_what_makes_no_sense_is_refused_at_once(arguments, reason, caplog):
    assert cli.main(["track", *arguments.split()]) == 2
    assert reason in caplog.text and os.listdir() == ["videos"]


@pytest.mark.parametrize(
    ("arguments", "videos"),
    [
        (["study [1]/*.mp4"], ["2.mp4", "10.mp4"]),
        (["study [1]/**"], ["2.mp4", "10.mp4", "cover.png", "more/3.mp4"]),
        (["--config", "c.toml"], ["more/3.mp4"]),
    ],
)
def test_wildcards_are_expanded_in_a_folder_of_any_name(monkeypatch, arguments, videos):
    Path("study [1]/more").mkdir(parents=True)
    for name in ("10.mp4", "2.mp4", "cover.png", "more/3.mp4"):
        Path("study [1]", name).touch()
    Path("c.toml").write_text('source = "study [1]/*/*.mp4"')
    named = []
    monkeypatch.setattr(command, "track_many", lambda sources, *_: named.extend(sources))
    cli.main(["track", *arguments, "--out", OUT])
    assert named == [f"study [1]/{video}" for video in videos]


def test_a_folder_is_named_as_one():
    assert "a folder; name the videos" in track_video(*plan_videos("videos", out=OUT)).messages[0]


def test_a_misspelt_option_is_refused():
    with pytest.raises(UsageError, match="no option 'rotation'"):
        one(rotation=90)


def test_one_video_without_a_name_field_is_tracked_as_ever_and_loads_none_of_this():
    code = "import sys; from pupiledge.app.cli import main; main(); print(*sys.modules, file=sys.stderr)"
    command = [sys.executable, "-c", code, "track", "videos/a.*"]
    done = subprocess.run(command, capture_output=True, text=True, env=environment(), timeout=PATIENCE_S)
    assert [json.loads(line)["seq"] for line in done.stdout.splitlines()] == list(range(8))
    assert not {"multiprocessing", "pupiledge.app.batch"} & set(done.stderr.split())


@pytest.mark.parametrize("while_importing", [True, False])
def test_ctrl_c_stops_every_worker_and_leaves_nothing(start, originals, while_importing):
    os.symlink(originals / "long.ts", "other.ts")
    process = start("track", originals / "long.ts", "other.ts", "--out", OUT, "--jobs", 2)
    until(lambda: len(workers(process) if while_importing else parts()) == 2)
    os.killpg(process.pid, signal.SIGINT)
    assert ended(process)[:2] == (0, {"long.ts": "stopped", "other.ts": "stopped"})
    assert os.listdir("results") == []


def test_workers_leave_when_the_command_is_killed_and_a_terminal_sees_one_line(start, originals):
    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as reader, contextlib.closing(open(terminal)):
        process, seen = start("track", originals / "long.ts", "--out", OUT, stderr=terminal), bytearray()
        os.set_blocking(screen, False)
        until(lambda: seen.extend(reader.read(1000) or b"") or (parts() and seen.count(b"\r0 of 1 videos") > 1))
        process.kill()
        ended(process)
    assert b"\n" not in seen and os.listdir("results") == []


def test_a_worker_that_dies_costs_only_its_video(start, originals):
    process = start("track", A, originals / "long.ts", "--out", OUT, "--jobs", 1)
    until(parts)
    (worker,) = workers(process)
    worker.kill()
    status, results, log = ended(process)
    assert (status, results) == (1, {"a.mp4": "done", "long.ts": "failed"}) and "died (Killed)" in log
    assert sorted(os.listdir("results")) == [".a.csv.receipt", "a.csv"]


def test_the_time_left_follows_the_work_and_not_what_was_skipped(caplog):
    for name, size in (("a", 9000), ("b", 300), ("c", 100)):
        Path(f"{name}.mp4").write_bytes(bytes(size))
    (a, b, _), now = (jobs := plan_videos(["a.mp4", "b.mp4", "c.mp4"], out=OUT)), 0
    progress = Progress(jobs, lambda: now)
    progress.note(a, Result(a.video, "skipped"))
    progress.note(b, 1 / 3)
    with caplog.at_level("INFO", "pupiledge"):
        for now in (10, 40, 50):  # noqa: B007
            progress.show()
    assert caplog.messages == ["1 of 3 videos, 25%, 0:02:00 left"]


def test_a_name_cannot_break_the_table():
    lines = table([Result("a\n\x1b.mp4", "done", 4, 3, 1.0)], 61).splitlines()
    assert [line.split() for line in lines[1:-1]] == [[r"a\n\x1b.mp4", "done", "4", "75%", "1.0"]]
    assert lines[-1] == "1 done, in 0:01:01"


def test_the_free_model_is_known_by_its_name():
    jobs = plan_videos([A, B], out=OUT, model="free")
    assert [track_video(job).status for job in jobs] == ["done", "done"]
