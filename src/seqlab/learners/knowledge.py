"""What a model knows beyond its training data: word representations, term lists and other models."""

from __future__ import annotations

import functools
import logging
import os
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from seqlab._core import stages as _stages
from seqlab.document.groups import MIN_GROUPS
from seqlab.errors import DataError
from seqlab.features import Features
from seqlab.learners.checkpoints import digest
from seqlab.learners.gathering import FirstVectors, Gathering
from seqlab.models.file import Arrays, named
from seqlab.models.nesting import check_nesting
from seqlab.models.network import Layers
from seqlab.tagger import Tagger, as_tagger
from seqlab.text.tokenizer import Tokenizer
from seqlab.words import Clusters, PlainText, Terms, Thesaurus, Vectors, brown, tables, thesaurus, umls
from seqlab.words.embeddings import import_gensim
from seqlab.words.embeddings import vectors as word2vec
from seqlab.words.plain_text import Texts
from seqlab.words.term_tables import TermTables, term_tables

_MIN_COUNT = 3
_WORDS_FOR_A_CLUSTER = 10

_log = logging.getLogger("seqlab")
Kind = TypeVar("Kind", Clusters, Thesaurus, Vectors)


class Knowledge(NamedTuple):
    settings: dict[str, Any]
    """To add to the description of the features."""
    tensors: Arrays
    vectors: FirstVectors | None


class SharedTerms(tuple[Terms, ...]):
    """Term lists that are read only once for each tokeniser, however many models are trained with them."""

    @classmethod
    def of(cls, sources: Any) -> SharedTerms:
        if isinstance(sources, cls):
            return sources
        return cls(_term_lists(sources if isinstance(sources, list | tuple) else [sources]))

    def tables(self, tokenizer: Tokenizer) -> TermTables:
        made: dict[Tokenizer, TermTables] = vars(self).setdefault("made", {})
        if tokenizer not in made:
            made[tokenizer] = term_tables(self, tokenizer)
        return made[tokenizer]


def gather_knowledge(features: Features, unlabelled: Texts | None, gathering: Gathering) -> Knowledge:
    """`unlabelled` gives the kinds of `learned_from_text` that the features lack."""
    lists = SharedTerms.of(features.terms)
    taggers = list(map(as_tagger, features.taggers))
    _check_taggers(taggers, gathering)
    clusters, neighbours = read_words(Clusters, features.clusters), read_words(Thesaurus, features.thesaurus)
    vectors = read_words(Vectors, features.vectors)
    wanted = () if unlabelled is None else learned_from_text(gathering.layers)
    if "vectors" in wanted and vectors is None:
        import_gensim()  # so that it is missed before the text is read
    text = None if unlabelled is None else plain_text(unlabelled, gathering)
    if text is not None and "clusters" in wanted and clusters is None:
        clusters = brown(text, clusters=usual_clusters(text), threads=gathering.threads)
    if text is not None and "thesaurus" in wanted and neighbours is None:
        neighbours = thesaurus(text, threads=gathering.threads, seed=gathering.seed)
    witnesses = _Witnesses(features, text, gathering)
    made = _word_tables(features, clusters, neighbours, None if gathering.layers else vectors, witnesses)

    settings: dict[str, Any] = {"models": [tagger._model.settings for tagger in taggers]}
    tensors: Arrays = {}
    for number, tagger in enumerate(taggers, 1):
        tensors |= named(f"model{number}", tagger._model.tensors)
    if lists:
        matcher, words, settings["terms"] = lists.tables(gathering.tokenizer)
        tensors |= named("terms", matcher)
        made["term_words"] = (1, words)
    settings["tables"] = [(name, min(reach, features.window)) for name, (reach, _) in made.items()]
    for name, (_, arrays) in made.items():
        tensors |= named(name, arrays)
    return Knowledge(settings, tensors, _first_vectors(vectors, text, witnesses, gathering))


def learned_from_text(layers: Layers | None) -> tuple[str, ...]:
    """The kinds of knowledge that plain text gives a linear model, or a network with these layers."""
    if layers is None:
        return "clusters", "thesaurus"
    return ("clusters", "vectors") if layers.feature_size else ("vectors",)


def usual_clusters(text: PlainText) -> int:
    return min(1000, len(text.words) // _WORDS_FOR_A_CLUSTER + 2)


def read_words(kind: type[Kind], source: Any) -> Kind | None:
    if source is None or isinstance(source, kind):
        return source
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"expected a path or seqlab.words.{kind.__name__}, not {type(source).__name__}")
    return kind.read(source)


def _term_lists(sources: Sequence[Any]) -> list[Terms]:
    """The two files of UMLS are one list, however many of them are named."""
    lists: dict[object, Terms] = {}
    for source in sources:
        terms = source if isinstance(source, Terms) else Terms(source)
        lists.setdefault(umls.folder_of(terms.path) if terms.path and umls.is_part(terms.path) else terms, terms)
    return list(lists.values())


