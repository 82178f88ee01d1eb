"""Start, watch and stop a process tree.

`process` runs a job or a source's command, on the `Tree` of `posix` or of `windows`. `lock` says
whether an earlier job still lives, and is all that a tick loads when it skips.
"""
