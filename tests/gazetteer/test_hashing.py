"""Packed tables and filters agree with a dict and a set."""

from hypothesis import given, settings
from hypothesis import strategies as st

from carmen2.gazetteer.hashing import HashTable, bloom_filter, pack_filter, pack_table

WORDS = st.text(st.characters(codec="utf-8"), max_size=4)


@settings(derandomize=True, deadline=None)
@given(st.dictionaries(WORDS, st.integers(0, 999)), st.lists(WORDS), st.sampled_from([0.25, 2, 50]))
def test_a_table_gives_what_it_was_given_and_nothing_else(entries, others, keys_per_slot):
    table = HashTable(memoryview(pack_table(entries, keys_per_slot)), int)
    assert dict(table.items()) == entries
    for key in [*entries, *others]:
        assert table.get(key) == entries.get(key)


@settings(derandomize=True, deadline=None)
@given(st.sets(WORDS))
def test_a_filter_passes_all_its_keys(keys):
    assert all(map(bloom_filter(memoryview(pack_filter(keys))), keys))


def test_a_filter_passes_few_other_keys():
    may_hold = bloom_filter(memoryview(pack_filter([f"town {n}" for n in range(11_000)])))
    assert sum(may_hold(f"word {n}") for n in range(10_000)) < 1200
