"""Runs in Airflow's environment: prints how long after its logical date a daily run starts."""

import woe_spark_dags
from airflow.serialization.serialized_objects import DagSerialization
from airflow.timetables.base import TimeRestriction

# The scheduler works on the serialised DAG.
dag = DagSerialization.from_dict(DagSerialization.to_dict(woe_spark_dags.transform_dag))
run = dag.timetable.next_dagrun_info(
    last_automated_data_interval=None, restriction=TimeRestriction(dag.start_date, None, False)
)
print("HOURS", round((run.run_after - run.logical_date).total_seconds() / 3600))
