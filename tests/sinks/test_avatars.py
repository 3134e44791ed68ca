"""VRChat's eyes and opentrack's head: geometry, timing, and signs from a rendered head to the wire."""

import struct
import subprocess
from argparse import Namespace
from dataclasses import replace

import numpy as np
import pytest
from pythonosc.osc_message import OscMessage

from pupiledge.app.commands import listen
from pupiledge.errors import UsageError
from pupiledge.records.mirroring import mirrored
from pupiledge.records.record import Record
from pupiledge.records.sample import NO_FACE, Gaze, Head, Sample
from pupiledge.sinks import parse_destination
from pupiledge_export.rendering.geometry import direction, facing_camera, from_metres, rotation
from support import CHECKOUT, guides, wire
from support.heads import PEOPLE, looking
from support.running import PUPILEDGE, pupiledge, until, write_video

LIDS, GAZE = "/tracking/eye/EyesClosedAmount", "/tracking/eye/CenterPitchYaw"
AHEAD = Head(0, 0, 0, 320, 240, 0, 0, 0.6)
SHUT = wire.LEFT._replace(valid=False, state="shut", openness=0.1)
HIDDEN = wire.LEFT._replace(valid=False, state="hidden", openness=0.0)


def face(gaze=(0, 0), head=AHEAD, left=wire.LEFT, right=wire.LEFT, id=1):
    return Sample(True, left, right, id=id, gaze=Gaze(*gaze, left.valid or right.valid), head=head)


def sent(scheme, samples):
    """The datagrams of each sample of a stream at 8 fps, whose times are exact."""
    encode = parse_destination(f"{scheme}://host").encoder()
    return [encode(Record(seq, seq / 8, sample)) for seq, sample in enumerate(samples)]


def eyes(*samples):
    return [{m.address: m.params for m in map(OscMessage, frame)} for frame in sent("vrchat", samples)]


def poses(*samples):
    return [struct.unpack("<6d", *frame) if frame else None for frame in sent("opentrack", samples)]


def head_seen(position, axes):
    """What a faultless tracker would report of a head with these axes, by projecting its eyes."""
    place = from_metres(position)
    x, y, z = facing_camera(place).T @ axes[:, 2]
    (x0, y0), (x1, y1) = (eye[:2] / -eye[2] for eye in (place - axes[:, 0], place + axes[:, 0]))
    distance = np.linalg.norm(position)
    turn = np.degrees([np.arctan2(x, z), np.arcsin(-y), np.arctan2(y0 - y1, x1 - x0)])
    lies = np.degrees([np.arctan2(position[0], position[2]), np.arcsin(-position[1] / distance)])
    return Head(*turn, 0, 0, *lies, distance)


def test_any_pose_anywhere_in_the_frame_comes_out_exactly():
    rng = np.random.default_rng(0)
    for _ in range(200):
        (x, y, z), (yaw, pitch, roll) = rng.uniform((-0.2, -0.2, 0.5), (0.2, 0.2, 1)), rng.uniform(-40, 40, 3)
        axes, (to_left, down) = rotation(yaw, pitch, roll), rng.uniform(-20, 20, 2)
        a, b, c = facing_camera(from_metres((x, y, z))).T @ axes @ direction(to_left, down)
        sample = face(np.degrees([np.arctan2(a, c), np.arcsin(-b)]), head_seen((x, y, z), axes))
        assert eyes(sample)[0][GAZE] == pytest.approx([down, -to_left], abs=1e-4)
        assert poses(*[sample] * 4)[-1] == pytest.approx([100 * x, -100 * y, 100 * z, -yaw, -pitch, roll])


def test_with_the_head_on_its_left_shoulder_a_look_at_the_floor_is_a_look_to_the_left():
    assert eyes(face((0, 20), AHEAD._replace(roll=90)))[0][GAZE] == pytest.approx([0, -20], abs=1e-4)


@pytest.mark.parametrize(
    ("left", "right", "closed"),
    [
        (wire.LEFT, wire.LEFT, 0),
        (SHUT, SHUT, 1),
        (SHUT, wire.LEFT, 0),
        (wire.LEFT, SHUT, 0),
        (HIDDEN, wire.LEFT, 0),
        (HIDDEN, SHUT, 1),
        (SHUT, wire.LEFT._replace(openness=0.425), 0.5),
    ],
)
def test_lids(left, right, closed):
    assert eyes(face(left=left, right=right))[0][LIDS] == [closed]


