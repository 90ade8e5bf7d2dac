"""Drop-ins for other tools. They translate onto the engine, and learn and decode nothing themselves."""


def install() -> None:
    """Makes `import pycrfsuite` and `import sklearn_crfsuite` give seqlab's drop-ins, in this process.

    Call it before importing a library that uses them, or loading a pickle that names them.
    """
    from seqlab.compat import aliases

    aliases.install()
