"""Lists the packages. The root folder is the top one, which setuptools cannot find by itself."""

from setuptools import find_packages, setup

setup(packages=["gltf_brdf", *(f"gltf_brdf.{name}" for name in find_packages())])
