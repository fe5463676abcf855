"""The one stage that sees every finding: it tries remedies, tests conclusions, and gives the verdicts."""
