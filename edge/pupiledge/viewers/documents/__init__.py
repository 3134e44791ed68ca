"""Pages that are one file and run no script: what they share, and the summary's own."""
