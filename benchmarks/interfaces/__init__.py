"""Every interface that users call, timed beside its floor. docs/internals/speed.md has the method."""
