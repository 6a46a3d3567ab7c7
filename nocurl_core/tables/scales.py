"""Labels whose order is evident: no and yes, worded scales, and bands of numbers."""

import re
import unicodedata
from collections.abc import Collection
from itertools import pairwise
from math import inf

# Each is one language's no and yes. A bar parts spellings of the same answer.
_NO_AND_YES = [
    ("0", "1"),
    ("no|n", "yes|y"),
    ("false|f", "true|t"),
    ("off", "on"),
    ("nein|nee|nej|nei|n", "ja|j"),
    ("non|n", "oui|o"),
    ("no|nao|n", "si|sim|s"),
    ("falsch|faux|falso|onwaar", "wahr|vrai|verdadero|verdadeiro|vero|waar"),
    ("nie|ne|nu", "tak|ano|da"),
    ("ei|nem|hayır|hayir|tidak", "kylla|igen|evet|ya"),
    ("нет|ні|не|ложь", "да|так|истина"),
    ("οχι", "ναι"),
    ("否|いいえ|아니오|아니요", "是|はい|예|네"),
    ("لا|לא|नहीं", "نعم|כן|हाँ|हां"),
]
_MIDDLE = "neutral|undecided|neither"
_MEDIUM = "medium|med|mid|middle|moderate|average|intermediate|normal"


def _two_sided(against: str, towards: str) -> str:
    """A Likert scale around two opposite words."""
    steps = ["extremely|completely|totally", "strongly|very|highly", "mostly", "", "somewhat"]
    steps.append("slightly|a little")

    def side(word: str) -> list[str]:
        return ["|".join(f"{adverb} {word}".strip() for adverb in s.split("|")) for s in steps]

    middle = f"{_MIDDLE}|neither {towards} nor {against}|neither {against} nor {towards}"
    return ", ".join([*side(against), middle, *reversed(side(towards))])


# From least to most. A column's labels must all be on one scale.
_SCALES = [
    f"none|no|zero, very low, low, medium low|lower middle, {_MEDIUM}, medium high|upper middle, "
    "high, very high, critical|extreme|urgent",
    "none|no|absent|normal, minimal, mild|slight|light|minor|little, moderate|medium, "
    "severe|heavy|major|serious|strong, very severe|very heavy, critical|extreme",
    f"tiny|very small|extra small, small, {_MEDIUM}, large|big, very large|extra large|huge",
    "xxs, xs, s, m, l, xl, xxl, xxxl",
    f"terrible|awful, very poor|very bad, poor|bad, below average, fair, {_MEDIUM}|ok|okay|neutral,"
    " above average, good, very good|great, excellent, outstanding",
    "never, almost never|very rarely, rarely|seldom, occasionally, sometimes, often|frequently, "
    "very often|usually, almost always, always",
    "never, yearly, quarterly, monthly, weekly, daily",
    "not at all, slightly|a little, somewhat, moderately, quite a bit, very|a lot, extremely",
    "much worse, worse, same|about the same|unchanged|no change, better, much better",
    f"very short, short, {_MEDIUM}, long|tall, very long|very tall",
    f"very slow, slow, {_MEDIUM}, fast, very fast",
    f"very weak, weak, {_MEDIUM}, strong, very strong",
    f"very easy, easy, {_MEDIUM}, hard|difficult, very hard|very difficult",
    "freezing, cold, cool, mild, warm, hot",
    "underweight, normal|normal weight|healthy, overweight, obese",
    "novice|beginner, intermediate, advanced, expert",
    "infant, child, teen|teenager|adolescent, young|young adult, adult|middle aged, old|senior",
    "none, primary, secondary|high school, associate, bachelor|bachelors, master|masters, "
    "doctorate|phd",
    "bronze, silver, gold, platinum, diamond",
    "first|1st, second|2nd, third|3rd, fourth|4th, fifth|5th",
    "i, ii, iii, iv, v, vi, vii",
    "sehr niedrig, niedrig|gering, mittel, hoch, sehr hoch",
    "tres faible, faible|bas, moyen, eleve|haut|fort, tres eleve",
    "muy bajo, bajo|baja|baixo|basso, medio|media, alto|alta, muy alto",
    _two_sided("disagree", "agree"),
    _two_sided("dissatisfied", "satisfied"),
    _two_sided("unsatisfied", "satisfied"),
    _two_sided("unlikely", "likely"),
    _two_sided("unhappy", "happy"),
    _two_sided("unimportant", "important"),
    _two_sided("negative", "positive"),
]
_AMOUNT = r"[$€£]?\s*(\d+(?:,\d{3})*(?:\.\d+)?)\s*(k\b)?"
_UNIT = r"\s*[%a-z]*\s*"
_BETWEEN = re.compile(rf"[(\[]?{_AMOUNT}\s*(?:-|–|to|, )\s*{_AMOUNT}[)\]]?{_UNIT}").fullmatch
_BELOW = re.compile(rf"(?:<=?|≤|under|below|less than|up to)\s*{_AMOUNT}{_UNIT}").fullmatch
_ABOVE = re.compile(rf"(?:>=?|≥|over|above|more than)\s*{_AMOUNT}{_UNIT}").fullmatch
_AND_UP = re.compile(rf"{_AMOUNT}{_UNIT}(?:\+|(?:or|and) (?:more|over|older|up)){_UNIT}").fullmatch
_EXACTLY = re.compile(_AMOUNT).fullmatch


