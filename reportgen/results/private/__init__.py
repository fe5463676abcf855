"""What --private takes out of an audit. docs/privacy.md says what is left."""

FEWEST_ROWS = 10  # behind any level or value that is shown
POOLED = "(pooled)"  # the level that the rare ones become
WITHHELD = "…"
