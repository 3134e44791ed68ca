from pupiledge.system.retrying import keep_trying


class Pauses(list):
    """Stands in for the event, and notes each wait instead of making it."""

    def __init__(self, count):
        self._count = count

    def is_set(self):
        return len(self) == self._count

    wait = list.append


def pauses(outcomes, **options):
    noted = Pauses(len(outcomes))
    keep_trying(iter(outcomes).__next__, noted, longest_pause=2, **options)
    return noted


def test_pauses_double_up_to_the_limit_and_start_afresh_after_a_success():
    assert pauses([False] * 5 + [True, False]) == [0.25, 0.5, 1, 2, 2, 0.25, 0.5]


def test_a_success_can_earn_a_rest():
    assert pauses([False, False, True, False], rest=30) == [0.25, 0.5, 30, 0.25]
