"""Keeps the libraries from reporting usage, checking for updates or installing packages."""

import atexit
import os
import shutil
import tempfile
from functools import cache


@cache
def keep_libraries_offline() -> None:
    """Call before they are imported. Worker processes inherit the variables."""
    # Ultralytics writes a settings file on import; the user's own is neither read nor changed.
    config_folder = tempfile.mkdtemp(prefix="i2i-bench-")
    atexit.register(shutil.rmtree, config_folder, ignore_errors=True)
    os.environ.update(
        YOLO_OFFLINE="true",
        YOLO_AUTOINSTALL="false",
        YOLO_VERBOSE="false",
        YOLO_CONFIG_DIR=config_folder,
        MLFLOW_DISABLE_TELEMETRY="true",
        HF_HUB_DISABLE_TELEMETRY="1",
    )
