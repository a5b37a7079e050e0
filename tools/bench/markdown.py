"""Writes and reads Markdown tables."""

from itertools import groupby

Table = list[list[str]]
"""The first row is the header."""


def write(table: Table) -> str:
    header, *rows = (f"| {' | '.join(row)} |" for row in table)
    return "\n".join([header, "|---|" + "--:|" * (len(table[0]) - 1), *rows])


def read(text: str) -> list[Table]:
    tables = []
    for in_table, lines in groupby(text.splitlines(), lambda line: line.startswith("|")):
        if in_table:
            rows = [[cell.strip() for cell in line.strip("| ").split("|")] for line in lines]
            tables.append([rows[0], *rows[2:]])
    return tables
