"""Jobs over a whole archive: read, worked on and written at once, in order, in flat memory, and able to resume."""
