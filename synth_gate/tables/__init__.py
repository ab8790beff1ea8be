"""From files and frames to typed tables that can be compared."""
