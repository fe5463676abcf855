"""Many audits at once: scheduled jobs with their history, and the segments of one table."""
