"""Hidden values are found however a table is saved, and honest files hold none."""

import bz2
import gzip
import io
import lzma
import pickle
import sqlite3
import tarfile
import tracemalloc
import zipfile
from contextlib import closing, suppress

import joblib
import numpy as np
import pandas as pd
import pytest

from grader.assignments.homework.config import HomeworkLimits
from grader.intake.archive import MB
from grader.intake.compressed import Unsearchable, with_contents
from grader.scoring.lookups import Search

RANDOM = np.random.RandomState(0)
NOISE = RANDOM.randn(200)
SERIES = {
    "decimals": (1000 + 60 * np.sin(np.arange(200)) + 30 * NOISE).round(2),
    "counts": (260 + 60 * NOISE).round().astype(int),
}
KNOWN = 172


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


def zipped(content, method=zipfile.ZIP_DEFLATED, count=1):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for number in range(count):
            archive.writestr(f"{number}.bin", content)
    return file.getvalue()


def tarred(content):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as archive:
        member = tarfile.TarInfo("data")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return file.getvalue()


def csv(table, **options):
    return table.to_csv(**options).encode()


def wide(table):
    return table.join(pd.DataFrame(np.random.RandomState(1).rand(len(table), 100).round(3)))


def database(table):
    with closing(sqlite3.connect(":memory:")) as connection:
        table.to_sql("rows", connection)
        return connection.serialize()


def marked(thousands, decimal):
    marks = str.maketrans({",": thousands, ".": decimal})
    return lambda it: "".join(f"{t:%d.%m.%Y}\t{f'{y:,}'.translate(marks)}\t7\n" for t, y in it.to_numpy()).encode()


FORMS = {
    "JSON records": lambda it: it.to_json(orient="records", date_format="iso").encode(),
    "JSON columns": lambda it: it.to_json(date_format="iso").encode(),
    "a compact dict": lambda it: str(it.y.to_dict()).replace(" ", "").encode(),
    "a notebook's string": lambda it: repr(it.y.to_csv(index=False)).encode(),
    "NumPy's scalars in code": lambda it: repr(list(it.y.to_numpy())).encode(),
    "UTF-16": lambda it: it.to_csv(sep="\t", decimal=",").encode("utf-16"),
    "1,234.5": marked(",", "."),
    "1.234,5": marked(".", ","),
    "1 234,5": marked("\u202f", ","),
    "1'234.5": marked("'", "."),
    "a wide table": lambda it: csv(wide(it)),
    "a wide array": lambda it: np.ascontiguousarray(wide(it).drop(columns="t"), np.float32).tobytes(),
    "rows of uneven length": lambda it: "".join(f"{y} {'0.5 ' * (n % 3)}\n" for n, y in enumerate(it.y)).encode(),
    "a workbook": lambda it: written(wide(it).to_excel),
    "Stata": lambda it: written(it.to_stata),
    "SQLite": lambda it: database(it.assign(y=it.y + 0.001 if it.y.dtype == int else it.y)),
    "npz": lambda it: written(lambda file: np.savez_compressed(file, y=it.y)),
    "joblib": lambda it: written(lambda file: joblib.dump(it, file, compress=3)),
    "gz": lambda it: gzip.compress(csv(it)),
    "gz in two parts": lambda it: gzip.compress(b"t,y\n") + gzip.compress(csv(it)),
    "gz without its end": lambda it: gzip.compress(csv(it))[:-8],
    "bz2": lambda it: bz2.compress(csv(it)),
    "xz": lambda it: lzma.compress(csv(it), preset=0),
    "a zip with bzip2": lambda it: zipped(csv(it), zipfile.ZIP_BZIP2),
    "a zip with LZMA": lambda it: zipped(csv(it), zipfile.ZIP_LZMA),
    "nested": lambda it: zipped(gzip.compress(tarred(bz2.compress(pickle.dumps(it, 2))))),
}
PICKLED = {
    "list": lambda it: it.y.tolist(),
    "list of NumPy's scalars": lambda it: list(it.y.to_numpy()),
    "dict": lambda it: dict(zip(it.t, it.y, strict=True)),
    "records": lambda it: it.to_dict("records"),
    "array": lambda it: it.y.to_numpy(),
    "Series": lambda it: it.set_index("t").y,
    "DataFrame": lambda it: it,
}


def is_found(content, values):
    values = values.astype(float)
    return Search([(values[KNOWN:], values[:KNOWN])]).finds(with_contents([content], HomeworkLimits()))


def table_of(values):
    return pd.DataFrame({"t": pd.date_range("2024-01-01", periods=len(values)), "y": values})


@pytest.mark.parametrize("series", SERIES)
@pytest.mark.parametrize("form", FORMS)
def test_hidden_rows_are_found_and_training_rows_are_not(series, form):
    values, table = SERIES[series], table_of(SERIES[series])
    assert is_found(FORMS[form](table[KNOWN:]), values)
    assert not is_found(FORMS[form](table[KNOWN - 40 : KNOWN]), values)


