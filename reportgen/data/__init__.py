"""From a file, a database or a DataFrame to a typed Table."""
