import pandas as pd
import pytest

import woe_spark as ws
from tests.helpers import write_parquet


@pytest.mark.portable
def test_pandas_on_spark_in_and_out(spark, tmp_path, loans):
    pytest.importorskip("pyspark.pandas", reason="it needs pandas 2", exc_type=ImportError)
    rows = loans[["age", "purpose", "default"]][:2000].assign(id=range(5000, 7000))
    frame = spark.read.parquet(write_parquet(rows, tmp_path / "rows")).pandas_api("id")
    model, expected = ws.fit(frame, "default"), rows.set_index("id")
    assert model.hash == ws.fit(expected, "default").hash
    for keep in (None, ["age"]):
        found = model.transform(frame, keep=keep)
        assert type(found) is type(frame)
        pd.testing.assert_frame_equal(
            found.to_pandas(),
            model.transform(expected, keep=keep),
            check_dtype=False,
            check_index_type=False,
        )
