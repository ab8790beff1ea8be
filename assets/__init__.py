"""The deployment's assets."""
