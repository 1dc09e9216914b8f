"""Guards are checked only where they can change the choice."""

from hypothesis import given
from hypothesis import strategies as st

from consistency.fix.selection import choose
from consistency.records.fix import Candidate, GuardRecord
from consistency.records.run import AssertionRecord


def candidate(gap):
    keys = {"text": "length gap < 5", "measure": "length gap", "operator": "<", "threshold": 5, "share": False}
    assertion = AssertionRecord(**keys, value=gap, verdict="pass" if gap < 5 else "fail")
    return Candidate(name=str(gap), kind="adapter", assertions=[assertion])


@given(st.dictionaries(st.integers(0, 9), st.sampled_from(["holds", "in doubt", "fails"]), min_size=1))
def test_the_winner_is_the_one_that_checking_every_guard_would_give(guard_by_gap):
    checked = []

    def guards_of(own):
        checked.append(gap := int(own.name))
        state = guard_by_gap[gap]
        return [GuardRecord(name="fluency", suite="s", held=state == "holds", in_doubt=state == "in doubt")]

    def rank(gap):
        return guard_by_gap[gap] == "fails", gap >= 5, guard_by_gap[gap] == "in doubt", gap

    winner = choose(candidate(20), list(map(candidate, guard_by_gap)), guards_of)
    assert int(winner.name) == min(guard_by_gap, key=rank)
    if guard_by_gap[min(guard_by_gap)] == "holds":
        assert checked == [min(guard_by_gap)] * (len(guard_by_gap) > 1)
