"""From an audit to a Document in one language, and from a Document to each output format."""
