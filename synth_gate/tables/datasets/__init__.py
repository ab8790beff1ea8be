"""Datasets of one or several tables: their keys, their families and their config."""
