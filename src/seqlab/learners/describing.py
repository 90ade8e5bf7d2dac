"""From the features that a caller asks for to those that the model file spells out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from seqlab.document import Document
from seqlab.document.groups import FEW_FILES
from seqlab.errors import DataError
from seqlab.features import Features
from seqlab.learners.corpus import Corpus
from seqlab.learners.lstm import NETWORK_FEATURES
from seqlab.learners.presets import Preset
from seqlab.learners.start import Start
from seqlab.models.network import Layers
from seqlab.template import Template


def settled(
    features: Features, preset: Preset, has_text: bool, documents: Sequence[Document], layers: Layers | None
) -> Features:
    """With the preset's options, a lone list or model in a tuple, and the features of whole documents decided.

    has_text: whether there is plain text to learn from.
    """
    features = preset._replace(features=preset.features | (NETWORK_FEATURES if layers else {})).applied_to(features)
    if layers and not layers.feature_size:
        features = features._replace(columns=False, sections=False, place=False)
    for name in ("terms", "taggers"):
        if not isinstance(given := getattr(features, name), list | tuple):
            features = features._replace(**{name: (given,)})  # type: ignore[arg-type]
    # A column file that marks no documents has no sections or context either.
    whole = (
        not any(doc.tokens is not None and doc.source and doc.source.unmarked for doc in documents)
        or len(documents) >= FEW_FILES
    )
    usual = whole and (features.has_knowledge or has_text)
    return features._replace(
        sections=usual if features.sections is None else features.sections,
        context=usual if features.context is None else features.context,
    )


def describe(
    source: Start | Features | Template | None,
    documents: Sequence[Document],
    corpus: Corpus,
    layers: Layers | None,
    mask_numbers: bool,
) -> dict[str, Any]:
    """The features as the model file will hold them. Raises DataError if the data lacks a column for them."""
    num_columns = len(corpus.tokens.columns)
    if isinstance(source, Template):
        source.check_columns(documents)
        return source.settings(mask_numbers=mask_numbers)
    if isinstance(source, Features):
        described = source.settings(num_columns=num_columns, spaced=corpus.spaced, mask_numbers=mask_numbers)
        if layers:  # it has the word's vector
            described["words"] = [rule for rule in described["words"] if rule[0] not in ("word", "lower")]
        return described
    assert source is not None
    described = source.features(mask_numbers=mask_numbers)
    if described["kind"] == "template":
        Template(described["template"], name="the template of the model to start from").check_columns(documents)
    elif 0 < num_columns < described["columns"]:
        raise DataError(
            f"the data has {num_columns} columns between word and label, "
            f"but the model to start from reads {described['columns']}"
        )
    return described
