"""One module for each output format. Writers walk a Document and have no wording of their own."""
