"""A small study of rendered people, in which it is known where each of them looked."""
