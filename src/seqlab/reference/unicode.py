"""The kinds and case folding of characters. The core's table is written from these functions."""

import unicodedata

_NEWLINES = "\n\v\f\r\x85\u2028\u2029"
_KIND_OF_CATEGORY = {
    **dict.fromkeys(["Cc", "Cf", "Zs"], "space"),
    **dict.fromkeys(["Lu", "Lt"], "upper"),
    **dict.fromkeys(["Lm", "Lo"], "letter"),
    **dict.fromkeys(["Mn", "Mc", "Me"], "mark"),
    "Ll": "lower",
    "Nd": "digit",
}
# Han and kana, which are written without blanks. Planes 2 and 3 are set aside for Han.
_IDEOGRAPHS = [(0x3005, 0x30FF), (0x31F0, 0x9FFF), (0xF900, 0xFAFF), (0xFF66, 0xFF9F)]
_HAN_PLANES = (0x20000, 0x3FFFF)
# Skin tones and the tags of regional flags modify the emoji before them.
_EMOJI_MODIFIERS = [(0x1F3FB, 0x1F3FF), (0xE0020, 0xE007F)]


def char_kind(char: str) -> str:
    code = ord(char)
    if char in _NEWLINES:
        return "newline"
    if any(first <= code <= last for first, last in _EMOJI_MODIFIERS):
        return "mark"
    if _HAN_PLANES[0] <= code <= _HAN_PLANES[1]:
        return "ideograph"
    kind = _KIND_OF_CATEGORY.get(unicodedata.category(char), "other")
    if kind == "letter" and any(first <= code <= last for first, last in _IDEOGRAPHS):
        return "ideograph"
    return kind


def composite(first: str, second: str) -> str | None:
    """The one character that a letter and a mark after it, or two parts of a Hangul syllable, are the same as."""
    joined = unicodedata.normalize("NFC", first + second)
    is_canonical = unicodedata.normalize("NFD", first) + second == unicodedata.normalize("NFD", joined)
    return joined if len(joined) == 1 and is_canonical and unicodedata.is_normalized("NFC", first) else None


def composed(word: str) -> str:
    """As NFC for a word in NFD, so that it does not matter how a file stores its accents."""
    out = ""
    for char in word:
        joined = composite(out[-1], char) if out else None
        out = out[:-1] + joined if joined else out + char
    return out


def fold_case(char: str) -> str:
    """Case folding that keeps the length, so `ß` stays as it is."""
    return next((folded for folded in (char.casefold(), char.lower()) if len(folded) == 1), char)
