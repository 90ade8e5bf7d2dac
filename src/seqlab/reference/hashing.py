"""The 64-bit hash whose outputs models store."""

WORD = 2**64


def mix(a: int, b: int) -> int:
    high, low = divmod((a % WORD ^ 0x9E3779B97F4A7C15) * (b % WORD ^ 0xC2B2AE3D27D4EB4F), WORD)
    return high ^ low


def hash_text(text: str) -> int:
    """Hashes a text four characters at a time. The last four may overlap those before, and fewer than four repeat."""
    size = len(text)
    if size > 4:
        blocks = [text[at : at + 4] for at in range(0, size - 4, 4)] + [text[-4:]]
    else:
        blocks = [text[0] + text[(size - 1) // 2] + text[size // 2] + text[-1]] if text else []
    state = (size + 1) * 0xD6E8FEB86659FD93 % WORD
    for a, b, c, d in (map(ord, block) for block in blocks):
        state = mix(state ^ (a << 32 | b), c << 32 | d)
    return mix(state, size)
