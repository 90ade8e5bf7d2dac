"""De-identification: hides the identifiers that a model finds or that annotations mark.

docs/deidentification.md says what is and is not guaranteed.
"""

from seqlab.deid.checking import Measurement, measure, review
from seqlab.deid.keys import read_key
from seqlab.deid.kinds import KINDS, TYPES
from seqlab.deid.numbering import Numbered, numbered
from seqlab.deid.recall_curve import calibrate
from seqlab.deid.redaction import RedactionError, redact
from seqlab.deid.redactor import MODES, Failure, Redacted, Redactor

__all__ = [
    "KINDS",
    "MODES",
    "TYPES",
    "Failure",
    "Measurement",
    "Numbered",
    "Redacted",
    "RedactionError",
    "Redactor",
    "calibrate",
    "measure",
    "numbered",
    "read_key",
    "redact",
    "review",
]
