"""Turn cells into tokens that many rows share, and tokens into fresh cells. Models see only tokens."""
