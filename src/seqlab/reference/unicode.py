"""The kinds, plain forms and case folding of characters. The core's table is written from these functions."""

import re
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

_INVISIBLE = re.compile("[\xad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff]")
_LOOK_ALIKES = {
    **dict.fromkeys("\u02d7\u2010\u2011\u2012\u2013\u2043\u2212\ufe63\uff0d", "-"),
    **dict.fromkeys("\xb4\u02bc\u2018\u2019\u201b\u2032\uff07", "'"),
}
# Ligatures, the shaped forms of Arabic letters, and wide Latin letters.
_COMPATIBLE = re.compile("[\u0132\u0133\u01c4-\u01cc\ufb00-\ufb17\ufb50-\ufdff\ufe70-\ufefc\uff21-\uff3a\uff41-\uff5a]")
_LONGEST_PLAIN_FORM = 3
_PICTOGRAPH = re.compile("[\u2190-\u2bff\U0001f300-\U0001faff]")
_SCRIPTS = {
    "thai": re.compile("[\u0e00-\u0e7f]"),
    "lao": re.compile("[\u0e80-\u0eff]"),
    "myanmar": re.compile("[\u1000-\u109f]"),
    "khmer": re.compile("[\u1780-\u17ff]"),
    "hangul": re.compile("[\u1100-\u11ff\uac00-\ud7a3]"),
    "arabic": re.compile("[\u0600-\u06ff\u0750-\u077f\ufb50-\ufdff\ufe70-\ufefc]"),
}


def script_of(char: str) -> str | None:
    """The character's script, if it is one in which a name can end inside a run of letters."""
    return next((name for name, letters in _SCRIPTS.items() if letters.match(char)), None)


def is_pictograph(char: str) -> bool:
    return bool(_PICTOGRAPH.match(char)) and char_kind(char) == "other"


def plain_form(char: str) -> str:
    """What a person sees in the character."""
    if _INVISIBLE.match(char):
        return ""
    if char.isdecimal():
        return str(int(char))
    letters = unicodedata.normalize("NFKC", char) if _COMPATIBLE.match(char) else ""
    return letters if letters.isalpha() and len(letters) <= _LONGEST_PLAIN_FORM else _LOOK_ALIKES.get(char, char)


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
    """The word with its accents composed, as in NFC, so that it does not matter how a file stores them."""
    out = ""
    for char in word:
        joined = composite(out[-1], char) if out else None
        out = out[:-1] + joined if joined else out + char
    return out


def fold_case(char: str) -> str:
    """The character's case folding that keeps the length, so `ß` stays as it is."""
    return next((folded for folded in (char.casefold(), char.lower()) if len(folded) == 1), char)


def lower(word: str) -> str:
    return "".join(map(fold_case, word))
