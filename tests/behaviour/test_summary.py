"""The sums' odd cases, on blocks of a few records. tests/app/test_summary.py has whole recordings."""

from math import nan

import numpy as np
import pytest

from pupiledge.behaviour.summary import adding
from pupiledge.behaviour.summary.adding import Summary
from pupiledge.behaviour.summary.figures import overall, rows
from pupiledge.behaviour.summary.measuring import COUNTS, GAZE, READ_FIELDS, SCREEN
from pupiledge.records.block import EVENT, Block
from pupiledge.records.sample import EVENT_KINDS

COUNTED = dict.fromkeys(COUNTS, 0)
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def block(events=(), stills=False, **columns):
    """An event is its row, its kind and its duration. A column that is not given is absent."""
    values = np.array(np.broadcast_arrays(*(columns.get(field.column, [nan]) for field in READ_FIELDS)), float)
    told = np.array([(row, EVENT_KINDS.index(kind), 0, seconds) for row, kind, seconds in events], EVENT)
    return Block(READ_FIELDS, values, told, stills)


def summed(*files, size=1000):
    summary = Summary()
    for whole in files:
        summary.add("file", (whole.between(at, at + size) for at in range(0, len(whole), size)))
    return summary


def figures(*names, **columns):
    found = overall(summed(block(**columns)))
    return [found[name] for name in names]


def people(summary, *names):
    return [[row[name] for name in ("run", "id", *names)] for row in rows(summary) if row["scope"] == "person"]


@pytest.mark.parametrize("size", [1, 1000])
@pytest.mark.parametrize(
    ("seq", "t", "kept_runs_lost"),
    [
        ([5, 6, 9], [1, 1.1, 1.4], (3, 1, 2)),
        ([5, 7, 6, 8], [1, 1.2, 1.1, 1.3], (3, 1, 1)),
        ([5, 9, 6, 7, 8, 10], [1, 1.4, 1.1, 1.2, 1.3, 1.5], (3, 1, 3)),
        ([5, 9, 7, 6, 10], [1, 1.4, 1.2, 1.1, 1.5], (3, 1, 3)),
        ([5, 7, 6, 8], nan, (3, 1, 1)),
        (nan, [0, 0.1], (2, 1, 0)),
        ([0, 0, 1], [0, 0, 0.1], (2, 1, 0)),
        ([65_534, 65_535, 1], nan, (3, 1, 1)),
        ([30_000, 0, 1], nan, (3, 2, 0)),
        ([65_540, 10, 11], nan, (3, 2, 0)),
        ([5, 6, 0, 1], [1, 1.1, 0, 0.1], (4, 2, 0)),
        ([500, 400], [1.1, 1], (2, 2, 0)),
        ([9, 8], [10, 1], (2, 2, 0)),
        ([9, 8], [1, 10], (2, 2, 0)),
        ([8, 9], [1.1, 1], (2, 2, 0)),
    ],
    ids=str,
)
def test_late_lost_and_restarted_records_wherever_a_block_ends(seq, t, kept_runs_lost, size):
    total = summed(block(seq=seq, t=t), size=size).all
    assert (total["records"], total["runs"], total["lost"]) == kept_runs_lost


@pytest.mark.parametrize(("seq", "t", "runs"), [(7, 1.2, 1), (9, 1.2, 2), (7, 0.5, 2), (6, 1.1, 2)])
def test_a_run_goes_on_into_the_next_file_only_with_the_next_record(seq, t, runs):
    total = summed(block(seq=[5, 6], t=[1, 1.1]), block(seq=[seq, seq + 2, seq + 1], t=[t, t + 0.2, t + 0.1])).all
    assert (total["records"], total["runs"]) == (4, runs)


def test_a_record_with_no_user_field_is_a_further_face_only_if_it_has_an_id_and_its_frames_time():
    assert summed(block(seq=[0, 1, 2], t=[0, 0, 0.1], id=[1, 2, 1])).further == 1
    assert summed(block(seq=[0, 1], t=0, id=[1, 2], user=1)).further == 0
    assert summed(block(seq=[0, 1], t=0)).further == 0
    assert summed(block(seq=[0, 1], t=0, id=1, stills=True)).further == 0
    assert summed(block(seq=[3], t=0, id=1), block(seq=[0], t=0, id=1)).further == 0


def test_what_the_records_lack_is_unknown():
    timed = ("recorded_s", "gaps", "gap_s", "first_t", "first_time", "tracked_s", "tracked_percent")
    assert figures(*timed, "events_from_counts", seq=[0, 1], face=1) == [None] * 8
    assert figures("records_lost", "tracked_s", "tracked_percent", "records_with_face", t=[0, 0.5]) == [None] * 4
    assert figures(*timed[:4], "gaze_yaw_sd", seq=[0], t=7, gaze_yaw=1, gaze_pitch=1) == [None, 0, 0, 7, None]
    assert figures("first_time", seq=[0], time=1e15) == [None]


