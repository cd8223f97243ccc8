"""/opt/speakercam: an arm64 Python, the locked wheels and our package. The image and the Jetson share it.

The Python is 3.12, from conda-forge: Debian's is 3.13, for which pyrealsense2 and lgpio have no Arm wheels.
"""

import json
import os
import re
import shutil
import sys
import tarfile
import zipfile
from pathlib import Path

from builder import debian
from builder.layers import (
    BUILD,
    FIRMWARE,
    REPO,
    emptied,
    fingerprint,
    layer,
    link,
    overlay,
    put,
    remove,
    run,
)

PREFIX, VERSION = "/opt/speakercam", "3.12"
SITE = f"lib/python{VERSION}/site-packages"
# JetPack 6 has glibc 2.35.
TARGET = ("--python-platform", "aarch64-manylinux_2_35", "--python-version", VERSION)
LOCK, PROJECT = REPO / "requirements.lock", REPO / "pyproject.toml"
LAUNCHER = (
    f"#!{PREFIX}/bin/python3 -I\nfrom speakercam.cli import main\n\nraise SystemExit(main())\n"
)


def _conda(prefix: Path, *wanted: str) -> None:
    run("micromamba", "create", "--quiet", "--yes", "--no-pyc", "--always-copy", "--prefix", prefix,
        "--override-channels", "--channel", "conda-forge", *wanted)  # fmt: skip


@layer
def host_python(out: Path, version: str) -> None:
    """Byte code is the same on every processor, so a native interpreter writes it."""
    _conda(out / "env", f"python={version}", "uv")


def _uv(*words: object, **options: str) -> str:
    programs = host_python(VERSION) / "env/bin"
    return run(
        programs / "uv", "pip", *words, "--quiet", "--python", programs / "python3", **options
    )


def _compile_bytecode(folder: Path, installed_at: str) -> None:
    run(host_python(VERSION) / "env/bin/python3", "-I", "-Wignore", "-m", "compileall", "-qf",
        "--invalidation-mode=unchecked-hash", "-d", installed_at, folder)  # fmt: skip


@layer
def interpreter(out: Path, version: str) -> None:
    env, lines = out / "env", []
    _conda(env, "--platform", "linux-aarch64", "--relocate-prefix", PREFIX, f"python={version}")
    for file in sorted(env.glob("conda-meta/*.json")):
        package = json.loads(file.read_text())
        if re.match(
            r"(pip|setuptools|wheel|packaging|tk|icu|libsqlite|ld_impl.*)$", package["name"]
        ):
            remove(env, *package["files"])
            continue
        lines.append(f"{package['name']}\t{package['version']}\n")
        for licence in Path(package["extracted_package_dir"]).glob("info/licenses/*"):
            if licence.is_file():
                put(env / "licenses" / package["name"] / licence.name, licence)
    (env / "include").rename(out / "include")
    for entry in {*env.iterdir(), *env.glob("bin/*")} - {
        env / n for n in ("bin", "lib", "licenses")
    }:
        if not entry.name.startswith("python3") or entry.name.endswith("config"):
            remove(entry.parent, entry.name)
    unused = ("test", "idlelib", "tkinter", "turtledemo", "ensurepip", "lib2to3", "config-*")
    remove(env / f"lib/python{version}", *unused, "site-packages/*")
    remove(env / "lib", "*.a", "libpython*", "cmake", "pkgconfig", "terminfo", "python3.1")
    _compile_bytecode(env, PREFIX)
    put(out / "packages", "".join(lines))


def locked(lock: str, names: set[str]) -> str:
    """These packages' entries in the lock file, hashes and all."""
    entries = re.split(r"\n(?=\S)", lock.strip())
    return "".join(f"{entry}\n" for entry in entries if entry.partition("==")[0] in names)


@layer
def requirements(out: Path, project: Path, lock: Path) -> None:
    extras = ("--extra", "live", "--extra", "realsense")
    pins = _uv("compile", project, *extras, "--constraints", lock, *TARGET, "--no-annotate")
    wanted = set(re.findall(r"^([\w.-]+)==", pins, re.MULTILINE))
    if missing := wanted - set(re.findall(r"^([\w.-]+)==", lock.read_text(), re.MULTILINE)):
        raise SystemExit(f"{lock.name} lacks {', '.join(sorted(missing))}: run `make lock`")
    put(out / "wheels", locked(lock.read_text(), wanted - {"pyalsaaudio"}))
    put(out / "alsa", locked(lock.read_text(), {"pyalsaaudio"}))


@layer
def wheels(out: Path, entries: str) -> None:
    site = out / "env" / SITE
    _uv("install", "--requirements", "-", "--require-hashes", "--no-deps",
        "--link-mode", "copy", "--target", site, *TARGET, input=entries)  # fmt: skip
    remove(site, "bin", ".lock", "num*/**/tests", "cv2/data/*.xml")
    _compile_bytecode(site, f"{PREFIX}/{SITE}")
    names = (p.name.removesuffix(".dist-info") for p in sorted(site.glob("*.dist-info")))
    put(out / "packages", "".join(name.replace("-", "\t") + "\n" for name in names))