def test_a_blink_keeps_the_eyes_direction():
    before, during = eyes(face((10, 5)), face((-30, 30), AHEAD._replace(yaw=20), SHUT, SHUT))
    assert during == {LIDS: [1], GAZE: before[GAZE]}


@pytest.mark.parametrize("unseen", [NO_FACE, face(left=HIDDEN, right=HIDDEN)], ids=["no face", "covered"])
def test_unseen_eyes_open_then_rest_then_are_left_to_vrchat(unseen):
    frames = eyes(unseen, face((10, 5), left=wire.RIGHT, right=SHUT), *[unseen] * 20)
    assert frames[0] == {} and frames[1][LIDS] > [0]
    assert frames[2:] == [{LIDS: [0], GAZE: frames[1][GAZE]}] * 7 + [{LIDS: [0], GAZE: [0, 0]}] * 8 + [{}] * 5


def test_opentrack_gets_a_settled_head_and_nothing_while_it_is_lost():
    arriving = [face(head=AHEAD._replace(yaw=yaw)) for yaw in (40, 30, 20, 10)]
    stream = poses(NO_FACE, *arriving, *[face()] * 5, NO_FACE, arriving[0], *[face(id=2)] * 4)
    assert [pose and round(pose[3]) for pose in stream] == [None] * 8 + [0, 0, None, -40] + [None] * 3 + [0]


def test_a_head_that_never_rests_is_sent_after_two_seconds():
    stream = poses(*[face(head=AHEAD._replace(yaw=seq % 2 * 10)) for seq in range(20)])
    assert [pose is not None for pose in stream] == [False] * 16 + [True] * 4


@pytest.mark.parametrize("scheme", ["vrchat", "opentrack"])
def test_only_the_user_is_sent_and_never_mirrored(scheme):
    user, other = face((10, 5), Head(20, 10, 15, 100, 100, -20, 10, 0.5)), face((-20, 0), id=2)
    encode, crowd = parse_destination(f"{scheme}://host").encoder(), user._replace(others=(other,))
    frames = [encode(Record(seq, seq / 8, mirrored(crowd, 640), seen=crowd)) for seq in range(5)]
    assert frames == sent(scheme, [user] * 5) and frames[-1]
    assert not any(sent(scheme, [NO_FACE._replace(others=(other,))] * 5))


def test_a_still_needs_no_settling():
    assert parse_destination("opentrack://host").encoder()(Record(0, 0.0, face(), "a.png"))


@pytest.mark.parametrize(("scheme", "port"), [("vrchat", 9000), ("opentrack", 4242)])
def test_addresses(scheme, port):
    assert str(parse_destination(f"{scheme}://pc.local")) == f"{scheme}://pc.local:{port}"
    assert str(parse_destination(f"{scheme.upper()}://[::1]:7")) == f"{scheme}://[::1]:7"
    for wrong, cause in (
        (":pc", r"://HOST\[:PORT\]"),
        ("://pc:0", "the port"),
        ("://pc?format=json", "unknown option"),
    ):
        with pytest.raises(UsageError, match=cause):
            parse_destination(scheme + wrong)


def both_outputs(inbox, *arguments):
    """The log of a run of `track`, and the inboxes of VRChat and opentrack."""
    vrchat, opentrack = inbox(), inbox()
    outs = "--out", f"vrchat://{vrchat.place}", "--out", f"opentrack://{opentrack.place}"
    result = pupiledge("track", *arguments, *outs)
    assert result.returncode == 0, result.stderr
    return result.stderr, vrchat.received, opentrack.received


