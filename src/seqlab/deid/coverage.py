"""Says, before any note is redacted, what a model can and cannot be expected to hide."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

from seqlab.deid.kinds import Kinds

if TYPE_CHECKING:
    from seqlab.models.recall import Setting
    from seqlab.tagger import Tagger

# The usual types of identifier, and the kinds of a model's types that stand for each.
_USUAL = {
    "names": ("name",),
    "dates": ("date",),
    "ages": ("age",),
    "street addresses": ("street",),
    "towns": ("city",),
    "hospitals": ("hospital", "organisation"),
    "record numbers": ("code",),
    "phone numbers": ("phone",),
    "e-mail addresses": ("email",),
    "URLs": ("url",),
    "IP addresses": ("ip",),
}
_OF_FIXED_FORM = {"ages": "ages over 89", "phone numbers": "full phone numbers"} | {
    name: name for name in ("e-mail addresses", "URLs", "IP addresses")
}
_NOTES = {"cross-validation": "of the model's training notes, by cross-validation"}

_log = logging.getLogger("seqlab")


def log_coverage(tagger: Tagger, setting: Setting | None, kinds: Kinds, fixed_forms: bool) -> None:
    seen = {kinds.fine_kind(name) for name in tagger.types}
    unseen = [name for name, wanted in _USUAL.items() if seen.isdisjoint(wanted)]
    if len(unseen) == len(_USUAL):
        _log.warning(
            "The model has no known type of identifier, so names, dates and addresses may all stay. Only its own "
            "spans%s are hidden. If its types are identifiers, say what each holds with --kind TYPE=KIND (kinds=)",
            " and the identifiers of a fixed form" * fixed_forms,
        )
    elif unseen:
        by_form = [_OF_FIXED_FORM[name] for name in unseen if fixed_forms and name in _OF_FIXED_FORM]
        stay = [name for name in unseen if _OF_FIXED_FORM.get(name) not in by_form]
        _log.log(
            logging.WARNING if stay else logging.INFO,
            "The model has no type for %s, so no figure of its recall covers them.%s%s",
            _listed(unseen, "or"),
            f" Expect {_listed(stay, 'and')} to stay." if stay else "",
            f" It hides {_listed(by_form, 'and')} by their form." if by_form else "",
        )
    if setting is None or tagger.curve is None:
        _log.warning(
            "The model's recall is unmeasured, since it has no recall curve, and only the spans that it tags are "
            "hidden. Measure it on annotated notes with: seqlab dial -m MODEL DATA -o NEW"
        )
        return
    curve = tagger.curve
    _log.info(
        "Measured on %s %s (%s spans), recall is %.2f%% (at least %.2f%%) at a precision of %.1f%%. "
        "On notes unlike those it may be far lower",
        f"{curve.documents:,}",
        _NOTES.get(curve.source, "held-out notes"),
        f"{curve.spans:,}",
        *(100 * figure for figure in (setting.recall, setting.bound, setting.precision)),
    )


def _listed(names: list[str], conjunction: str) -> str:
    return f"{', '.join(names[:-1])} {conjunction} {names[-1]}" if names[1:] else names[0]
