import pytest
from chispa import assert_df_equality
from pyspark.ml import Pipeline
from pyspark.ml.classification import LogisticRegression
from pyspark.ml.evaluation import BinaryClassificationEvaluator
from pyspark.ml.feature import VectorAssembler
from pyspark.ml.tuning import CrossValidator, CrossValidatorModel, ParamGridBuilder

import woe_spark as ws
from tests.helpers import write_parquet
from woe_spark.ml import WoeBinner, WoeBinnerModel


@pytest.mark.portable
def test_a_stage_fits_saves_and_loads(spark, tmp_path, loans):
    frame = spark.read.parquet(write_parquet(loans[:3000].drop(columns="applied"), tmp_path / "t"))
    options = {"target": "default", "variables": {"age": {"cuts": [30.0]}}}
    WoeBinner(**options, encode="label").save(str(tmp_path / "binner"))
    WoeBinner.load(str(tmp_path / "binner")).fit(frame).save(str(tmp_path / "stage"))
    stage = WoeBinnerModel.load(str(tmp_path / "stage"))
    assert_df_equality(
        stage.transform(frame),
        ws.fit(frame, **options).transform(frame, "label"),
        allow_nan_equality=True,
    )
    with pytest.raises(ws.InputError, match="did you mean 'max_bins'"):
        WoeBinner(maxBins=3)


def test_cross_validation_tunes_the_bins(spark, tmp_path, loans):
    names = ["age", "bureau_score"]
    frame = spark.read.parquet(write_parquet(loans[[*names, "default"]], tmp_path / "t"))
    binner = WoeBinner(target="default", special=[-1])
    assembler = VectorAssembler(inputCols=[f"{name}_woe" for name in names], outputCol="features")
    tuned = CrossValidator(
        estimator=Pipeline(
            stages=[binner, assembler, LogisticRegression(labelCol="default", maxIter=3)]
        ),
        estimatorParamMaps=ParamGridBuilder().addGrid(binner.max_bins, [1, 4]).build(),
        evaluator=BinaryClassificationEvaluator(labelCol="default"),
        numFolds=2,
        seed=0,
    ).fit(frame)
    tuned.save(str(tmp_path / "tuned"))
    loaded = CrossValidatorModel.load(str(tmp_path / "tuned"))
    assert loaded.bestModel.stages[0].model.fitted.options["max_bins"] == 4
    assert_df_equality(
        *(m.transform(frame).select("age_woe", "prediction") for m in (loaded, tuned))
    )
