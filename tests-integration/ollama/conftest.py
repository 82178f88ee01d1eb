import os
import subprocess
import time

import pytest


@pytest.fixture(scope="session")
def ollama(tmp_path_factory):
    """A running Ollama, on its usual port, with one model: "tiny"."""
    program = os.environ["OLLAMA"]
    modelfile = tmp_path_factory.mktemp("ollama") / "Modelfile"
    # On a busy machine, threads that spin while they wait for each other make it crawl.
    modelfile.write_text(f"FROM {os.environ['MODEL_FOLDER']}\nPARAMETER num_thread 1\n")
    with subprocess.Popen([program, "serve"]) as server:
        try:
            for _ in range(60):
                if subprocess.run([program, "list"], capture_output=True).returncode == 0:
                    break
                time.sleep(0.5)
            subprocess.run([program, "create", "tiny", "--file", modelfile], check=True)
            yield
        finally:
            server.terminate()
