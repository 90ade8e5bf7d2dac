"""What the privacy rule counts, in annotated and in plain text."""

import logging

MIN_GROUPS = 3  # the core's Witness counts to the same number
RUN_SENTENCES = 100  # and so does its WordStreamBuilder
FEW_FILES = 10


def say_runs_stand_in() -> None:
    logging.getLogger("seqlab").warning(
        "The files mark no documents, so runs of up to %d sentences stand in for them under the privacy rule",
        RUN_SENTENCES,
    )
