"""The options of `train` that make a `Features`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import click

import seqlab
from seqlab.cli import options

if TYPE_CHECKING:
    from seqlab.words import Terms

_WORD_FILES = ("clusters", "thesaurus", "vectors")


def _parse_patterns(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, list[str]] | None:
    patterns: dict[str, list[str]] = {}
    for name, equals, pattern in (value.partition("=") for value in values):
        if not equals or len(name.split()) != 1:
            raise click.BadParameter("it must be a name, = and the steps, as in 'record=MRN -? digits{6,8}'")
        patterns.setdefault(name.strip(), []).append(pattern)
    return patterns or None


feature_options = options.together(
    click.option("--clusters", metavar="FILE", help="Brown clusters, in wcluster's paths format."),
    click.option("--thesaurus", metavar="FILE", help="Each word's neighbours, from seqlab thesaurus."),
    click.option("--vectors", metavar="FILE", help="Word vectors of word2vec, GloVe or fastText."),
    click.option("--words-encoding", metavar="NAME", help="Those files' encoding.  [default: utf-8, as seqlab writes]"),
    click.option(
        "--vectors-as",
        type=click.Choice(["values", "clusters", "both"]),
        help="How to use vectors.  [default: clusters]",
    ),
    click.option(
        "--public-words", is_flag=True, default=None, help="Those files come from public text; keep all their words."
    ),
    click.option(
        "--terms",
        multiple=True,
        metavar="FILE[:COLUMN,...]",
        help="A public term list: plain, CSV, TSV or MRCONSO.RRF. May be repeated.",
    ),
    click.option("--terms-encoding", default="utf-8", show_default=True, metavar="NAME", help="Their encoding."),
    click.option(
        "--labels-from",
        "taggers",
        multiple=True,
        callback=options.model_path,
        metavar="MODEL",
        help="Read this model's labels, such as parts of speech. May be repeated.",
    ),
    click.option("--sections/--no-sections", default=None, help="Read headings.  [default: with any of the above]"),
    click.option(
        "--context/--no-context", default=None, help="Learn document context.  [default: with any of the above]"
    ),
    click.option("--place", is_flag=True, default=None, help="Read the sentence's length and place."),
    click.option(
        "--pattern",
        "patterns",
        multiple=True,
        callback=_parse_patterns,
        metavar="'NAME=STEP ...'",
        help="A value of a fixed form, such as 'record=MRN -? digits{6,8}'. May be repeated.",
    ),
    click.option("--fields", is_flag=True, default=None, help="Read the label before a value, as in Name:"),
    click.option(
        "--combine",
        "combinations",
        multiple=True,
        metavar="'COLUMN ...'",
        help="A feature that reads several columns, such as 'lower model1[-1]'. May be repeated.",
    ),
)


def take_features(given: dict[str, Any]) -> tuple[seqlab.Features | None, list[str]]:
    """Takes these options out of `given`. Returns the features, if any option was used, and the files they read."""
    values = {name: given.pop(name) for name in seqlab.Features._fields if name in given}
    used = {name: value for name, value in values.items() if value not in (None, ())}
    files = [*(used[name] for name in _WORD_FILES if name in used), *values["taggers"]]
    words_encoding, terms_encoding = given.pop("words_encoding"), given.pop("terms_encoding")
    for name in used.keys() & _WORD_FILES if words_encoding else ():
        used[name] = getattr(seqlab.words, name.title()).read(used[name], encoding=words_encoding)
    if "terms" in used:
        used["terms"] = [terms_named(argument, terms_encoding) for argument in used["terms"]]
        files += [file for terms in used["terms"] for file in terms.files()]
    return seqlab.Features(**used) if used else None, files


def terms_named(argument: str, encoding: str = "utf-8") -> Terms:
    from seqlab.words import Terms

    path, _, names = argument.rpartition(":")
    if os.path.exists(argument) or not os.path.exists(path):
        path, names = argument, ""
    columns = [int(name) if name.isdecimal() else name for name in names.split(",") if names]
    return Terms(path, columns=columns, encoding=encoding)
