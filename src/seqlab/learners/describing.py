"""From the features that a caller asks for to those that the model file spells out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqlab.document import Document
from seqlab.document.groups import FEW_FILES
from seqlab.errors import DataError
from seqlab.features import Features
from seqlab.learners.corpus import Corpus
from seqlab.learners.gathering import FirstVectors, Gathering
from seqlab.learners.letters import letter_conjunctions
from seqlab.learners.lstm import NETWORK_FEATURES
from seqlab.learners.presets import Preset
from seqlab.learners.start import Start
from seqlab.models.feature_sets import SHARED_NUMBERS
from seqlab.models.file import Arrays, Model
from seqlab.models.network import Layers
from seqlab.template import Template

if TYPE_CHECKING:
    from seqlab.words.plain_text import Texts


class Prepared(NamedTuple):
    options: Features | None
    """If they are the built-in features of a new model."""
    described: dict[str, Any]
    """As the model file will hold them."""
    tables: Arrays
    """What they read."""
    vectors: FirstVectors | None = None

    @property
    def is_template(self) -> bool:
        return bool(self.described["kind"] == "template")

    def as_model(self) -> Model:
        """A model that has only these features."""
        return Model({"features": self.described}, self.tables)

    def with_shared_numbers(self, keys: NDArray[np.uint64]) -> Prepared:
        """These long numbers are not masked, nor are those that the model to start from kept."""
        keys = np.union1d(keys, self.tables.get(SHARED_NUMBERS, keys))
        return self._replace(tables=self.tables | {SHARED_NUMBERS: keys}) if len(keys) else self


def prepared(
    source: Start | Features | Template, preset: Preset, unlabelled: Texts | None, corpus: Corpus, gathering: Gathering
) -> Prepared:
    """Raises DataError if the data lacks a column for the features."""
    documents, mask_numbers = gathering.documents, not gathering.is_public
    if isinstance(source, Start):
        return Prepared(None, _inherited(source, documents, corpus, mask_numbers), source.tensors)
    if isinstance(source, Template):
        return Prepared(None, source.settings(mask_numbers=mask_numbers), {})
    features = settled(source, preset, unlabelled is not None, documents, gathering.layers)
    num_columns = len(corpus.tokens.columns)
    described = features.settings(num_columns=num_columns, spaced=corpus.spaced, mask_numbers=mask_numbers)
    if features.pairs and features.window:
        described["conjunctions"] += letter_conjunctions(gathering.tokenizer, documents)
    if gathering.layers:  # it has the word's vector
        described["words"] = [rule for rule in described["words"] if rule[0] not in ("word", "lower")]
    if not features.has_knowledge and unlabelled is None:
        return Prepared(features, described, {})
    from seqlab.learners.knowledge import gather_knowledge

    known, tables, vectors = gather_knowledge(features, unlabelled, gathering)
    return Prepared(features, described | known, tables, vectors)


def settled(
    features: Features,
    preset: Preset,
    has_text: bool = False,
    documents: Sequence[Document] = (),
    layers: Layers | None = None,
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


def _inherited(earlier: Start, documents: Sequence[Document], corpus: Corpus, mask_numbers: bool) -> dict[str, Any]:
    described, num_columns = earlier.features(mask_numbers=mask_numbers), len(corpus.tokens.columns)
    if earlier.is_template:
        Template(described["template"], name="the template of the model to start from").check_columns(documents)
    elif 0 < num_columns < described["columns"]:
        raise DataError(
            f"the data has {num_columns} columns between word and label, "
            f"but the model to start from reads {described['columns']}"
        )
    return described
