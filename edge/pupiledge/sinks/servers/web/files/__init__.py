"""What the server gives a browser. It is a package so that it is installed."""
