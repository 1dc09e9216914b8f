"""Read the rows of a file or a Hugging Face data set."""

import io
from pathlib import Path

from consistency.errors import ConsistencyError, redact, require_extra
from consistency.privacy import switch_off_telemetry
from consistency.suite.data.json_rows import read_json
from consistency.suite.data.rows import MOST_BYTES, Row
from consistency.suite.data.tables import Layout, read_delimited, read_workbook
from consistency.suite.files import read_bytes, read_text

_JSON, _DELIMITED = (".json", ".jsonl", ".ndjson"), (".csv", ".tsv", ".txt")
_ENCODING = "Save it as UTF-8, or name its encoding: `encoding: windows-1252` under `data`, or --encoding."


def read_file(path: Path, layout: Layout) -> list[Row]:
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xlsm"):
        return read_workbook(path, layout)
    if suffix == ".parquet":
        return _read_parquet(path)
    if suffix not in (*_JSON, *_DELIMITED):
        raise ConsistencyError(f"cannot read `{path.name}`. Save it as .csv, .tsv, .json, .jsonl, .xlsx or .parquet.")
    text = read_text(path, MOST_BYTES, layout.encoding, _ENCODING)
    if "\0" in text:
        raise ConsistencyError(f"{path} is not text. Save it again, as {suffix} in UTF-8.")
    return read_json(path, text, layout.wanted) if suffix in _JSON else read_delimited(path, text, layout)


def _read_parquet(path: Path) -> list[Row]:
    require_extra("data", "Reading Parquet", "pyarrow")
    import pyarrow
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(read_bytes(path, MOST_BYTES)))
        if sum(file.metadata.row_group(at).total_byte_size for at in range(file.num_row_groups)) > MOST_BYTES:
            raise ValueError(f"unpacked, it is larger than {MOST_BYTES // 10**6:,} MB")
        return [Row(f"{path}:row {at}", fields) for at, fields in enumerate(file.read().to_pylist(), 1)]
    except (pyarrow.ArrowException, ValueError, OSError) as error:
        raise ConsistencyError(f"cannot read {path}: {error} Write the Parquet file again.") from None


def read_data_set(name: str, config: str | None, split: str | None) -> list[Row]:
    """`name` is a folder, or a name on the Hub."""
    require_extra("data", "Reading `hub`", "datasets")
    switch_off_telemetry()
    import datasets

    datasets.disable_progress_bars()
    try:
        loaded = datasets.load_dataset(name, config, split=split)
    except Exception as error:  # the loader raises many kinds
        cause = redact(" ".join(str(error).split()))[:400]
        raise ConsistencyError(
            f"cannot load the data set `{name}`: {cause} Check `hub`, `config` and `split`."
        ) from None
    if split is None:
        if len(loaded) > 1:
            raise ConsistencyError(f"`{name}` has the splits {', '.join(loaded)}. Name one, as `split` under `data`.")
        [loaded] = loaded.values()
    labels = {column: kind.names for column, kind in loaded.features.items() if isinstance(kind, datasets.ClassLabel)}
    rows = [Row(f"{name}:row {at}", fields) for at, fields in enumerate(loaded.to_list(), 1)]
    for row in rows:
        for column, names in labels.items():
            row.fields[column] = dict(enumerate(names)).get(row.fields[column])
    return rows