def _check_taggers(taggers: Sequence[Tagger], gathering: Gathering) -> None:
    if len(taggers) > _stages.MAX_STACKED_MODELS:
        raise DataError(f"a model can read the labels of at most {_stages.MAX_STACKED_MODELS} others")
    check_nesting([tagger._model.settings for tagger in taggers])
    for number, tagger in enumerate(taggers, 1):
        if tagger._columns.are_needed and tagger._columns.further:
            raise DataError(
                f"model {number} of those whose labels are read needs further columns; it must tag words alone"
            )
        if not gathering.is_public and tagger._model.settings["training"]["keep_rare"]:
            _log.warning(
                "Model %d of those whose labels are read kept rare words, and the new model holds them too", number
            )


def plain_text(unlabelled: Texts, gathering: Gathering) -> PlainText:
    if isinstance(unlabelled, PlainText):
        if not (unlabelled.private or gathering.is_public):
            raise DataError(
                "the plain text was read with its rare words kept; read it anew, or train with keep_rare=True"
            )
        return unlabelled.checked()
    text = PlainText(
        unlabelled,
        min_count=_MIN_COUNT,
        tokenizer=gathering.tokenizer,
        keep_rare=gathering.is_public,
        threads=gathering.threads,
        progress=gathering.progress,
    )
    _log.info(
        "The plain text has %s tokens, and %s words to learn about",
        f"{len(text.core.tokens):,}",
        f"{len(text.words):,}",
    )
    return text.checked()


class _Witnesses:
    """Applies the privacy rule to representations that came from elsewhere."""

    def __init__(self, features: Features, text: PlainText | None, gathering: Gathering) -> None:
        self._all_public = gathering.is_public or features.public_words
        self._text, self._gathering = text, gathering

    @functools.cached_property
    def _public(self) -> NDArray[np.uint64]:
        """Annotated and plain text count apart, since one may repeat the other."""
        annotated = PlainText(
            self._gathering.documents, min_count=1, tokenizer=self._gathering.tokenizer, threads=self._gathering.threads
        )
        return _stages.word_keys([*annotated.words, *(self._text.words if self._text else ())], folded=True)

    def kept(self, name: str, words: Clusters | Thesaurus | Vectors) -> tables.Kept:
        if self._all_public or words.private:
            return np.ones(len(words), bool)
        kept = np.isin(_stages.word_keys(words, folded=True), self._public)
        if not kept.all():
            _log.warning(
                "The privacy rule dropped %s of the %s words of the %s, those seen in fewer than %d patients or "
                "documents here. If they come from public text, keep them with --public-words (public_words=True)",
                *(f"{count:,}" for count in (len(kept) - kept.sum(), len(kept))),
                name,
                MIN_GROUPS,
            )
        return kept


def _first_vectors(
    given: Vectors | None, text: PlainText | None, witnesses: _Witnesses, gathering: Gathering
) -> FirstVectors | None:
    if gathering.layers is None:
        return None
    if given is not None and (kept := witnesses.kept("vectors", given)).any():
        arrays = tables.for_network(given.words, given.matrix, kept)
        return FirstVectors(digest(None, arrays.values()), lambda: arrays)
    if given is not None or text is None:
        return None
    size = gathering.layers.word_size

    @functools.cache  # the dial trains five more networks
    def make() -> Arrays:
        _log.info("Training word vectors. To use them again, make them once with `seqlab vectors` and give --vectors")
        made = word2vec(
            text, dimension=size, seed=gathering.seed, threads=gathering.threads, progress=gathering.progress
        )
        return tables.for_network(made.words, made.matrix, np.ones(len(made), bool))

    return FirstVectors(digest(None, [text.core.tokens, _stages.word_keys(text.words)]), make)


def _word_tables(
    features: Features,
    clusters: Clusters | None,
    neighbours: Thesaurus | None,
    vectors: Vectors | None,
    witnesses: _Witnesses,
) -> dict[str, tuple[int, Arrays]]:
    """Each table's reach and arrays."""
    made = {}
    if clusters is not None and (kept := witnesses.kept("clusters", clusters)).any():
        made["clusters"] = (2, tables.of_clusters(clusters, kept, features.prefixes))
    if neighbours is not None and (kept := witnesses.kept("thesaurus", neighbours)).any():
        made["thesaurus"] = (0, tables.of_thesaurus(neighbours, kept))
    if vectors is not None and (kept := witnesses.kept("vectors", vectors)).any():
        if features.vectors_as != "clusters":
            made["vectors"] = (1, tables.of_values(vectors.words, vectors.matrix, kept))
        if features.vectors_as != "values":
            made["vector_clusters"] = (1, tables.of_vector_clusters(vectors.words, vectors.matrix, kept))
    return made
