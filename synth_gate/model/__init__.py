"""Data definitions that every other layer shares. Imports nothing else from the package."""
