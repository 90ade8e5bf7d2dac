"""Feature sets by name, over representations that are made once for all folds. No label goes into those."""

from __future__ import annotations

import dataclasses
import functools
from typing import Any

from seqlab.errors import DataError
from seqlab.features import Features
from seqlab.text.tokenizer import Tokenizer
from seqlab.training_set.recipe import Needs, Preset
from seqlab.training_set.resources import Resources, SharedTerms, read_words
from seqlab.words import Clusters, Thesaurus, Vectors

_WORDS = {"clusters": Clusters, "thesaurus": Thesaurus, "vectors": Vectors}
_KINDS = (*_WORDS, "terms", "taggers")


class FeatureSets:
    def __init__(self, resources: Resources) -> None:
        self._documents, self._has_text = resources.documents, resources.unlabelled is not None
        self._tokenizers: dict[str | None, Tokenizer] = {None: resources.tokenizer}
        self._resources_for = functools.cache(lambda tokenizer: dataclasses.replace(resources, tokenizer=tokenizer))
        self._read = functools.cache(read_words)
        self._terms: dict[int, tuple[Any, SharedTerms]] = {}

    def tokenizer_for(self, preset: Preset) -> Tokenizer:
        if preset.name not in self._tokenizers:
            self._tokenizers[preset.name] = preset.tokenizer_for(self._documents)
        return self._tokenizers[preset.name]

    def named(self, name: str, given: Features, clusters: Any, tokenizer: Tokenizer, needs: Needs) -> Features:
        """The features with the kinds of resource that a name such as "clusters+terms" leaves them.

        clusters: how many to learn from the plain text, or clusters that are made already.
        """
        kinds = _KINDS if name == "all" else () if name == "base" else name.split("+")
        if not set(kinds) <= set(_KINDS):
            raise DataError(f"a feature set is base, all, or some of {', '.join(_KINDS)} joined by +, not {name!r}")
        count = clusters if isinstance(clusters, int) else None
        if clusters is not None:
            given = given._replace(clusters=None if isinstance(clusters, int) else clusters)
        if count is not None and not self._has_text:
            raise DataError("clusters are learned from plain text; give some (unlabelled=, --unlabelled)")

        sources = {kind: getattr(given, kind) for kind in kinds}
        wanted = (*needs.from_text, *["clusters"] * (count is not None)) if name == "all" else kinds
        for kind in (kind for kind in _WORDS if kind in kinds):
            if sources[kind] is None and self._has_text and kind in wanted:
                size = {"clusters": count, "vectors": needs.word_size}.get(kind)
                sources[kind] = self._resources_for(tokenizer).learned(kind, size)
            elif not isinstance(sources[kind], _WORDS[kind]):
                sources[kind] = self._read(_WORDS[kind], sources[kind])
        if "terms" in kinds:
            # The given lists are kept too, so that no other object gets their id.
            _, sources["terms"] = self._terms.setdefault(id(given.terms), (given.terms, SharedTerms.of(given.terms)))
            if sources["terms"]:
                sources["terms"].tables(tokenizer)  # so that no job reads the files
        for kind in (kind for kind in kinds if name != "all" and not sources[kind]):
            raise DataError(f"the feature set {name} needs {kind}, but there are none to use")
        return given._replace(**{kind: Features._field_defaults[kind] for kind in _KINDS} | sources)

    def refuse_for_template(self, name: str) -> None:
        if name != "all" or self._has_text:
            raise DataError("plain text and feature sets go with the built-in features, not with a template")
