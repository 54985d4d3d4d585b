"""RecordGroups, against plain lists."""

import numpy as np
import pytest

from tfrwidget._stats.groups import RecordGroups


@pytest.mark.parametrize("most_forms", [2, 64])
def test_merged_groups_list_the_same_records_as_one_pass(most_forms):
    rng = np.random.default_rng(0)
    addresses = np.sort(rng.integers(0, 30_000, 40_000))  # Some records occur twice.
    forms = rng.choice(4, len(addresses), p=[0.9, 0.09, 0.009, 0.001])
    whole = RecordGroups(most_forms)
    for half in reversed(np.array_split(np.arange(len(forms)), 2)):
        part = RecordGroups(most_forms)
        for batch in np.array_split(half, 5):
            part.add_each(forms[batch], addresses[batch])
        whole.merge(part)
    assert whole.addresses.tolist() == sorted(set(addresses.tolist()))
    assert whole.others == (forms >= most_forms).sum()
    assert list(whole.counts().items()) == list(enumerate(np.bincount(forms)))[:most_forms]
    for form, group in whole.forms.items():
        assert group.addresses.tolist() == sorted(set(addresses[forms == form].tolist()))


def test_a_group_past_its_limit_keeps_its_count_and_its_first_record():
    groups = RecordGroups(most_listed=3)
    groups.add("a", np.array([7, 8]), "later")
    groups.add("a", np.array([2, 3]), "earlier")
    group = groups.forms["a"]
    assert (group.count, group.is_listed, group.example) == (4, False, "earlier")
    assert group.addresses.tolist() == [2]