def fold(label: str) -> str:
    """A label without its case, accents, dashes, full stop and stray spaces."""
    letters = unicodedata.normalize("NFKD", label.casefold()).removesuffix(".")
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return " ".join(re.sub(r"(?<=\w)[-_](?=\D)", " ", bare).split())


def _ranks(steps: Collection[str]) -> dict[str, int]:
    return {fold(word): rank for rank, step in enumerate(steps) for word in step.split("|")}


_ANSWERS = [_ranks(pair) for pair in _NO_AND_YES]
_ANSWER_OF = {word: answer for language in _ANSWERS for word, answer in language.items()}
_RANKS = [_ranks(scale.split(", ")) for scale in _SCALES]


def answer_of(label: str) -> int | None:
    """0 for a spelling of no, and 1 for one of yes."""
    return _ANSWER_OF.get(fold(label))


def are_yes_and_no(labels: Collection[str]) -> bool:
    """Whether the labels spell both answers, and nothing else."""
    words = set(map(fold, labels))
    if set(map(_ANSWER_OF.get, words)) != {0, 1}:
        return False
    # A letter is an answer only beside its opposite: N, O and S may be compass points.
    letters = {word for word in words if len(word) == 1 and word.isascii() and word.isalpha()}
    spoken = [ranks for ranks in _ANSWERS if {0, 1} <= set(map(ranks.get, words))]
    if letters == words and len(words) != 2 * len(spoken):
        return False
    return all(any(letter in ranks for ranks in spoken) for letter in letters)


def ranks_on_a_scale(labels: Collection[str]) -> dict[str, int] | None:
    """Each label's place, if all are on one scale. Spellings of one word share a place."""
    # A survey numbers its answers: "1 - never".
    word_of = {label: re.sub(r"^\d+\s*[-.:)=]?\s+", "", fold(label)) for label in labels}
    words = set(word_of.values())
    for ranks in _RANKS:
        # Two different words at one place, such as "mid" and "normal", have no evident order.
        if words <= ranks.keys() and len({ranks[word] for word in words}) == len(words):
            return {label: ranks[word] for label, word in word_of.items()}
    return _ranks_of_bands(labels)


def _ranks_of_bands(labels: Collection[str]) -> dict[str, int] | None:
    bands = {label: band for label in labels if (band := _band(label.lower()))}
    rising = sorted(bands.values())
    if len(bands) < len(labels) or all(low == high for low, high in rising):
        return None
    if any(low > high for low, high in rising) or any(a[1] > b[0] for a, b in pairwise(rising)):
        return None
    return {label: rising.index(band) for label, band in bands.items()}


def _band(label: str) -> tuple[float, float] | None:
    """The ends of "18-24", "under 18", "65+" or "3"."""

    def amount(match: re.Match[str], group: int = 1) -> float:
        return float(match[group].replace(",", "")) * (1000 if match[group + 1] else 1)

    if match := _BETWEEN(label):
        # In "20-30k", both ends are thousands.
        return amount(match) * (1000 if match[4] and not match[2] else 1), amount(match, 3)
    if match := _BELOW(label):
        return -inf, amount(match)
    if match := _ABOVE(label) or _AND_UP(label):
        return amount(match), inf
    return (amount(match), amount(match)) if (match := _EXACTLY(label)) else None
