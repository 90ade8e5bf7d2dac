"""One thin file a command. They use the library through `seqlab.NAME`, which imports it on first use."""
