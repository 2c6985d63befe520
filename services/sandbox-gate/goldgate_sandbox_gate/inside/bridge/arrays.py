"""How the values of NumPy and pandas cross. Their own pickles are not used, because those can forge pointers."""

from __future__ import annotations

from importlib import import_module

from goldgate_sandbox_gate.inside.bridge.values import Frozen, Mutable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

np: Any = import_module("numpy")


def _pandas() -> Any:
    return import_module("pandas")


def _dtype_parts(dtype: Any) -> Any:
    return tuple((name, _dtype_parts(dtype[name])) for name in dtype.names) if dtype.names else dtype.str


def _dtype(parts: Any) -> Any:
    return np.dtype(parts if isinstance(parts, str) else [(name, _dtype(field)) for name, field in parts])


def _array_shape(array: Any) -> list[Any]:
    return [array.shape, _dtype_parts(array.dtype)]


def _empty_array(shape: tuple[int, ...], dtype: Any) -> Any:
    return np.zeros(shape, _dtype(dtype))


def _array_contents(array: Any) -> list[Any]:
    array = np.asarray(array)
    return [array.shape, *(array.ravel().tolist() if array.dtype.hasobject else [array.tobytes()])]


def _refill_array(array: Any, contents: list[Any]) -> None:
    shape, *items = contents
    if array.shape != shape:
        array.shape = shape
    if array.dtype.hasobject:
        for position, item in zip(np.ndindex(shape), items):  # noqa: B905
            array[position] = item
    elif array.nbytes:
        array[...] = np.frombuffer(items[0], array.dtype).reshape(shape)


def _array_parts(array: Any) -> tuple[Any, ...]:
    array = np.asarray(array)
    return (_dtype_parts(array.dtype), *_array_contents(array))


def _array(dtype: Any, *contents: Any) -> Any:
    array = _empty_array(contents[0], dtype)
    _refill_array(array, list(contents))
    return array


def _column_parts(column: Any) -> tuple[Any, ...]:
    """Take apart the data of a series or an index."""
    if isinstance(column.dtype, np.dtype):
        return ("numpy", *_array_parts(column))
    if column.dtype.name == "category":
        data = column.array
        return ("category", _array_parts(data.codes), _index_parts(data.categories), data.ordered)
    return ("extension", str(column.dtype), *column.array)


def _column(kind: str, *parts: Any) -> Any:
    if kind == "numpy":
        return _array(*parts)
    if kind == "category":
        codes, categories, ordered = parts
        return _pandas().Categorical.from_codes(_array(*codes), _index(*categories), ordered)
    return _pandas().array(list(parts[1:]), dtype=str(parts[0]))


def _index_parts(index: Any) -> tuple[Any, ...]:
    if isinstance(index, _pandas().RangeIndex):
        return ("range", index.name, range(index.start, index.stop, index.step))
    if isinstance(index, _pandas().MultiIndex):
        return ("levels", None, *(_index_parts(index.get_level_values(level)) for level in range(index.nlevels)))
    return ("column", index.name, _column_parts(index), getattr(index, "freqstr", None))


def _index(kind: str, name: Any, *parts: Any) -> Any:
    if kind == "range":
        return _pandas().RangeIndex.from_range(parts[0], name=name)
    if kind == "levels":
        return _pandas().MultiIndex.from_arrays([_index(*level) for level in parts])
    data, frequency = _column(*parts[0]), parts[1]
    index = _pandas().Index(data, dtype=data.dtype, name=name, tupleize_cols=False)
    return type(index)(index, freq=frequency) if frequency and data.dtype.kind in "mM" else index


def _series(parts: tuple[Any, ...], index: Any = None, name: Any = None) -> Any:
    data = _column(*parts)
    return _pandas().Series(data, index=index, dtype=data.dtype, name=name)


def _refill_series(series: Any, contents: list[Any]) -> None:
    name, index, data = contents
    series.__init__(_series(data, _index(*index), name))


def _frame_contents(frame: Any) -> list[Any]:
    return [_index_parts(frame.index), _index_parts(frame.columns), *(_column_parts(data) for _, data in frame.items())]


def _refill_frame(frame: Any, contents: list[Any]) -> None:
    index, columns = _index(*contents[0]), _index(*contents[1])
    built = _pandas().DataFrame(dict(enumerate(map(_series, contents[2:]))), index=range(len(index)))
    built.index, built.columns = index, columns
    frame.__init__(built)


def _timestamp(moment: Any, zone: Any) -> Any:
    stamp = _pandas().Timestamp(moment)
    return stamp if zone is None else stamp.tz_localize("UTC").tz_convert(zone)


def _zone(stamp: Any) -> Any:
    """Return the name of a time stamp's zone if it has one, because pandas' older zones do not cross."""
    return getattr(stamp.tz, "zone", stamp.tz)


_SCALAR = Frozen(_array_parts, lambda *parts: _array(*parts)[()])
_DTYPE = Frozen(lambda dtype: [_dtype_parts(dtype)], _dtype)
_INDEX = Frozen(_index_parts, _index)
_SCALAR_TYPES = {cls for cls in np.sctypeDict.values() if cls is not np.object_}
_INDEX_TYPES = ("", "Range", "Multi", "Datetime", "Timedelta", "Period", "Categorical", "Interval")

FORMS: dict[str, Frozen | Mutable] = {
    **{f"numpy.{cls.__name__}": _SCALAR for cls in _SCALAR_TYPES},
    **{f"numpy.{type(np.dtype(cls)).__name__}": _DTYPE for cls in (*_SCALAR_TYPES, object)},
    **{f"pandas.{kind}Index": _INDEX for kind in _INDEX_TYPES},
    "numpy.ndarray": Mutable(_empty_array, _array_contents, _refill_array, _array_shape),
    "numpy.matrix": Frozen(_array_parts, lambda *parts: _array(*parts).view(np.matrix)),
    "numpy.MaskedArray": Frozen(
        lambda array: [_array_parts(array.data), _array_parts(array.mask)],
        lambda data, mask: np.ma.MaskedArray(_array(*data), _array(*mask)),
    ),
    "pandas.DataFrame": Mutable(lambda: _pandas().DataFrame(), _frame_contents, _refill_frame),
    "pandas.Series": Mutable(
        lambda: _pandas().Series(dtype=object),
        lambda series: [series.name, _index_parts(series.index), _column_parts(series)],
        _refill_series,
    ),
    "pandas.Categorical": Frozen(lambda data: _column_parts(_pandas().Series(data)), _column),
    "pandas.Timestamp": Frozen(lambda stamp: [stamp.to_datetime64(), _zone(stamp)], _timestamp),
    "pandas.Timedelta": Frozen(lambda span: [span.to_timedelta64()], lambda span: _pandas().Timedelta(span)),
    "pandas.Period": Frozen(lambda span: [str(span), span.freqstr], lambda *parts: _pandas().Period(*parts)),
    "pandas.Interval": Frozen(lambda span: [span.left, span.right, span.closed], lambda *p: _pandas().Interval(*p)),
    "pandas.NAType": Frozen(lambda _: (), lambda: _pandas().NA),
    "pandas.NaTType": Frozen(lambda _: (), lambda: _pandas().NaT),
}
