"""Try a whole cluster on 127.0.0.1: PostgreSQL, Redis, an S3 server, two workers and Dagster.

It needs the `dev` extra, and the programs of PostgreSQL and Redis. Ctrl-C stops it and deletes its data.
"""

import argparse
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

HERE = Path(__file__).resolve().parent
HOST = "127.0.0.1"
BUCKETS = ("released", "private")


class Cluster:
    """Each process gets a folder of its own, as if it were a machine."""

    def __init__(self, folder: Path, stack: ExitStack, environment: dict[str, str]) -> None:
        self.folder, self.stack, self.environment = folder, stack, environment
        self.pids: dict[str, int] = {}

    def machine(self, name: str) -> Path:
        (home := self.folder / name).mkdir(exist_ok=True)
        shutil.copy(HERE / "dagster.yaml", home)
        return home

    def start(
        self, name: str, command: Sequence[object], port: int | None = None, user: str | None = None
    ) -> None:
        home = self.machine(name)
        with (home / "log").open("w") as log:
            process = subprocess.Popen(
                list(map(str, command)),
                cwd=home,
                env=os.environ | self.environment | {"DAGSTER_HOME": str(home)},
                stdout=log,
                stderr=log,
                user=user,
                start_new_session=True,
            )
        self.pids[name] = process.pid
        self.stack.callback(stop, process)
        while port and not is_listening(port):
            if process.poll() is not None:
                sys.exit(f"{name} did not start:\n{(home / 'log').read_text()}")
            time.sleep(0.2)


def stop(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, subprocess.TimeoutExpired):
        process.send_signal(signal.SIGINT)
        process.wait(10)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def free_port() -> int:
    with socket.create_server((HOST, 0)) as server:
        return int(server.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex((HOST, port)) == 0


def start_postgres(cluster: Cluster, port: int) -> None:
    debian = os.pathsep.join(map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"))))
    initdb = shutil.which("initdb") or shutil.which("initdb", path=debian) or sys.exit("Install PostgreSQL.")
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    (data := cluster.machine("postgres") / "data").mkdir()
    if user:
        cluster.folder.chmod(0o711)
        shutil.chown(data, user)
    subprocess.run(
        [initdb, "-D", data, "-U", "dagster", "-A", "trust", "-E", "UTF8"],
        user=user,
        cwd=data,
        check=True,
        capture_output=True,
    )
    server = [Path(initdb).with_name("postgres"), "-D", data, "-h", HOST, "-p", port, "-k", ""]
    cluster.start("postgres", server, port, user)


def start_all(cluster: Cluster, definitions: Path, port: int) -> None:
    python = [sys.executable, "-m"]
    postgres, redis, s3 = free_port(), free_port(), free_port()
    cluster.environment |= {
        "DAGSTER_POSTGRES_URL": f"postgresql+psycopg2://dagster@{HOST}:{postgres}/postgres",
        "CELERY_REDIS_URL": f"redis://{HOST}:{redis}",
        "AWS_ENDPOINT_URL": f"http://{HOST}:{s3}",
        "AWS_ACCESS_KEY_ID": "local",
        "AWS_SECRET_ACCESS_KEY": "local",
        "AWS_EC2_METADATA_DISABLED": "true",
        "PYTHONPATH": os.pathsep.join([str(HERE), str(definitions.parent), *sys.path]),
        "C_FORCE_ROOT": "true",
    }
    start_postgres(cluster, postgres)
    cluster.start("redis", ["redis-server", "--bind", HOST, "--port", redis, "--save", ""], redis)
    cluster.start("s3", [*python, "moto.server", "-H", HOST, "-p", s3], s3)
    buckets = f"import s3fs; [s3fs.S3FileSystem().mkdir(name) for name in {BUCKETS}]"
    subprocess.run([sys.executable, "-c", buckets], env=os.environ | cluster.environment, check=True)
    for name in ("worker1", "worker2"):
        cluster.start(name, [*python, "celery", "-A", "dagster_celery.app", "worker", "-c", 1, "-n", name])
    cluster.start("dagster", [*python, "dagster", "dev", "-f", definitions, "-h", HOST, "-p", port], port)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--definitions", type=Path, default=HERE / "cluster_definitions.py")
    parser.add_argument("--port", type=int, default=3000)
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        cluster = Cluster(Path(stack.enter_context(tempfile.TemporaryDirectory())), stack, {})
        start_all(cluster, options.definitions.resolve(), options.port)
        facts = {"folder": str(cluster.folder), "pids": cluster.pids, "environment": cluster.environment}
        print(json.dumps({"ui": f"http://{HOST}:{options.port}", **facts}), flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
