"""python-crfsuite's interface on seqlab's engine. docs/migrating.md lists the differences."""

from seqlab.compat.pycrfsuite.sequences import ItemSequence
from seqlab.compat.pycrfsuite.tagger import Tagger
from seqlab.compat.pycrfsuite.trainer import BaseTrainer, CRFSuiteError, Trainer

CRFSUITE_VERSION = "0.12.2"
"""The version of CRFsuite whose files and log the drop-in follows."""

__all__ = ["CRFSUITE_VERSION", "BaseTrainer", "CRFSuiteError", "ItemSequence", "Tagger", "Trainer"]
