import dagster as dg
import pytest
from gate_samples import people

from synth_gate.dagster.local import temporary_instance


@pytest.fixture
def instance():
    with temporary_instance() as instance:
        yield instance


@pytest.fixture
def stored_instance():
    with dg.instance_for_test() as instance:
        yield instance


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def files(tmp_path):
    """Paths of a real table, a control set and a faultless synthetic table."""
    paths = {role: tmp_path / f"{role}.csv" for role in ("real", "control", "synthetic")}
    for seed, path in enumerate(paths.values()):
        people(seed).write_csv(path)
    return paths


@pytest.fixture
def materialize(instance):
    """Run the assets named, or all of them, as the UI's button does."""

    def run(definitions, *assets, **options):
        keys = [dg.AssetKey.from_user_string(asset) for asset in assets]
        job = definitions.resolve_implicit_global_asset_job_def()
        return job.execute_in_process(
            instance=instance, asset_selection=keys or None, raise_on_error=False, **options
        )

    return run
