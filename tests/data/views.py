"""A table as plain values, for comparing with what a test expects."""

import math


def cells(table):
    """Each column as a list: floats for numbers, text for the rest, and None for a blank."""
    return {
        name: [None if math.isnan(value) else value for value in column.values.tolist()]
        if column.kind == "numeric"
        else [column.label(i) or None for i in range(len(table))]
        for name, column in table.columns.items()
    }


def notes(table):
    return {note.code: note.params for note in table.notes}
