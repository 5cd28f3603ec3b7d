"""Options: declared once in `options`, checked in `parsing`, settled per variable in `resolve`."""
