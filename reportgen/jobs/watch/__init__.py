"""Each night's new rows against a job's baseline. `night.py` has the steps, in order."""
