"""What `list` and `report` tell of the ticks so far."""