def test_signs_from_a_rendered_head_to_the_wire(renderer, inbox, tmp_path):
    """The person's right is the picture's left."""
    person, each = PEOPLE[1], 5
    shots = {
        "rest": person,
        "eyes right": looking(person, -20, 0),
        "eyes down": looking(person, 0, 18),
        "shut": replace(person, closure=(1, 1)),
        "head right": replace(person, head=(-20, 0, 0)),
        "head up": replace(person, head=(0, -15, 0)),
        "head to left shoulder": replace(person, head=(0, 0, 15)),
        "moved left, up and away": replace(person, position=(0.1, -0.05, 0.52), head=(10.9, -5.4, 0)),
    }
    frames = [frame for scene in shots.values() for frame in [renderer.render(scene)[0]] * each]
    video = write_video(tmp_path / "head.avi", frames, fps=10)
    runs = [both_outputs(inbox, video, *flag)[1:] for flag in ((), ("--mirror",))]
    until(lambda: all(len(vrchat) == 2 * len(frames) for vrchat, _ in runs) and runs[0] == runs[1])
    (vrchat, opentrack), _ = runs

    def changes(rows):
        """Between each shot's last frame and the first shot's."""
        ends = np.array(rows[::-each][::-1])
        return dict(zip(shots, ends - ends[0], strict=True))

    messages = list(map(OscMessage, vrchat))
    lids, gaze = (changes([m.params for m in messages if m.address == address]) for address in (LIDS, GAZE))
    assert [name for name in shots if lids[name] > 0.3] == ["shut"] and lids["shut"] == 1
    for name, turn in {"eyes right": (0, 20), "eyes down": (18, 0), "head right": (0, -20), "head up": (15, 0)}.items():
        assert gaze[name] == pytest.approx(turn, abs=10), name  # far under what a wrong sign or axis would give
    head = changes([struct.unpack("<6d", packet) for packet in opentrack])
    turns = {"head right": (20, 0, 0), "head up": (0, 15, 0), "head to left shoulder": (0, 0, 15)}
    for name, turn in (turns | {"eyes right": (0, 0, 0), "moved left, up and away": (0, 0, 0)}).items():
        assert head[name][3:] == pytest.approx(turn, abs=6), name
    assert head["moved left, up and away"][:3] == pytest.approx((10, 5, 7), abs=2)


def test_a_version_1_bundle_says_once_what_it_cannot_give(inbox):
    old = CHECKOUT / "tests/released/37460e1/model.npz"
    log, vrchat, opentrack = both_outputs(inbox, "demo", "--frames", 15, "--model", old)
    assert log.count("this bundle gives no gaze") == log.count("this bundle gives no head pose") == 1
    until(lambda: vrchat)
    assert {OscMessage(datagram).address for datagram in vrchat} == {LIDS} and not opentrack


def test_the_guides_commands(inbox):
    """With the demo for a camera, ports of the test's own, and both programs' commands in one."""
    inboxes = {f"{scheme}://127.0.0.1": inbox() for scheme in ("vrchat", "opentrack")}
    own = {shown: shown.replace("127.0.0.1", receiver.place) for shown, receiver in inboxes.items()}

    def joined(command):
        lines = [words[1:] for words in guides.commands("avatars.md") if words[0] == command and words[-1] in own]
        return [command, "demo", *(own.get(word, word) for words in lines for word in words)]

    report = subprocess.run([*PUPILEDGE, *joined("doctor")], capture_output=True, text=True, timeout=60).stdout
    assert all(f"ok      {place}: there is a route" in report for place in own.values()) and "Action Menu" in report
    assert not any(receiver.received for receiver in inboxes.values())
    assert pupiledge(*joined("track"), "--frames", 20).returncode == 0
    until(lambda: all(receiver.received for receiver in inboxes.values()))
    for place in own.values():
        with pytest.raises(UsageError, match="is not records"):
            listen.run(Namespace(place=place, frames=1, seconds=1))


def test_the_guides_other_commands(track):
    aim, *_, hear, send = guides.commands("avatars.md")
    assert track(*aim[1:], "demo", "--preview-address", "127.0.0.1:0").logged("http://127.0.0.1:")
    assert hear[1] == str(parse_destination(send[3]).port)
    with wire.udp_receiver() as free:
        place = wire.url(free)
    command = [*PUPILEDGE, hear[0], place, *hear[2:], "--seconds", "30"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as listener:
        assert b"listening on" in listener.stderr.readline()
        track(*send[1:3], place, *send[4:])
        assert len(wire.read_json(listener.stdout.read())) == 5
    (install,) = guides.commands("avatars.md", "firmware_scripts/install.sh")
    assert [parse_destination(text).port for text in install[1::2]] == [9000, 4242]
