"""Compare students' names as rosters, platforms and the students themselves spell them."""

import re
import unicodedata
from difflib import SequenceMatcher
from functools import lru_cache

from derive.assessment.roster.headings import normalize_heading

_MIN_SIMILARITY = 0.8  # of two spellings of one word


@lru_cache(maxsize=32_768)
def split_name(name: str) -> tuple[str, ...]:
    """Split `name` into words without case, accents or punctuation."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return tuple(filter(None, map(normalize_heading, re.split(r"[\s,،]+", letters))))


@lru_cache(maxsize=32_768)
def list_joined_forms(name: str) -> frozenset[str]:
    """List `name` without spaces, starting from each word: Canvas writes "Sam Lee" as "leesam"."""
    words = split_name(name)
    return frozenset("".join(words[index:] + words[:index]) for index in range(len(words)))


def is_same_name(first: str, second: str) -> bool:
    """Test whether two names differ only in spacing, punctuation and the position of the family name."""
    return not list_joined_forms(first).isdisjoint(list_joined_forms(second))


def is_compatible_name(first: str, second: str) -> bool:
    """Test whether two names are the same, or one omits words of the other."""
    shorter, longer = sorted((set(split_name(first)), set(split_name(second))), key=len)
    return bool(shorter) and (shorter <= longer or is_same_name(first, second))


def is_similar_name(first: str, second: str) -> bool:
    """Test whether two names are compatible apart from typing errors."""
    shorter, longer = sorted((split_name(first), split_name(second)), key=len)
    has_similar_words = all(
        any(SequenceMatcher(None, word, other).ratio() >= _MIN_SIMILARITY for other in longer) for word in shorter
    )
    return is_compatible_name(first, second) or (bool(shorter) and has_similar_words)
