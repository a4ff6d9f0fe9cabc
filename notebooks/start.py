"""Opens the course in JupyterLab, on loopback and with a token. It asks no site for anything.

Further arguments go to `jupyter lab`, such as `--port 8900` or `--no-browser`.
"""

import os
import sys
from pathlib import Path

SETTINGS = [
    "--ServerApp.ip=127.0.0.1",
    f"--ServerApp.root_dir={Path(__file__).resolve().parents[1]}",  # The notebooks link to docs/.
    "--LabApp.default_url=/lab/tree/notebooks/01-tokens-and-stacks.ipynb",
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",  # The default one searches PyPI.
]

if __name__ == "__main__":
    # A user's own configuration could switch the token off.
    os.environ["JUPYTER_NO_CONFIG"] = "1"
    for name in ("JUPYTER_TOKEN", "JUPYTER_TOKEN_FILE"):
        os.environ.pop(name, None)

    from jupyterlab.labapp import LabApp

    LabApp.launch_instance([*SETTINGS, *sys.argv[1:]])
