"""Prove that the lock is complete, and has wheels for every platform that bootstrap.py accepts."""

import os
import subprocess
import sys

from bootstrap import HOME, LOCK, OLDEST_GLIBC, OLDEST_MACOS, PYTHONS, ROOT, installer

PLATFORMS = {
    "Linux": "x86_64-manylinux_{}_{}".format(*OLDEST_GLIBC),
    "Windows": "x86_64-pc-windows-msvc",
    "Darwin": "aarch64-apple-darwin",
}

os.environ["MACOSX_DEPLOYMENT_TARGET"] = f"{OLDEST_MACOS}.0"
resolve = [*installer(), "pip", "compile", "pyproject.toml", "--all-extras", "-c", LOCK, "--quiet"]
resolve += ["--only-binary", ":all:", "--no-header", "--no-annotate", "--python", str(HOME)]
locked = {line.split()[0] for line in (ROOT / LOCK).read_text(encoding="utf-8").splitlines()}
for system, versions in PYTHONS.items():
    for version in versions:
        target = ["--python-platform", PLATFORMS[system], "--python-version", version]
        needed = set(subprocess.check_output([*resolve, *target], text=True).split())
        if unlocked := needed - locked:
            sys.exit(f"{LOCK} lacks {', '.join(sorted(unlocked))}.")
        print(f"{len(needed)} wheels for Python {version} on {PLATFORMS[system]}")
