"""A projection's file holds nothing that the log does not, so damage to it must cost no more than time."""

import pytest
from sqlmodel import select

from goldgate_infra.errors import GoldgateError
from goldgate_infra.projection import Position, Projection


def positions(projection):
    with projection.session() as session:
        return session.exec(select(Position)).all()


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "index.sqlite"
    with Projection(path).session() as session:
        session.add_all(Position(topic=f"{number:0100}", sequence=number) for number in range(500))
        session.commit()
    return path


@pytest.mark.parametrize("length", [0, 10, 100, 5000, 50_000])
def test_a_file_that_was_cut_short_starts_again(file, length):
    file.write_bytes(file.read_bytes()[:length])
    assert positions(Projection(file)) == []


def test_damage_that_only_a_query_meets_is_named_once_and_then_gone(file):
    content = file.read_bytes()
    file.write_bytes(content[:-40_000] + bytes(40_000))
    projection = Projection(file)
    with pytest.raises(GoldgateError, match="was damaged"):
        positions(projection)
    assert positions(projection) == []


def test_a_file_that_cannot_be_opened_is_named(tmp_path):
    with pytest.raises(GoldgateError, match="Cannot use the index"):
        positions(Projection(tmp_path))
