"""Rank a pool of variants: those on which the most known mistakes give a wrong value come first."""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import batched
from typing import NamedTuple

from derive.assessment.grading.masked_mistakes import find_masked_mistake
from derive.assessment.questions.protocol import Answers, SheetOptions
from derive.assessment.questions.worked_steps import load_worked_question
from derive.workers import Runner

_BATCH_SIZE = 16


class RatedVariant(NamedTuple):
    problem_text: str
    answer_digest: str
    key_answers: Answers  # its cells of key.csv
    visible_mistake_count: int
    masked_mistake: str | None


def _rate_variant(problem_text: str, answer_digest: str, options: SheetOptions) -> RatedVariant:
    question = load_worked_question(problem_text, options)
    visible_count, masked_mistake = len(question.key.first_symptoms), find_masked_mistake(question.key)
    return RatedVariant(problem_text, answer_digest, question.get_answers(), visible_count, masked_mistake)


def _rate_variants(pairs: Iterable[tuple[str, str]], options: SheetOptions) -> list[RatedVariant]:
    return [_rate_variant(text, digest, options) for text, digest in pairs]


def _defer_neighbours(variants: Iterable[RatedVariant]) -> list[RatedVariant]:
    """Move each variant that differs from an earlier one in a single number to the end.

    A copy of such a classmate's key cannot be told from a misread number.
    """
    partial_hashes: set[int] = set()
    distant_variants, neighbours = [], []
    for variant in variants:
        # Not the hashes of tuples: those are so nearly additive that their sums collide.
        hashes = [hash(f"{index} {token}") for index, token in enumerate(re.findall(r"[-\w.]+", variant.problem_text))]
        total = sum(hashes)
        own_hashes = {total - token_hash for token_hash in hashes}  # each omits one token
        if partial_hashes.isdisjoint(own_hashes):
            partial_hashes |= own_hashes
            distant_variants.append(variant)
        else:
            neighbours.append(variant)
    return distant_variants + neighbours


def select_clearest_variants(
    pool: Sequence[tuple[str, str]], count: int, options: SheetOptions, run_jobs: Runner
) -> list[RatedVariant]:
    """Select `count` of `pool`, in its order. Each entry is a problem's text and its answer's digest."""
    jobs = (partial(_rate_variants, batch, options) for batch in batched(pool, _BATCH_SIZE, strict=False))
    variants = [*batch for batch in run_jobs(jobs)]
    ranked = _defer_neighbours(sorted(variants, key=lambda variant: -variant.visible_mistake_count))
    ranked.sort(key=lambda variant: variant.masked_mistake is not None)
    selected_digests = {variant.answer_digest for variant in ranked[:count]}
    return [variant for variant in variants if variant.answer_digest in selected_digests]
