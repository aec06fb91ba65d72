"""Studies with people: the file, the participant flow, recruiting, planning and rehearsal."""
