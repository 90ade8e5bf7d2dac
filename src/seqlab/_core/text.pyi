import numpy as np
from numpy.typing import NDArray

unicode_version: str

class Tokenizer:
    def __init__(self, rule: int) -> None: ...
    def split(self, text: str) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]: ...
