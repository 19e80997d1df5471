"""The package's layout. Metadata is in pyproject.toml, and CMake builds ``stone._core``."""

from setuptools import find_packages, setup

setup(
    cmake_source_dir=".",
    # Hydra finds its configs inside the installed package, so conf/ ships as stone.conf.
    packages=[
        *find_packages(include=["stone", "stone.*"]),
        "stone.conf",
    ],
    package_dir={"stone.conf": "conf"},
    package_data={
        "stone": ["py.typed", "_core.pyi"],
        "stone.conf": ["*.yaml", "*/*.yaml"],
        "stone.report": ["templates/*"],
    },
    include_package_data=False,
)
