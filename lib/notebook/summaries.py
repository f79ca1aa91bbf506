"""Tell a table of summaries from one that may list single rows of the data."""

import pandas as pd

# What the notebooks call a single row, or its position.
ROW_NAMES = {
    "cell", "station", "place", "id", "geometry", "x", "y", "lon", "lat", "longitude", "latitude",
}  # fmt: skip


def is_summary(table: pd.DataFrame) -> bool:
    """Whether each row stands for a named group, such as a predictor, a fold or a city.

    Rows are named by their text columns and by an index that has a name. A table that does not
    show itself to be a summary counts as data, and so does the mean of a group of one.

    >>> is_summary(pd.DataFrame({"city": ["Rome", "Oslo"], "mean": [31.2, 22.4]}))
    True
    >>> is_summary(pd.DataFrame({"city": ["Rome", "Rome"], "value": [31.2, 30.8]}))
    False
    """
    levels = list(filter(None, table.index.names))
    if ROW_NAMES & {str(name).lower() for name in [*levels, *table.columns]}:
        return False
    words = table.select_dtypes(exclude=["number", "bool"]).reset_index(drop=True)
    names = pd.concat([table.index.to_frame(index=False)[levels], words], axis=1, ignore_index=True)
    repeated = names.astype(str).duplicated().any() if names.shape[1] else len(table)
    return not (repeated or (table.filter(["cells", "rows"]) == 1).any(axis=None))
