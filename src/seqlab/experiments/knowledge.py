"""Feature sets by name, over representations that are made once for all folds. No label goes into those."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, cast

from seqlab.errors import DataError
from seqlab.features import Features
from seqlab.learners import knowledge
from seqlab.learners.gathering import Gathering
from seqlab.models.network import Layers
from seqlab.text.tokenizer import Tokenizer
from seqlab.words import Clusters, Thesaurus, Vectors, brown, thesaurus, vectors
from seqlab.words.plain_text import Texts

_KINDS = ("clusters", "thesaurus", "vectors", "terms", "taggers")


class SharedKnowledge:
    def __init__(self, unlabelled: Texts | None, gathering: Gathering) -> None:
        self._unlabelled, self._gathering = unlabelled, gathering
        self._made: dict[tuple[object, ...], Any] = {}

    def features(
        self, given: Features, name: str, clusters: Any, tokenizer: Tokenizer | None, layers: Layers | None
    ) -> Features:
        """The features with the kinds of knowledge that a name such as "clusters+terms" leaves them.

        clusters: how many to learn from the plain text, or clusters that are made already.
        layers: of the learner, if it is a network.
        """
        kinds = _KINDS if name == "all" else () if name == "base" else name.split("+")
        if not set(kinds) <= set(_KINDS):
            raise DataError(f"a feature set is base, all, or some of {', '.join(_KINDS)} joined by +, not {name!r}")
        count = clusters if isinstance(clusters, int) else None
        if clusters is not None:
            given = given._replace(clusters=None if isinstance(clusters, int) else clusters)
        if count is not None and self._unlabelled is None:
            raise DataError("clusters are learned from plain text; give some (unlabelled=, --unlabelled)")

        sources = {kind: getattr(given, kind) for kind in kinds}
        for kind, holder in (("clusters", Clusters), ("thesaurus", Thesaurus), ("vectors", Vectors)):
            if (source := sources.get(kind)) is not None and not isinstance(source, holder):
                sources[kind] = self._once(knowledge.read_words, holder, source)
        if "terms" in kinds:
            sources["terms"] = self._shared_terms(given.terms, tokenizer or self._gathering.tokenizer)
        makers: dict[str, tuple[Any, ...]] = {
            "clusters": (self._brown, tokenizer, count),
            "thesaurus": (self._thesaurus, tokenizer),
            "vectors": (self._vectors, tokenizer, layers and layers.word_size),
        }
        usual = (*knowledge.learned_from_text(layers), *(() if count is None else ("clusters",)))
        for kind, maker in makers.items():
            if self._unlabelled is not None and kind in (usual if name == "all" else kinds) and sources[kind] is None:
                sources[kind] = self._once(*maker)
        for kind in (kind for kind in kinds if name != "all" and not sources[kind]):
            raise DataError(f"the feature set {name} needs {kind}, but there are none to use")
        return given._replace(**{kind: Features._field_defaults[kind] for kind in _KINDS} | sources)

    def refuse_for_template(self, name: str) -> None:
        if name != "all" or self._unlabelled is not None:
            raise DataError("plain text and feature sets go with the built-in features, not with a template")

    def _once(self, make: Callable[..., Any], *arguments: object) -> Any:
        if (key := (make, *arguments)) not in self._made:
            self._made[key] = make(*arguments)
        return self._made[key]

    def _shared_terms(self, given: Any, tokenizer: Tokenizer) -> knowledge.SharedTerms:
        """With their tables made, so that no job reads the files."""
        # The lists are kept, so that no other object gets their id.
        _, shared = self._made.setdefault(("terms", id(given)), (given, knowledge.SharedTerms.of(given)))
        if shared:
            shared.tables(tokenizer)
        return cast(knowledge.SharedTerms, shared)

    def _text(self, tokenizer: Tokenizer | None) -> Any:
        assert self._unlabelled is not None
        return knowledge.plain_text(
            self._unlabelled, self._gathering._replace(tokenizer=tokenizer or self._gathering.tokenizer)
        )

    def _brown(self, tokenizer: Tokenizer | None, count: int | None) -> Clusters:
        text = self._once(self._text, tokenizer)
        count = knowledge.usual_clusters(text) if count is None else count
        return brown(text, clusters=count, threads=self._gathering.threads, progress=self._gathering.progress)

    def _vectors(self, tokenizer: Tokenizer | None, size: int | None) -> Vectors:
        sized: dict[str, Any] = {} if size is None else {"dimension": size}
        # On one thread, because only there does word2vec repeat.
        return vectors(
            self._once(self._text, tokenizer), seed=self._gathering.seed, progress=self._gathering.progress, **sized
        )

    def _thesaurus(self, tokenizer: Tokenizer | None) -> Thesaurus:
        made = thesaurus(self._once(self._text, tokenizer), threads=self._gathering.threads, seed=self._gathering.seed)
        return Thesaurus(made.words, made.neighbours, private=made.private)  # the vectors would weigh down each job
