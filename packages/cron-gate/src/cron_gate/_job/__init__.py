"""Start, watch and stop a process tree. A tick that skips loads only `lock`."""
