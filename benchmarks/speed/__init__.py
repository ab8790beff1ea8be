"""Time and memory, against peers and at scale."""
