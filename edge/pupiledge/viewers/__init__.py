"""What is shown each tracked frame: the web page, the annotated video and the saved frames."""
