"""The JSON reports of the demo and of a sample of each kind, beside those that a release wrote."""

import pytest

from released.recording import missing_fields, normalised, recorded, released_part


@pytest.fixture(params=["demo", "function", "repository", "terminal"])
def audit(request, release):
    return recorded(release, "reports")[request.param]


@pytest.fixture
def today(audit, samples_stack):
    return normalised(samples_stack.audit_once(audit["files"], audit["command"]).report)


def test_a_report_keeps_every_released_field_and_its_type(audit, today):
    """This holds for ever. A report may gain fields."""
    assert missing_fields(audit["report"], today) == set()


def test_a_report_keeps_its_released_values(audit, today):
    """A change that corrects a result updates the recording, and its commit says why."""
    assert released_part(today, audit["report"]) == audit["report"]
