"""Runs in Airflow's environment: `run_dag.py DAG_ID PARAMS_JSON` prints how each task ended."""

import json
import sys

import woe_spark_dags

dag = getattr(woe_spark_dags, sys.argv[1].removeprefix("woe_spark_") + "_dag")
run = dag.test(run_conf=json.loads(sys.argv[2]))
tasks = {task.task_id: [task.state, task.try_number] for task in run.get_task_instances()}
print("RESULT", json.dumps({"state": run.state, **tasks}))