@pytest.mark.parametrize("series", SERIES)
@pytest.mark.parametrize("shape", PICKLED)
def test_hidden_rows_are_found_in_a_pickle_of_any_protocol(series, shape):
    values, table = SERIES[series], table_of(SERIES[series])
    for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
        assert is_found(pickle.dumps(PICKLED[shape](table), protocol), values), protocol
        assert not is_found(pickle.dumps(PICKLED[shape](table[:KNOWN]), protocol), values)


def test_a_pickle_is_never_run(tmp_path):
    with_contents([f"cos\nmkdir\n(V{tmp_path / 'made'}\ntR.".encode()], HomeworkLimits())
    assert list(tmp_path.iterdir()) == []


def test_a_calm_series_is_found_by_a_longer_run():
    values = 100 + np.random.RandomState(0).randint(-3, 4, 200).cumsum() / 100
    assert is_found(csv(table_of(values.round(2))), values)


def test_a_week_of_hidden_counts_is_found_but_not_by_chance():
    values = SERIES["counts"][: KNOWN + 7]
    assert is_found(csv(table_of(values)), values)
    scattered = np.full(40, 1)
    scattered[[0, 3, 4, 11, 20, 22, 39]] = values[KNOWN:]
    assert not is_found(str(scattered.tolist()).encode(), values)


def test_a_run_is_found_across_the_pieces_that_a_large_file_is_read_in():
    values = SERIES["decimals"]
    assert is_found(b" " * (MB - 40) + str(values[-12:].tolist()).encode(), values)


def test_good_forecasts_and_weights_hold_no_run():
    for values in SERIES.values():
        forecasts = (values[KNOWN:, None] + 5 * np.random.RandomState(0).randn(28, 200)).round(2)
        weights = np.random.RandomState(0).normal(values.mean(), values.std(), 100_000).astype(np.float32)
        assert not any(is_found(it, values) for it in (csv(pd.DataFrame(forecasts)), weights.tobytes()))


def test_row_numbers_are_no_run_of_a_rising_count():
    values = np.random.RandomState(0).randint(1, 60, 200).cumsum()
    assert not is_found(str(list(range(10_000))).encode(), values)
    assert is_found(csv(table_of(values)), values)


BOMBS = {
    "gz": lambda zeros: gzip.compress(zeros, 1),
    "bz2": bz2.compress,
    "xz": lambda zeros: lzma.compress(zeros, preset=0),
    "zip": zipped,
    "a zip with bzip2": lambda zeros: zipped(zeros, zipfile.ZIP_BZIP2),
    "many that each fit": lambda zeros: zipped(gzip.compress(zeros[: MB // 2]), count=20),
}


@pytest.mark.parametrize("bomb", BOMBS)
def test_files_that_unpack_past_the_limit_are_reported_in_bounded_memory(bomb):
    content = BOMBS[bomb](bytes(24 * MB))
    tracemalloc.start()
    try:
        with pytest.raises(Unsearchable, match="limit of 1 MB"):
            with_contents([content], HomeworkLimits(unpacked_mb=1))
        assert tracemalloc.get_traced_memory()[1] < 12 * MB
    finally:
        tracemalloc.stop()


def test_too_many_files_are_reported_side_by_side_or_inside_each_other():
    nested = b"0"
    for _ in range(11):
        nested = gzip.compress(nested)
    for content in (zipped(b"0", count=11), nested):
        with pytest.raises(Unsearchable, match="limit of 10 files"):
            with_contents([content], HomeworkLimits(zip_members=10))


def test_a_zip_with_a_password_is_reported():
    content = bytearray(zipped(b"0"))
    content[content.index(b"PK\x01\x02") + 8] |= 1
    with pytest.raises(Unsearchable, match="password"):
        with_contents([bytes(content)], HomeworkLimits())


@pytest.mark.filterwarnings("ignore:invalid escape sequence")
@pytest.mark.parametrize("form", ["gz", "bz2", "xz", "npz", "joblib", "a zip with LZMA", "tar", "pickle"])
def test_a_damaged_file_is_searched_as_it_is_or_reported(form):
    save = FORMS | {"tar": lambda it: tarred(csv(it))[:1024], "pickle": lambda it: pickle.dumps(it, 0)}
    whole, random, searched = save[form](table_of(SERIES["counts"][:9])), np.random.RandomState(0), 0
    for place in random.randint(len(whole), size=100):
        for content in (whole[:place], whole[:place] + random.bytes(2) + whole[place + 2 :]):
            with suppress(Unsearchable):
                searched += with_contents([content], HomeworkLimits())[0] == content
    assert searched > 180
