import secrets
import tempfile

import pytest


@pytest.fixture(scope="module")
def private_ray():
    """Ray's files and token stay out of the user's home. Its sockets need a short path."""
    from tests.libraries.cluster import PATIENCE, start_nodes_patiently

    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as folder:
        patch.setenv("RAY_TMPDIR", folder)
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
        patch.setenv("RAY_worker_register_timeout_seconds", str(PATIENCE))
        patch.setenv("RAY_memory_monitor_refresh_ms", "0")  # Others' memory use is no fault here.
        patch.setenv("RAY_worker_niceness", "0")  # Or other tests would starve the workers.
        patch.delenv("RAY_ADDRESS", raising=False)
        patch.setattr("ray.tune.trainable.trainable.DEFAULT_STORAGE_PATH", folder)
        start_nodes_patiently(patch)
        yield
