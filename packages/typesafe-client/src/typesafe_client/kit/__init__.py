"""What programs built on the client share, skill-router and cron-gate among them.

Import the module that you need: each loads only what it uses, since start-up is most of the
cost of a hook or a cron tick.
"""
