"""The `pupiledge` command: settings, the session of `track`, and a module for each subcommand."""
