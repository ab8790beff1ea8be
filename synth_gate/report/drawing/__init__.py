"""Charts as vectors, on any canvas: a page of the PDF or an SVG image."""
