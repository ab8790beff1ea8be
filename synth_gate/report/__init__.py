"""Renderers of an evaluation: the PDF, the terminal and markdown. None of them measures anything."""
