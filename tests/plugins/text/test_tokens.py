import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dotstore_plugins.text.tokens import NUMBER, SYMBOL, WORD, tokenize, tokenize_steps


def spelled(*texts):
    tokens, joined = tokenize(texts), " " + " ".join(texts)
    return [
        joined[start : start + length] for start, length in zip(tokens.starts, tokens.lengths, strict=True)
    ]


def hashes(text):
    return tokenize([text]).hashes.tolist()


def test_words_numbers_and_symbols_are_told_apart():
    assert spelled("Let's halve 2x=3.5, 1,000 (1,2).") == [
        *("Let", "'", "s", "halve", "2", "x", "=", "3.5", ",", "1,000", "(", "1", ",", "2", ")", "."),
    ]
    assert tokenize(["é 7 ≤ 答え"]).kinds.tolist() == [WORD, NUMBER, SYMBOL, WORD, WORD]


@pytest.mark.parametrize(
    ("one", "other"),
    [("L’Hôpital", "l'hopital"), ("ПРИВЕТ", "привет"), ("１２", "12"), ("a\u00a0−b", "a -b")],
)
def test_case_accents_and_typography_do_not_change_a_hash(one, other):
    assert hashes(one) == hashes(other)


def test_different_tokens_have_different_hashes():
    words = ["differentiate", "differentiable", "1" * 30, "1" * 15 + "2" + "1" * 14, "α", "β", "мир", "мор"]
    words += map(chr, range(0x4E00, 0x5200))
    assert len(set(hashes(" ".join(words)))) == len(words)


def test_hashes_are_those_that_the_shipped_weights_were_trained_on():
    assert hashes("therefore π") == [7389863420457338625, 1325630661884099840]


@given(st.lists(st.text(st.characters(exclude_categories=()))))
def test_a_text_has_the_same_tokens_in_any_batch(texts):
    tokens = tokenize(texts)
    for index, text in enumerate(texts):
        assert tokens.hashes[tokens.steps == index].tolist() == hashes(text)
        assert tokens.counts[index] == len(hashes(text))


@given(st.text("ab1.+ \n"))
def test_plain_text_splits_as_a_regular_expression_would(text):
    assert spelled(text) == re.findall(r"[ab]+|1+(?:\.1+)*|\S", text)


def test_the_last_batch_is_remembered_by_its_texts():
    texts = ["one two"]
    first = tokenize_steps(texts)
    assert tokenize_steps(("one two",)) is first
    texts[0] = "three"
    assert tokenize_steps(texts).counts.tolist() == [1]


def test_threads_get_their_own_batches():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda n: len(tokenize_steps(["a " * n]).hashes), range(200))) == list(
            range(200)
        )
