"""Where MLflow runs are kept: a database in the output folder, or the user's tracking URI."""

import os
import platform
import re
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

from bench.tracking.mlflow_run import digest

if TYPE_CHECKING:
    from mlflow import MlflowClient

DEFAULT_ENVIRONMENT = {
    # MLflow's own limits spend four minutes on a server that is down.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "10",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    # The links that it prints would hold the URI's password.
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # A pooled connection would go on writing to a database that has been deleted.
    "MLFLOW_SQLALCHEMYSTORE_POOLCLASS": "NullPool",
}
DATABASE_SCHEMES = ("sqlite", "postgresql", "mysql", "mssql")


def prepare_environment() -> None:
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    for name, value in DEFAULT_ENVIRONMENT.items():
        os.environ.setdefault(name, value)


class LocalStore:
    writer = "local"

    def __init__(self, out: Path) -> None:
        self.database = out / "mlflow.db"
        self.artifact_location = (out / "mlflow-artifacts").as_uri()

    def connect(self) -> "MlflowClient":
        from mlflow import MlflowClient

        if not self.database.exists():
            # Built aside, since a database that was interrupted in its migrations is unusable.
            self.database.parent.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(prefix=".mlflow-", dir=self.database.parent) as folder:
                fresh = Path(folder) / self.database.name
                MlflowClient(_sqlite_uri(fresh)).search_experiments()
                fresh.replace(self.database)
        return MlflowClient(_sqlite_uri(self.database))

    def tag_values(self, tag: str) -> set[str]:
        """The tag's values on the runs; none if only MLflow can tell what is left to do.

        Read directly, so that a run with nothing new is spared the seconds of importing MLflow.
        """
        query = (
            "SELECT value, status, artifact_uri FROM tags JOIN runs USING (run_uuid)"
            " WHERE key = ? AND lifecycle_stage = 'active'"
        )
        try:
            with closing(sqlite3.connect(f"{self.database.as_uri()}?mode=ro", uri=True)) as db:
                runs = db.execute(query, (tag,)).fetchall()
        except sqlite3.Error:
            return set()
        if any(status == "RUNNING" for _, status, _ in runs):
            return set()
        return {value for value, _, folder in runs if folder.startswith(self.artifact_location)}

    def explain(self, cause: str) -> str:
        return f"cannot write {self.database}: {cause}. If it is damaged, delete it to rebuild it"


class RemoteStore:
    artifact_location = None

    def __init__(self, uri: str, out: Path) -> None:
        self._uri = uri
        self.writer = digest(platform.node(), str(out))

    def connect(self) -> "MlflowClient":
        import sqlalchemy
        from mlflow import MlflowClient

        # MLflow would retry a database server for minutes, and has no setting against that.
        if self._uri.startswith(DATABASE_SCHEMES):
            sqlalchemy.create_engine(self._uri, poolclass=sqlalchemy.NullPool).connect().close()
        return MlflowClient(self._uri)

    def explain(self, cause: str) -> str:
        address = re.sub(r"(^|(?<=://))(?!\w+://).*@", "", self._uri).partition("?")[0]
        for secret in sorted(self._secrets(), key=len, reverse=True):
            cause = cause.replace(secret, "***")
        return f"cannot write to MLflow at {address} (MLFLOW_TRACKING_URI): {cause}"

    def _secrets(self) -> set[str]:
        passwords = re.findall(r"^(?:[\w+]+://)?[^:]*:(.*)@", self._uri)
        passwords += re.findall(r"(?i)(?:password|pwd|token)=([^&;]*)", self._uri)
        # A parser that trips over a password's punctuation quotes only a piece of it.
        pieces = [piece for password in passwords for piece in re.split(r"[/?#@:]", password)]
        others = [os.environ.get(f"MLFLOW_TRACKING_{name}", "") for name in ("PASSWORD", "TOKEN")]
        return {*passwords, *map(unquote, passwords), *pieces, *others} - {""}


def _sqlite_uri(database: Path) -> str:
    return "sqlite:///" + quote(database.as_posix())
