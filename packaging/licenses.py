"""Gathers the licences of the third-party code in a wheel, with a list of where each part comes from."""

import argparse
import json
import re
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import PathDistribution
from pathlib import Path

# Debian's copyright files, and GCC's exception, refer to these without quoting them.
COMMON_LICENSES = [Path("/usr/share/common-licenses", name) for name in ("Apache-2.0", "GPL-3", "LGPL-3")]
LICENSE_KEPT_IN = {"libfreetype": "freetype", "libfreetype6": "freetype"}
AUDITWHEEL_HASH = re.compile(r"-[0-9a-f]{8}(?=\.)")


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    source: str
    licenses: tuple[Path, ...]


def files_under(folder: Path) -> tuple[Path, ...]:
    return tuple(path for path in sorted(folder.rglob("*")) if path.is_file())


def dpkg_query(*arguments: str) -> str:
    return subprocess.check_output(["dpkg-query", *arguments], text=True)


def debian_package(name: str) -> Package:
    source, version = dpkg_query("-W", "-f", "${source:Package} ${source:Version}", name).split()
    return Package(source, version, "Debian 12", (Path("/usr/share/doc", name, "copyright"),))


def wheel_package(folder: Path) -> Package:
    wheel = PathDistribution(folder)
    licenses = tuple(path for path in files_under(folder) if path.name.lower().startswith("licen"))
    return Package(wheel.name, wheel.version, "NVIDIA", licenses)


def conda_packages(environment: Path) -> Iterator[tuple[str, Package]]:
    """The name of each file in a top folder, such as lib/, and its package."""
    records = {
        record["name"]: record
        for record in (json.loads(file.read_text()) for file in environment.glob("conda-meta/*.json"))
    }
    for name, record in sorted(records.items()):
        info = Path(records[LICENSE_KEPT_IN.get(name, name)]["extracted_package_dir"], "info")
        home = json.loads((info / "about.json").read_text()).get("home", "")
        installed = (environment / file for file in record["files"] if file.startswith("share/licenses/"))
        licenses = (*files_under(info / "licenses"), *installed)
        if name == "libsqlite":  # Only Debian's package quotes its dedication to the public domain.
            licenses = debian_package("libsqlite3-dev").licenses
        package = Package(name, record["version"], f"conda-forge, from {home}", licenses)
        yield from ((Path(file).name, package) for file in record["files"] if file.count("/") == 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--conda", type=Path, required=True, help="an environment")
    parser.add_argument(
        "--files", type=Path, nargs="+", required=True, help="of that environment, or Debian's"
    )
    parser.add_argument("--debian", nargs="+", default=[], help="packages")
    parser.add_argument("--wheels", type=Path, nargs="+", default=[], help=".dist-info folders")
    arguments = parser.parse_args()

    packages = [*map(debian_package, arguments.debian), *map(wheel_package, arguments.wheels)]
    owners = dict(conda_packages(arguments.conda))
    for file in arguments.files:
        name = AUDITWHEEL_HASH.sub("", file.name)
        packages.append(owners.get(name) or debian_package(dpkg_query("-S", f"*/{name}").split(":")[0]))

    for package in packages:
        if not package.licenses:
            raise SystemExit(f"{package.name} comes without a licence")
        folder = arguments.output / package.name
        folder.mkdir(parents=True, exist_ok=True)
        for file in package.licenses:
            shutil.copyfile(file, folder / file.name)
    for file in COMMON_LICENSES:
        shutil.copyfile(file, arguments.output / file.name)
    lines = sorted({f"{package.name} {package.version}: {package.source}\n" for package in packages})
    heading = "Each is unchanged, and its source is to be had where it came from.\n\n"
    (arguments.output / "README").write_text(heading + "".join(lines))


if __name__ == "__main__":
    main()
