"""One module per subcommand of the workstation half."""
