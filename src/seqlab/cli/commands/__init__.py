"""One thin file for each command or family of commands. `seqlab.NAME` imports the library on first use."""
