"""Token columns as spreadsheets save them: parted by commas or semicolons, and quoted."""

from __future__ import annotations

import re

_LINES_READ = 500
_CHARACTERS_READ = 1 << 14


def first_lines(content: str) -> list[str]:
    """The first lines of a file, stripped and without the blank ones."""
    return list(filter(None, map(str.strip, content[:_CHARACTERS_READ].split("\n", _LINES_READ)[:_LINES_READ])))


def spreadsheet_separator(lines: list[str], share: float = 0.75) -> str | None:
    """The mark that parts the cells of that share of the `first_lines`, if that is not white space."""
    tight = [line for line in lines if " " not in line and "\t" not in line]
    for separator in ";,|" if len(tight) >= share * len(lines) else "":
        parted = sum(separator in line[1:-1] or not line.strip(separator) for line in tight)
        if parted > 1 and parted >= share * len(lines):
            return separator
    return None


def unpadded(lines: list[str]) -> list[str]:
    """The lines without the blanks beside what may be a separator."""
    return [re.sub(r" ?([;,|]) ?", r"\1", line) for line in lines]


def with_tabs(content: str, separator: str) -> str:
    """The same lines with tabs between their cells, and the cells' quotes removed."""
    mark = re.escape(separator)
    # The first choice is a token that is the separator itself, left unquoted.
    cell = re.compile(rf'(^{mark}(?={mark}[^{mark}])|"(?:[^"]|"")*"(?={mark}|$)|[^{mark}]*)(?:{mark}|$)')
    return "\n".join("\t".join(map(unquoted, cell.findall(line))) for line in content.split("\n"))


def unquoted_words(words: list[str]) -> list[str]:
    """A file's words without the quotes that a spreadsheet put around all, or around those that need them."""
    were_quoted = '"' not in words and ('""""' in words or all(map(is_quoted, words)))
    return list(map(unquoted, words)) if were_quoted else words


def is_quoted(cell: str) -> bool:
    return len(cell) > 2 and cell[0] == cell[-1] == '"'


def unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if is_quoted(cell) else cell
