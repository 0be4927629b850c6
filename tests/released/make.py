"""Make a release's folder of fixtures: `python -m tests.released.make COMMIT`."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit", help="the commit or tag that was released")
    commit = _git("rev-parse", "--verify", f"{parser.parse_args().commit}^{{commit}}").decode()
    folder = HERE / commit[:7]
    if folder.exists():
        parser.error(f"{folder} exists, and the fixtures of a release are never made twice.")
    with tempfile.TemporaryDirectory() as scratch:
        release, made = Path(scratch, "release"), Path(scratch, "made")
        release.mkdir()
        archive = _git("archive", commit.strip())
        subprocess.run(["tar", "-x", "-C", release], input=archive, check=True)
        # Today's story runs inside the release, so it imports the release's code and test support.
        scripts = release / "tests" / "released"
        scripts.mkdir(exist_ok=True)
        for script in HERE.glob("*.py"):
            shutil.copy(script, scripts)
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": scratch,
            "TMPDIR": scratch,
            "PYTHONPATH": str(release),
            "PYTHONUTF8": "1",
            "WOWBITS_CACHE_DIR": str(Path(scratch, "cache")),
            "GITHUB_ACTOR": "ada",
        }
        Path(scratch).chmod(0o711)  # under root, PostgreSQL runs as another user
        command = [sys.executable, "-m", "tests.released.record", made]
        subprocess.run(command, cwd=release, env=environment, check=True)
        shutil.copytree(made, folder)
    print(f"Wrote {folder}.")


def _git(*arguments):
    command = ["git", *arguments]
    return subprocess.run(command, cwd=HERE.parents[1], stdout=subprocess.PIPE, check=True).stdout


if __name__ == "__main__":
    main()
