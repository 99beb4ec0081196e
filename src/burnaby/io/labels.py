"""Turn cells into the levels of a group, a unit or a factor."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import SequenceMatcher

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from burnaby.errors import InputError, Message, Option, all_of, listing
from burnaby.io.names import fold
from burnaby.io.numbers import holds_numbers, numeric_codes
from burnaby.io.table import MISSING, Chunk, as_text, decoded

FEWEST_IN_A_GROUP = 3  # rows; a spelling with fewer is a slip of the hand
COMMONER, NEAR = 10, 0.85  # how much commoner, and how like, the label that was meant must be
MOST_COMPARED = 200  # rare labels
_PLACEHOLDER = re.compile(
    r"(?i:unknown|un(identified|determined|assigned|classified|sexed|sure|certain|k|kn|id|det)\.?|"
    r"indet(erminate|erminado)?\.?|not[ _](known|assigned|determined|identified|available)|missing|"
    r"n\.[ad]\.?|n/d|desconocido|inconnu|unbekannt|\?.*|.*\?\)?)|nd|na|null|NULL"
)
_DASHES = {"-", "−", "–"}
_KEEP_APART = Message("If they are groups, give ", Option("exact_labels", True), ".")


def label_key(text: str) -> str:
    """What is left when case, outer spaces, a final period or .0 and Unicode form are ignored."""
    return re.sub(r"(?<=\d)[.,]0+$|\.$", "", fold(text))


def is_code(text: str) -> bool:
    """Whether case may carry meaning, as in Bb, m1 or AaBb."""
    letters = "".join(filter(str.isalpha, text))
    return 0 < len(letters) < 4 or bool(re.fullmatch(r"(?i)((\w)\2)+", letters))


def _is_slip(label: str, usual: str) -> bool:
    """In one long word. "Site A" and "Site B", or "pop10" and "pop11", differ on purpose."""
    words, others = fold(label).split(), fold(usual).split()
    pairs = [pair for pair in zip(words, others, strict=False) if pair[0] != pair[1]]
    if len(words) != len(others) or len(pairs) != 1:
        return False
    ((word, other),) = pairs
    is_inside = word[0] == other[0] and word[-1] == other[-1] and abs(len(word) - len(other)) < 2
    return (
        is_inside and (word + other).isalpha() and SequenceMatcher(a=word, b=other).ratio() > NEAR
    )


def never_found(
    absent: Iterable[str], column: str, seen: Iterable[str], kind: str, option: str
) -> InputError:
    """For an option that names cells which its column does not hold."""
    return InputError(
        f"No row has {listing(map(repr, sorted(absent)))} in {column!r}.",
        f"Its {kind} are {listing(sorted(seen), 20)}. Correct ",
        Option(option),
        ".",
    )


class Labels:
    """Reads one column, spelling each label as was commonest in the chunk that first had it.

    Among groups, "unassigned" or an uncertain label such as "M?" is no label.
    """

    def __init__(
        self,
        name: str,
        position: int,
        is_exact: bool = False,
        is_group: bool = False,
        unknown: Sequence[str] = (),
        merged: Mapping[str, str] | None = None,
    ) -> None:
        self.name, self.position, self._is_exact, self._is_group = (
            name,
            position,
            is_exact,
            is_group,
        )
        self._unknown = {label_key(str(label)) for label in unknown}
        self._unknown_numbers = set(numeric_codes(unknown))
        self._merged = merged or {}
        self._unmerged = set(self._merged) - set(self._merged.values())
        self._seen, self._spelling = set[str](), dict[str, str]()
        self._variants: dict[str, set[str]] = defaultdict(set)
        self._placeholders = Counter[str]()  # the most rows that each had in one chunk

    def read(self, chunk: Chunk) -> pd.Categorical:
        """Return the labels, with sorted categories and NaN where there is none."""
        column = chunk.columns[self.position]
        encoded = pc.dictionary_encode(
            as_text(column) if self._merged else _plain(column), null_encoding="encode"
        )
        codes, found = np.asarray(encoded.indices), encoded.dictionary.to_pylist()
        self._seen.update(cell.strip() for cell in found if isinstance(cell, str))
        labels, counts, spellings = list(found), np.bincount(codes), Counter[str]()
        for k in np.argsort(-counts, kind="stable").tolist():
            labels[k] = self._label(found[k], int(counts[k]))
            if isinstance(labels[k], str) and found[k].strip() not in self._merged:
                spellings[found[k].strip()] += int(counts[k])
        if self._is_group and not self._is_exact:
            self._refuse_ambiguity(spellings)
        levels = sorted({label for label in labels if label is not None})
        rank = {label: k for k, label in enumerate(levels)}
        recode = np.array([rank.get(label, -1) for label in labels])
        return pd.Categorical.from_codes(recode[codes], categories=pd.Index(levels))

    def _label(self, cell: object, count: int) -> object:
        if not isinstance(cell, str):
            unknown = cell in self._unknown_numbers or fold(str(cell)) in self._unknown
            return None if unknown or cell != cell else cell
        text = self._after_merging(cell.strip())
        if not text or label_key(text) in self._unknown:
            return None
        if self._is_exact:
            return text
        if self._is_placeholder(text):
            self._placeholders[text] = max(self._placeholders[text], count)
            return None
        usual = self._spelling.setdefault(label_key(text), re.sub(r"^(\d+)\.0+$", r"\1", text))
        if text != usual:
            self._variants[usual].add(text)
        return usual

    def _after_merging(self, text: str) -> str:
        for old, new in self._merged.items():
            is_exact = self._is_exact or (is_code(old) and old in self._seen)
            if text == old or (not is_exact and label_key(text) == label_key(old)):
                self._unmerged.discard(old)
                return new
        return text

    def _is_placeholder(self, text: str) -> bool:
        if text in _DASHES:  # beside +, it is a result
            return "+" not in self._seen
        if self._is_group and text.upper() in ("U", "I"):  # among sexes, unknown or indeterminate
            others = {fold(each) for each in self._seen - MISSING} - {"u", "i"}
            return others in ({"m", "f"}, {"male", "female"})
        return text in MISSING or (self._is_group and bool(_PLACEHOLDER.fullmatch(text)))

    def _refuse_ambiguity(self, spellings: Counter[str]) -> None:
        if "+" in self._seen and self._placeholders.keys() & _DASHES:  # the + came in a later chunk
            raise InputError(f"The labels in {self.name!r} include + and -.", _KEEP_APART)
        for text, count in spellings.items():
            usual = self._spelling.get(label_key(text), text)
            differs_in_case = text != usual and text.casefold() == usual.casefold()
            if differs_in_case and is_code(text) and count >= FEWEST_IN_A_GROUP:
                raise InputError(
                    f"The labels {usual!r} and {text!r} in {self.name!r} differ only in case.",
                    Message(_KEEP_APART, " If they are one, give "),
                    Option("merge", f"{usual}={text}"),
                    ".",
                )

    @property
    def merged(self) -> set[str]:
        """The labels to merge that have been found."""
        return self._merged.keys() - self._merged.values() - self._unmerged

    def check(self, elsewhere: Collection[str] = ()) -> None:
        """Once every row is read: a label to merge that is not here or `elsewhere` is a slip."""
        if absent := self._unmerged.difference(elsewhere):
            raise never_found(absent, self.name, self._seen, "labels", "merge")

    def refuse_misspelt(self, counts: Mapping[object, int]) -> None:
        """A label on a row or two, one letter away from a common one, would be a false group."""
        texts = {label: n for label, n in counts.items() if isinstance(label, str)}
        rare = [label for label, n in texts.items() if n < FEWEST_IN_A_GROUP]
        slips = {
            label: usual
            for label in ([] if self._is_exact else rare[:MOST_COMPARED])
            for usual, n in texts.items()
            if n >= COMMONER * texts[label] and _is_slip(label, usual)
        }
        if slips:
            pairs = listing(f"{label!r} for {usual!r}" for label, usual in slips.items())
            merges = [Option("merge", f"{usual}={label}") for label, usual in slips.items()]
            cause = f"Some rare labels in {self.name!r} look misspelt: {pairs}."
            raise InputError(cause, "To join them, give ", all_of(merges), ". ", _KEEP_APART)

    def cautions(self) -> list[str]:
        """Of what may have been a real group: a code like the others, or a code's other case."""
        lengths = {len(label) for label in self._spelling.values() if label.isupper()}
        lost = [
            text
            for text, count in self._placeholders.items()
            if text.isupper() and len(text) in lengths and count >= FEWEST_IN_A_GROUP
        ]
        joined = [
            text
            for usual, variants in self._variants.items()
            for text in variants
            if is_code(text) and text.casefold() == usual.casefold()
        ]
        if not self._is_group or not (doubtful := listing(map(repr, sorted(lost + joined)))):
            return []
        text = f"Rows labelled {doubtful} in {self.name!r} were not given a group of their own. "
        return [Message(text, _KEEP_APART)]

    def notices(self) -> list[str]:
        notices: list[str] = []
        if variants := [
            f"{' and '.join(map(repr, sorted(texts)))} as {usual!r}"
            for usual, texts in self._variants.items()
        ]:
            notices.append(
                f"Labels in {self.name!r} that differ only in case, a final period or .0, or "
                f"Unicode form are one: read {listing(variants)}."
            )
        if words := listing(map(repr, sorted(self._placeholders.keys() - {"?"}))):
            text = f"Rows labelled {words} in {self.name!r} are unknowns, and are not fitted. "
            missing = f"Read {words} in {self.name!r} as missing, not as a label."
            notices.append(Message(text, _KEEP_APART) if self._is_group else missing)
        return notices


def _plain(column: pa.Array) -> pa.Array:
    """Keep text, numbers and booleans as they are, and spell out anything else."""
    column = decoded(column)
    if pa.types.is_string(column.type) or pa.types.is_boolean(column.type):
        return column
    return column if holds_numbers(column) else as_text(column)
