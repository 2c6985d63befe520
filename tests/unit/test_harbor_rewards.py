"""How a verifier's files become a trial's rewards, and what a separate verifier is handed."""

import io
import tarfile

import pytest

from goldgate_contracts.kinds.trials import Step, TrialPlan
from goldgate_infra.tars import as_artifact
from goldgate_sandbox_gate.graders.harbor_rewards import NoRewardError, is_whole, read_rewards, trial_rewards

NONE = None, None


@pytest.mark.parametrize("as_json", ["", "1", "{}", '{"a": "1"}', '{"a": null}', '{"a": 1, "b": NaN}', "[1]"])
def test_a_json_file_that_harbor_cannot_read_is_no_reward_whatever_the_text_file_says(as_json):
    with pytest.raises(NoRewardError):
        read_rewards(as_json, "1")


def test_the_reward_named_reward_counts_or_else_the_lowest():
    written = '{"reward": 1, "speed": 0}', '{"right": 1, "speed": 0}', '{"right": true, "speed": 2}'
    assert [is_whole(read_rewards(each, None)) for each in written] == [True, False, True]


@pytest.mark.parametrize(
    ("reward_of", "least", "files", "expected"),
    [
        ("mean", {}, [(None, "1"), (None, "0")], {"reward": 0.5}),
        ("mean", {}, [(None, "1"), NONE], {"reward": 1}),
        ("mean", {"style": 0}, [(None, "1"), (None, "0")], {"reward": 1}),
        ("final", {}, [(None, "0"), (None, "1")], {"reward": 1}),
        ("final", {"reward": 1}, [(None, "0"), (None, "1")], {"reward": 0}),
    ],
)
def test_steps_are_combined_as_harbor_combines_them(reward_of, least, files, expected):
    assert trial_rewards(TrialPlan(steps=[Step(min_rewards=least), Step()], reward_of=reward_of), files) == expected


@pytest.mark.parametrize(("reward_of", "files"), [("mean", [NONE, (None, "1")]), ("final", [(None, "1"), NONE])])
def test_a_trial_may_end_with_no_reward(reward_of, files):
    with pytest.raises(NoRewardError):
        trial_rewards(TrialPlan(steps=[Step(), Step()], reward_of=reward_of), files)


def test_an_artifact_loses_what_is_excluded_and_what_could_harm_the_verifier():
    members = {
        "app/tool": (tarfile.REGTYPE, ""),
        "app/cache/big": (tarfile.REGTYPE, ""),
        "app/pipe": (tarfile.FIFOTYPE, ""),
        "app/inner": (tarfile.SYMTYPE, "tool"),
        "app/outer": (tarfile.SYMTYPE, "../tests/expected"),
        "app/absolute": (tarfile.SYMTYPE, "/app/tool"),
    }
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, (kind, target) in members.items():
            member = tarfile.TarInfo(name)
            member.type, member.linkname, member.mode = kind, target, 0o4777
            tar.addfile(member)
    with tarfile.open(fileobj=io.BytesIO(as_artifact(archive.getvalue(), ["cache"]))) as tar:
        assert {member.name: member.mode for member in tar} == {"app/tool": 0o755, "app/inner": 0o755}
