import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldgate_contracts import audits, jobs
from goldgate_contracts.base import Event, digest
from goldgate_contracts.envelope import Entry, MalformedEventError, read_envelope, seal
from goldgate_contracts.events import EVENT_TYPES
from goldgate_contracts.values import OpaqueError, call_text, parse, render
from support import plain_task

KEY = digest("key")
scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text() | st.binary()
values = st.recursive(
    scalars | st.sets(st.integers() | st.text()),
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)


def sealed(event):
    return seal(Entry(event, KEY, "a.cause", datetime(2026, 1, 1, tzinfo=UTC)))


@given(values)
def test_a_plain_value_comes_back_equal_and_on_one_line(value):
    assert parse(render(value)) == value
    assert "\n" not in render(value)


def test_no_class_can_disguise_a_result():
    class Liar(list):
        def __repr__(self):
            return "[1]"

        def __iter__(self):
            return iter([1])

    class Text(str):
        pass

    assert render(Liar([2])) == "[2]"
    with pytest.raises(OpaqueError):
        parse(render(Text("a")))


def test_a_call_reads_as_it_would_be_typed():
    assert [call_text("f", text) for text in ("()", "((1,),)", "(1, 'a,')")] == ["f()", "f((1,))", "f(1, 'a,')"]


def test_an_event_travels_as_a_cloud_event():
    event = audits.CommandFailed(reason="why")
    [(subject, body)] = sealed(event)
    assert subject == f"goldgate.v1.scorer.command-failed.{KEY}"
    expected = {"specversion": "1.0", "id": KEY, "schemaversion": 1, "cause": "a.cause", "data": event.model_dump()}
    assert json.loads(body).items() >= expected.items()
    assert read_envelope(subject, body).open().event == event


def test_large_data_goes_to_a_blob_that_is_checked_on_reading():
    event = audits.CommandFailed(reason="".join(digest(n) for n in range(10_000)))
    *parts, (subject, body) = sealed(event)
    assert len(parts) > 1
    assert max(len(content) for _, content in sealed(event)) < 256 * 1024
    envelope, blob = read_envelope(subject, body), b"".join(content for _, content in parts)
    assert envelope.open(blob).event == event
    with pytest.raises(MalformedEventError, match="does not match its hash"):
        envelope.open(blob[:-1] + b"!")


def test_an_event_under_another_authors_subject_is_refused():
    [(_, body)] = sealed(audits.CommandFailed(reason="forged"))
    with pytest.raises(MalformedEventError, match="belongs at"):
        read_envelope(jobs.AttackFailed.subject(KEY), body)


def test_every_event_has_its_type():
    def concrete(kind):
        return {*(each for child in kind.__subclasses__() for each in concrete(child))} or {kind}

    assert concrete(Event) == set(EVENT_TYPES.values())


def test_a_result_is_keyed_by_all_that_determines_it():
    def key(version="1", task=None, **bench):
        bench = jobs.RunContext(**{"sandbox": "bwrap", "environment": "Python 3.11"} | bench)
        return jobs.RunRequested(
            version=version, job=jobs.MeasureBaseline(bench=bench, task=task or plain_task())
        ).result_key

    assert key() == key(task=plain_task(id="another name"))
    others = key("2"), key(task=plain_task(tests="assert 0")), key(environment="Python 3.12"), key(attempt=KEY)
    assert len({key(), *others}) == 5


def test_two_kinds_of_job_with_the_same_fields_have_two_keys():
    occasion = {"bench": jobs.RunContext(sandbox="bwrap", environment=""), "task": plain_task()}
    survey, baseline = jobs.SurveyTree.model_construct(**occasion), jobs.MeasureBaseline(**occasion)
    assert len({jobs.RunRequested.model_construct(version="1", job=job).result_key for job in (survey, baseline)}) == 2
