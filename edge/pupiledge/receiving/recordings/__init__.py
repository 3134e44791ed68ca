"""Reading recordings back, a block of records at a time, so that memory does not grow with the file."""
