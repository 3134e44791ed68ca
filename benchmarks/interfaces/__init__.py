"""Every interface that users call, timed beside its floor. docs/speed.md has the method."""
