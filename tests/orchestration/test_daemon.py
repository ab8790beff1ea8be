import shutil

import dagster as dg
import pytest
import yaml
from gate_results import chain
from gate_servers import HOST, ROOT, free_port, launch, running, wait_for

pytestmark = pytest.mark.server


def test_chains_run_unattended_and_survive_a_killed_daemon(tmp_path):
    shutil.copy(ROOT / "dagster.yaml", tmp_path)
    port, location = free_port(), ("-m", "daemon_location")

    def daemon():
        return running(
            "-c", "from dagster._daemon.cli import main; main()", "run", *location, DAGSTER_HOME=tmp_path
        )

    def attempts(gate):
        return instance.get_runs(dg.RunsFilter(tags={"synth-gate/gate": gate}), ascending=True)

    def states(gate):
        return [run.tags[f"synth-gate/state.{gate}"] for run in attempts(gate)]

    with (
        dg.DagsterInstance.from_config(str(tmp_path)) as instance,
        running("-m", "dagster_webserver", *location, "-h", HOST, "-p", port, DAGSTER_HOME=tmp_path),
        daemon() as first,
    ):
        for gate in ("epochs", "leak", "hopeless"):
            launch(port, f"{gate}_gate")
        wait_for(lambda: states("epochs") == ["retrain", "release"])
        wait_for(lambda: states("leak") == ["retrain", "confirm", "release"])
        wait_for(lambda: states("hopeless") == ["retrain", "give up"])
        wait_for(lambda: instance.get_runs(dg.RunsFilter(job_name="hopeless_give_up"))[0].is_failure)

        # The first attempt ends while no daemon is alive, and the next daemon dies as it launches the second.
        launch(port, "killed_gate")
        wait_for((tmp_path / "training").exists)
        first.kill()
        (tmp_path / "go").touch()
        wait_for(lambda: attempts("killed")[0].is_finished)
        with daemon() as second:
            wait_for(lambda: len(attempts("killed")) > 1)
            second.kill()
            settings = yaml.safe_load((tmp_path / "dagster.yaml").read_text())
            settings["run_monitoring"] |= {"start_timeout_seconds": 45, "poll_interval_seconds": 3}
            (tmp_path / "dagster.yaml").write_text(yaml.safe_dump(settings))
            with daemon():
                wait_for(lambda: states("killed")[-1] == "release" and "open" not in states("killed"))
        numbers = [run.tags.get("synth-gate/attempt", "1") for run in attempts("killed")]
        assert len(instance.get_runs()) == 2 + 3 + 3 + len(numbers)

    assert chain(tmp_path / "leak") == [("failed", "retrain"), ("passed", "confirm"), ("passed", "release")]
    assert chain(tmp_path / "hopeless") == [("crashed", "retrain"), ("failed", "give up")]
    assert (tmp_path / "exhausted").read_text() == "hopeless\n"
    assert sorted(path.parent.name for path in tmp_path.glob("*/approved")) == ["epochs", "killed", "leak"]
    ended = [status for status, _ in chain(tmp_path / "killed")]
    assert [status for status in ended if status != "interrupted"] == ["failed", "passed"]
    assert numbers == [str(number + 1) for number in range(len(ended))]
