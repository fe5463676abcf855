"""What a model is, apart from any rows: its formula, its terms, and how each becomes numbers."""
