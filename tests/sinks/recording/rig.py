"""A live recording that a test can step through."""

from pupiledge.sinks import Outputs
from sinks.clock import Clock
from support import wire


class Rig(Outputs):
    def __init__(self, destination, live=True, **options):
        self.clock, self.sent = Clock(), 0
        super().__init__([str(destination)], fps=30, live=live, clock=self.clock, **options)

    def record(self, count):
        """Returns once the writer has dealt with them."""
        for _ in range(count):
            self.send(wire.record(self.sent))
            self.sent += 1
        wire.wait_for(lambda: not self.awaits_disk, "the writer")


def seqs(*paths):
    """Each file must be valid by itself."""
    read = {False: wire.read_json, True: wire.read_csv}
    return [record["seq"] for path in paths for record in read[".csv" in path.name](path.read_bytes())]
