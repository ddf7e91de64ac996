from itertools import count

from hypothesis import given
from hypothesis import strategies as st

from dotstore.model.identity import digest_of
from dotstore.reading.occurrences import Occurrences

keys = st.sampled_from("ab")
digests = st.builds(digest_of, keys, st.integers(0, 9))


@given(st.lists(digests), st.lists(st.tuples(keys, st.none() | st.none() | digests), max_size=40))
def test_a_sample_gets_its_own_digest_or_the_first_that_is_free(earlier, samples):
    occurrences, seen = Occurrences(earlier), set(earlier)
    for key, own in samples:
        expected = own or next(digest for n in count() if (digest := digest_of(key, n)) not in seen)
        assert (expected in occurrences) == (expected in seen)
        assert occurrences.digest(key, own) == expected
        seen.add(expected)
    assert len(occurrences) == len(seen)


def test_many_digests_that_look_alike_are_told_apart():
    alike = [f"{number:064x}" for number in range(40_000)]
    occurrences = Occurrences(alike[::2])
    assert [digest for digest in alike if digest in occurrences] == alike[::2]
    assert len(occurrences) == 20_000
