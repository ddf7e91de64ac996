"""`edges` and `labels` have a row for every step, nearly all with the same few words.

Their tables store the usual word as an empty string, which saves a tenth of a store, and views spell it out.
This is part of the format: a word cannot be changed without a migration.
"""

#: By table, then by column.
USUAL = {
    "_edges": {"plugin": "dependencies", "kind": "depends"},
    "_labels": {"plugin": "learned", "source": "model"},
}

#: In `_edges.plugin`: the edge belongs to the log's graph. No plugin can have this name.
FROM_THE_LOG = "-"


def shortened(table: str, column: str, words: list[str | None]) -> list[str | None]:
    if words[0] == USUAL[table][column] and words.count(words[0]) == len(words):
        return [""] * len(words)
    short: dict[str | None, str] = {USUAL[table][column]: ""}
    return list(map(short.get, words, words))


def spelled_out(table: str, column: str) -> str:
    """SQL for a column's real value, in any table or its history."""
    usual = USUAL.get(table.removesuffix("_history"), {}).get(column)
    name = f"{table}.{column}"
    return f"case {name} when '' then '{usual}' else {name} end" if usual else name
