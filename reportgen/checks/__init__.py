"""The diagnostics. Each module has `measure` (numbers), a pure `judge` (numbers to findings), and perhaps `plot`."""
