"""Set up the workbook and open it in JupyterLab.

  python workbook.py                 set up if needed, fetch a corpus and the encoder, and open JupyterLab on work/
  python workbook.py setup           the same, without opening JupyterLab
  python workbook.py doctor          say what is here, and how to fix the rest; it installs nothing
  python workbook.py test            lint, type-check and test; --full adds a browser and the real models and corpora
  python workbook.py html            run every notebook, and write a static site in site/
  python workbook.py pack DIR        fill DIR with a copy of the workbook that sets itself up with no internet
  python workbook.py assign DIR      write the four assignments' hand-outs in DIR
  python workbook.py grade WEEK DIR  mark the submissions in DIR, and write a gradebook

Other options, such as --no-browser or --port=8890, go to JupyterLab.
"""

# Standard library only, and syntax that Python 3.6 can read, so that it gets as far as the refusal below.
import sys

if not (3, 11) <= sys.version_info[:2] <= (3, 14):
    sys.exit(f"The workbook needs Python 3.11 to 3.14, and this is {sys.version.split()[0]}; see python.org/downloads")

import argparse
import hashlib
import importlib.util
import json
import os
import platform
import shutil
import signal
import site
import subprocess
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parent
FIRST_NOTEBOOK = "00_start_here.ipynb"
FIRST_DOWNLOADS = ("ccl2018", "encoder")  # for that notebook and the ready models. The rest come when first needed
KIND = f"{sys.platform}-{platform.machine().lower()}-python3.{sys.version_info[1]}"  # wheels suit one kind of computer
OPERANDS = {"setup": 0, "doctor": 0, "test": 0, "html": 0, "pack": 1, "assign": 1, "grade": 2}
GRADER = "nbgrader==0.9.6"  # not in requirements.txt, since students do not need it
LONGEST_ROOT = 66  # characters. With torch's deepest file under it, that makes the 259 that Windows allows
TORCH_BEFORE_MACOS_14 = "torch==2.11.0"  # the last that has a wheel for it
ELSEWHERE = "use Colab, as docs/setup.md describes. With a torch of your own, 2.6 or later, add --current-env."
SOCKS_ADVICE = " {} names a SOCKS proxy, which a new pip cannot use: give that proxy's http:// address, or unset it."
# As in sagelib/__init__.py, but early enough for a notebook that imports torch first.
QUIET_THREADS = (
    "import os; 'OMP_WAIT_POLICY' in os.environ or "
    "(os.environ.setdefault('GOMP_SPINCOUNT', '2000'), os.environ.setdefault('KMP_BLOCKTIME', '0'))"
)