def test_times_are_known_if_any_file_has_them():
    assert overall(summed(block(seq=[0], stills=True), block(seq=[0, 1, 2], t=[0, 0.5, 9])))["gaps"] == 1


def test_stills_have_no_time_run_period_or_person():
    summary = summed(block(seq=[0, 1], t=[0, 0.5], id=1, stills=True))
    assert (summary.stills, summary.all["seconds"], summary.all["runs"]) == (2, 0, 0)
    assert [row["scope"] for row in rows(summary)] == ["all", "recording"] and overall(summary)["first_t"] is None


def test_a_slow_cameras_steps_are_no_gaps_but_a_few_records_cannot_show_that():
    assert figures("gaps", "recorded_s", seq=range(12), t=[*range(0, 22, 2), 40]) == [1, 20]
    assert figures("gaps", seq=range(3), t=[0, 60, 120]) == [2]
    assert figures("gaps", seq=range(12), t=[*np.arange(11) / 30, 1]) == [0]


def test_a_steady_gaze_has_no_spread_however_its_sums_are_rounded():
    assert figures("gaze_yaw_sd", seq=range(3), gaze_yaw=0.1, gaze_pitch=0.7) == [pytest.approx(0, abs=1e-7)]


def test_events_with_no_counts_are_counted_and_an_endless_one_has_no_median():
    assert figures("blink_count", "blink_median_s", seq=[0], events=[(0, "blink", 0.2)]) == [1, 0.2]
    assert figures("fixation_median_s", "blink_median_s", seq=[0], events=[(0, "fixation", 99)]) == [None, None]


def test_events_that_are_told_as_a_time_is_reached_have_no_mean_length():
    assert "dwell_mean_s" not in overall(summed(block(seq=[0], events=[(0, "dwell", 1)])))


def test_one_eye_is_enough_to_watch_for_blinks():
    for right, left in ((0, 2), (2, 0)):
        assert figures("blink_count", seq=[0], face=1, right_state=right, left_state=left, **COUNTED) == [0]


def test_a_rate_takes_no_event_from_a_gap_or_from_records_without_counts():
    counted = block(seq=range(3), t=[0, 1, 30], face=1, **COUNTED | {"counts_blink": [0, 1, 5]})
    uncounted = block(seq=range(2), t=[0, 1], face=1, events=[(1, "blink", 0.2)])
    assert overall(summed(counted, uncounted))["blink_per_min"] == 60


def test_a_heat_map_holds_only_the_users_points_on_the_screen():
    columns = {"screen_x": [-0.1, 0, 1, 1.1, 0.5], "screen_y": 0.5, "gaze_yaw": 0, "gaze_pitch": 0}
    heat = summed(block(seq=range(5), user=[1, 1, 1, 1, 0], **columns)).heat
    assert (heat[SCREEN][9, 0], heat[SCREEN][9, -1], heat[SCREEN].sum(), heat[GAZE].sum()) == (1, 1, 2, 4)


def test_each_face_rises_from_its_own_counts():
    counts = COUNTED | {"counts_blink": [0, 7, 1, 7]}
    summary = summed(block(seq=range(4), t=[0, 0, 1, 1], id=[1, 2] * 2, user=[1, 0] * 2, face=1, **counts))
    assert people(summary, "blink_count") == [[1, 1, 1], [1, 2, 0]] and overall(summary)["records"] == 2


def test_an_event_with_no_face_belongs_to_the_person_just_lost_and_to_nobody_in_an_earlier_run():
    first = block(seq=range(3), id=[1, 1, nan], face=[1, 1, 0], events=[(1, "fixation", 1), (2, "fixation", 1)])
    ending, second = block(seq=[0], id=1, face=1), block(seq=[0, 1], id=[nan, 1], face=[0, 1], events=[(0, "dwell", 1)])
    assert people(summed(first), "fixation_count") == [[1, 1, 2]]
    assert people(summed(ending, second), "dwell_count") == [[1, 1, None], [2, 1, None]]


def test_people_who_are_listed_go_on_counting_once_the_list_is_full(monkeypatch):
    monkeypatch.setattr(adding, "MOST_PEOPLE", 1)
    summary = summed(block(seq=range(4), id=[1, 1, 2, nan], face=[1, 1, 1, 0]), size=1)
    assert people(summary, "records") == [[1, 1, 2]] and summary.more_people


def test_a_long_recording_has_longer_periods_that_lose_nothing():
    summary = summed(block(seq=range(1000), t=np.arange(1000) / 10), size=100)
    assert summary.period_ms == 500 and sum(sums["records"] for sums in summary.periods.values()) == 1000
    assert summary.all.t == 0
