"""The synthesizer protocol, the built-in algorithms and the retraining policy."""