@layer
def alsa_binding(out: Path, entry: str, python: Path) -> None:
    """pyalsaaudio has no Arm wheel, and is one C file."""
    work = emptied(out / "work")
    run(sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--require-hashes",
        "--no-binary=pyalsaaudio", "--dest", work, "-r", put(work / "entry", entry))  # fmt: skip
    with tarfile.open(next(work.glob("*.tar.gz"))) as archive:
        archive.extractall(work, filter="data")
    debian.download(work, "libasound2-dev libasound2t64", "arm64", debian.sources())
    for deb in work.glob("*.deb"):
        run("dpkg-deb", "--extract", deb, work)
    (source,) = work.glob("pyalsaaudio-*/**/alsaaudio.c")
    (licence,) = work.glob("pyalsaaudio-*/LICENSE")
    put(out / "env/licenses/pyalsaaudio/LICENSE", licence)
    debian.tool(
        "aarch64-linux-gnu-gcc-14", "-shared", "-fPIC", "-O2", "-s", source,
        f"-I{python}/include/python{VERSION}", f"-I{work}/usr/include",
        f"-L{work}/usr/lib/aarch64-linux-gnu", "-lasound",
        "-o", emptied(out / "env" / SITE) / "alsaaudio.so",
    )  # fmt: skip
    put(out / "packages", entry.split()[0].replace("==", "\t") + "\n")
    shutil.rmtree(work)


@layer
def package(out: Path, *_sources: Path) -> None:
    """Our own wheel, as `make wheel` builds it."""
    run(host_python(VERSION) / "env/bin/uv", "build", "--quiet", "--wheel", "--out-dir", out, REPO)
    (wheel,) = out.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(out / "env" / SITE)
    _compile_bytecode(out / "env" / SITE, f"{PREFIX}/{SITE}")
    put(out / "env/bin/speakercam", LAUNCHER, 0o755)
    put(out / "packages", "\t".join(wheel.name.split("-")[:2]) + "\n")


@layer
def clip(out: Path, recipe: Path) -> None:
    """A short made-up meeting, for warming the kernels and judging an update."""
    run(sys.executable, recipe, out / "env/clip")


def _natively(*command: object) -> str:
    cache = {"NUMBA_CACHE_DIR": str(BUILD / "native-kernels"), "OPENBLAS_NUM_THREADS": "1"}
    return run(sys.executable, *command, env=os.environ | cache)


@layer
def kernel_plan(out: Path, ours: Path, recording: Path, script: Path) -> None:
    _natively(script, "find", ours / "env" / SITE, recording / "env/clip", out / "plan")


@layer
def kernels(out: Path, parts: list[Path], plan: Path, script: Path) -> None:
    """Only an arm64 Numba can compile them. Emulation is slow, so each is kept for later builds."""
    tree = emptied(BUILD / "drafts/python")
    for part in parts:
        overlay(part / "env", tree)
    compiler = locked(LOCK.read_text(), {"numba", "llvmlite", "numpy"})
    store = BUILD / f"compiled.{fingerprint([compiler, REPO / 'appliance/speakercam/jit.py'])}"
    keys = [key for key, *_ in json.loads((plan / "plan").read_text())]
    store.mkdir(exist_ok=True)
    if not all((store / key).exists() for key in keys):
        debian.emulated(
            debian.base() / "root", {PREFIX: tree},
            f"{PREFIX}/bin/python3", "-I", script, "compile", plan / "plan", store,
        )  # fmt: skip
    for key in keys:
        overlay(store / key, out / "env" / SITE / "speakercam/kernels" / plan.suffix[1:])


def parts() -> dict[str, list[Path]]:
    """Layers whose `env` folders make up /opt/speakercam, by where they come from."""
    python, pins = interpreter(VERSION), requirements(PROJECT, LOCK)
    code = [
        p
        for p in (REPO / "appliance/speakercam").iterdir()
        if p.name not in ("weights", "profiles")
    ]
    data = [
        *REPO.glob("models/*.tflite"),
        *REPO.glob("models/*.safetensors"),
        FIRMWARE / "arrays",
        FIRMWARE / "boards",
    ]
    ours = package(*sorted(code + data), PROJECT, REPO / "hatch_build.py", REPO / "NOTICE")
    others = [
        wheels((pins / "wheels").read_text()),
        alsa_binding((pins / "alsa").read_text(), python),
    ]
    recording, script = clip(REPO / "image/clip.py"), REPO / "image/warm.py"
    compiled = kernels([python, *others, ours], kernel_plan(ours, recording, script), script)
    return {"conda-forge": [python], "pypi": others, "speakercam": [ours, recording, compiled]}


def install(root: Path, layers: list[Path]) -> None:
    """What the image and the Jetson's package both hold."""
    for part in layers:
        overlay(part / "env", root / PREFIX[1:])
    link(root / "usr/bin/speakercam", f"../..{PREFIX}/bin/speakercam")
    for file in FIRMWARE.glob("systemd/*"):
        if file.suffix == ".sysusers":
            put(root / "usr/lib/sysusers.d" / f"{file.stem}.conf", file)
        else:
            put(root / "usr/lib/systemd/system" / file.name, file)
    for file in FIRMWARE.glob("udev/*"):
        put(root / "usr/lib/udev/rules.d" / file.name, file)
