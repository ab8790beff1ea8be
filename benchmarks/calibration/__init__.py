"""Measure the gate's error rates. docs/calibration.md gives the commands and the results."""
