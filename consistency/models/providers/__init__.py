"""Models behind a server, a function or a file."""