class Environment:
    """The Python that the workbook runs in: `.venv`, or the one that is running this file."""

    def __init__(self, current: bool) -> None:
        self.current = current
        self.torch_index: str | None = None
        if current:
            self.python, self.scripts = Path(sys.executable), Path(sysconfig.get_path("scripts"))
            key = hashlib.sha256(sys.executable.encode()).hexdigest()[:12]
            self.stamp = ROOT / "work" / f".installed-{key}.json"
        else:
            self.scripts = ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin")
            self.python = self.scripts / ("python.exe" if os.name == "nt" else "python")
            self.stamp = ROOT / ".venv" / "installed.json"

    def run(self, *arguments: str, quiet: bool = False) -> int:
        """Run `python -m ...` in it, with its commands first on the PATH."""
        path = os.pathsep.join([str(self.scripts), os.environ.get("PATH", "")])
        output = subprocess.DEVNULL if quiet else None
        variables = {**os.environ, "PATH": path, "PYTHONUTF8": "1"}
        command = [str(self.python), "-m", *arguments]
        return subprocess.run(command, cwd=ROOT, env=variables, stdout=output, stderr=output).returncode

    def install(self, torch_index: str | None) -> None:
        """Do nothing if the stamp, which is written last, shows that this very install has been finished."""
        try:
            done = json.loads(self.stamp.read_bytes())
        except (OSError, ValueError):
            done = {}
        recipe = b"".join((ROOT / name).read_bytes() for name in ("requirements.txt", "pyproject.toml"))
        self.torch_index = torch_index or done.get("torch_index")
        wanted = {
            "recipe": hashlib.sha256(recipe).hexdigest(),
            "root": str(ROOT),
            "torch_index": self.torch_index,
        }
        # A hosted environment such as Colab's is wiped, while the stamp on the user's drive stays.
        present = importlib.util.find_spec("ltp") if self.current else self.python.exists()
        if done == wanted and present:
            return

        offline = packed_wheels()
        if obstacle := self.obstacle():
            sys.exit(obstacle)
        if sys.platform == "win32" and shutil.which("nvidia-smi") and not (self.torch_index or self.current):
            say("The usual torch for Windows is CPU-only. For your NVIDIA GPU, add --torch-index URL from pytorch.org.")
        fresh = not self.current and not (self.python.exists() and self.run("pip", "--version", quiet=True) == 0)
        if fresh:
            say("Making .venv")
            if subprocess.run([sys.executable, "-m", "venv", "--clear", str(ROOT / ".venv")]).returncode:
                sys.exit("Python could not make .venv. On Debian or Ubuntu, install python3-venv and run this again.")
        if self.torch_index and (fresh or self.torch_index != done.get("torch_index")):
            say(f"Installing torch from {self.torch_index}")
            self._pip("install", "--force-reinstall", "--index-url", self.torch_index, "torch")
        say("Installing the packages. The first time, this takes some minutes.")
        pins = self._pins(any_torch=bool(self.torch_index or offline))
        try:
            self._pip("install", *offline, *pins, "--editable", ".[test]")
        finally:
            self._rewrite_path_file()
        self.stamp.parent.mkdir(exist_ok=True)
        self.stamp.write_text(json.dumps(wanted), "utf-8")

    def install_grader(self) -> None:
        if self.run("pip", "show", "nbgrader", quiet=True):
            say("Installing nbgrader")
            self._pip("install", *packed_wheels(), "nbgrader" if self.current else GRADER)

    def obstacle(self) -> str:
        """Why the packages cannot be installed on this computer, if they cannot. No mirror would help."""
        machine, build = platform.machine().lower(), sysconfig.get_platform()
        if tuple(sys.version_info[:3]) == (3, 14, 1):
            return "Python 3.14.1 has a fault that breaks networkx. Install a later 3.14, or 3.13, from python.org."
        if self.current:
            return ""
        if sys.platform == "darwin" and machine == "x86_64":
            return (
                "torch is no longer built for Intel Macs, or for an Intel Python on Apple silicon. On Apple silicon, "
                f"install Python from python.org. On an Intel Mac, {ELSEWHERE}"
            )
        if sys.platform == "win32" and build != "win-amd64" and (machine == "arm64" or build == "win32"):
            return (
                "Some packages have no build for an ARM or a 32-bit Python on Windows. Install the Python that "
                "python.org calls 64-bit (x64), which Windows 11 on ARM runs too, and start this with it."
            )
        library, version = platform.libc_ver() if sys.platform == "linux" else ("", "")
        if (library == "glibc" and numbers(version) < (2, 28)) or () < macos() < (12,):
            return f"The packages need macOS 12, or a Linux with glibc 2.28, or later. Update it, or {ELSEWHERE}"
        if sys.platform == "win32" and len(str(ROOT)) > LONGEST_ROOT and not allows_long_paths():
            return (
                f"This folder's path has {len(str(ROOT))} characters, and over {LONGEST_ROOT} torch's files pass "
                "Windows' limit. Move it to a shorter path, such as C:\\workbook, or turn on long paths in Windows."
            )
        return ""

    def collect_wheels(self, folder: Path) -> None:
        """All that `install` needs, with the torch that is installed here."""
        into, pins = ["--wheel-dir", str(folder)], self._pins(any_torch=bool(self.torch_index))
        if self.torch_index:
            self._pip("wheel", *into, "--index-url", self.torch_index, "torch")
            pins += [str(max(folder.glob("torch-*.whl"), key=lambda file: file.stat().st_mtime))]
        self._pip("wheel", *into, "--find-links", str(folder), *pins, "editables", ".[test]")

    def _pins(self, any_torch: bool) -> list[str]:
        """The current environment keeps any versions that will do; .venv gets those that were tested."""
        lines = [] if self.current else (ROOT / "requirements.txt").read_text("utf-8").splitlines()
        pins = [line for line in lines if line and line[0] != "#" and not (any_torch and line.startswith("torch=="))]
        return [TORCH_BEFORE_MACOS_14 if pin.startswith("torch==") and () < macos() < (14,) else pin for pin in pins]

    def _rewrite_path_file(self) -> None:
        """It tells Python where sagelib is. It must be ASCII: Python 3.11 reads it as GBK on a Chinese Windows."""
        if self.current:
            folders = [Path(sysconfig.get_path("purelib")), Path(site.getusersitepackages())]
        else:
            folders = [ROOT / ".venv" / "Lib" / "site-packages", *ROOT.glob(".venv/lib/python*/site-packages")]
        place = str(ROOT) if str(ROOT).isascii() else f"import sys; sys.path.append({str(ROOT)!a})"
        for file in (file for folder in folders for file in folder.glob("_*sagelib.pth")):
            if file.read_bytes().splitlines()[:1] in ([str(ROOT).encode()], [place.encode()]):
                file.write_text(place if self.current else f"{place}\n{QUIET_THREADS}\n", "ascii")

    def _pip(self, command: str, *arguments: str) -> None:
        if self.run("pip", command, "--timeout", "30", "--retries", "2", *arguments):
            sys.exit(
                "pip could not finish; its reason is above. Run this again to go on from here. If the package index "
                "cannot be reached, set PIP_INDEX_URL to a mirror, or PIP_FIND_LINKS to a folder of wheels."
                + "".join(map(SOCKS_ADVICE.format, socks_variables()))
            )


def socks_variables() -> list[str]:
    return [name for name, value in os.environ.items() if name.lower().endswith("_proxy") and value.startswith("socks")]


def numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split(".") if part.isdigit())


def macos() -> tuple[int, ...]:
    """Its version, or nothing on another system."""
    return numbers(platform.mac_ver()[0]) if sys.platform == "darwin" else ()


def allows_long_paths() -> bool:
    try:
        registry = importlib.import_module("winreg")
        with registry.OpenKey(registry.HKEY_LOCAL_MACHINE, r"SYSTEM\CurrentControlSet\Control\FileSystem") as key:
            return bool(registry.QueryValueEx(key, "LongPathsEnabled")[0])
    except (ImportError, OSError):
        return False


def packed_wheels() -> list[str]:
    """In a copy that `pack` made, the options that have pip install from its wheels alone."""
    wheels = ROOT / "offline" / "wheels"
    if not wheels.is_dir():
        return []
    if not (wheels / KIND).is_dir():
        kinds = ", ".join(sorted(folder.name for folder in wheels.iterdir() if folder.is_dir()))
        sys.exit(
            f"This copy has packages for {kinds}, and this computer is {KIND}. Use such a Python, ask for a copy "
            f"that was packed on your kind of computer, or delete {wheels} to install from the internet."
        )
    return ["--no-index", "--find-links", str(wheels / KIND)]


def say(message: str) -> None:
    print(f"== {message}", file=sys.stderr, flush=True)


def fetch(environment: Environment, everything: bool) -> None:
    say("Checking the corpora and models")
    if environment.run("sagelib", "fetch", *([] if everything else FIRST_DOWNLOADS)):
        say("Going on without what is marked NOT HERE. To try for it again, run the same command.")


def doctor(environment: Environment) -> int:
    if not environment.python.exists():
        say(environment.obstacle() or "Nothing is installed yet. Run `python workbook.py setup`.")
        return 1
    return environment.run("sagelib", "doctor")


def test(environment: Environment, full: bool) -> int:
    pytest = ["pytest", "--numprocesses=2", "--dist=worksteal", *(["--full"] if full else [])]
    checks = [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], pytest]
    failed = [" ".join(check) for check in checks if environment.run(*check)]
    if failed:
        say(f"Failed: {', '.join(failed)}")
    return 1 if failed else 0


def pack(environment: Environment, folder: Path) -> int:
    say(f"Copying the workbook, the corpora and the models to {folder}")
    if environment.run("tools.pack", str(folder)):
        return 1
    say(f"Collecting the packages for {KIND}")
    environment.collect_wheels(folder / "offline" / "wheels" / KIND)
    say(f"Done. Each student copies {folder}, and runs `python workbook.py` in the copy.")
    return 0


def open_lab(environment: Environment, options: list[str]) -> int:
    say(f"Starting JupyterLab. Its address is printed below; begin with {FIRST_NOTEBOOK}. Ctrl-C stops it.")
    arguments = ["--ip=127.0.0.1", f"--ServerApp.root_dir={ROOT / 'work'}"]
    arguments += [f"--LabApp.default_url=/lab/tree/{FIRST_NOTEBOOK}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        arguments.append("--allow-root")
    previous = signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C reaches JupyterLab too, which asks first
    try:
        return environment.run("jupyterlab", *arguments, *options)
    finally:
        signal.signal(signal.SIGINT, previous)


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("--full", action="store_true", help="with test: also use a browser, and real models and data")
    parser.add_argument("--current-env", action="store_true", help="use this Python and its torch, and make no .venv")
    parser.add_argument("--torch-index", metavar="URL", help="install torch from this index, such as a CUDA one")
    args, rest = parser.parse_known_args(argv)
    command = rest.pop(0) if rest and not rest[0].startswith("-") else "open"
    understood = command == "open" or (OPERANDS.get(command) == len(rest) and not "".join(rest).startswith("-"))
    if not understood or (args.full and command != "test"):
        parser.error("use one of the commands that --help lists, or no command with Jupyter's options")

    for name in ("SAGELIB_DATA", "SAGELIB_MODELS", "SAGELIB_CACHE"):
        if os.environ.get(name):  # the notebooks run in another folder
            os.environ[name] = str(Path(os.environ[name]).expanduser().resolve())
    environment = Environment(args.current_env)
    if command == "doctor":
        return doctor(environment)
    environment.install(args.torch_index)
    if command in ("assign", "grade") or (args.full and (ROOT / "assignments").is_dir()):
        environment.install_grader()
    if command in ("assign", "grade"):
        return environment.run("tools.grade", command, *rest[:-1], str(Path(rest[-1]).expanduser().resolve()))
    if command != "test" or args.full:
        fetch(environment, everything=command in ("test", "html", "pack"))
    if command == "test":
        return test(environment, args.full)
    if command == "html":
        return environment.run("tools.build_site")
    if command == "pack":
        return pack(environment, Path(rest[0]).expanduser().resolve())
    if environment.run("sagelib", "notebooks", str(ROOT / "work")):
        return 1
    return open_lab(environment, rest) if command == "open" else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit("Interrupted. Run this again to go on from here.")
