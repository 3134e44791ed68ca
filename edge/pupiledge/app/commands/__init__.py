"""One module per subcommand of the device half."""
