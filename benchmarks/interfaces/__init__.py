"""Every interface that users call, timed beside its floor. docs/results.md has the method."""
