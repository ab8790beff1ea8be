"""A module per stage of a gate's asset graph."""
